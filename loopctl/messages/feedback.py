"""What the agent is told: at the start, after an edit, and after a response."""

from collections.abc import Collection, Sequence
from pathlib import Path

from loopctl.judge.decision import counted, marker_required
from loopctl.judge.ledger import Change, books
from loopctl.judge.verdict import Verdict
from loopctl.messages.exceptions import HOW_TO_ASK, answers_to_agent
from loopctl.messages.plan import about_claims, outcome_lines, plan_lines, plan_protocol
from loopctl.messages.status import finding_line, refusal_line, status_text, tally
from loopctl.messages.steering import NOTES_FILE, notes_to_agent
from loopctl.model.findings import Finding, count, flatten, worst_first
from loopctl.model.loop import Loop
from loopctl.printing import shorten, size, some_of

# Past 10,000 characters Claude Code delivers a short preview instead of the text.
SIZE_LIMIT = 9500
_TASK_LIMIT = 4000
_NOTES_LIMIT = 1500
_MOST_REFUSALS = 8
_BLOCKED = '<loopctl:blocked reason="..." />'
_ADVICE = "Advice that does not count, and needs no silencing if the code is right"
_NO_CREDIT = (
    "A shortcut earns nothing: what it hides stays open, and the loop cannot complete until it is undone. "
    + HOW_TO_ASK
)


def briefing(loop: Loop, task_file: str) -> str:
    """Return everything that an agent with no memory of the loop needs."""
    opening = [
        "A loopctl loop is running in this project. Work on its task now. After each of your responses "
        "loopctl measures the project itself, and sends you back until the criteria hold.",
        _task(loop, task_file),
        criteria_line(loop),
        *judges(loop),
        *refusal_lines(loop, 1500),
        *_plan(loop),
    ]
    return _with_open_findings(loop, opening, [method(loop), ways_out(loop), status_text(loop)])


def criteria_line(loop: Loop) -> str:
    goal = ", ".join(loop.terms.criteria.describe()) or "nothing can be measured here, so your word decides"
    return shorten(f"Criteria: {goal}.", 1000)


def judges(loop: Loop) -> list[str]:
    """Name the commands that judge the work, and what is not judged."""
    criteria, scope = loop.terms.criteria, loop.terms.scope
    is_checked = criteria.standing or criteria.kinds.keys() & {"error", "warning", "security"}
    own = [*scope.commands, "loopctl check"] if is_checked else []
    commands = ", ".join(f"`{command}`" for command in dict.fromkeys([*criteria.commands, *own]))
    where = f"{scope.folder}/" if scope.folder else "the project's root"
    lines = [f"These commands judge your work, and you may run them, from {where}: {commands}."] * bool(
        commands
    )
    if loop.terms.reviewer:
        lines.append("A reviewer then reads your diff against the task. It sees none of your words or notes.")
    if criteria.standing:
        lines.append("Tests, type checkers and linters that you add to the project are judged from then on.")
    return [shorten(line, 700) for line in (*lines, *list(criteria.left_out.values())[:2])]


def method(loop: Loop) -> str:
    text = (
        "Take errors before warnings, make one targeted fix at a time, and read any findings that follow "
        "an edit. Fix causes: silencing a checker, weakening settings, and skipping or deleting a test or "
        f"a broken file are detected, and earn nothing unless the task orders them. {HOW_TO_ASK}"
    )
    if loop.terms.criteria.allow:
        text += f" The user allows these kinds of shortcut: {', '.join(loop.terms.criteria.allow)}."
    if loop.terms.criteria.protect:
        text += shorten(f" Do not change {', '.join(loop.terms.criteria.protect)}.", 500)
    return text


def open_findings(loop: Loop, room: int) -> list[str]:
    """List the findings that count, and say which findings are older than the loop's work."""
    criteria, ledger = loop.terms.criteria, loop.results.standing.ledger
    findings = [finding for finding in counted(criteria, ledger) if finding.kind != "task"]
    old = {id(finding): finding for finding in books(ledger).remaining if finding.kind != "task"}
    are_all_old = all(id(finding) in old for finding in findings)
    after = ["All of these are older than your work."] if findings and are_all_old else []
    lenient = (f for f in old.values() if f.kind not in criteria.strict_kinds and criteria.counts_if_new(f))
    if tolerated := list(lenient):
        tests = [f"{f.path} {f.subject}".strip() for f in tolerated if f.kind == "test"]
        named = shorten(f" The tests: {some_of(tests, 10)}.", 600) if tests else ""
        after.append(f"Older than your work, and need no fixing: {tally(tolerated, set())}.{named}")
    if (share := loop.results.standing.share) and not share.reaches(criteria.changed_coverage):
        after.append(
            f"Coverage: {share.describe()}, and {criteria.changed_coverage:g}% are needed. Add tests."
        )
    after += answers_to_agent(loop)
    room -= size("\n".join(after)) + 1
    return [*_section("Open, worst first", findings, 15, room, old=() if are_all_old else old), *after]


def refusal_lines(loop: Loop, room: int) -> list[str]:
    """Say why the last claim was sent back, although the checks hold."""
    refusals = loop.results.standing.refusals
    each = room // max(1, min(len(refusals), _MOST_REFUSALS))
    lines = [f"  {shorten(refusal_line(refusal), each)}" for refusal in refusals[:_MOST_REFUSALS]]
    lines += [f"  and {len(refusals) - len(lines)} more"] * (len(refusals) > len(lines))
    return ["Not accepted:", *lines] if lines else []


