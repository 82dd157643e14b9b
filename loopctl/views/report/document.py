"""The report as JSON. Fields may be added; none is renamed or removed."""

from dataclasses import asdict, replace

from loopctl.printing import printable
from loopctl.views.console import Document
from loopctl.views.report.content import Report
from loopctl.views.report.work import Iteration
from loopctl.views.review.content import review_document


def report_document(report: Report) -> Document:
    return {
        "id": report.id,
        "state": report.chronicle.loop.status.state,
        "task": report.task,
        "verdict": asdict(report.verdict),
        "concerns": [asdict(concern) for concern in report.concerns],
        "scores": report.scores,
        "review": report.review and review_document(report.review),
        "tasks": [asdict(task) for task in report.tasks],
        "iterations": [_iteration(each) for each in report.iterations],
    }


def _iteration(each: Iteration) -> Document:
    files = each.files and [
        {"path": printable(file.path), "status": file.status, "added": file.added, "removed": file.removed}
        for file in each.files
    ]
    return asdict(replace(each, files=None)) | {"files": files}
