"""Plain text about a loop, the same in a terminal and in Claude Code."""

import time
from collections.abc import Sequence

from loopctl.judge.decision import counted, marker_required
from loopctl.judge.ledger import books
from loopctl.loop.survey import Survey
from loopctl.loop.verifying import Verification
from loopctl.messages.status import current, finding_line, for_a_person, status_text, tally, title
from loopctl.model.durations import format_duration
from loopctl.model.findings import flatten, worst_first
from loopctl.model.loop import Loop
from loopctl.printing import printable, shorten
from loopctl.views.safety import one_line

NO_LOOP = "No loop has run in this project."
_LISTED = 10


def started(loop: Loop, checkers: Sequence[str]) -> str:
    criteria, scope = loop.criteria, loop.scope
    goal = criteria.describe()
    if marker_required(criteria, loop.standing):
        goal.append(f"the agent says {criteria.done_marker}")
    narrowed = [
        *([f"in {scope.folder}/"] if scope.folder else []),
        *(f"only {path}" for path in scope.paths),
        *(f"not {pattern}" for pattern in scope.excludes),
    ]
    rows = {
        "Task": _task(loop),
        "Criteria": ", ".join(goal)
        + ("; or the marker alone (--trust-marker)" if criteria.trust_marker else ""),
        "Agent": _agent(loop),
        "Limits": ", ".join(loop.limits.describe()),
        "Checkers": "" if criteria.draft else ", ".join(checkers),
        "Scope": ", ".join(narrowed),
        "Allowed": ", ".join(criteria.allow),
        "Protects": ", ".join(criteria.protect),
        "Blocks": ", ".join(loop.blocklist),
        "Baseline": "" if criteria.draft else current(loop),
        "Replaces": loop.replaces and f"the interrupted {loop.replaces}",
    }
    return printable("\n".join([f"Loop {loop.id} started.", *_table(rows), *loop.notes]))


def status(loop: Loop, *, everything: bool = False) -> str:
    ledger = books(loop.standing.ledger)
    who = f"in session {loop.owner.session}" if loop.owner else "waiting for a Claude Code session"
    if loop.run:
        who = loop.run.activity or f"with {_agent(loop)}"
    rows = {
        "Loop": f"{loop.id}, {loop.state}" + (f", {who}" if loop.state == "running" else ""),
        "Task": _task(loop),
        "Criteria": ", ".join(loop.criteria.describe()) or "none (unverified)",
        "Time": format_duration(round(loop.elapsed(time.time()))),
        "Findings": f"{len(ledger.fixed)} fixed, {len(ledger.remaining)} remaining, "
        f"{len(ledger.new)} new, {len(ledger.returned)} returned",
    }
    findings = (
        worst_first(flatten(loop.files)) if everything else counted(loop.criteria, loop.standing.ledger)
    )
    listed = findings if everything else findings[:_LISTED]
    lines = [status_text(loop), *_table(rows), *(for_a_person(loop) if loop.state == "running" else ())]
    if listed:
        lines += ["Open:", *(f"  {finding_line(finding)}" for finding in listed)]
    if len(listed) < len(findings):
        lines.append(f"  and {len(findings) - len(listed)} more (`loopctl status --all` lists them)")
    if everything and loop.standing.for_review:
        lines += ["Allowed shortcuts:", *(f"  {finding_line(found)}" for found in loop.standing.for_review)]
    return printable("\n".join(lines))


def surveyed(survey: Survey) -> str:
    total = tally(survey.findings, {"error", "warning", "security"})
    if survey.problems:
        total += ", in what could be measured"
    checkers = [f"Checked by {', '.join(survey.checkers)}."] if survey.checkers else []
    return "\n".join([*map(finding_line, survey.findings), total, *checkers, *survey.notes])


def verified(loop: Loop, result: Verification) -> str:
    terms = ", ".join([*loop.criteria.describe(), "no shortcut"])
    lines = [*map(finding_line, result.findings), *(f"Not measured: {why}" for why in result.problems)]
    if changed := result.changed:
        lines.append(f"{len(changed)} file(s) changed since loop {loop.id} measured, such as {changed[0]}.")
    if result.holds:
        lines.append(f"Holds: {terms}.")
    else:
        lines.append(
            f"Does NOT hold: {tally(result.findings, set()) or 'not all was measured'}. Wanted: {terms}."
        )
    return printable("\n".join(lines))


def nothing_to_cancel(loop: Loop | None) -> str:
    return f"No loop is running: {title(loop)} has ended ({loop.state})." if loop else NO_LOOP


def _agent(loop: Loop) -> str:
    agent = loop.run.agent if loop.run else None
    if agent is None:
        return ""
    extras = [agent.model, "permissions skipped" * agent.skip_permissions]
    return ", ".join(filter(None, [agent.command or agent.name, *extras]))


def _task(loop: Loop) -> str:
    if loop.run and loop.run.prompt_file:
        return loop.run.prompt_file
    return one_line(loop.task, 300)


def _table(rows: dict[str, str]) -> list[str]:
    return [f"  {name + ':':<10}{shorten(value, 1500)}" for name, value in rows.items() if value]
