"""`status --line` from what is saved with the state, without click, pydantic or git.

A status bar asks all the time. In any doubt there is no answer here, and the command takes its usual way.
"""

import json
import os
import time

from loopctl import __version__
from loopctl.loop.liveness import driver_has_ended, last_sign_of_life
from loopctl.messages.line import PASSING_EVENTS, line_at
from loopctl.workspace.places import beacon_file, home_folder, state_folder

_LONGEST_HEAD = 4096


def quick_line() -> str | None:
    """Return the line, which is empty where no loop has run, or None in doubt."""
    try:
        home, folders = home_folder(), [os.getcwd()]
        while (parent := os.path.dirname(folders[-1])) != folders[-1]:
            folders.append(parent)
        with_loops = [each for each in folders if os.path.exists(f"{state_folder(home, each)}/latest")]
        if not with_loops:
            return ""
        # This is the project unless git names another, and git can only name the nearest working tree.
        root = next((each for each in with_loops if os.path.exists(beacon_file(home, each))), with_loops[0])
        working_tree = next((each for each in folders if os.path.lexists(f"{each}/.git")), root)
        return _saved_line(state_folder(home, root)) if working_tree == root else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _saved_line(state: str) -> str | None:
    with open(f"{state}/latest", "rb") as file:
        folder = f"{state}/loops/{os.fsdecode(file.read().strip())}"
    with open(f"{folder}/state.json", "rb") as file:
        head = json.loads(file.readline(_LONGEST_HEAD).removesuffix(b",\n") + b"}")
    line = head["line"]
    with open(f"{folder}/journal.jsonl", "rb") as file:
        is_whole = file.seek(head["journal_bytes"]) <= os.fstat(file.fileno()).st_size
        is_current = is_whole and all(json.loads(row)["event"] in PASSING_EVENTS for row in file)
    if line["release"] != __version__ or not is_current:
        return None
    now, standing, (earlier_seconds, running_since) = time.time(), line["standing"], line["clock"]
    if line["if_abandoned"] and driver_has_ended(folder, *line["driver"]):
        now, standing = last_sign_of_life(folder), line["if_abandoned"]
    return line_at(now, standing, earlier_seconds, running_since, line["spent"])
