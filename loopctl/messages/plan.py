"""What the agent is told about the plan."""

from collections.abc import Mapping

from loopctl.judge.verdict import Verdict
from loopctl.model.plan_state import PlanState
from loopctl.model.tasks import Task
from loopctl.printing import one_line, shorten

DECISIONS = "DECISIONS.md"
_READY_SHOWN = 10
_HELD_SHOWN = 5
_ABOUT_PROOFS = (
    " A task's proof must exit 0 before its tick stands, and you may run it. Never change or remove one: "
    "if you split a task, keep its proof under the last part. If a proof is wrong, say that you are blocked."
)
_REFUSED_BY = {
    "proof": "a proof failed",
    "change": "nothing was changed",
    "landing": "it cannot land as it is",
    "reviewer": "the reviewer objects",
}


def plan_lines(name: str, agenda: PlanState, details: Mapping[str, str], room: int = 160) -> list[str]:
    """List the tasks that are ready or held, in `room` characters each. `details` are by a task's key."""
    ready, numbers = list(agenda.ready.values()), list(agenda.ready)
    lines: list[str] = []
    if ready and (agenda.given or ready[0].priority is not None):
        which = "and no other" if agenda.given else "the most urgent that is ready"
        lines += [f"Your task, {which} in {name}:", _line(ready[0], room)]
        lines += _proof_lines(agenda, numbers[0], room)
        lines += filter(None, [shorten(details.get(ready[0].key, ""), 10 * room)])
    elif ready:
        lines.append(f"Ready tasks in {name} ({len(ready)}). Take one, the most important:")
        for number, task in zip(numbers[:_READY_SHOWN], ready, strict=False):
            lines += [_line(task, room), *_proof_lines(agenda, number, room)]
        lines += [f"  and {len(ready) - _READY_SHOWN} more"] * (len(ready) > _READY_SHOWN)
    elif not agenda.open:
        lines.append(f"No task is open in {name}.")
    if (entry := agenda.entries.get(agenda.in_hand)) and entry.attempts and entry.is_open:
        lines.append(f"Begun, with {entry.attempts} attempt(s) so far: {shorten(entry.task.name, room)}")
    for entry in [agenda.entries[number] for number in agenda.ready if agenda.entries[number].parked_for][:3]:
        kept = f" `loopctl checkpoint show {entry.checkpoint}` shows its edits." if entry.checkpoint else ""
        why = shorten(entry.parked_for, 2 * room)
        lines.append(f'An earlier attempt at "{shorten(entry.task.name, room)}" was parked: "{why}"{kept}')
    if held := agenda.for_a_person:
        lines.append(f"Left for a person, so neither work on these nor tick them ({len(held)}):")
        lines += (_line(entry.task, room // 2) for entry in held[:_HELD_SHOWN])
    return lines


def plan_protocol(how_to_tick: str = "tick it in the plan", *, has_proofs: bool = False) -> str:
    return (
        "Do one task, and begin your response by naming it, as <loopctl:task>ID or title</loopctl:task>. "
        f"When it is done, {how_to_tick}. The tick stands only if you added no finding. Only new tests may "
        "fail, and only in a task that says to write tests first. If a task is too large, split it in the "
        f"plan. {DECISIONS}, if there is one, has the user's answers: follow them."
    ) + _ABOUT_PROOFS * has_proofs


def outcome_lines(verdict: Verdict) -> list[str]:
    """Tell what became of the iteration's ticks."""
    if (ticks := verdict.ticks) is None:
        return []
    agenda, standing = ticks.agenda, verdict.standing
    lines = [f"Accepted: {shorten(task.name, 200)}" for task in ticks.accepted[:_HELD_SHOWN]]
    for number, task in list(ticks.refused.items())[:_HELD_SHOWN]:
        if agenda.entries[number].is_manual:
            why = "only a person can do manual testing"
        elif not agenda.is_own(number):
            why = "it is not this job's task"
        elif standing.problems:
            why = "the criteria could not be measured"
        elif not standing.debt and verdict.refusals:
            why = _REFUSED_BY[verdict.refusals[0].by]
        else:
            why = f"the work added {sum(standing.debt.values())} finding(s), which must go first"
        lines.append(f"Refused, and open again: {shorten(task.name, 200)} ({why})")
    if entry := agenda.entries.get(ticks.parked):
        question = shorten(entry.question or "", 400)
        lines.append(f"Parked as needs-info: {shorten(entry.task.name, 200)} ({question})")
    return lines


def _proof_lines(agenda: PlanState, number: str, room: int) -> list[str]:
    return [f"    Proof: `{one_line(command, 3 * room)}`" for command in agenda.proofs_of(number)]


def _line(task: Task, room: int) -> str:
    return f"  - {shorten(task.name, room)}"
