"""Plain text about a loop, the same in a terminal and in Claude Code."""

import time
from collections.abc import Iterator
from pathlib import Path

from loopctl.checks.cold import find_checkers
from loopctl.checks.project_tools import why_chosen
from loopctl.judge.decision import counted, marker_required
from loopctl.judge.ledger import books
from loopctl.loop.survey import Survey
from loopctl.loop.verifying import Verification
from loopctl.messages.line import duration
from loopctl.messages.status import current, finding_line, for_a_person, status_text, tally, title
from loopctl.model.durations import format_duration
from loopctl.model.findings import count, flatten, worst_first
from loopctl.model.loop import Loop
from loopctl.model.run import Agent
from loopctl.printing import counting, one_line, printable, shorten, some_of
from loopctl.views import phrases
from loopctl.workspace.project import worktrees_folder
from loopctl.workspace.tree import in_scope, scan

NO_LOOP = "No loop has run in this project."
_LISTED = 10
_UNVERIFIED = (
    "This loop is unverified: there is nothing to measure, so only the agent's word ends it. "
    "--tests-pass or --check COMMAND gives it something."
)
_PARTLY_VERIFIED = "The tasks that have no proof are unverified: there is nothing else to measure."


def start_text(loop: Loop) -> str:
    criteria, scope, crew = loop.terms.criteria, loop.terms.scope, loop.host.crew
    goal = criteria.describe()
    if marker_required(criteria, loop.results.standing):
        goal.append(f"the agent says {criteria.done_marker}")
    narrowed = [
        *([f"in {scope.folder}/"] if scope.folder else []),
        *(f"only {path}" for path in scope.paths),
        *(f"not {pattern}" for pattern in scope.excludes),
    ]
    rows = {
        "Task": _task(loop),
        "Criteria": ", ".join(goal) + "; or the marker alone (--trust-marker)" * criteria.trust_marker,
        "Agent": _agent(loop),
        **_stand_ins(loop),
        "Reviewer": _reviewer(loop),
        "Jobs": f"{crew.size} at once, each in a worktree in {worktrees_folder(Path(scope.root))}"
        if crew
        else "",
        "Setup": f"`{crew.setup}`" if crew and crew.setup else "",
        "Limits": ", ".join(loop.terms.limits.describe()),
        "Checkers": "" if criteria.draft else "\n".join(_checkers(loop)),
        "Tests": "\n".join(_suites(loop)),
        "Waiting": _waiting(loop),
        "Scope": ", ".join(narrowed),
        "Allowed": ", ".join(criteria.allow),
        "Protects": ", ".join(criteria.protect),
        "Blocks": ", ".join(loop.terms.blocklist),
        "Baseline": "" if criteria.draft else current(loop),
        "Replaces": loop.start.replaces and f"the interrupted {loop.start.replaces}",
    }
    return printable(
        "\n".join([f"Loop {loop.id} started.", *_table(rows), *_proofs(loop), *_demands(loop), *loop.caveats])
    )


def status(loop: Loop | None, *, everything: bool = False) -> str:
    if loop is None:
        return NO_LOOP
    standing, is_running = loop.results.standing, loop.status.state == "running"
    ledger = books(standing.ledger)
    who = f"in session {loop.host.owner.session}" if loop.host.owner else "waiting for a Claude Code session"
    if loop.host.run:
        who = loop.host.run.activity or f"with {_agent(loop, loop.host.run.at_work)}"
    rows = {
        "Loop": f"{loop.id}, {loop.status.state}" + f", {who}" * is_running,
        "Task": _task(loop),
        "Criteria": ", ".join(loop.terms.criteria.describe()) or "none (unverified)",
        "Time": format_duration(round(loop.status.elapsed(time.time()))),
        "Findings": f"{len(ledger.fixed)} fixed, {len(ledger.remaining)} remaining, "
        f"{len(ledger.new)} new, {len(ledger.returned)} returned",
        "Now": phrases.rests_of(loop) if is_running and loop.host.run and not loop.host.run.activity else "",
        "Jobs": phrases.jobs_in_brief(loop) if loop.host.crew and is_running else "",
        **_stand_ins(loop),
        "Pausing": "it stops once the work in hand is judged"
        * (is_running and loop.host.steering.is_pausing),
        **{f"Note {at}": one_line(note, 300) for at, note in enumerate(loop.host.steering.notes, 1)},
    }
    if everything:
        listed = findings = worst_first(flatten(loop.results.files))
    else:
        findings = counted(loop.terms.criteria, standing.ledger)
        listed = findings[:_LISTED]
    lines = [status_text(loop), *_table(rows), *((*_jobs(loop), *for_a_person(loop)) if is_running else ())]
    if listed:
        lines += ["Open:", *(f"  {finding_line(finding)}" for finding in listed)]
    if len(listed) < len(findings):
        lines.append(f"  and {len(findings) - len(listed)} more (`loopctl status --all` lists them)")
    if everything and (allowed := standing.for_review):
        lines += [
            "Allowed shortcuts, doubts and the like:",
            *(f"  {finding_line(found)}" for found in allowed),
        ]
    return printable("\n".join(lines))


def survey_text(survey: Survey) -> str:
    total = tally(survey.findings, {"error", "warning", "security"})
    if survey.problems:
        total += ", in what could be measured"
    checkers = [f"Checked by {', '.join(survey.checkers)}."] if survey.checkers else []
    return "\n".join([*map(finding_line, survey.findings), total, *checkers, *survey.notes])


