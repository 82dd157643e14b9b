"""The report as JSON. Fields may be added; none is renamed or removed."""

from dataclasses import asdict, replace
from operator import itemgetter

from loopctl.printing import printable
from loopctl.views.console import Document
from loopctl.views.report.content import Report
from loopctl.views.report.timeline import Timeline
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
        "agents": [asdict(agent) for agent in report.agents],
        "timeline": _timeline(report.timeline),
    }


def _timeline(timeline: Timeline) -> Document:
    spans = [
        {"task": row.task if span.slot else None, "slot": span.slot or None, "stage": span.stage}
        | {"start": round(span.start, 3), "seconds": round(span.seconds, 3), "at": span.at}
        | {"iteration": span.iteration, "why": span.why}
        for row in timeline.rows
        for span in row.spans
    ]
    verdicts = [
        {"task": row.task, **asdict(mark), "time": round(mark.time, 3)}
        for row in timeline.rows
        for mark in row.marks
    ]
    return {
        "jobs": timeline.jobs,
        "seconds": round(timeline.seconds, 3),
        "stages": {stage: round(seconds, 3) for stage, seconds in timeline.stages.items()},
        "spans": sorted(spans, key=itemgetter("start")),
        "verdicts": sorted(verdicts, key=itemgetter("iteration")),
    }


def _iteration(each: Iteration) -> Document:
    files = each.files and [
        {"path": printable(file.path), "status": file.status, "added": file.added, "removed": file.removed}
        for file in each.files
    ]
    return asdict(replace(each, files=None)) | {"files": files}
