"""Snapshots of the project's files, in a git directory of our own. The user's repository is never touched."""

import contextlib
import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from loopctl.errors import LoopctlError
from loopctl.workspace.git import git, split_names, try_git
from loopctl.workspace.project import Project
from loopctl.workspace.tree import Tree, stamp

LARGEST_FILE = 50 << 20
_RETRIES = 2
_BUSY_NS = 3_000_000_000
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n"
_CONFIG = "[core]\n\tautocrlf = false\n\tsymlinks = true\n\tprotectNTFS = false\n[gc]\n\tauto = 0\n"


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

    def take(self, tree: Tree) -> str:
        """Store the files, and return a name that is the same whenever their content is."""
        wanted = {path for path, (_, _, size, _) in tree.files.items() if size <= LARGEST_FILE}
        with self._lock:
            with contextlib.suppress(LoopctlError):
                return self._store(wanted, set())
            # Git dies on a file that shrinks under it, or that it cannot read.
            for _ in range(_RETRIES):
                with contextlib.suppress(LoopctlError):
                    return self._store(wanted, self._troublesome(wanted))
            return self._store(wanted, self._troublesome(wanted))

    def differences(self, old: str, new: str) -> tuple[dict[str, str], set[str], set[str]]:
        """The moves from old path to new, the other files deleted, and the other files created."""
        moves: dict[str, str] = {}
        changed: dict[str, set[str]] = {"D": set(), "A": set()}
        if old != new:
            arguments = ("diff-tree", "-r", "-z", "--name-status", "-B", "-M", "--diff-filter=ADR", old, new)
            # Without the old snapshot, moves can still be told from the findings.
            fields = iter(split_names(try_git(self._root, *arguments, env=self._env).stdout))
            for status in fields:
                path = next(fields)
                if status.startswith("R"):
                    moves[path] = next(fields)
                else:
                    changed[status].add(path)
        return moves, changed["D"], changed["A"]

    def _store(self, paths: set[str], by_hand: set[str]) -> str:
        self._prepare()
        indexed = set(split_names(self._git("ls-files", "-z")))
        self._git("update-index", "--force-remove", "-z", "--stdin", names=(indexed - paths) | by_hand)
        self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", names=paths - by_hand)
        for path in by_hand:
            with contextlib.suppress(OSError):
                file = self._root / path
                mode = "100755" if file.stat().st_mode & stat.S_IXUSR else "100644"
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
            self._git("init", "--quiet", "--template=")
            with (self._folder / "config").open("a") as config:
                config.write(_CONFIG)
            attributes.parent.mkdir(exist_ok=True)
            attributes.write_text(_ATTRIBUTES)
        # We hold the real lock, so this one was left by a git that was killed.
        Path(self._folder, "index.lock").unlink(missing_ok=True)

    def _git(self, *arguments: str, names: Iterable[str] = ()) -> bytes:
        return git(self._root, *arguments, stdin=_joined(names), env=self._env)


def _joined(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in sorted(names))
