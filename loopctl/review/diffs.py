"""The difference between two trees, whether git's or a loop's snapshots."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from loopctl.history.changes import Change
from loopctl.workspace.git_trees import EXECUTABLE, REGULAR, Entry
from loopctl.workspace.text import as_text

LARGEST_TEXT = 1_000_000


@dataclass(frozen=True)
class Diff:
    changes: Mapping[str, Change]
    files: Mapping[str, Entry]
    """Every file of the newer tree, and the deleted ones as they last were."""
    read: Callable[[str], bytes | None]
    """A blob's content. It may give None for one that is too large."""
    withheld: Mapping[str, str] = field(default_factory=dict[str, str])
    """By path, why a file is not read. A review would repeat the names and routes in it."""

    def text(self, path: str) -> str | None:
        """Return the text, or None for what is missing, binary, too large, withheld, or no plain file."""
        return None if path in self.withheld else self._text(self.files.get(path))

    def earlier_text(self, path: str) -> str | None:
        return None if path in self.withheld else self._text(self.changes[path].before)

    def is_too_large(self, path: str) -> bool:
        data = self.read(self.files[path].blob)
        return data is None or len(data) > LARGEST_TEXT

    def _text(self, entry: Entry | None) -> str | None:
        data = self.read(entry.blob) if entry and entry.mode in (REGULAR, EXECUTABLE) else None
        if data is None or len(data) > LARGEST_TEXT:
            return None
        return None if "\0" in (text := as_text(data)) else text


def diff_of(
    changes: Iterable[Change],
    entries: Mapping[str, Entry],
    read: Callable[[str], bytes | None],
    withheld: Mapping[str, str],
) -> Diff:
    """Make a diff of the changes. `entries` are the newer tree's."""
    by_path = {change.path: change for change in sorted(changes, key=lambda change: change.path)}
    deleted = {path: change.before for path, change in by_path.items() if change.before and not change.after}
    return Diff(by_path, {**entries, **deleted}, read, withheld)
