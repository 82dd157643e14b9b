"""The JSON that commands print. Fields may be added; none is renamed or removed."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from loopctl.judge.findings import Finding, count, flatten, worst_first
from loopctl.judge.ledger import books
from loopctl.judge.state import Loop
from loopctl.loop.survey import Survey

FORMAT_VERSION = 1
Document = dict[str, Any]
_SEVERITIES = {"error": "error", "warning": "warning", "security": "security", "note": "info"}


def finding_document(finding: Finding) -> Document:
    fields = ("source", "rule", "kind", "path", "line", "column", "message", "hidden")
    return {name: getattr(finding, name) for name in fields} | {
        "severity": _SEVERITIES.get(finding.kind, "failure")
    }


def findings_document(findings: Sequence[Finding]) -> Document:
    return {
        "errors": count(findings, "error"),
        "warnings": count(findings, "warning"),
        "security": count(findings, "security"),
        "failing_tests": count(findings, "test"),
        "failing_checks": count(findings, "check"),
        "schema_violations": count(findings, "schema"),
        "open_tasks": count(findings, "task"),
        "shortcuts": count(findings, "shortcut"),
        "findings": [finding_document(finding) for finding in worst_first(findings)],
    }


def survey_document(survey: Survey) -> Document:
    basics = {
        "clean": survey.clean,
        "checkers": survey.checkers,
        "not_measured": survey.problems,
        "notes": survey.notes,
    }
    return {"version": FORMAT_VERSION, **basics, **findings_document(survey.findings)}


def no_loop_document() -> Document:
    basics = {
        "state": "none",
        "reason": "no loop has run in this project",
        "iteration": 0,
        "max_iterations": 0,
    }
    return {"version": FORMAT_VERSION, **basics, "task": "", **findings_document([])}


def loop_document(loop: Loop, folder: Path) -> Document:
    standing, ledger = loop.standing, books(loop.standing.ledger)
    return {
        "version": FORMAT_VERSION,
        "id": loop.id,
        "state": loop.state,
        "reason": loop.reason,
        "iteration": standing.iteration,
        "max_iterations": loop.limits.max_iterations,
        "task": loop.task,
        "project": loop.scope.root,
        "session": loop.owner.session if loop.owner else None,
        "criteria": loop.criteria.model_dump(),
        "limits": loop.limits.model_dump(),
        "unverified": loop.criteria.unverified or (loop.state == "complete" and not standing.holds),
        "score": standing.score,
        "start_score": standing.start_score,
        "best_iteration": standing.best_iteration,
        "best_score": standing.best_iteration_score,
        "rejected_checkpoint": loop.rejected or None,
        "for_review": [finding_document(finding) for finding in standing.for_review],
        "no_progress": standing.stalled,
        "fixed": len(ledger.fixed),
        "new": len(ledger.new),
        "remaining": len(ledger.remaining),
        "returned": len(ledger.returned),
        "mode": ("plan" if loop.criteria.draft else "build") if loop.run else "session",
        "agent": loop.run.agent.name if loop.run else None,
        "waiting": loop.run.activity or None if loop.run and loop.state == "running" else None,
        "tokens": loop.spent.tokens,
        "cost": round(loop.spent.cost, 6),
        "parked": [
            {"task": entry.task.name, "question": entry.question, "checkpoint": entry.checkpoint or None}
            for entry in (standing.agenda.for_a_person if standing.agenda else ())
        ],
        "flaky": standing.flaky,
        "not_measured": standing.problems,
        "notes": loop.notes,
        "started_at": loop.started_at,
        "ended_at": loop.ended_at,
        "elapsed_seconds": round(loop.elapsed(time.time()), 1),
        "state_file": str(folder / "state.json"),
        "journal": str(folder / "journal.jsonl"),
        **findings_document(flatten(loop.files)),
    }
