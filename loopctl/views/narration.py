"""A run's events, as lines for a person. Each line of a job's event names its task."""

import shutil
import sys
import textwrap
from collections.abc import Mapping
from typing import Any

import click

from loopctl.model.run import agent_label
from loopctl.model.terms import Spend
from loopctl.printing import printable, shorten
from loopctl.views.console import for_this_terminal, say
from loopctl.views.job_labels import colour_of, label_in_a_log, task_of_event

_WIDEST_LABEL = 28
_SENT_BACK = {
    "conflict": "Sent back: it conflicts with the new tip",
    "failed-on-tip": "Sent back: it fails, alone or with the work that landed meanwhile",
}


class Narrator:
    def __init__(self) -> None:
        self._spent = self._shown = Spend()

    def __call__(self, event: Mapping[str, Any]) -> None:
        def line(text: str, **style: Any) -> None:
            for label, words in _labelled(event, printable(text)):
                click.echo(label + click.style(words, **style))

        match event["event"]:
            # Jobs do not end in the order of starting, so an iteration is numbered only by its verdict.
            case "iteration" if "slot" in event:
                agent = agent_label(event["agent"], event["model"])
                line("Started" + f", with {agent}" * (agent != "command"), bold=True)
            case "iteration":
                line(f"\nIteration {event['iteration']}/{event['max_iterations'] or '∞'}", bold=True)
            case "text":
                line("\n".join(f"  {words}" for words in event["text"].rstrip().split("\n")))
            case "tool":
                line(f"  → {_call(event)}{self._spending()}", dim=True)
            case "refused":
                remedy = f"\n    To allow it: {event['remedy']}" if event["remedy"] else ""
                line(f"  Refused: {_call(event)}{remedy}", fg="yellow")
            case "usage":
                self._spent = Spend(tokens=event["tokens"], cost=event["cost"])
            case "notice":
                line(f"  ({event['text']})", dim=True)
            case "agent":
                line(event["text"], fg="yellow")
            case "warning" | "waiting":
                line(event["text"][:1].upper() + event["text"][1:], fg="yellow")
            case "review":
                line(event["text"], bold=True)
            case "commit":
                line(f"Committed {event['commit'][:7]} {event['subject']}", fg="green")
            case "verdict" if "slot" in event:
                if why := _SENT_BACK.get(event["outcome"]):
                    line(why, fg="red", bold=True)
                line(event["text"])
            case "started" | "resumed" | "verdict" if event["text"]:
                say(event["text"])
            case "ended":
                say(f"\n{event['text']}")
            case _:
                pass

    def _spending(self) -> str:
        is_new, self._shown = self._spent != self._shown, self._spent
        return f"  [{self._spent.describe()}]" if is_new else ""


def _call(event: Mapping[str, Any]) -> str:
    return shorten(" ".join(f"{event['tool']} {event['subject']}".split()), 200)


def _labelled(event: Mapping[str, Any], text: str) -> list[tuple[str, str]]:
    """Return each line with its label. In a terminal the labels are a column, which no line wraps into."""
    if "slot" not in event:
        return [("", text)]
    lines = [line for line in text.splitlines() if line.strip()]
    if not sys.stdout.isatty():
        return [(label_in_a_log(event), line) for line in lines]
    from rich.text import Text

    width = shutil.get_terminal_size().columns
    room, name = max(4, min(_WIDEST_LABEL, width // 4)), Text(f"{event['slot']} {task_of_event(event)}")
    name.truncate(room, overflow="ellipsis", pad=True)
    label = click.style(for_this_terminal(f"{name.plain} │ "), fg=colour_of(event["slot"]))
    wrapper = textwrap.TextWrapper(max(20, width - room - 3), subsequent_indent="  ", break_on_hyphens=False)
    return [(label, part) for line in lines for part in wrapper.wrap(line)]
