"""Snapshots of the project's files, in a git directory of our own. The user's repository is never touched."""

import contextlib
import hashlib
import os
import stat
import tempfile
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.model.scope import Scope
from loopctl.workspace.git import git, join_names, split_names
from loopctl.workspace.git_trees import EXECUTABLE, FOLDER, GITLINK, LINK, REGULAR, Delta, Edits, Entry, Trees
from loopctl.workspace.locks import lock
from loopctl.workspace.loose_objects import LooseObjects
from loopctl.workspace.project import Project
from loopctl.workspace.tree import Stamp, Tree, scan, stamp

LARGEST_FILE = 50 << 20
_RETRIES = 2
_BUSY_NS = 3_000_000_000
_TICK_NS = 100_000_000
"""Longer than a step of the clock of any file system that keeps fractions of a second."""
_MOST_READ_FILES, _MOST_READ_BYTES = 200, 4 << 20
_MOST_COMPARED = 5
"""Beyond these, git is quicker."""
_SMALLEST_REWRITE = 400
"""Git takes no smaller file for rewritten."""
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n"
_CONFIG = """\
[core]
    autocrlf = false
    ignoreCase = false
    symlinks = true
    protectNTFS = false
[gc]
    auto = 0
"""


def stand_in(found: Stamp | None) -> Entry:
    """Return the entry for a file whose bytes are not saved, so that it is never taken for deleted.

    It is a gitlink, which needs no object, and changes with the file's size and time.
    """
    facts = repr(found and (found[0], found[2])).encode()
    return Entry(GITLINK, hashlib.sha1(facts, usedforsecurity=False).hexdigest())


def blob_name(file: Path) -> str:
    """Return what a snapshot would call the file's content, or nothing if it cannot be read."""
    try:
        if file.is_symlink():
            target = os.fsencode(os.readlink(file))
            return hashlib.sha1(b"blob %d\0%b" % (len(target), target), usedforsecurity=False).hexdigest()
        if not file.is_file():
            return ""
        with file.open("rb") as stream:
            digest = hashlib.sha1(b"blob %d\0" % file.stat().st_size, usedforsecurity=False)
            return hashlib.file_digest(stream, lambda: digest).hexdigest()
    except OSError:
        return ""


@dataclass(frozen=True)
class Differences:
    moves: dict[str, str] = field(default_factory=dict[str, str])
    """From old path to new. Neither is among the others."""
    deleted: set[str] = field(default_factory=set[str])
    created: set[str] = field(default_factory=set[str])
    modified: set[str] = field(default_factory=set[str])

    @property
    def paths(self) -> frozenset[str]:
        return frozenset({*self.moves, *self.moves.values(), *self.deleted, *self.created, *self.modified})


@dataclass(frozen=True)
class _Taken:
    """The last snapshot that this process took of a project."""

    name: str
    settled: Mapping[str, Stamp]
    """The stamps that any later write must change. A file that was written just before has none."""


_last_taken: dict[Path, _Taken] = {}


def _length(lines: Iterable[bytes]) -> int:
    return sum(map(len, lines))


def _settled(stamps: Mapping[str, Stamp], now_ns: int) -> dict[str, Stamp]:
    long_ago, a_tick_ago = now_ns - _BUSY_NS, now_ns - _TICK_NS
    return {
        path: found
        for path, found in stamps.items()
        if found[0] < long_ago > found[1]
        or all(time_ns < (a_tick_ago if time_ns % 1_000_000_000 else long_ago) for time_ns in found[:2])
    }


