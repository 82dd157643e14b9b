"""A loop's events and verdicts, one line each."""

from rich.text import Text

from loopctl.history.steps import Step
from loopctl.loop.events import Event
from loopctl.messages.quoting import last_words
from loopctl.model.loop import Loop
from loopctl.views.phrases import duration, outcome_of, spending
from loopctl.views.safety import one_line
from loopctl.views.styled import STYLES

_LONGEST = 300


def event_line(event: Event, loop: Loop) -> Text | None:
    """None for what the journal tells as well."""
    text = one_line(event.get("text", ""), _LONGEST)
    match event["event"]:
        case "tool":
            return Text.assemble((one_line(event["tool"], 40), "bold"), " ", _subject(event, loop))
        case "refused":
            return Text(f"Refused: {one_line(event['tool'], 40)} {_subject(event, loop)}", "yellow")
        case "text" if said := _said(event["text"]):
            return Text(f'"{said}"', "italic")
        case "warning" | "waiting":
            return Text(text[:1].upper() + text[1:], "yellow")
        case "notice":
            return Text(f"({text})", "dim")
        case "commit":
            return Text(f"Committed {event['commit'][:7]} {one_line(event['subject'], _LONGEST)}", "green")
        case _:
            return None


def step_line(step: Step) -> Text:
    word, tone = outcome_of(step)
    facts = [
        "" if step.score is None else f"score {step.score}",
        duration(step.seconds),
        spending(step.tokens, step.cost),
    ]
    return Text.assemble(
        (f"Iteration {step.number}: {word}", f"bold {STYLES[tone]}"),
        (f" ({', '.join(filter(None, facts))})", "dim"),
        f" {one_line('; '.join(step.tasks), _LONGEST)}".rstrip(),
    )


def _subject(event: Event, loop: Loop) -> str:
    return one_line(event["subject"].replace(f"{loop.terms.scope.root}/", ""), _LONGEST)


def _said(text: str) -> str:
    return one_line(last_words(text[: _LONGEST + 200]), _LONGEST)
