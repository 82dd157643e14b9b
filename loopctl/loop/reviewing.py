"""What a loop hands to its reviewer. The reviewer itself is an agent program, which the runner starts."""

import contextlib
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.judge.verdict import Examination, Verdict
from loopctl.loop.planning import plan_path, read_tasks
from loopctl.messages.plan import DECISIONS
from loopctl.model.judge_state import State
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Measured, Unavailable
from loopctl.model.plan_state import first_plan_state
from loopctl.model.proof import Refusal
from loopctl.model.tasks import Task
from loopctl.tasks.formats import open_plan
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.text import decode_document


@dataclass(frozen=True)
class Submission:
    """Claims that have passed every other proof."""

    verdict: Verdict
    """As it will be if the reviewer accepts."""
    examination: Examination
    tests: Measured | None
    base: str
    tree: str
    """The snapshots of the last accepted work, and of the work that is claimed."""


Reviewer = Callable[[Store, Loop, Submission], Sequence[Refusal]]
"""Returns the objections. It raises Unreviewed if it has no verdict."""


class Unreviewed(Exception):
    """The reviewer gave no verdict, so the loop must end in this state. The text is the reason."""

    def __init__(self, state: State, reason: str) -> None:
        super().__init__(reason)
        self.state: State = state


def as_the_user_wrote_them(snapshots: Snapshots, loop: Loop, claimed: dict[str, Task]) -> list[Task]:
    """Return the claimed tasks without what the agent has added to them or taken from them."""
    reading, agenda = read_tasks(loop), loop.results.standing.agenda
    present: list[Task] = [] if isinstance(reading, Unavailable) else reading
    present += (task for task in claimed.values() if task not in present)
    # A task that an agent filed is best had from before the work on it began.
    earlier = [_plan_in(snapshots, loop, tree) for tree in (loop.work.settled_tree, loop.users_tree)]
    originals: dict[Task, Task] = {}
    for tasks in (earlier[0], loop.work.added_tasks, earlier[1]):
        known = first_plan_state("", tasks)
        by_number, now = known.follow(tasks), known.follow(present)
        originals |= {now[number]: task for number, task in by_number.items() if number in now}
    return [
        originals.get(task) or (task if agenda and number in agenda.entries else task.but(detail=""))
        for number, task in claimed.items()
    ]


def users_answers(snapshots: Snapshots, loop: Loop) -> str:
    """Return the user's answers. The file of decisions is not read as it is now: the agent can write it."""
    entry = snapshots.listing(loop.users_tree).get(plan_path(loop.terms.scope, DECISIONS))
    text, agenda = decode_document(snapshots.content(entry)), loop.results.standing.agenda
    answered = [e for e in agenda.entries.values() if e.answer not in text] if agenda else []
    return "\n\n".join([text, *(f"## {e.task.name}\n\nAnswer: {e.answer}" for e in answered)]).strip()


def _plan_in(snapshots: Snapshots, loop: Loop, tree: str) -> list[Task]:
    """Read the plan as a snapshot has it. A tracker, or a file that git ignores, is in none."""
    agenda = loop.results.standing.agenda
    if agenda and (entry := next(filter(None, map(snapshots.listing(tree).get, agenda.paths)), None)):
        with tempfile.TemporaryDirectory() as folder, contextlib.suppress(LoopctlError):
            (file := Path(folder, Path(agenda.path).name)).write_bytes(snapshots.content(entry))
            return open_plan(file.parent, file.name, agenda.tag).read()
    return []
