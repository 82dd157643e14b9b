"""One thing that the doctor found."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class Diagnosis:
    topic: str
    level: Level
    """A problem keeps a loop from working. A warning only narrows what it can do."""
    text: str
    remedy: str = ""


def from_message(topic: str, level: Level, message: str) -> Diagnosis:
    """Split one of loopctl's own messages, which give the cause in one sentence and then the remedy."""
    depth, cut = 0, 0
    for at, character in enumerate(message):
        # Another program's words are quoted in brackets.
        depth += (character == "(") - (character == ")")
        if depth <= 0 and message.startswith(". ", at):
            cut = at
            break
    if not cut and ": " in message:
        cause, _, remedy = message.rpartition(": ")
        return Diagnosis(topic, level, cause, remedy[:1].upper() + remedy[1:])
    return Diagnosis(topic, level, message[: cut or None], message[cut + 2 :] if cut else "")
