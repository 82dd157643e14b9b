"""An agent may say that it is blocked by marking its task in the plan. That counts as the marker does."""

import re
from collections.abc import Mapping

from loopctl.judge.markers import NO_REASON, last_paragraph
from loopctl.model.plan_state import PlanState
from loopctl.model.tasks import NEEDS_INFO, Task
from loopctl.printing import one_line

_NOTE = re.compile(r"(?im)^\W*((?:notes?:\W*)?(?:block(?:ed|er)|reason|question)\b.*)")
_LONGEST_REASON = 1000


def newly_marked(before: PlanState, reading: Mapping[str, Task], words: str) -> dict[str, str]:
    """Return, by number, the reason of each task that was ready and that the agent has marked blocked."""
    reasons: dict[str, str] = {}
    for number, was in before.ready.items():
        now, entry = reading.get(number), before.entries[number]
        # A job's last attempt finds the mark that led to it.
        is_known = NEEDS_INFO in was.labels or (entry.released and entry.escalated_for)
        if now and now.is_open and NEEDS_INFO in now.labels and not is_known:
            reason = _note(was, now) or last_paragraph(words) or NO_REASON
            reasons[number] = one_line(reason, _LONGEST_REASON)
    return reasons


def _note(was: Task, now: Task) -> str:
    """Return what the agent wrote beside the task, or below it."""
    beside = now.title.partition(was.title)[2].replace(NEEDS_INFO, "") if was.title else ""
    notes = [*_NOTE.findall(now.detail)[-1:], beside]
    bare = (note.strip(" \t-\u2013\u2014:,()[]*`#") for note in notes)
    return next((note for note in bare if note.lower() not in ("", "blocked")), "")
