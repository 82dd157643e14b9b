"""The report in a terminal."""

import sys
from collections.abc import Iterator, Sequence

from rich.text import Text

from loopctl.errors import UsageError
from loopctl.views.bars import chart
from loopctl.views.report.concerns import Concern
from loopctl.views.report.content import PRUNED, Report
from loopctl.views.report.excerpts import Excerpts
from loopctl.views.report.timeline_text import timeline_lines, wait_in_words
from loopctl.views.report.work import Effort, Iteration, Remark
from loopctl.views.review.text import review_lines
from loopctl.views.styles import CHANGES, STYLES, badge, clip, heading, justify, paint, show, terminal

_BRIEF = 15
_MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("?", "yellow")}
_DIFF = {"+": "green", "-": "red", " ": ""}


class Page:
    def __init__(self, report: Report, *, is_full: bool) -> None:
        self._report, self._console, self._is_full = report, terminal(), is_full
        self._width, self._most = min(self._console.width, 110), sys.maxsize if is_full else _BRIEF

    def print(self, number: int | None) -> None:
        """Print the iteration with this number, or else the whole report."""
        iterations = self._report.iterations
        chosen = [each for each in iterations if each.number == number]
        if number and not chosen:
            raise UsageError(f"this loop has no judged iteration {number}. It has {len(iterations)}.")
        show(self._console, list(self._in_detail(chosen))[1:] if number else self._whole())

    def _whole(self) -> Iterator[Text]:
        report = self._report
        yield from self._verdict()
        others = report.other_concerns
        yield from self._section("Needs a person", "bold yellow" if others else "bold")
        yield from self._concerns(others) if others else [Text(report.no_other_concern)]
        yield from self._section("Score by iteration")
        yield from map(paint, chart(report.scores, self._width, 5))
        if report.open:
            yield from self._section(f"Still open ({report.open_count:,})")
            yield from self._remarks(report.open[: self._most], report.open_count)
        yield from self._timeline()
        yield from self._review()
        yield from self._tasks()
        yield from self._iterations()
        if self._is_full:
            yield from self._in_detail(report.iterations)
        elif report.iterations:
            yield Text()
            yield Text("For findings and diffs: --iteration N, --full, or --html FILE.", "dim")

    def _in_detail(self, iterations: Sequence[Iteration]) -> Iterator[Text]:
        excerpts = Excerpts(self._report, [each.number for each in iterations])
        for each in iterations:
            yield from self._section(f"Iteration {each.number}: {each.outcome}")
            score = "" if each.score is None else f"score {each.score}"
            commit = each.commit and f"commit {each.commit[:7]}"
            facts = [score, each.effort.time, each.effort.spending, commit, each.agent]
            yield Text(" · ".join(filter(None, facts)), "dim")
            for task in each.tasks:
                yield from self._wrap(Text(f"Task: {task}"))
            if each.said:
                yield from self._wrap(Text(f'It said: "{each.said}"', "italic"))
            yield from self._remarks(each.findings, each.effort.fixed + each.effort.new)
            yield from [Text(PRUNED, "dim")] * (each.files is None)
            for file in excerpts.of(each.files or [], sys.maxsize):
                status = f"moved from {file.moved_from}" if file.moved_from else file.status
                yield Text()
                yield Text.assemble((file.path, "bold"), f" {status}, +{file.added} -{file.removed}")
                for line in file.lines:
                    if line.mark == "@":
                        yield Text("    …", "dim")
                    else:
                        text = (line.mark + line.text, _DIFF[line.mark])
                        yield Text.assemble((f"{line.number:>5} ", "dim"), text)
                yield from [Text(file.gap, "dim")] * bool(file.gap)

    def _verdict(self) -> Iterator[Text]:
        report, verdict = self._report, self._report.verdict
        name = Text.assemble(badge(verdict.word, verdict.tone), " ", (report.project, "bold"))
        yield justify(name, Text(f"loop {report.id}", "dim"), self._width)
        yield from self._wrap(Text(report.title, "bold"))
        yield from self._wrap(Text(verdict.reason))
        yield Text()
        yield from [*self._concerns(report.decisions), Text()] if report.decisions else ()
        for each in verdict.criteria:
            line = Text.assemble(_MARKS[each.holds], f" {each.words} ", (f"({each.evidence})", "dim"))
            yield from self._wrap(line, 2)
        bases = [Text.assemble(f"{each.subject}: ", (each.words, "bold")) for each in verdict.rests_on]
        bases += [Text(verdict.limit, "dim")] * bool(verdict.limit)
        for at, line in enumerate(line for words in bases for line in self._wrap(words, 12)):
            yield line if at else Text.assemble((f"{'Rests on':<12}", "dim"), line[12:])
        # A command is never wrapped, so that it can be copied.
        for label, command in (("Reproduce", verdict.verify), ("In a clone", verdict.check)):
            yield from [Text.assemble((f"{label:<12}", "dim"), (command, "cyan"))] * bool(command)
        yield from (Text.assemble((f"{name:<12}", "dim"), value) for name, value in report.figures.items())
        for caveat in verdict.caveats:
            yield from self._wrap(Text(caveat, "yellow"))

    def _concerns(self, concerns: Sequence[Concern]) -> Iterator[Text]:
        for concern in concerns:
            title = (
                f"{concern.heading} ({concern.count}). ",
                "bold yellow" if concern.is_decision else "bold",
            )
            yield from self._wrap(Text.assemble(title, (concern.advice, "dim")))
            for item in concern.items[: self._most]:
                yield from self._wrap(Text(": ".join(filter(None, [item.subject, item.text]))), 2)
                yield from [Text(f"    {item.command}", "cyan")] * bool(item.command)
            yield from self._more(concern.count - len(concern.items[: self._most]))

    def _timeline(self) -> Iterator[Text]:
        if (timeline := self._report.timeline).is_telling:
            yield from self._section("Timeline")
            yield from timeline_lines(timeline, self._width, self._most)
            for wait in timeline.waits[: self._most]:
                yield from self._wrap(Text(wait_in_words(*wait), "dim"))
            yield from self._more(len(timeline.waits) - self._most)

    def _review(self) -> Iterator[Text]:
        yield from self._section("Review order")
        lines = review_lines(self._report.review) if self._report.review else [PRUNED]
        if self._is_full or len(lines) <= 5 * _BRIEF:
            yield from map(Text, lines)
            return
        # Groups are set apart by empty lines.
        end = max((at for at in range(_BRIEF, 5 * _BRIEF) if not lines[at]), default=5 * _BRIEF)
        yield from map(Text, lines[:end])
        yield Text(f"… `loopctl review --loop {self._report.id}` has the rest.", "dim")

    def _tasks(self) -> Iterator[Text]:
        if tasks := self._report.tasks:
            yield from self._section("Tasks")
            yield self._columns(f"{'outcome':<10}tries", "task")
            for task in tasks[: self._most]:
                outcome = (f"{task.outcome.partition(' from')[0]:<11}", STYLES[task.tone])
                head = Text.assemble(outcome, f"{len(task.iterations) or '':>4}")
                yield self._row(head, task.effort if task.is_begun else None, task.name)
                about = [task.by and f"by {task.by}", task.rests_on and f"on {task.rests_on}"]
                if words := "; ".join(filter(None, about)):
                    yield from self._wrap(Text(words, "dim"), 15 + len(self._figures()), hanging=0)
            yield from self._more(len(tasks) - self._most)
        if len(agents := self._report.agents) > 1:
            yield from self._section("Agents")
            for agent in agents:
                yield from self._wrap(Text.assemble((f"{agent.name}: ", "bold"), agent.describe()))

    def _iterations(self) -> Iterator[Text]:
        if iterations := self._report.iterations:
            yield from self._section("Iterations")
            yield self._columns(f"no. {'outcome':<13}", "work")
            if len(iterations) > self._most:
                yield Text(f"  {len(iterations) - self._most:,} earlier ones, and then", "dim")
            for each in iterations[-self._most :]:
                head = Text.assemble(f"{each.number:>3} ", (f"{each.outcome:<13}", STYLES[each.tone]))
                yield self._row(head, each.effort, each.subject)

    def _columns(self, head: str, subject: str) -> Text:
        return Text(head + self._figures("time", "cost", "fix/new", "lines") + subject, "dim")

    def _figures(self, time: str = "", cost: str = "", findings: str = "", lines: str = "") -> str:
        spent = self._report.chronicle.loop.status.spent
        cost = f"{cost:>7}" if spent.tokens or spent.cost else ""
        return f"{time:>7}{cost} {findings:>7} {lines:>9}  "

    def _row(self, head: Text, effort: Effort | None, subject: str) -> Text:
        figures = self._figures()
        if effort:
            cost = effort.spending.replace(" tokens", " t")
            findings = f"{effort.fixed}/{effort.new}" * bool(effort.fixed or effort.new)
            figures = self._figures(effort.time, cost, findings, effort.lines)
        return clip(Text.assemble(head, (figures, "dim"), subject), self._width)

    def _remarks(self, remarks: Sequence[Remark], total: int) -> Iterator[Text]:
        for each in remarks:
            change = (f"{each.change:<9}", CHANGES[each.change])
            place = f"{each.place} ".lstrip()
            yield from self._wrap(Text.assemble(change, place, (each.rule, "dim"), f" {each.message}"), 2)
        yield from self._more(total - len(remarks))

    def _section(self, title: str, style: str = "bold") -> list[Text]:
        return [Text(), heading(title, self._width, style)]

    def _more(self, number: int) -> list[Text]:
        return [Text(f"  and {number:,} more", "dim")] * (number > 0)

    def _wrap(self, words: Text, indent: int = 0, hanging: int = 2) -> Iterator[Text]:
        for at, line in enumerate(words.wrap(self._console, max(20, self._width - indent - 2))):
            line.rstrip()
            yield Text.assemble(" " * (indent + hanging * bool(at and indent)), line)
