"""The report for a pull request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from loopctl.printing import counting, one_line
from loopctl.review.model import Review
from loopctl.views.bars import chart
from loopctl.views.report.concerns import Concern
from loopctl.views.report.content import PRUNED, Report
from loopctl.views.report.excerpts import Excerpts
from loopctl.views.report.markdown_escapes import code, fenced, prose, text
from loopctl.views.report.timeline_text import timeline_lines, wait_in_words
from loopctl.views.report.work import Effort, Iteration, Remark, TaskWork
from loopctl.views.review.mermaid import mermaid

LONGEST = 60_000
"""GitHub takes 65,536 characters."""
_MARKS = {True: "✓", False: "✗", None: "?"}
_EFFORT = ("Findings", "Lines", "Time", "Cost")


@dataclass(frozen=True)
class _Detail:
    rows: int
    """Of each list or table."""
    diff_lines: int = 0
    """Of each iteration."""
    has_findings: bool = False
    has_graph: bool = False


_DETAILS = (
    _Detail(1000, 300, has_findings=True, has_graph=True),
    _Detail(1000, 30, has_findings=True, has_graph=True),
    _Detail(100, has_findings=True, has_graph=True),
    _Detail(100, has_graph=True),
    *(_Detail(rows) for rows in (100, 40, 15, 5, 1)),
)


def markdown(report: Report) -> str:
    """Render the report with as much detail as fits."""
    page = ""
    for detail in _DETAILS:
        blocks: list[str] = []
        size = 0
        for block in _blocks(report, detail):
            blocks.append(block)
            if (size := size + len(block.encode()) + 2) > LONGEST:
                break
        else:
            return "\n\n".join(blocks)
        page = "\n\n".join(blocks[:-1])
    return page


def _blocks(report: Report, detail: _Detail) -> Iterator[str]:
    yield from _verdict(report, detail)
    yield "### Needs a person"
    yield from _concerns(report.other_concerns, detail)
    yield from [report.no_other_concern] * (not report.other_concerns)
    yield "### Score by iteration"
    yield fenced("\n".join(chart(report.scores, 72, 5)), "text")
    if report.open:
        yield f"### Still open ({report.open_count:,})"
        yield _list([_remark(found) for found in report.open[:20]], detail, report.open_count)
    if (timeline := report.timeline).is_telling:
        yield "### Timeline"
        yield fenced("\n".join(line.plain for line in timeline_lines(timeline, 90, detail.rows)), "text")
        waits = [text(wait_in_words(*wait)) for wait in timeline.waits[:20]]
        yield from [_list(waits, detail, len(timeline.waits))] * bool(waits)
    yield "### Review order"
    yield from _review(report.review, detail) if report.review else [PRUNED]
    if report.tasks:
        yield "### Tasks"
        rows = [_task_row(task) for task in report.tasks]
        yield _table(("Task", "Outcome", "Iterations", *_EFFORT, "Agent"), rows[: detail.rows], len(rows))
    if len(report.agents) > 1:
        yield "### Agents"
        rows = [f"{code(agent.name)}: {text(agent.describe())}" for agent in report.agents]
        yield _list(rows, detail, len(rows))
    if report.iterations:
        yield "### Iterations"
        yield from _iterations(report, detail)
    yield f"<sub>Loop {report.id}. `loopctl report {report.id} --html report.html` has more.</sub>"


def _concerns(concerns: Sequence[Concern], detail: _Detail) -> Iterator[str]:
    for concern in concerns:
        yield f"**{concern.heading} ({concern.count}).** {prose(concern.advice)}"
        rows = [_spaced(code(item.subject), text(item.text), code(item.command)) for item in concern.items]
        yield _list(rows, detail, concern.count)


def _verdict(report: Report, detail: _Detail) -> Iterator[str]:
    verdict = report.verdict
    yield f"## {verdict.word}: {text(report.title)}"
    yield prose(verdict.reason)
    yield from _concerns(report.decisions, detail)
    if verdict.criteria:
        rows = [(_MARKS[each.holds], prose(each.words), each.evidence) for each in verdict.criteria]
        yield _table(("", "Criterion", "Measured"), rows, len(rows))
    if verdict.rests_on:
        rows = [(text(each.subject), each.words) for each in verdict.rests_on]
        yield _table(("Accepted", "Rests on"), rows, len(rows))
        yield from filter(None, [verdict.limit])
    for words, command in (("To reproduce it:", verdict.verify), ("In any clone:", verdict.check)):
        yield from [words, fenced(command, "sh")] if command else []
    yield " · ".join(f"**{name}** {text(value)}" for name, value in report.figures.items())
    yield from (f"> {prose(caveat)}" for caveat in verdict.caveats)


def _review(review: Review, detail: _Detail) -> Iterator[str]:
    yield from ["No file changed."] * (not review.groups)
    for rank, group in enumerate(review.groups[: detail.rows], 1):
        yield f"**{rank}. {text(one_line(group.title, 200))}** (score {group.score:.2f})"
        rows = [
            f"{code(one_line(file.path, 300))} +{file.added} -{file.removed}"
            + "".join(f", {text(one_line(note, 200))}" for note in file.notes)
            for file in group.files
        ]
        yield _list(rows, detail, len(rows), "1.")
        reasons = [f"{f.name} {f.value:.2f}: {text(one_line(f.why, 500))}" for f in group.factors]
        yield _fold("Why it ranks here", "\n".join(f"- {reason}" for reason in reasons))
    if len(review.groups) > detail.rows:
        yield f"And {counting(len(review.groups) - detail.rows, 'more group')}."
    if detail.has_graph and any(group.edges for group in review.groups):
        yield _fold("Import graph", fenced(mermaid(review), "mermaid"))


def _iterations(report: Report, detail: _Detail) -> Iterator[str]:
    latest = report.iterations[-detail.rows :]
    rows = [_iteration_row(each) for each in latest]
    yield _table(("No.", "Outcome", "Score", *_EFFORT, "Work"), rows, len(report.iterations))
    excerpts = Excerpts(report, [each.number for each in latest]) if detail.diff_lines else None
    for each in latest if detail.has_findings else ():
        if body := "\n\n".join(_iteration(each, excerpts, detail)):
            yield _fold(f"Iteration {each.number}: {each.outcome}", body)


def _task_row(task: TaskWork) -> tuple[str, ...]:
    effort = _effort(task.effort) if task.is_begun else [""] * len(_EFFORT)
    outcome = task.outcome + f", on {task.rests_on}" * bool(task.rests_on)
    return text(task.name), outcome, ", ".join(map(str, task.iterations[:20])), *effort, text(task.by)


def _iteration_row(each: Iteration) -> tuple[str, ...]:
    score = "?" if each.score is None else str(each.score)
    return str(each.number), each.outcome, score, *_effort(each.effort), text(one_line(each.subject, 80))


def _iteration(each: Iteration, excerpts: Excerpts | None, detail: _Detail) -> Iterator[str]:
    yield from [f"> {text(each.said)}"] if each.said else []
    if each.findings:
        remarks = [_remark(found) for found in each.findings[:20]]
        yield _list(remarks, detail, each.effort.fixed + each.effort.new)
    for file in excerpts.of(each.files or [], detail.diff_lines) if excerpts else ():
        yield f"{code(file.path)} {file.status}, +{file.added} -{file.removed}. {file.gap}".rstrip()
        if file.lines:
            diff = "\n".join("@@" if line.mark == "@" else line.mark + line.text for line in file.lines)
            yield fenced(diff, "diff")


def _remark(found: Remark) -> str:
    return _spaced(f"{found.change}:", code(found.place), code(found.rule), text(found.message))


def _spaced(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _effort(effort: Effort) -> tuple[str, ...]:
    findings = f"{effort.fixed} fixed, {effort.new} new" * bool(effort.fixed or effort.new)
    return findings, effort.lines, effort.time, text(effort.spending)


def _list(rows: Sequence[str], detail: _Detail, total: int, bullet: str = "-") -> str:
    kept = list(rows[: detail.rows])
    kept += [f"and {total - len(kept):,} more"] * (total > len(kept))
    return "\n".join(f"{bullet} {row}" for row in kept)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> str:
    # A bar ends a cell even within code, unless a backslash comes just before it.
    lines = [[cell.replace("|", "\\|") for cell in row] for row in (headings, ["---"] * len(headings), *rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return table + f"\n\n{total - len(rows):,} more are left out." * (total > len(rows))


def _fold(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
