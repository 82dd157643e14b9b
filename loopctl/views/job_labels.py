"""Says which job a line is from."""

from collections.abc import Mapping
from typing import Any

from loopctl.model.jobs import REST_OF_THE_WORK
from loopctl.printing import one_line

_COLOURS = ("cyan", "magenta", "blue", "green", "yellow")


def task_of_event(event: Mapping[str, Any]) -> str:
    return one_line(event["task"] or REST_OF_THE_WORK, 100)


def label_in_a_log(event: Mapping[str, Any]) -> str:
    """Return what begins each line of a job's event in a pipe. Other events have nothing."""
    return f"[{event['slot']} {task_of_event(event)}] " if "slot" in event else ""


def colour_of(slot: int) -> str:
    return _COLOURS[(slot - 1) % len(_COLOURS)]
