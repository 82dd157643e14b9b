"""Claims the tasks that a loop's agents are given in a shared tracker, and gives them back."""

import contextlib
from collections.abc import Collection, Generator
from typing import TYPE_CHECKING

from loopctl.errors import LoopctlError, explain
from loopctl.loop import plan_transitions, transitions
from loopctl.loop.attribution import with_agents_change
from loopctl.loop.ownership import take_stock
from loopctl.loop.planning import plan_of
from loopctl.loop.recording import record
from loopctl.model.loop import Loop
from loopctl.tasks.formats import is_beads
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

if TYPE_CHECKING:
    from loopctl.tasks.beads import Beads


def claim_next(store: Store, loop: Loop) -> Loop:
    """Claim what the next agent is pointed to, passing over what others got first. Release the rest."""
    asked: set[str] = set()
    while loop.status.state == "running" and _has_tracker(loop) and (agenda := loop.results.standing.agenda):
        if not (number := next((each for each in agenda.offered if each not in asked), "")):
            return release_claims(store, loop, keep=agenda.offered)
        asked.add(number)
        loop = claim(store, loop, number)
    return release_claims(store, loop)


def claim(store: Store, loop: Loop, number: str) -> Loop:
    """Claim a task. If another person has it, it is no longer open in the loop that is returned."""
    if not (number and _has_tracker(loop)):
        return loop
    with store.deciding():
        stored = store.reload(loop)
        if not (stored and stored.status.state == "running" and (agenda := stored.results.standing.agenda)):
            return stored or loop
        if not (entry := agenda.entries.get(number)) or entry.absence:
            return stored
        loop, tracker, key = stored, _tracker(stored), entry.task.key
        try:
            # First, so that no kill leaves a claim that the loop does not know of.
            if key not in loop.host.claims:
                claims = loop.host.claims | {key: tracker.claim_for(key)}
                loop = record(store, loop, plan_transitions.enter_claims, claims)
            with _as_the_agents_change(store, loop):
                holder = tracker.claim(key)
        except LoopctlError as error:
            loop = _with_outcome(store, loop, key, has_failed=True)
            # If the tracker stays out of reach, the judge ends the loop.
            return _noting(store, loop, f"{key} could not be claimed in beads: {explain(error)}")
        loop = _with_outcome(store, loop, key, has_failed=False)
        if holder:
            record(store, loop, plan_transitions.lose_task, number, holder)
        return store.reload(loop) or loop


def release_claims(store: Store, loop: Loop, keep: Collection[str] = ()) -> Loop:
    """Give back the loop's claims, but for the tasks with these numbers. A failure becomes a note."""
    agenda = loop.results.standing.agenda
    if not (agenda and loop.host.claims) or loop.host.assignment:
        return loop
    kept = {agenda.entries[number].task.key for number in keep if number in agenda.entries}
    if loop.host.claims.keys() <= kept:
        return loop
    with store.deciding():
        loop = store.reload(loop) or loop
        claims = loop.host.claims
        spare = {key: each for key, each in claims.items() if key not in kept}
        try:
            with _as_the_agents_change(store, loop):
                _tracker(loop).release(spare)
        except LoopctlError as error:
            return _noting(store, loop, f"{', '.join(spare)} may still be claimed in beads: {explain(error)}")
        return record(store, loop, plan_transitions.enter_claims, {k: claims[k] for k in claims if k in kept})


def _with_outcome(store: Store, loop: Loop, key: str, *, has_failed: bool) -> Loop:
    if not (entered := loop.host.claims.get(key)) or entered.has_failed == has_failed:
        return loop
    claims = loop.host.claims | {key: entered.but(has_failed=has_failed)}
    return record(store, loop, plan_transitions.enter_claims, claims)


def _noting(store: Store, loop: Loop, note: str) -> Loop:
    return loop if note in loop.notes else record(store, loop, transitions.add_notes, note)


@contextlib.contextmanager
def _as_the_agents_change(store: Store, loop: Loop) -> Generator[None]:
    """Count what the tracker exports meanwhile as work. As the user's edit, it would hold up the commit."""
    is_between_agents = loop.host.run and loop.host.run.left_tree and not (loop.host.crew or loop.is_over)
    stock = take_stock(store, loop) if is_between_agents else None
    yield
    if stock and not stock.obstacle:
        snapshots = Snapshots(store.project)
        now = snapshots.now(loop.terms.scope)
        exports = {path for path in snapshots.delta(stock.tree, now) if "/.beads/" in f"/{path}"}
        tree = snapshots.overlaid(stock.tree, now, exports)
        commits = with_agents_change(store.project, stock.loop.host.run, stock.tree, tree)
        record(store, loop, transitions.credit_to_agent, commits, tree)


def _has_tracker(loop: Loop) -> bool:
    return is_beads(loop.terms.criteria.plan or "")


def _tracker(loop: Loop) -> "Beads":
    from loopctl.tasks.beads import Beads  # late, since every Stop hook imports this module

    plan = plan_of(loop)
    assert isinstance(plan, Beads)
    return plan
