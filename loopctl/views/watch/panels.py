"""The parts of the screen for one loop, and its events and verdicts at one line each."""

import re
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from rich.text import Text

from loopctl.history.live_loops import Followed
from loopctl.history.steps import Step, change_word
from loopctl.judge.ledger import Books, compare
from loopctl.loop.events import Event
from loopctl.messages import brief
from loopctl.messages.iteration_notes import last_words
from loopctl.messages.line import duration
from loopctl.model.findings import Finding, flatten
from loopctl.model.loop import Loop
from loopctl.printing import one_line
from loopctl.views import phrases
from loopctl.views.bars import meter
from loopctl.views.job_labels import colour_of, task_of_event
from loopctl.views.styles import CHANGES, STYLES, clip, finding_row
from loopctl.workspace.project import worktrees_folder

SILENCE = 60
"""After so many seconds it is said how long an agent has been quiet."""
_METER = 10
_NEARLY = 0.8
_MOST = 100
_LONGEST = 300
_LABEL = 18


def gauges(loop: Loop) -> list[Text]:
    limits, spent, standing = loop.terms.limits, loop.status.spent, loop.results.standing
    elapsed, (done, tasks) = loop.status.elapsed(time.time()), brief.tasks_done(loop)
    rows = [
        _gauge("Iteration", standing.iteration, limits.max_iterations, "{}".format),
        _gauge("Time", elapsed, limits.max_seconds, duration),
    ]
    if spent.cost or limits.max_cost:
        rows.append(_gauge("Cost", spent.cost, limits.max_cost, brief.money))
    if spent.tokens or limits.max_tokens:
        rows.append(_gauge("Tokens", spent.tokens, limits.max_tokens, lambda n: brief.amount(int(n))))
    if len(rows) == 2:
        rows.append(Text(f"{'Cost':<10}not reported", "dim"))
    if tasks:
        rows.append(_gauge("Tasks", done, tasks, "{}".format, "green"))
    if standing.stalled and loop.status.state == "running":
        rows.append(_gauge("Stalled", standing.stalled, limits.stagnation_limit, "{}".format, "yellow"))
    return rows


def totals(books: Books) -> Text:
    counts = {"fixed": books.fixed, "new": books.new, "returned": books.returned, "open": books.remaining}
    return Text(" · ").join(
        Text(f"{len(found):,} {name.replace('open', 'remaining')}", CHANGES[name] if found else "dim")
        for name, found in counts.items()
    )


def questions(loop: Loop) -> list[Text]:
    waiting = loop.results.standing.agenda.for_a_person if loop.results.standing.agenda else []
    return [
        Text.assemble((f"{one_line(entry.task.name, 36)}: ", "bold"), one_line(entry.question_put, 300))
        for entry in waiting
    ]


def findings(followed: Followed) -> list[Text]:
    """List the latest changes to the findings, newest first. Before there is any, list what is open."""
    rows = [
        Text.assemble((f"{number:>3} ", "dim"), finding_row(change, finding))
        for number, change, finding in islice(_changes(followed), _MOST)
    ]
    still_open = (f for f in flatten(followed.loop.results.files) if f.kind not in ("task", "note"))
    return rows or [Text.assemble("    ", finding_row("open", f)) for f in islice(still_open, _MOST)]


def actions(followed: Followed) -> list[Text]:
    """List the recent events and verdicts, oldest first."""
    moments = [(event["at"], _labelled(event, followed.loop)) for event in followed.events]
    moments += ((step.at, step_line(step)) for step in followed.steps[-_MOST:])
    moments.sort(key=lambda moment: moment[0])
    return [Text.assemble((f"{phrases.clock(at)} ", "dim"), line) for at, line in moments if line]


def _labelled(event: Event, loop: Loop) -> Text | None:
    line = action_line(event, loop)
    if not line or "slot" not in event:
        return line
    label = clip(Text(f"{event['slot']} {task_of_event(event)}", colour_of(event["slot"])), _LABEL, pad=True)
    return Text.assemble(label, " ", line)


def _changes(followed: Followed) -> Iterator[tuple[int, str, Finding]]:
    loop = followed.loop
    unjudged = compare(flatten(loop.results.standing.ledger.open), flatten(loop.results.files), {})
    for change, found in (("new", unjudged.broke), ("fixed", unjudged.fixed)):
        yield from ((loop.results.standing.iteration + 1, change_word(change, f), f) for f in found)
    for step in reversed(followed.steps):
        if step.is_on_the_branch:
            yield from ((step.number, change, finding) for change, finding in step.findings)


def _gauge(name: str, used: float, limit: float, word: Callable[[float], str], style: str = "") -> Text:
    if not limit:
        return Text.assemble((f"{name:<10}", "dim"), word(used), (", no limit", "dim"))
    bar = Text(meter(used, limit, _METER), "dim")
    bar.highlight_regex("■+", f"not dim {style or ('yellow' if used >= _NEARLY * limit else 'cyan')}")
    return Text.assemble((f"{name:<10}", "dim"), bar, f" {word(used)}", (f" of {word(limit)}", "dim"))


def action_line(event: Event, loop: Loop) -> Text | None:
    """Return the event as a line, or None for what the journal tells as well."""
    text = one_line(event.get("text", ""), _LONGEST)
    match event["event"]:
        case "tool":
            return Text.assemble((one_line(event["tool"], 40), "bold"), " ", _subject(event, loop))
        case "refused":
            return Text(f"Refused: {one_line(event['tool'], 40)} {_subject(event, loop)}", "yellow")
        case "text" if said := one_line(last_words(event["text"][: _LONGEST + 200]), _LONGEST):
            return Text(f'"{said}"', "italic")
        case "agent":
            return Text(text, "yellow")
        case "warning" | "waiting":
            return Text(text[:1].upper() + text[1:], "yellow")
        case "review":
            return Text(text, "bold")
        case "notice":
            return Text(f"({text})", "dim")
        case "commit":
            return Text(f"Committed {event['commit'][:7]} {one_line(event['subject'], _LONGEST)}", "green")
        case _:
            return None


def step_line(step: Step) -> Text:
    return Text.assemble(verdict_line(step), f" {one_line('; '.join(step.tasks), _LONGEST)}".rstrip())


def verdict_line(step: Step) -> Text:
    word, tone = phrases.outcome_of(step)
    score = "" if step.score is None else f"score {step.score}"
    facts = [score, duration(step.seconds), brief.spending(step.tokens, step.cost)]
    return Text.assemble(
        (f"Iteration {step.number}: {word}", f"bold {STYLES[tone]}"),
        (f" ({', '.join(filter(None, facts))})", "dim"),
    )


def _subject(event: Event, loop: Loop) -> str:
    root = Path(loop.terms.scope.root)
    folders = rf"(?:{re.escape(str(worktrees_folder(root)))}/[^/\s]+|{re.escape(str(root))})/"
    return one_line(re.sub(folders, "", event["subject"]), _LONGEST)
