"""Merges a plan, and reads the result to see that it says what both sides meant."""

import contextlib
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterable
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.model.plan_state import first_plan_state
from loopctl.model.tasks import Task, plain
from loopctl.tasks.files import FilePlan, Source
from loopctl.tasks.formats import open_file_plan
from loopctl.tasks.merging.checklists import merge_checklists
from loopctl.tasks.merging.stories import merge_stories
from loopctl.tasks.merging.versions import Version, may_go, version_of
from loopctl.tasks.prd import Prd


class UnusablePlan(LoopctlError):
    """The job's version of the plan cannot be taken, for the reason given."""


def merge_plans(name: str, base: bytes, present: bytes, work: bytes, tag: str = "") -> bytes:
    """Return the `present` plan with the change from `base` to `work`. `name` tells its format.

    The job's change reopens no task. Raises UnusablePlan if `work` is unreadable, or cannot be merged.
    """
    if work in (base, present):
        return present
    plan, whole = open_file_plan(Path(), name, tag), open_file_plan(Path(), name, tag)
    plan.may_be_emptied = True
    with contextlib.suppress(LoopctlError):
        plan.known = whole.known = frozenset(plain(task.name) for task in plan.parse(base))
    try:
        work_tasks = plan.parse(work)
    except LoopctlError as error:
        raise UnusablePlan(str(error)) from None
    try:
        base_tasks, present_tasks = map(whole.parse, (base, present))
    except LoopctlError:
        # A person is at work on it, and only they can say what it should be.
        return work if present == base else present
    known = first_plan_state(name, base_tasks)
    old, ours = (
        version_of(Source(name, d, plan.known, tag), t, known)
        for d, t in ((base, base_tasks), (present, present_tasks))
    )
    theirs = version_of(Source(name, work, plan.known, tag), work_tasks, known)
    if reopened := [key for key, task in theirs.tasks.items() if _is_done(old, key) and not task.done]:
        work = plan.with_ticks(theirs.source, _places(theirs, reopened))
        theirs = Version(
            Source(name, work, plan.known, tag), dict(zip(theirs.tasks, plan.parse(work), strict=False))
        )
    if present == base:
        return work
    meant = _meant(old, ours, theirs)
    with contextlib.suppress(LoopctlError, ValueError):
        text = (merge_stories if isinstance(plan, Prd) else merge_checklists)(old, ours, theirs)
        if _says(plan.parse(merged := ours.source.encoded(text)), meant.values()):
            return merged
    with contextlib.suppress(LoopctlError):
        # The job's removal of an open task is its claim to have done it.
        removed = {key: task for key, task in ours.tasks.items() if key not in meant}
        is_split = any(task.is_open for key, task in theirs.tasks.items() if key not in old.tasks)
        meant |= {key: task.but(done=True) for key, task in removed.items() if task.done or not is_split}
        merged = _by_operations(plan, ours, meant)
        titled = (task.but(title=ours.tasks.get(key, task).title) for key, task in meant.items())
        if _says(plan.parse(merged), titled):
            return merged
    raise UnusablePlan(f"Your changes to {name} do not fit with those that others have made meanwhile.")


def _meant(base: Version, present: Version, work: Version) -> dict[Hashable, Task]:
    """Return the tasks that the result must have. One that both have reworded has no title."""
    meant = {key: task for key, task in (work.tasks | present.tasks).items() if key not in base.tasks}
    for key, was in base.tasks.items():
        now, done = present.tasks.get(key), work.tasks.get(key)
        if now and done:
            titles = {now.title, done.title} - {was.title} or {was.title}
            proofs = {*now.proofs, *done.proofs} - (set(was.proofs) - (set(now.proofs) & set(done.proofs)))
            if set(was.proofs) - {*now.proofs, *done.proofs} and set(now.proofs) != set(done.proofs):
                raise UnusablePlan(f'You changed the proof of "{now.name[:100]}", and so has the user.')
            meant[key] = now.but(
                title=titles.pop() if len(titles) == 1 else "",
                done=now.done or (done.done and not was.done),
                optional=done.optional if now.optional == was.optional else now.optional,
                proofs=tuple(proofs),
            )
        elif now and not may_go(was, now):
            meant[key] = now
    return meant


def _says(tasks: list[Task], meant: Iterable[Task]) -> bool:
    def facts(task: Task) -> tuple[str, Hashable]:
        return task.title, (task.done, task.optional and not task.done, frozenset(task.proofs))

    found, wanted = Counter(map(facts, tasks)), Counter(map(facts, meant))
    surplus, lacking = list((found - wanted).elements()), list((wanted - found).elements())
    is_alike = Counter(state for _, state in surplus) == Counter(state for _, state in lacking)
    return is_alike and not any(title for title, _ in lacking)


def _by_operations(plan: FilePlan, present: Version, meant: dict[Hashable, Task]) -> bytes:
    """Tick and add tasks as the format itself does. The job's notes are lost."""
    ticked = [key for key, task in present.tasks.items() if key in meant and meant[key].done > task.done]
    data = plan.with_ticks(present.source, _places(present, ticked))
    with tempfile.TemporaryDirectory() as folder:
        scratch = open_file_plan(Path(folder), Path(plan.name).name, plan.tag)
        scratch.path.write_bytes(data)
        for task in (task for key, task in meant.items() if key not in present.tasks):
            own = [command for command in task.proofs if command not in task.detail]
            scratch.add(task.title if isinstance(plan, Prd) else task.name, task.detail, task.labels, own)
            if task.done:
                scratch.path.write_bytes(scratch.with_ticks(scratch.load(), [-1]))
        return scratch.path.read_bytes()


def _is_done(version: Version, key: Hashable) -> bool:
    return key in version.tasks and version.tasks[key].done


def _places(version: Version, keys: Iterable[Hashable]) -> list[int]:
    places = {key: place for place, key in enumerate(version.tasks)}
    return [places[key] for key in keys]
