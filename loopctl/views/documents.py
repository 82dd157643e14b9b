"""The JSON that commands print. Fields may be added; none is renamed or removed."""

import time
from collections.abc import Sequence
from pathlib import Path

from loopctl.history.loops import Unreadable
from loopctl.judge.ledger import books
from loopctl.loop.survey import Survey
from loopctl.loop.verifying import Verification
from loopctl.model.findings import Finding, count, flatten, worst_first
from loopctl.model.jobs import Job
from loopctl.model.loop import Loop
from loopctl.views import shapes
from loopctl.views.console import Document
from loopctl.views.phrases import jobs_of

_SEVERITIES: dict[str, shapes.Severity] = {
    "error": "error",
    "warning": "warning",
    "security": "security",
    "note": "info",
}


def _finding(finding: Finding) -> shapes.Finding:
    fields = {name: getattr(finding, name) for name in shapes.Finding.model_fields if name != "severity"}
    return shapes.Finding(**fields, severity=_SEVERITIES.get(finding.kind, "failure"))


def _findings(findings: Sequence[Finding]) -> shapes.Findings:
    return shapes.Findings(
        errors=count(findings, "error"),
        warnings=count(findings, "warning"),
        security=count(findings, "security"),
        failing_tests=count(findings, "test"),
        failing_checks=count(findings, "check"),
        schema_violations=count(findings, "schema"),
        coverage_gaps=count(findings, "coverage"),
        open_tasks=count(findings, "task"),
        shortcuts=count(findings, "shortcut"),
        findings=[_finding(finding) for finding in worst_first(findings)],
    )


def survey_document(survey: Survey) -> Document:
    basics = {"clean": survey.clean, "checkers": survey.checkers, "not_measured": survey.problems}
    return {**basics, "notes": survey.notes, **_findings(survey.findings).model_dump()}


def no_loop_document() -> Document:
    return _counts_last(shapes.NoLoop(**dict(_findings([])), reason="no loop has run in this project"))


def loop_document(loop: Loop, folder: Path) -> Document:
    standing, ledger, run = loop.results.standing, books(loop.results.standing.ledger), loop.host.run
    status = shapes.Status(
        id=loop.id,
        state=loop.status.state,
        reason=loop.status.reason,
        iteration=standing.iteration,
        max_iterations=loop.terms.limits.max_iterations,
        task=loop.terms.task,
        project=loop.terms.scope.root,
        session=loop.host.owner.session if loop.host.owner else None,
        criteria=loop.terms.criteria,
        limits=loop.terms.limits,
        unverified=loop.is_unverified,
        evidence=[
            shapes.Evidence(**each.model_dump(exclude={"number"})) for each in standing.accepted_claims
        ],
        refusals=[shapes.Refusal(**each.model_dump()) for each in standing.refusals],
        score=standing.score,
        start_score=standing.start_score,
        best_iteration=standing.best_iteration,
        best_score=standing.best_iteration_score,
        rejected_checkpoint=loop.work.rejected or None,
        for_review=[_finding(finding) for finding in standing.for_review],
        no_progress=standing.stalled,
        fixed=len(ledger.fixed),
        new=len(ledger.new),
        remaining=len(ledger.remaining),
        returned=len(ledger.returned),
        mode=("plan" if loop.terms.criteria.draft else "build") if run else "session",
        agent=run.agent.name if run else None,
        fallback=run.fallback.describe() if run and run.fallback else None,
        escalate=run.escalate.describe() if run and run.escalate else None,
        user_notes=loop.host.steering.notes,
        pausing=loop.status.state == "running" and loop.host.steering.is_pausing,
        max_jobs=loop.host.crew.size if loop.host.crew else 1,
        jobs=[_job(loop, job) for job in jobs_of(loop)],
        waiting=run.activity or None if run and loop.status.state == "running" else None,
        tokens=loop.status.spent.tokens,
        cost=round(loop.status.spent.cost, 6),
        approvals=[shapes.Approval.model_validate(approval.model_dump()) for approval in standing.undecided],
        parked=[
            shapes.Parked(task=entry.task.name, question=entry.question, checkpoint=entry.checkpoint or None)
            for entry in (standing.agenda.for_a_person if standing.agenda else ())
        ],
        undelivered=loop.undelivered,
        flaky=standing.flaky,
        not_measured=standing.problems,
        notes=loop.caveats,
        started_at=loop.status.started_at,
        ended_at=loop.status.ended_at,
        elapsed_seconds=round(loop.status.elapsed(time.time()), 1),
        state_file=str(folder / "state.json"),
        journal=str(folder / "journal.jsonl"),
        **dict(_findings(flatten(loop.results.files))),
    )
    return _counts_last(status)


def _job(loop: Loop, job: Job) -> shapes.Job:
    return shapes.Job(
        **job.model_dump(include={"id", "slot", "task", "since", "folder", "in_the_way"}),
        stage=loop.stage_of(job),
        agent=job.agent or None,
        tokens=job.spent.tokens,
        cost=round(job.spent.cost, 6),
        held=job.held or None,
    )


def _counts_last(status: shapes.Findings) -> Document:
    """Return the document with its findings last: they may be many, and a person reads from the top."""
    fields = status.model_dump().items()
    return dict(sorted(fields, key=lambda field: field[0] in shapes.Findings.model_fields))


def history_document(loops: Sequence[tuple[Path, Loop | Unreadable]], total: int) -> Document:
    entries = [
        {"id": loop.id, "state": "unreadable", "reason": loop.reason}
        if isinstance(loop, Unreadable)
        else {name: value for name, value in loop_document(loop, folder).items() if name != "findings"}
        for folder, loop in loops
    ]
    return {"total": total, "loops": entries}


def verification_document(loop: Loop, result: Verification) -> Document:
    basics = {"id": loop.id, "holds": result.holds, "not_measured": result.problems}
    return {**basics, "changed": result.changed, **_findings(result.findings).model_dump()}
