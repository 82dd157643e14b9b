"""Picks the few tasks that stand for many, so that a phase which waits for another costs no square."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import Protocol, TypeVar

from loopctl.model.tasks import MANUAL, NEEDS_INFO, Task
from loopctl.tasks.statuses import Said, Status

_AT_EACH_END = 10


class _HasStatus(Protocol):
    @cached_property
    def said(self) -> Said: ...


_Member = TypeVar("_Member", bound=_HasStatus)


def stand_ins(members: Iterable[_Member], task_of: Mapping[_Member, Task]) -> list[_Member]:
    """Return the first and last that are open, one that needs a person, and one that is deferred.

    To wait for these is to wait for all, since each reading of the plan picks them anew.
    """
    members = list(dict.fromkeys(members))
    waiting = [each for each in members if task_of[each].is_open]
    held = (each for each in waiting if {MANUAL, NEEDS_INFO} & set(task_of[each].labels))
    deferred = (each for each in members if each.said.status is Status.DEFERRED)
    kept = {*waiting[:_AT_EACH_END], *waiting[-_AT_EACH_END:], *islice(held, 1), *islice(deferred, 1)}
    return [each for each in members if each in kept]
