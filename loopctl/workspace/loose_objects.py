"""Reads and writes git's loose objects without a process. The snapshots are never packed.

An object that is missing or damaged raises OSError, and the caller then asks git.
"""

import functools
import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from loopctl.workspace.git_trees import FOLDER, GITLINK, Delta, Edits, Entry

_NAME_BYTES = 20
Folder = Mapping[str, Entry]
"""What one tree object holds, in git's order. A folder's name ends in a slash, which is how git sorts it."""


class LooseObjects:
    def __init__(self, folder: Path | str) -> None:
        self._folder = str(folder)

    def has(self, name: str) -> bool:
        return os.path.exists(_file(self._folder, name))

    def read(self, name: str, kind: bytes = b"blob") -> bytes:
        return _content(self._folder, name, kind)

    def write(self, content: bytes, kind: bytes = b"blob") -> str:
        whole = b"%b %d\0%b" % (kind, len(content), content)
        name = hashlib.sha1(whole, usedforsecurity=False).hexdigest()
        if not self.has(name):
            file = Path(_file(self._folder, name))
            file.parent.mkdir(mode=0o700, exist_ok=True)
            # `git prune` removes what a kill leaves under this prefix.
            with tempfile.NamedTemporaryFile(dir=file.parent, prefix="tmp_obj_", delete=False) as scratch:
                scratch.write(zlib.compress(whole, 1))
            os.replace(scratch.name, file)
        return name

    def listing(self, tree: str) -> dict[str, Entry]:
        return dict(_listing(self._folder, self._present(tree)))

    def delta(self, old: str, new: str) -> Delta:
        changes = self._changes(self._present(old), self._present(new), "")
        return dict(sorted(changes, key=lambda change: os.fsencode(change[0])))

    def edited(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """Return the tree with the edits. A file takes the place of a folder, and the other way round."""
        for entry in edits.values():
            if entry and entry.mode != GITLINK:
                self._present(entry.blob)
        return self._edited(self._present(tree), edits) or self.write(b"", b"tree")

    def new_folders(self, old: str, new: str) -> Iterator[Folder]:
        """Yield the new tree's folders that differ from the old one's, each before the one that holds it."""
        before, after = _folder(self._folder, old), _folder(self._folder, new)
        for name, entry in after.items():
            if entry.mode == FOLDER and entry != (was := before.get(name)):
                yield from self.new_folders(was.blob if was else "", entry.blob)
        yield after

    def _present(self, name: str) -> str:
        """Return the name, unless its object has been pruned since it was last read."""
        if not (name and self.has(name)):
            raise FileNotFoundError(name)
        return name

    def _changes(
        self, old: str, new: str, prefix: str
    ) -> Iterator[tuple[str, tuple[Entry | None, Entry | None]]]:
        before, after = _folder(self._folder, old), _folder(self._folder, new)
        for name in {name for name, _ in before.items() ^ after.items()}:
            was, now = before.get(name), after.get(name)
            if name.endswith("/"):
                yield from self._changes(was.blob if was else "", now.blob if now else "", prefix + name)
            else:
                yield prefix + name, (was, now)

    def _edited(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """Return the edited folder's name, or nothing if it is left empty."""
        entries, below = dict(_folder(self._folder, tree)), dict[str, Edits]()
        for path, entry in edits.items():
            name, slash, rest = path.partition("/")
            if slash:
                below.setdefault(name, {})[rest] = entry
            elif entry:
                entries[name] = entry
                entries.pop(f"{name}/", None)
            else:
                entries.pop(name, None)
        for name, inner in below.items():
            was = entries.pop(f"{name}/", None)
            if subtree := self._edited(was.blob if was else "", inner):
                entries[f"{name}/"] = Entry(FOLDER, subtree)
                entries.pop(name, None)
        rows = sorted((os.fsencode(name), entry) for name, entry in entries.items())
        content = b"".join(
            b"%b %b\0%b" % (mode.lstrip("0").encode(), name.rstrip(b"/"), bytes.fromhex(blob))
            for name, (mode, blob) in rows
        )
        return self.write(content, b"tree") if content else ""


def _file(objects: str, name: str) -> str:
    return f"{objects}/{name[:2]}/{name[2:]}"


def _content(objects: str, name: str, kind: bytes) -> bytes:
    try:
        with open(_file(objects, name), "rb", buffering=0) as stream:
            head, _, content = zlib.decompress(stream.read()).partition(b"\0")
    except zlib.error as error:
        raise OSError(f"the object {name} is damaged") from error
    if not head.startswith(kind):
        raise OSError(f"the object {name} is no {kind.decode()}")
    return content


# An object never changes, so what was read of one is kept.
@functools.lru_cache(maxsize=4096)
def _folder(objects: str, tree: str) -> Folder:
    content, entries, at = _content(objects, tree, b"tree") if tree else b"", dict[str, Entry](), 0
    while at < len(content):
        end = content.index(b"\0", at)
        mode, _, name = os.fsdecode(content[at:end]).partition(" ")
        at = end + 1 + _NAME_BYTES
        entry = Entry(mode.zfill(6), content[end + 1 : at].hex())
        entries[name + "/" * (entry.mode == FOLDER)] = entry
    return entries


@functools.lru_cache(maxsize=8)
def _listing(objects: str, tree: str) -> Mapping[str, Entry]:
    files: dict[str, Entry] = {}

    def add(folder: str, prefix: str) -> None:
        for name, entry in _folder(objects, folder).items():
            if entry.mode == FOLDER:
                add(entry.blob, prefix + name)
            else:
                files[prefix + name] = entry

    add(tree, "")
    return files
