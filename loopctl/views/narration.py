"""A run's events, as lines for a person."""

from collections.abc import Mapping
from typing import Any

import click

from loopctl.model.terms import Spend
from loopctl.printing import printable, shorten
from loopctl.views.console import say


class Narrator:
    def __init__(self) -> None:
        self._spent = self._shown = Spend()

    def __call__(self, event: Mapping[str, Any]) -> None:
        match event["event"]:
            case "iteration":
                _line(f"\nIteration {event['iteration']}/{event['max_iterations'] or '∞'}", bold=True)
            case "text":
                _line("\n".join(f"  {line}" for line in event["text"].rstrip().split("\n")))
            case "tool":
                _line(f"  → {_call(event)}{self._spending()}", dim=True)
            case "refused":
                remedy = f"\n    To allow it: {event['remedy']}" if event["remedy"] else ""
                _line(f"  Refused: {_call(event)}{remedy}", fg="yellow")
            case "usage":
                self._spent = Spend(tokens=event["tokens"], cost=event["cost"])
            case "notice":
                _line(f"  ({event['text']})", dim=True)
            case "warning" | "waiting":
                _line(event["text"][:1].upper() + event["text"][1:], fg="yellow")
            case "review":
                _line(event["text"], bold=True)
            case "commit":
                _line(f"Committed {event['commit'][:7]} {event['subject']}", fg="green")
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


def _line(text: str, **style: Any) -> None:
    click.echo(click.style(printable(text), **style))
