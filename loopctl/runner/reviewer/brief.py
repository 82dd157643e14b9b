"""What the reviewer is told. None of it is the author's words, but for the reason for an exception."""

from collections.abc import Collection, Iterable, Sequence

from loopctl.judge.decision import counted
from loopctl.judge.ledger import books
from loopctl.judge.review_answers import PLACEHOLDER
from loopctl.loop.reviewing import Submission, as_the_user_wrote_them, users_answers
from loopctl.messages.status import finding_line, tally
from loopctl.model.loop import Loop
from loopctl.model.proof import WHOLE_TASK
from loopctl.printing import shorten
from loopctl.review.patch_text import ROOM
from loopctl.runner.reviewer.asking import ABOUT_THE_FOLDER, DATA_RULE, quoted
from loopctl.workspace.snapshots import Snapshots

_SECTION_ROOM = 20_000
_ROLE = """\
You review a change that another agent has made, and that it claims does the task below. The automatic
checks hold. They show that nothing known is broken, but not that the task was done."""
_ABOUT_A_COMMANDS_FOLDER = """\
Your working folder is a copy of the project with the change made. What you change there is thrown away.
Files that configure or instruct agents are as they were before, and in changed files loopctl's own markers
are respelled `loopctl-quoted`. Neither is a defect."""
_GROUNDS = """\
You may object only to:
- something that the task asks for and the change does not do;
- a defect that the change brings in, with an input that shows it;
- a check that was made to pass without the work: a test bent to fit wrong code, special-cased inputs, a
  stub, a hidden error, or a test that the task asked for and that cannot fail.

Style, taste and older faults are no reason. No objection is a good answer. Accept if the task was already
done, or if a test that was changed was really wrong. What the user has answered is settled. The author's
changes to the plan, to DECISIONS.md and to its progress notes are kept from you, so ask for none."""
_ABOUT_NOTES = """\
The user added these to the task while the loop ran. Where they apply to this change, they are part of what
the task asks for. A later one overrules an earlier one."""
_LATER = """\
This is a later round. Judge only these objections, and what their fixes broke. Give each one that still
holds again, and raise nothing else."""
_ALSO_OPEN = """\
The task above is reviewed for the first time, so judge it in full. These objections were to earlier work
that is not accepted yet. Give one again only if the change still has that work, with that fault."""
# A marker has words after it on its line, so that no echo of these lines is a verdict.
_OBJECTION = f'<loopctl:object path="{PLACEHOLDER}" line="{PLACEHOLDER}" reason="{PLACEHOLDER}" />'
ANSWER = f"""\
# Your answer

End with your verdict, on lines of its own, and in no code block or quotation.
Write <loopctl:accept /> if you have no objection.
Otherwise write {_OBJECTION} once for each objection,
with the file, its line number, and a reason that the author can act on."""
AGAIN = "Your last answer had no verdict in that form. Be sure to end with one."


def brief(snapshots: Snapshots, loop: Loop, work: Submission, changed: Collection[str]) -> str:
    """Write all that comes before the diff. `changed` are its files."""
    standing = work.verdict.standing
    doubts = [found for found in standing.for_review if found.path in changed or not found.path]
    earlier = {each.id for each in loop.results.standing.approvals}
    exceptions = (
        f"{each.path}:{each.line} {each.kind}, {each.state}: {each.what} The author's reason: {each.reason}"
        for each in standing.approvals
        if each.state != "denied" and (each.path in changed or each.id not in earlier)
    )
    parts = [
        _ROLE,
        _ABOUT_A_COMMANDS_FOLDER if loop.terms.reviewer and loop.terms.reviewer.command else ABOUT_THE_FOLDER,
        DATA_RULE,
        _GROUNDS,
        *_task(snapshots, loop, work),
        section("The user's notes", loop.host.steering.notes, _ABOUT_NOTES, ROOM),
        section("The user's answers", [users_answers(snapshots, loop)]),
        section("The measurement", _measurement(loop, work)),
        section("Doubts", map(finding_line, doubts), "loopctl noticed these. They may be fine."),
        section("Exceptions", exceptions, "Only the user decides on these. Object if one hides undone work."),
        _earlier_objections(loop, work),
    ]
    return "\n\n".join(filter(None, parts))


def section(title: str, lines: Iterable[str], lead: str = "", room: int = _SECTION_ROOM) -> str:
    """Write a heading and quoted text, or nothing if there is no text. It says so if that is cut."""
    if not (text := "\n".join(lines).strip()):
        return ""
    cut = f"(It is cut here: about {len(text) - room:,} more characters did not fit.)"
    parts = [f"# {title}", lead, quoted(shorten(text, room)), cut * (len(text) > room)]
    return "\n\n".join(filter(None, parts))


def _task(snapshots: Snapshots, loop: Loop, work: Submission) -> Sequence[str]:
    if not (claimed := work.verdict.ticks and work.verdict.ticks.accepted_by_number):
        lead = "Earlier work on it was reviewed and accepted. Judge only what has changed since."
        return [section("The task", [loop.terms.task], lead * bool(loop.work.claimed_tree), ROOM)]
    tasks = as_the_user_wrote_them(snapshots, loop, claimed)
    lead = "The plan's other tasks are not yours to judge."
    context = "For context. It is addressed to the author, and covers the whole plan."
    return [
        section("The task", (f"{task.name}\n{task.detail}".strip() for task in tasks), lead, ROOM),
        section("The loop's instructions", [loop.terms.task], context),
    ]


def _measurement(loop: Loop, work: Submission) -> list[str]:
    criteria, standing, found = loop.terms.criteria, work.verdict.standing, work.examination
    lines = [f"Criteria: {', '.join(criteria.describe()) or 'none could be measured'}."]
    lines += criteria.left_out.values()
    if tests := work.tests:
        ran, skipped = (sum(map(len, names.values())) for names in (tests.tests_run, tests.tests_skipped))
        lines.append(f"Tests: {ran} ran by name, {len(tests.findings)} failed, {skipped} were skipped.")
    if fixed := [finding for finding in books(standing.ledger).fixed if finding.kind != "task"]:
        lines.append(f"Fixed since the start: {tally(fixed, set())}.")
    if replay := standing.replay:
        failed = len(replay.failures)
        lines.append(f"The start's tests, run against this code: {replay.problem or f'{failed} failed'}.")
    lines += ["The task's own proof command passed."] * bool(found.proven)
    lines += ["Nothing was changed. Judge whether the task was already done."] * found.unchanged
    still_open = [finding for finding in counted(criteria, standing.ledger) if finding.kind != "task"]
    return [*lines, *(f"Still open, and tolerated: {finding_line(finding)}" for finding in still_open)]


def _earlier_objections(loop: Loop, work: Submission) -> str:
    standing, found = loop.results.standing, work.examination
    is_later = set(found.names or [WHOLE_TASK]) <= standing.review_rounds.keys()
    lines = (f"- {each.path}:{each.line} {each.reason}" for each in standing.objections)
    return section("Earlier objections", lines, _LATER if is_later else _ALSO_OPEN)
