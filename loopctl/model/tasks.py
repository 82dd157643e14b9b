"""A task as any plan format gives it."""

import functools
import re
from collections.abc import Iterable, Sequence

from loopctl.model.record import Record

MANUAL = "manual-testing"
NEEDS_INFO = "needs-info"
_BLOCKED_TAG = re.compile(
    r"(`[^`]*`)| ?(\*{0,3})"
    r"[(\[](?:blocked|needs[-_ ]info)(?:(?::| [\u2013\u2014-] )[^()\[\]]*)?[)\]](?!\()\2",
    re.I,
)


class Task(Record):
    key: str
    """Unique within one reading of the plan. It need not be the same in the next."""
    title: str
    id: str = ""
    """The plan's own name for it, such as T012. Ids may repeat."""
    detail: str = ""
    done: bool = False
    optional: bool = False
    line: int = 0
    """In the plan's file. Where there is none, its place in the list."""
    section: str = ""
    priority: float | None = None
    """Low first."""
    needs: tuple[str, ...] = ()
    """The keys of the open tasks that must be done first."""
    parent: str = ""
    """The key of the task that it is a part of."""
    places: tuple[tuple[str, tuple[float, ...]], ...] = ()
    """Each series that it is in, such as the plan's phases, and its rank there."""
    after: str = ""
    """The key of an open task with a lower rank. Side by side, it waits for that too."""
    awaits: str = ""
    """In words, what holds it back that is no task of the loop's, such as a gate or another person's task."""
    holder: str = ""
    """Another person, who has it in a shared tracker. For the loop it is then optional."""
    labels: tuple[str, ...] = ()
    reason: str = ""
    """Why the plan leaves it for a person, such as what blocks it."""
    tests_first: bool = False
    """It asks for tests that are meant to fail until a later task is done."""
    proofs: tuple[str, ...] = ()
    """Commands that must exit 0 before its tick stands, whoever wrote them."""

    @property
    def is_open(self) -> bool:
        return not self.done and not self.optional

    @property
    def name(self) -> str:
        return f"{self.id} {self.title}".strip()


class TaskClaim(Record):
    """The loop's claim on a task in a shared tracker, with how the task stood before."""

    actor: str
    status: str
    was_assigned: bool
    has_failed: bool = False
    """The tracker gave an error. It may have made the claim all the same, so it is still released."""


def in_order(tasks: Iterable[Task]) -> list[Task]:
    return sorted(tasks, key=lambda task: (task.priority is None, task.priority or 0, task.line))


def named(tasks: Sequence[Task], words: str) -> list[Task]:
    """Find the tasks that the words may mean: by id, by title, by line, or else by a part of the title."""
    if not (wanted := plain(words)):
        return []
    return (
        [task for task in tasks if wanted in (plain(task.id), plain(task.title), plain(task.name))]
        or [task for task in tasks if wanted == str(task.line)]
        or [task for task in tasks if f" {wanted} " in f" {plain(task.name)} "]
    )


def without_blocked_tag(title: str) -> str:
    """Return the words without a "[BLOCKED]" or a "(blocked: no key)", unless that is in code."""
    return _BLOCKED_TAG.sub(lambda found: found[1] or "", title)


@functools.lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Return the words without case, punctuation or markup."""
    return " ".join("".join(c if c.isalnum() else " " for c in text.casefold()).split())
