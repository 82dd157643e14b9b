"""What the agent and the user are told about exceptions."""

from collections.abc import Sequence

from loopctl.model.approvals import Approval
from loopctl.model.loop import Loop
from loopctl.printing import one_line, some_of

MARKER = '<loopctl:exception for="PATH or TEST" reason="..." />'
HOW_TO_ASK = f"If one is truly right, keep it and say {MARKER} on its own line: the user then decides."
_NAMED = 5


def place_of(approval: Approval) -> str:
    return one_line(f"{approval.path}:{approval.line}" if approval.line else approval.path, 200)


def answers_to_agent(loop: Loop) -> list[str]:
    """Tell the agent what has become of its requests."""
    standing, lines = loop.results.standing, list[str]()
    if standing.asked_in_vain:
        lines.append(
            f"No exception was noted for {some_of(standing.asked_in_vain)}: no shortcut is open there, or "
            "the user has denied it. Name the path or the test as the list of shortcuts has it."
        )
    if places := list(dict.fromkeys(map(place_of, standing.undecided))):
        lines.append(f"The user will decide the exception(s) in {some_of(places)}. Go on, and do not push.")
    return lines


def questions_to_user(loop: Loop) -> list[str]:
    """List the undecided exceptions, each with the commands that decide it."""
    waiting = loop.results.standing.undecided
    lines = ["Exceptions for you to decide:"] if waiting else []
    command = "loopctl " if loop.host.run else "/loopctl:"
    for approval in waiting[:_NAMED]:
        lines += [
            f"  {place_of(approval)} shortcut({approval.kind}) {one_line(approval.what, 300)}",
            f"    The agent's reason: {one_line(approval.reason, 400)}",
            f"    `{command}allow {approval.id}` or `{command}deny {approval.id}`",
        ]
    if len(waiting) > _NAMED:
        lines.append(f"  and {len(waiting) - _NAMED} more (`loopctl report` lists them)")
    return lines


def decision_text(loop: Loop, words: Sequence[str], verb: str) -> str:
    """Confirm the user's decision about these ids or kinds, and say what comes next."""
    places = {approval.id: f" in {place_of(approval)}" for approval in loop.results.standing.approvals}
    lines = [f"{verb}: {', '.join(word + places.get(word, '') for word in words)}.", *questions_to_user(loop)]
    if loop.status.state != "running" and not loop.is_over:
        lines.append(f"Go on with `{'loopctl ' if loop.host.run else '/loopctl:'}resume`.")
    return "\n".join(lines)
