"""Snapshots of the project's files, in a git directory of our own. The user's repository is never touched."""

import contextlib
import os
import stat
import subprocess
import time
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from loopctl.errors import LoopctlError
from loopctl.workspace.git import git, join_names, merge_texts, split_names, try_git
from loopctl.workspace.project import Project
from loopctl.workspace.tree import Tree, stamp

LARGEST_FILE = 50 << 20
REGULAR, EXECUTABLE, LINK, FOLDER = "100644", "100755", "120000", "040000"
_RETRIES = 2
_BUSY_NS = 3_000_000_000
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


class Entry(NamedTuple):
    mode: str
    blob: str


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


class Snapshots:
    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._folder = project.state / "snapshots.git"
        self._lock = FileLock(project.state / "snapshots.lock")
        self._env = {
            "GIT_DIR": str(self._folder),
            "GIT_WORK_TREE": str(project.root),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        # History is read without the project's folder, which may be gone.
        self._apart = self._env | {"GIT_WORK_TREE": str(self._folder)}

    def take(self, tree: Tree, *, afresh: bool = False, at_any_size: Collection[str] = ()) -> str:
        """Store the files, and return a name that is the same whenever their content is.

        `afresh` reads every file, where git would trust a time stamp that it keeps only to the second.
        """
        wanted = {
            path
            for path, (_, _, size, _) in tree.files.items()
            if size <= LARGEST_FILE or path in at_any_size or (self._root / path).is_symlink()
        }
        with self._lock:
            if afresh:
                Path(self._folder, "index").unlink(missing_ok=True)
            with contextlib.suppress(LoopctlError):
                return self._store(wanted, set())
            # Git dies on a file that shrinks under it, or that it cannot read.
            for _ in range(_RETRIES):
                with contextlib.suppress(LoopctlError):
                    return self._store(wanted, self._troublesome(wanted))
            return self._store(wanted, self._troublesome(wanted))

    def differences(self, old: str, new: str) -> Differences:
        found = Differences()
        if old != new:
            # Without the old snapshot, moves can still be told from the findings.
            listing = try_git(
                self._root, "diff-tree", "-r", "-z", "--name-status", "-B", "-M", old, new, env=self._env
            )
            fields = iter(split_names(listing.stdout))
            for status in fields:
                path = next(fields)
                if status.startswith("R"):
                    found.moves[path] = next(fields)
                elif status.startswith("C"):
                    found.created.add(next(fields))
                else:
                    {"D": found.deleted, "A": found.created}.get(status, found.modified).add(path)
        return found

    def entries(self, tree: str) -> dict[str, Entry]:
        listing = self._ask("ls-tree", "-r", "-z", "--full-tree", tree)
        if listing.returncode:
            raise self._lost()
        rows = (row.partition("\t") for row in split_names(listing.stdout))
        return {path: Entry(head[:6], head.rpartition(" ")[2]) for head, _, path in rows}

    def read(self, blob: str) -> bytes:
        try:
            # Nothing here is ever packed, and a process for each file would be slow.
            return zlib.decompress(self._loose(blob).read_bytes()).partition(b"\0")[2]
        except (OSError, zlib.error):
            found = self._ask("cat-file", "blob", blob)
        if found.returncode:
            raise self._lost()
        return found.stdout

    def insist_on(self, blobs: Iterable[str]) -> None:
        for blob in blobs:
            if not self._loose(blob).exists():
                self.read(blob)

    def diff(self, old: str, new: str, *options: str) -> bytes:
        command = ("-c", "core.quotePath=false", "diff-tree", "-r", "-M", *options, old, new)
        return git(self._folder, *command, env=self._apart)

    def diffs(self, pairs: Iterable[tuple[str, str]], *options: str, largest: int = LARGEST_FILE) -> bytes:
        """Many in one process, each after a line that names its pair. Larger files count as binary."""
        lines = "".join(f"{old} {new}\n" for old, new in pairs).encode()
        command = ("-c", f"core.bigFileThreshold={largest}", "diff-tree", "--stdin", "-r", "-M", *options)
        return git(self._folder, *command, stdin=lines, env=self._apart) if lines else b""

    def present(self, trees: Collection[str]) -> set[str]:
        """Those that have not been pruned."""
        if not self._folder.is_dir():
            return set()
        asked = "".join(f"{tree}\n" for tree in trees).encode()
        rows = git(self._folder, "cat-file", "--batch-check", stdin=asked, env=self._apart).decode()
        return {row.split()[0] for row in rows.splitlines() if " tree " in row}

    def without(self, tree: str, paths: Collection[str]) -> str:
        return self._edited(tree, dict.fromkeys(paths))

    def overlaid(self, tree: str, other: str, paths: Collection[str]) -> str:
        """The first snapshot, with these paths as the other has them."""
        entries = self.entries(other) if paths else {}
        return self._edited(tree, {path: entries.get(path) for path in paths})

    def rebased(self, tree: str, old: str, new: str) -> str:
        """The first snapshot, with the change from old to new. Where the two collide, new wins whole."""
        if old in (tree, new):
            return new if old == tree else tree
        ours, base, theirs = map(self.entries, (tree, old, new))
        changed = (path for path in base.keys() | theirs.keys() if base.get(path) != theirs.get(path))
        return self._edited(tree, {p: self._merged(ours.get(p), base.get(p), theirs.get(p)) for p in changed})

    def _merged(self, ours: Entry | None, base: Entry | None, theirs: Entry | None) -> Entry | None:
        if not ours or not base or not theirs or ours == base or LINK in (ours.mode, base.mode, theirs.mode):
            return theirs
        texts = (self.read(entry.blob) for entry in (ours, base, theirs))
        if (merged := merge_texts(self._folder, *texts)) is None:
            return theirs
        blob = git(self._root, "hash-object", "-w", "--stdin", stdin=merged, env=self._env)
        return Entry(theirs.mode, blob.decode().strip())

    def _edited(self, tree: str, changes: Mapping[str, Entry | None]) -> str:
        if not changes:
            return tree
        rows = (f"{entry.mode} {entry.blob}\t{path}" for path, entry in changes.items() if entry)
        with self._lock:
            self._prepare()
            self._git("read-tree", tree)
            self._git("update-index", "--force-remove", "-z", "--stdin", names=changes)
            self._git("update-index", "--add", "--replace", "-z", "--index-info", names=rows)
            return self._git("write-tree").decode().strip()

    def prune(self, keep: Collection[str]) -> None:
        """Delete every object that none of these snapshots needs."""
        with self._lock:
            self._prepare()
            Path(self._folder, "index").unlink(missing_ok=True)
            rows = (f"{FOLDER} tree {tree}\t{tree}" for tree in self.present(keep))
            bundle = self._git("mktree", "-z", names=rows).decode().strip()
            self._git("prune", "--expire=now", bundle)

    def _ask(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        if not self._folder.is_dir():
            raise self._lost()
        return try_git(self._folder, *arguments, env=self._apart)

    def _loose(self, name: str) -> Path:
        return self._folder / "objects" / name[:2] / name[2:]

    def _lost(self) -> LoopctlError:
        return LoopctlError(
            f"a snapshot is missing from {self._folder}. Restore that folder, or start a new loop."
        )

    def _store(self, paths: set[str], by_hand: set[str]) -> str:
        self._prepare()
        indexed = set(split_names(self._git("ls-files", "-z")))
        self._git("update-index", "--force-remove", "-z", "--stdin", names=(indexed - paths) | by_hand)
        self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", names=paths - by_hand)
        for path in by_hand:
            with contextlib.suppress(OSError):
                file = self._root / path
                mode = EXECUTABLE if file.stat().st_mode & stat.S_IXUSR else REGULAR
                blob = git(self._root, "hash-object", "-w", "--stdin", stdin=file.read_bytes(), env=self._env)
                self._git(
                    "update-index", "--add", "--replace", "--cacheinfo", mode, blob.decode().strip(), path
                )
        return self._git("write-tree").decode().strip()

    def _troublesome(self, paths: set[str]) -> set[str]:
        """Files that are being written, or cannot be read."""
        recently = time.time_ns() - _BUSY_NS
        files = {path: self._root / path for path in paths if not (self._root / path).is_symlink()}
        return {
            p
            for p, file in files.items()
            if not os.access(file, os.R_OK) or (stamp(file) or (0, 0))[1] > recently
        }

    def _prepare(self) -> None:
        attributes = self._folder / "info/attributes"
        if not attributes.exists():
            self._git("init", "--quiet", "--template=", "--object-format=sha1")
            with (self._folder / "config").open("a") as config:
                config.write(_CONFIG)
            attributes.parent.mkdir(exist_ok=True)
            attributes.write_text(_ATTRIBUTES)
        # We hold the real lock, so this one was left by a git that was killed.
        Path(self._folder, "index.lock").unlink(missing_ok=True)

    def _git(self, *arguments: str, names: Iterable[str] = ()) -> bytes:
        return git(self._root, *arguments, stdin=join_names(names), env=self._env)