def reprompt(loop: Loop, verdict: Verdict, task_file: str) -> str:
    lead = "The loop is not finished. Keep working on the task now."
    standing = loop.results.standing
    if shortcuts := count(flatten(standing.ledger.open), "shortcut"):
        refused = "Your done marker was refused. " * verdict.claim.done
        lead = f"{refused}Undo the {shortcuts} shortcut(s) listed below, and fix the cause. {_NO_CREDIT}"
    elif verdict.refusals:
        lead = "Your work was sent back. Keep working on the task now."
    elif verdict.claim.done:
        why = "the criteria could not be measured" if standing.problems else "findings are still open"
        lead = f"Your done marker was refused: {why}. Keep working on the task now."
    elif standing.stalled:
        lead = (
            "That response made no measurable progress. Keep working on the task, with a different approach."
        )
    opening = [lead, *refusal_lines(loop, 2500), _task(loop, task_file)]
    if verdict.ticks:
        news = [*outcome_lines(verdict), *(["Its edits were set aside."] if verdict.ticks.parked else [])]
        opening += [shorten("\n".join(news), 700)] * bool(news) + _plan(loop)
    opening += _fixed(verdict.change, 3, 700)
    returned = [finding for finding in books(standing.ledger).returned if finding.kind != "task"]
    opening += _section("Fixed earlier, and back again", returned, 3, 600, brief=True)
    said = set(returned)
    new = (f for f in verdict.change.broke if f not in said and f.kind != "shortcut")
    opening += _section("New", [f for f in new if not loop.terms.criteria.is_advice(f)], 3, 700, brief=True)
    return _with_open_findings(loop, opening, [ways_out(loop), status_text(loop)])


def edit_feedback(
    change: Change, problems: Sequence[str] = (), *, pending: bool = False, takes_advice: bool = False
) -> str:
    """Tell the agent what its edit fixed and broke. The text is empty if there is nothing to say."""
    shortcuts = [finding for finding in change.broke if finding.kind == "shortcut"]
    others = [finding for finding in change.broke if finding.kind != "shortcut"]
    lines = [
        *_section("Shortcuts", shortcuts, 5, 1500),
        *([_NO_CREDIT] if shortcuts else []),
        *_fixed(change, 10, 1400),
        *_section(
            "New", [f for f in others if not (f.advice and takes_advice)], 20, 4000 - 800 * takes_advice
        ),
        *_section(_ADVICE, [f for f in others if f.advice and takes_advice], 5, 800, brief=True),
        *(f"Not measured: {shorten(problem, 500)}" for problem in problems[:3]),
    ]
    if pending:
        lines.append("Diagnostics for the latest change are pending, and will follow your next step.")
    return "\n".join(["loopctl checked the changed files.", *lines]) if lines else ""


def _fixed(change: Change, most: int, room: int) -> list[str]:
    undone = count(change.fixed, "shortcut")
    # One that was hidden until now still carries the mark.
    fixed = [f.but(hidden=False, hidden_by="") for f in change.fixed if f.kind != "shortcut"]
    return [
        *([f"{undone} shortcut(s) undone."] if undone else []),
        *_section("Fixed", fixed, most, room, brief=True),
    ]


def _task(loop: Loop, task_file: str) -> str:
    """Return the task and the user's notes, which share their room, or else name their files."""
    if size(notes := notes_to_agent(loop)) > _NOTES_LIMIT:
        file = Path(task_file).with_name(NOTES_FILE)
        notes = (
            f"The user has added {len(loop.host.steering.notes)} note(s) to the task. Read them from {file}"
        )
    task = f"Task:\n{loop.terms.task}" if "\n" in loop.terms.task else f"Task: {loop.terms.task}"
    if size(loop.terms.task + notes) > (_TASK_LIMIT // 2 if loop.terms.criteria.plan else _TASK_LIMIT):
        task = f"Task: too long to repeat here. Read it in full from {task_file}"
    return f"{task}\n\n{notes}\n" if notes else task


def _plan(loop: Loop) -> list[str]:
    if not (agenda := loop.results.standing.agenda):
        return []
    listed = shorten("\n".join(plan_lines(agenda.path, agenda, {}, 100)), 1400)
    return [listed, plan_protocol(has_proofs=bool(agenda.proof_commands), claims=about_claims(loop))]


def ways_out(loop: Loop) -> str:
    stuck = f"If only a person can unblock you, end with {_BLOCKED}"
    criteria = loop.terms.criteria
    if marker_required(criteria, loop.results.standing) or criteria.trust_marker:
        return f"When the whole task is done, end with {criteria.done_marker} on its own line. {stuck}"
    return stuck


def _with_open_findings(loop: Loop, opening: list[str], closing: list[str]) -> str:
    room = SIZE_LIMIT - size("\n".join([*opening, *closing])) - 1
    return "\n".join([*opening, *open_findings(loop, room), *closing])


def _section(
    title: str,
    findings: Sequence[Finding],
    most: int,
    room: int,
    *,
    brief: bool = False,
    old: Collection[int] = (),
) -> list[str]:
    """Return a heading and as many findings as fit, with the number left out. `old` has the ids of some."""
    findings = worst_first(finding for finding in findings if finding.kind != "note")
    if not findings:
        return []
    lines = [f"{title} ({len(findings)}):"]
    room -= size(lines[0]) + 60
    for finding in findings[:most]:
        line = "  " + finding_line(finding, " [older than your work]" * (id(finding) in old))
        line = shorten(line.partition("\n")[0], 200) if brief else shorten(line, 1500)
        room -= size(line) + 1
        if room < 0:
            break
        lines.append(line)
    if left_out := len(findings) - len(lines) + 1:
        lines.append(f"  and {left_out} more" + ("" if brief else " (`loopctl status --all` lists them)"))
    return lines