class Snapshots(Trees):
    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._folder = project.state / "snapshots.git"
        self._lock_file = project.state / "snapshots.lock"
        self.objects = LooseObjects(self._folder / "objects")
        self._env = {
            "GIT_DIR": str(self._folder),
            "GIT_WORK_TREE": str(project.root),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            # Snapshots hold secrets, so only their owner may read them.
            "GIT_CONFIG_PARAMETERS": "'core.sharedRepository=0600'",
        }
        self._with_files = Trees(project.root, self._env, project.state)
        # History is read without the project's folder, which may be gone.
        self._apart = self._env | {"GIT_WORK_TREE": str(self._folder)}
        super().__init__(self._folder, self._apart, project.state)

    def take(
        self, tree: Tree, *, afresh: bool = False, apart: bool = False, at_any_size: Collection[str] = ()
    ) -> str:
        """Store the files, and return a name that is the same whenever their content is.

        `afresh` reads every file, where git would trust a time stamp that it keeps only to the second.
        `apart` is for other files than the usual ones, whose time stamps git then keeps.
        """
        began, last = time.time_ns(), _last_taken.pop(self._folder, None)
        is_usual, name = not (afresh or apart or at_any_size), ""
        with lock(self._lock_file):
            if is_usual and last:
                with contextlib.suppress(OSError):
                    name = self._take_changes(last, tree)
            name = name or self._take_all(tree, afresh, apart, at_any_size)
        if is_usual:
            _last_taken[self._folder] = _Taken(name, _settled(tree.files, began))
        return name

    def _take_changes(self, last: _Taken, tree: Tree) -> str:
        """Read only the files that may have changed since. Return nothing where git has to be asked."""
        before = self.objects.listing(last.name)
        # A link has its target's stamp, and a stand-in's file may have become readable.
        stale = {
            path
            for path, found in tree.files.items()
            if last.settled.get(path) != found or path not in before or before[path].mode in (LINK, GITLINK)
        } | (tree.links & tree.files.keys())
        small = {path for path in stale if tree.files[path][2] <= LARGEST_FILE}
        if len(stale) > _MOST_READ_FILES or sum(tree.files[path][2] for path in small) > _MOST_READ_BYTES:
            return ""
        # Git refuses some names that are like its own, and has found out whether modes mean anything here.
        if any(".git" in path.lower() and path not in before for path in stale):
            return ""
        if stale and b"filemode = true" not in (self._folder / "config").read_bytes():
            return ""
        edits: Edits = dict.fromkeys(before.keys() - tree.files.keys())
        for path in stale:
            is_saved = path in small or (self._root / path).is_symlink()
            entry = self._saved(self._root / path) if is_saved else stand_in(tree.files[path])
            if entry != before.get(path):
                edits[path] = entry
        return self.objects.edited(last.name, edits) if edits else last.name

    def _saved(self, file: Path) -> Entry:
        mode = file.lstat().st_mode
        if stat.S_ISLNK(mode):
            return Entry(LINK, self.objects.write(os.fsencode(os.readlink(file))))
        if not stat.S_ISREG(mode):
            raise FileNotFoundError(file)
        return Entry(EXECUTABLE if mode & stat.S_IXUSR else REGULAR, self.objects.write(file.read_bytes()))

    def _take_all(self, tree: Tree, afresh: bool, apart: bool, at_any_size: Collection[str]) -> str:
        wanted = {
            path
            for path, (_, _, size, _) in tree.files.items()
            if size <= LARGEST_FILE or path in at_any_size or (self._root / path).is_symlink()
        }
        index = self._folder / ("index-apart" if apart else "index")
        if afresh:
            index.unlink(missing_ok=True)
        with contextlib.suppress(LoopctlError):
            return self._take(index, tree, wanted, set())
        # Git dies on a file that shrinks under it, or that it cannot read.
        for _ in range(_RETRIES):
            with contextlib.suppress(LoopctlError):
                return self._take(index, tree, wanted, self._troublesome(wanted))
        return self._take(index, tree, wanted, self._troublesome(wanted))

    def share_objects_of(self, other: "Snapshots") -> None:
        """Keep this project's snapshots with another's, so that each can read them all. It has none yet."""
        with lock(other._lock_file):
            other._prepare()
        self._folder.mkdir(parents=True)
        (self._folder / "objects").symlink_to(other._folder / "objects")

    def now(self, scope: Scope) -> str:
        """Take a snapshot of the project's files as they are."""
        return self.take(scan(scope))

    def differences(self, old: str, new: str) -> Differences:
        found = Differences()
        with contextlib.suppress(OSError):
            if self._has_no_move(delta := self.objects.delta(old, new)):
                return Differences(modified=set(delta))
        # Without the old snapshot, moves can still be told from the findings.
        with contextlib.suppress(LoopctlError):
            command = ("diff-tree", "-r", "-z", "--name-status", "-B", "-M", old, new)
            fields = iter(split_names(self._with_files.about_objects(*command)) if old != new else ())
            for status in fields:
                path = next(fields)
                if status.startswith("R"):
                    found.moves[path] = next(fields)
                elif status.startswith("C"):
                    found.created.add(next(fields))
                else:
                    {"D": found.deleted, "A": found.created}.get(status, found.modified).add(path)
        return found

    def _has_no_move(self, delta: Delta) -> bool:
        """Tell whether a few files were only edited. One can pass for moved only if two were rewritten."""
        pairs = [(old, new) for old, new in delta.values() if old and new and old.mode == new.mode != GITLINK]
        if not len(pairs) == len(delta) <= _MOST_COMPARED:
            return False
        contents = ([self.objects.read(entry.blob) for entry in pair] for pair in pairs)
        large = (pair for pair in contents if max(map(len, pair)) >= _SMALLEST_REWRITE)
        texts = ([set(content.splitlines()) for content in pair] for pair in large)
        return sum(_length(old ^ new) * 10 > _length(old & new) for old, new in texts) < 2

    def listing(self, tree: str) -> dict[str, Entry]:
        """Return the snapshot's files. An empty name stands for one that was never taken."""
        with contextlib.suppress(OSError):
            return self.objects.listing(tree) if tree else {}
        try:
            return super().listing(tree)
        except LoopctlError as error:
            raise self._lost() from error

    def delta(self, old: str, new: str) -> Delta:
        if old != new:
            with contextlib.suppress(OSError):
                return self.objects.delta(old, new)
        return super().delta(old, new)

    def edited(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        if edits:
            with contextlib.suppress(OSError):
                return self.objects.edited(tree, edits)
        return super().edited(tree, edits)

    def entries(self, tree: str) -> dict[str, Entry]:
        """Return the files whose bytes are saved."""
        return {path: entry for path, entry in self.listing(tree).items() if entry.mode != GITLINK}

    def read(self, blob: str) -> bytes:
        with contextlib.suppress(OSError):
            return self.objects.read(blob)
        try:
            return super().read(blob)
        except LoopctlError as error:
            raise self._lost() from error

    def has(self, blob: str) -> bool:
        return self.objects.has(blob)

    def unpack(self, tree: str, folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=self._scratch) as scratch:
            self.git("read-tree", tree, index=(index := Path(scratch, "index")))
            self.git("checkout-index", "--all", f"--prefix={folder}/", index=index)

    def insist_on(self, blobs: Iterable[str]) -> None:
        for blob in blobs:
            if not self.has(blob):
                self.read(blob)

    def diff(self, old: str, new: str, *options: str) -> bytes:
        command = ("-c", "core.quotePath=false", "diff-tree", "-r", "-M", *options, old, new)
        return git(self._folder, *command, env=self._apart)

    def diffs(self, pairs: Iterable[tuple[str, str]], *options: str, largest: int = LARGEST_FILE) -> bytes:
        """Diff many pairs in one process, each after a line that names it. Larger files count as binary."""
        lines = "".join(f"{old} {new}\n" for old, new in pairs).encode()
        command = ("-c", f"core.bigFileThreshold={largest}", "diff-tree", "--stdin", "-r", "-M", *options)
        return git(self._folder, *command, stdin=lines, env=self._apart) if lines else b""

    def present(self, trees: Collection[str]) -> set[str]:
        """Return those of the trees that have not been pruned."""
        if not self._folder.is_dir():
            return set()
        asked = "".join(f"{tree}\n" for tree in trees).encode()
        rows = git(self._folder, "cat-file", "--batch-check", stdin=asked, env=self._apart).decode()
        return {row.split()[0] for row in rows.splitlines() if " tree " in row}

    def without(self, tree: str, paths: Collection[str]) -> str:
        return self.edited(tree, dict.fromkeys(paths))

    def prune(self, keep: Collection[str]) -> None:
        """Delete every object that none of these snapshots needs."""
        with lock(self._lock_file):
            self._prepare()
            Path(self._folder, "index").unlink(missing_ok=True)
            rows = (f"{FOLDER} tree {tree}\t{tree}" for tree in self.present(keep))
            bundle = self._git("mktree", "-z", names=rows).decode().strip()
            self._git("prune", "--expire=now", bundle)

    def _lost(self) -> LoopctlError:
        return LoopctlError(
            f"a snapshot is missing from {self._folder}. Restore that folder, or start a new loop."
        )

    def _take(self, index: Path, tree: Tree, paths: set[str], by_hand: set[str]) -> str:
        self._prepare()
        # Whenever git writes the index, it must see the files: it rereads those whose stamps are too new.
        files = self._with_files
        indexed = set(split_names(files.git("ls-files", "-z", index=index)))
        files.stage(dict.fromkeys((indexed - paths) | by_hand), index)
        arguments = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        files.git(*arguments, stdin=join_names(paths - by_hand), index=index)
        rest = {path: stand_in(tree.files[path]) for path in tree.files.keys() - paths}
        for path in by_hand:
            try:
                file = self._root / path
                mode = EXECUTABLE if file.stat().st_mode & stat.S_IXUSR else REGULAR
                rest[path] = Entry(mode, self.store(file.read_bytes()))
            except FileNotFoundError:
                continue
            except OSError:
                rest[path] = stand_in(tree.files[path])
        files.stage(rest, index)
        return files.git("write-tree", index=index).decode().strip()

    def _troublesome(self, paths: set[str]) -> set[str]:
        """Return the files that are being written, or cannot be read."""
        recently = time.time_ns() - _BUSY_NS
        files = {path: self._root / path for path in paths if not (self._root / path).is_symlink()}
        busy = {path for path, file in files.items() if (found := stamp(file)) and found[1] > recently}
        return busy | {path for path, file in files.items() if not os.access(file, os.R_OK)}

    def _prepare(self) -> None:
        attributes = self._folder / "info/attributes"
        if not attributes.exists():
            self._git("init", "--quiet", "--template=", "--object-format=sha1")
            with (self._folder / "config").open("a") as config:
                config.write(_CONFIG)
            attributes.parent.mkdir(exist_ok=True)
            attributes.write_text(_ATTRIBUTES)
        # We hold the real lock, so these were left by a git that was killed.
        for name in ("index.lock", "index-apart.lock"):
            Path(self._folder, name).unlink(missing_ok=True)

    def _git(self, *arguments: str, names: Iterable[str] = ()) -> bytes:
        return git(self._root, *arguments, stdin=join_names(names), env=self._env)
