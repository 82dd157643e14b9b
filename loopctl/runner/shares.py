"""Divides what is left of --max-cost among the processes that several jobs run at once.

Claude Code reports its cost only at its end, so what it may spend is set aside before it starts. A share is
a locked file, which the system gives back if its holder dies.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from loopctl.model.loop import Loop
from loopctl.model.record import Record
from loopctl.model.terms import Spend
from loopctl.workspace.locks import is_locked, lock
from loopctl.workspace.store import Store

LEAST_COST = 0.01
"""No process is told of less."""
_SMALLEST_PART = 50


class Share(Record):
    cost: float
    before: Spend
    """What its job had spent when it was given."""


def size_of_share(loop: Loop, job: str, others: Mapping[str, Share]) -> float | None:
    """Return what the job's next process may spend, or None if it must wait for the others to end.

    It is an even part of what is left, but never too little to be of use. In particular it is at least what
    the job has spent since its last verdict, so the shares of a job that runs out double.
    """
    assert loop.host.crew
    limit, standing, settled, promised = (
        loop.terms.limits.max_cost,
        loop.results.standing,
        loop.status.spent,
        0.0,
    )
    for name in others.keys() & loop.jobs.keys():
        so_far = loop.jobs[name].spent.plus(others[name].before, times=-1)
        settled, promised = settled.plus(so_far, times=-1), promised + max(others[name].cost, so_far.cost)
    left = limit - settled.likely_cost
    at_work = max(len(loop.jobs), len(standing.agenda.ready) if standing.agenda else 0)
    usual = settled.cost / standing.iteration if standing.iteration else 0
    useful = max(
        usual, loop.jobs[job].spent.cost, limit / max(_SMALLEST_PART, loop.host.crew.size), LEAST_COST
    )
    # The even parts must fit, however they were rounded.
    if promised and left - promised < useful - 1e-9:
        return None
    return min(left - promised, max(useful, left / min(at_work, loop.host.crew.size)))


class Shares:
    """One job's part in this. `store` is the user's."""

    def __init__(self, store: Store, loop: Loop, job: str) -> None:
        self._store, self._loop, self._job = store, loop, job
        self._folder = store.folder(loop.id) / "shares"
        self._held: BinaryIO | None = None

    def take(self) -> float | None:
        """Set a share aside, and return it. Return None if too little is free just now."""
        with self._store.locked():
            loop = self._store.reload(self._loop) or self._loop
            if self._job not in loop.jobs:
                return None
            if (cost := size_of_share(loop, self._job, _held_in(self._folder))) is not None:
                self._held = lock(file := self._folder / self._job)
                file.write_text(Share(cost=cost, before=loop.jobs[self._job].spent).model_dump_json())
            return cost

    def are_any_held(self) -> bool:
        with self._store.locked():
            return bool(_held_in(self._folder))

    def give_back(self) -> None:
        if self._held:
            self._held.close()
        self._held = None


def _held_in(folder: Path) -> dict[str, Share]:
    held: dict[str, Share] = {}
    for file in folder.glob("*"):
        if is_locked(file):
            held[file.name] = Share.model_validate_json(file.read_text())
        else:
            file.unlink()
    return held
