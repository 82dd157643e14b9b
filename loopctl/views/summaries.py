"""Plain text about a loop, the same in a terminal and in Claude Code."""

import time

from loopctl.judge.decision import counted, marker_required
from loopctl.judge.ledger import books
from loopctl.loop.setup import describe_checkers
from loopctl.loop.survey import Survey
from loopctl.loop.verifying import Verification
from loopctl.messages.status import current, finding_line, for_a_person, status_text, tally, title
from loopctl.model.durations import format_duration
from loopctl.model.findings import flatten, worst_first
from loopctl.model.loop import Loop
from loopctl.printing import one_line, printable, shorten

NO_LOOP = "No loop has run in this project."
_LISTED = 10


def start_text(loop: Loop) -> str:
    criteria, scope = loop.terms.criteria, loop.terms.scope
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
        "Limits": ", ".join(loop.terms.limits.describe()),
        "Checkers": "" if criteria.draft else ", ".join(describe_checkers(scope)),
        "Scope": ", ".join(narrowed),
        "Allowed": ", ".join(criteria.allow),
        "Protects": ", ".join(criteria.protect),
        "Blocks": ", ".join(loop.terms.blocklist),
        "Baseline": "" if criteria.draft else current(loop),
        "Replaces": loop.start.replaces and f"the interrupted {loop.start.replaces}",
    }
    return printable("\n".join([f"Loop {loop.id} started.", *_table(rows), *loop.notes]))


def status(loop: Loop | None, *, everything: bool = False) -> str:
    if loop is None:
        return NO_LOOP
    standing, is_running = loop.results.standing, loop.status.state == "running"
    ledger = books(standing.ledger)
    who = f"in session {loop.host.owner.session}" if loop.host.owner else "waiting for a Claude Code session"
    if loop.host.run:
        who = loop.host.run.activity or f"with {_agent(loop)}"
    rows = {
        "Loop": f"{loop.id}, {loop.status.state}" + f", {who}" * is_running,
        "Task": _task(loop),
        "Criteria": ", ".join(loop.terms.criteria.describe()) or "none (unverified)",
        "Time": format_duration(round(loop.status.elapsed(time.time()))),
        "Findings": f"{len(ledger.fixed)} fixed, {len(ledger.remaining)} remaining, "
        f"{len(ledger.new)} new, {len(ledger.returned)} returned",
    }
    if everything:
        listed = findings = worst_first(flatten(loop.results.files))
    else:
        findings = counted(loop.terms.criteria, standing.ledger)
        listed = findings[:_LISTED]
    lines = [status_text(loop), *_table(rows), *(for_a_person(loop) if is_running else ())]
    if listed:
        lines += ["Open:", *(f"  {finding_line(finding)}" for finding in listed)]
    if len(listed) < len(findings):
        lines.append(f"  and {len(findings) - len(listed)} more (`loopctl status --all` lists them)")
    if everything and (allowed := standing.for_review):
        lines += ["Allowed shortcuts:", *(f"  {finding_line(found)}" for found in allowed)]
    return printable("\n".join(lines))


def survey_text(survey: Survey) -> str:
    total = tally(survey.findings, {"error", "warning", "security"})
    if survey.problems:
        total += ", in what could be measured"
    checkers = [f"Checked by {', '.join(survey.checkers)}."] if survey.checkers else []
    return "\n".join([*map(finding_line, survey.findings), total, *checkers, *survey.notes])


def verify_text(loop: Loop, result: Verification) -> str:
    terms = ", ".join([*loop.terms.criteria.describe(), "no shortcut"])
    lines = [*map(finding_line, result.findings), *(f"Not measured: {why}" for why in result.problems)]
    if changed := result.changed:
        lines.append(f"{len(changed)} file(s) changed since loop {loop.id} measured, such as {changed[0]}.")
    if result.holds:
        lines.append(f"Holds: {terms}.")
    else:
        unmet = tally(result.findings, set()) or "not all was measured"
        lines.append(f"Does NOT hold: {unmet}. Wanted: {terms}.")
    return printable("\n".join(lines))


def nothing_to_cancel(loop: Loop | None) -> str:
    return f"No loop is running: {title(loop)} has ended ({loop.status.state})." if loop else NO_LOOP


def _agent(loop: Loop) -> str:
    if not (agent := loop.host.run and loop.host.run.agent):
        return ""
    parts = [agent.command or agent.name, agent.model, "permissions skipped" * agent.skip_permissions]
    return ", ".join(filter(None, parts))


def _task(loop: Loop) -> str:
    return (loop.host.run and loop.host.run.prompt_file) or one_line(loop.terms.task, 300)


def _table(rows: dict[str, str]) -> list[str]:
    return [f"  {name + ':':<10}{shorten(value, 1500)}" for name, value in rows.items() if value]
