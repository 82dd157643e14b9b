"""A plan's file, edited so that every other byte stays as it was."""

import contextlib
import fcntl
import functools
import hashlib
import os
import re
import stat
import tempfile
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from loopctl.errors import LoopctlError
from loopctl.model.tasks import Task
from loopctl.tasks.plan import NoTasks, NotUnderstood, Plan
from loopctl.workspace import limits
from loopctl.workspace.text import decode, encoding_of

_DAMAGE = re.compile("[\ud800-\udfff]")
LINE_END = re.compile(r"\r\n|\r|\n")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Source:
    """The text of a file, and the way back to its bytes."""

    def __init__(self, name: str, data: bytes, known: frozenset[str] = frozenset(), tag: str = "") -> None:
        self.name, self.data, self.known, self.tag = name, data, known, tag
        self.encoding = encoding_of(data, decode(data))
        # Not `decode_document`: every Stop reads the plan, and one stray byte must not make UTF-8 cp1252.
        if self.encoding == "utf-8" and not data.isascii() and data.decode(errors="ignore").isascii():
            self.encoding = "cp1252"
        width = len(" ".encode(self.encoding))
        # These carry damaged bytes through unchanged.
        self._errors = "surrogateescape" if width == 1 else "surrogatepass"
        whole = len(data) - len(data) % width
        self._tail = data[whole:]
        try:
            exact = data[:whole].decode(self.encoding, self._errors)
        except UnicodeDecodeError:
            raise LoopctlError(f"{name} is binary or damaged. Save the plan as UTF-8 text.") from None
        self.exact = exact.lstrip("\ufeff")
        """As `text`, but with the damaged bytes."""
        self._mark = exact[: len(exact) - len(self.exact)]
        self.text = _DAMAGE.sub("\ufffd", self.exact)

    def __hash__(self) -> int:
        return hash(self.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and (self.name, self.data, self.known, self.tag) == (
            other.name,
            other.data,
            other.known,
            other.tag,
        )

    def with_data(self, data: bytes) -> "Source":
        return Source(self.name, data, self.known, self.tag)

    def can_hold(self, text: str) -> bool:
        try:
            text.encode(self.encoding)
        except UnicodeEncodeError:
            return False
        return True

    def encoded(self, exact: str) -> bytes:
        """Return another text in this file's encoding, or in UTF-8 if that lacks a character of it."""
        try:
            return (self._mark + exact).encode(self.encoding, self._errors) + self._tail
        except UnicodeEncodeError:
            return _DAMAGE.sub("\ufffd", exact).encode()

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """Return the bytes with the edits, made at offsets into `text` and in the last kind of line end."""
        line_end = (LINE_END.findall(self.text) or ["\n"])[-1]
        parts, position = [self._mark], 0
        for start, end, text in sorted(set(edits)):
            if not self.can_hold(text):
                lacking = next(c for c in text if not self.can_hold(c))
                raise LoopctlError(
                    f"{self.name} is saved as {self.encoding}, which has no {lacking!r}. "
                    "Leave that character out, or save the file as UTF-8."
                )
            parts += [self.exact[position:start], text.replace("\n", line_end)]
            position = end
        return "".join([*parts, self.exact[position:]]).encode(self.encoding, self._errors) + self._tail


class FilePlan(Plan):
    """A plan in one file. A format reads it with `load`, and changes it with `save` within `editing`."""

    tick_with: str
    """`how_to_tick`, with {} for the file's name."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path, self.name = folder / name, name
        self.how_to_tick = self.tick_with.format(name)

    def read(self) -> list[Task]:
        return self.parse(self.load().data)

    def parse(self, data: bytes) -> list[Task]:
        """Read some version of the file. A landing reads the same few again and again, so they are kept."""
        try:
            return list(_parsed(type(self), self.name, data, self.known, self.tag))
        except NoTasks:
            if self.may_be_emptied:
                return []
            raise
        except limits.PastLimit as refusal:
            raise self._refused(refusal) from None

    def _refused(self, refusal: limits.PastLimit) -> LoopctlError:
        return LoopctlError(f"The plan {self.name} {refusal.strerror}. Name a file that has only the tasks.")

    @abstractmethod
    def tasks_in(self, source: Source) -> list[Task]:
        """Return the tasks of that version. One with none is an error."""

    def not_understood(self) -> list[NotUnderstood]:
        return sorted(self.not_understood_in(self.load()))

    def tick_instruction(self) -> str:
        try:
            return self.how_to_tick_in(self.load()) or self.how_to_tick
        except (LoopctlError, OSError):
            return self.how_to_tick

    @abstractmethod
    def not_understood_in(self, source: Source) -> list[NotUnderstood]: ...

    @abstractmethod
    def how_to_tick_in(self, source: Source) -> str: ...

    @abstractmethod
    def with_ticks(self, source: Source, places: Sequence[int]) -> bytes:
        """Return that version with the tasks at these places done."""

    def load(self, *, missing_ok: bool = False) -> Source:
        try:
            mode = self.path.stat().st_mode
            if not stat.S_ISREG(mode):
                kind = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
                raise LoopctlError(f"The plan {self.name} is {kind}. Name the file that lists the tasks.")
            return Source(self.name, limits.read_within(self.path, limits.PLAN), self.known, self.tag)
        except limits.PastLimit as refusal:
            raise self._refused(refusal) from None
        except FileNotFoundError:
            if missing_ok:
                return Source(self.name, b"")
            raise LoopctlError(
                f"The plan {self.name} does not exist. Check the name, or write one with `loopctl run plan`."
            ) from None
        except OSError as error:
            raise LoopctlError(
                f"Cannot read the plan {self.name}: {error.strerror}. Check the path and its permissions."
            ) from None

    @contextlib.contextmanager
    def editing(self, *, create: bool = False) -> Generator[Source]:
        """Load the file for one writer at a time. The lock is on the folder, since the file is replaced."""
        folder = Path(os.path.realpath(self.path)).parent
        try:
            with contextlib.ExitStack() as stack:
                if create:
                    folder.mkdir(parents=True, exist_ok=True)
                # Some network file systems have no locks.
                with contextlib.suppress(OSError):
                    descriptor = os.open(folder, os.O_RDONLY)
                    stack.callback(os.close, descriptor)
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                yield self.load(missing_ok=True)
        except OSError as error:
            raise LoopctlError(
                f"Cannot write the plan {self.name}: {error.strerror}. "
                "Check its folder's permissions and the free disk space."
            ) from None

    def save(self, data: bytes) -> None:
        target = Path(os.path.realpath(self.path))
        if not target.exists():
            target.touch()  # So that its mode follows the umask.
        before = target.stat()
        descriptor, scratch = tempfile.mkstemp(dir=target.parent, prefix=".loopctl-plan-")
        try:
            with os.fdopen(descriptor, "wb") as stream:
                stream.write(data)
                stream.flush()
                with contextlib.suppress(OSError):
                    os.fchown(descriptor, before.st_uid, before.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(before.st_mode))
                os.fsync(descriptor)
            os.replace(scratch, target)
        finally:
            Path(scratch).unlink(missing_ok=True)


@functools.lru_cache(maxsize=4)
def _parsed(kind: type[FilePlan], name: str, data: bytes, known: frozenset[str], tag: str) -> list[Task]:
    return kind(Path(), name).tasks_in(Source(name, data, known, tag))


def keyed(tasks: Sequence[Task]) -> list[Task]:
    """Give each task a key, which survives when lines shift."""
    ids = Counter(task.id for task in tasks)
    names = Counter(task.name for task in tasks)
    seen = Counter[tuple[str, str]]()

    def key(task: Task) -> str:
        if task.id and ids[task.id] == 1:
            return task.id
        words = task.name
        if names[task.name] > 1:
            seen[task.section, task.name] += 1
            words += f"\n{task.section}\n{seen[task.section, task.name]}"
        return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:12]

    return [task.but(key=key(task)) for task in tasks]


def found_again(earlier: Sequence[Task], now: Sequence[Task]) -> set[int]:
    """Return the places in `now` of those tasks from an earlier reading that are there and ticked."""
    by_key = {task.key: place for place, task in enumerate(now)}
    by_name = defaultdict[str, list[int]](list)
    for place, task in enumerate(now):
        by_name[task.name].append(place)
    places: set[int] = set()
    for task in earlier:
        place = by_key.get(task.key)
        if place is None or now[place].name != task.name:
            # A namesake has come or gone since, or the task was reworded.
            alike = [other for other in by_name[task.name] if now[other].section == task.section]
            place = min(alike, key=lambda other: abs(now[other].line - task.line), default=place)
        if place is not None and now[place].done:
            places.add(place)
    return places