def verify_text(loop: Loop, result: Verification) -> str:
    proofs = ["the proofs of done tasks pass"] * bool(loop.proof_commands)
    terms = ", ".join([*loop.terms.criteria.describe(), *proofs, "no shortcut"])
    lines = [*map(finding_line, result.findings), *(f"Not measured: {why}" for why in result.problems)]
    if changed := result.changed:
        how = phrases.drift_of(loop)
        lines.append(f"{len(changed)} file(s) {how} loop {loop.id} measured, such as {changed[0]}.")
    if result.holds:
        lines.append(f"Holds: {terms}.")
    else:
        unmet = tally(result.findings, set()) or "not all was measured"
        lines.append(f"Does NOT hold: {unmet}. Wanted: {terms}.")
    return printable("\n".join(lines))


def nothing_to_cancel(loop: Loop | None) -> str:
    return f"No loop is running: {title(loop)} has ended ({loop.status.state})." if loop else NO_LOOP


def _jobs(loop: Loop) -> Iterator[str]:
    for job in phrases.jobs_of(loop):
        stage = f"{loop.stage_of(job)} for {duration(time.time() - job.since)}"
        agent = f", with {phrases.agent_name(job.agent)}" * bool(job.agent)
        why = f": {one_line(job.held, 450)}" if job.held else agent
        yield f"{job.slot:>13} {one_line(job.name, 100)} ({stage}{why})"


def _checkers(loop: Loop) -> Iterator[str]:
    scope = loop.terms.scope
    for checker in find_checkers(scope, in_scope(scope, scan(scope)))[0]:
        command = checker.by_hand(Path(scope.root, scope.folder))
        yield why_chosen(scope, checker) + f": `{command}`" * bool(command)


def _suites(loop: Loop) -> Iterator[str]:
    tests = loop.results.standing.ledger.tests_at_start
    for result in tests.suites if tests else ():
        counts = f"{counting(result.ran, 'test')}, {result.failing} failing"
        counts = counts if result.ran else "fails" if result.failing else "passes, and names no test"
        yield f"{result.suite.name}: " * bool(result.suite.name) + f"`{result.suite.command}` ({counts})"


def _proofs(loop: Loop) -> list[str]:
    """List the proofs that will be run. A session's message has a limit of size, and a terminal has none."""
    if not (agenda := loop.results.standing.agenda):
        return []
    lines = [
        f"  {one_line(entry.task.name, 60)}: `{one_line(command, 2000 if loop.host.run else 300)}`"
        for number, entry in sorted(agenda.entries.items(), key=lambda item: item[1].task.line)
        for command in agenda.proofs_of(number)
        if not entry.task.done
    ]
    if not loop.host.run and len(lines) > _LISTED:
        lines[_LISTED:] = [f"  and {len(lines) - _LISTED} more (`loopctl tasks` lists them)"]
    return ["These proofs will be run, each when its task is ticked:", *lines] if lines else []


def _waiting(loop: Loop) -> str:
    criteria = loop.terms.criteria
    waits = {
        "code for a checker": criteria.awaits_checker,
        "tests": "test" in criteria.kinds and not criteria.suites,
    }
    what = " and ".join(name for name, is_absent in waits.items() if is_absent)
    return what and f"for {what}, to be judged from the iteration that brings them"


def _demands(loop: Loop) -> Iterator[str]:
    """Yield what the user may not expect: old findings that a default counts, or that nothing is measured."""
    criteria = loop.terms.criteria
    if loop.is_unverified and not criteria.draft:
        yield _PARTLY_VERIFIED if loop.proof_commands else _UNVERIFIED
    old = counted(criteria, loop.results.standing.ledger) if criteria.standing else []
    if errors := count(old, "error"):
        yield f"{errors} old error(s) will have to be fixed. --no-new-errors tolerates them."
    if tests := [f"{f.path} {f.subject}".strip() for f in old if f.kind == "test" and f.rule != "no-tests"]:
        names = shorten(some_of(tests, 5), 600)
        is_told_apart = any(f.kind == "test" and (f.path or f.rule == "test-failed") for f in old)
        yield (
            f"Old test failures will have to be fixed: {names}."
            + " --no-new-failures tolerates them." * is_told_apart
        )


def _agent(loop: Loop, at_work: Agent | None = None) -> str:
    if not (agent := loop.host.run and (at_work or loop.host.run.agent)):
        return ""
    return agent.describe() + ", permissions skipped" * agent.skip_permissions


def _stand_ins(loop: Loop) -> dict[str, str]:
    named = {"Fallback": run.fallback, "Escalate": run.escalate} if (run := loop.host.run) else {}
    return {label: agent.describe() for label, agent in named.items() if agent}


def _reviewer(loop: Loop) -> str:
    if reviewer := loop.terms.reviewer:
        return reviewer.describe()
    return "none" if loop.host.run and not loop.terms.criteria.draft else ""


def _task(loop: Loop) -> str:
    return (loop.host.run and loop.host.run.prompt_file) or one_line(loop.terms.task, 300)


def _table(rows: dict[str, str]) -> list[str]:
    cells = {
        name: shorten(value, 1500).replace("\n", "\n" + " " * 12) for name, value in rows.items() if value
    }
    return [f"  {name + ':':<10}{cell}" for name, cell in cells.items()]
