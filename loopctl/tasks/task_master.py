"""Finds which of its lists of tasks Task Master has been switched to."""

import json
import os
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.tasks.fields import words
from loopctl.workspace.json_values import table
from loopctl.workspace.limits import SETTINGS, parse_within
from loopctl.workspace.text import read_text


def current_tag(plan: Path) -> str:
    """Return the tag, or nothing if that is the usual `master` or the plan is not Task Master's."""
    state = plan.parent.parent / "state.json"
    if state.parent.name != ".taskmaster" or plan.suffix != ".json" or not os.path.exists(state):
        return ""
    try:
        tag = words(table(parse_within(state, json.loads, read_text(state, SETTINGS))).get("currentTag"))
    except (OSError, ValueError) as error:
        raise LoopctlError(
            f"{state} cannot be read ({error}). Correct it, or delete it and run `task-master use-tag`."
        ) from None
    return "" if tag == "master" else tag
