"""Reads, compares and builds git trees, in the snapshots or in the user's repository."""

import functools
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from loopctl.workspace.git import git, join_names, split_names, try_git

REGULAR, EXECUTABLE, LINK, FOLDER, GITLINK = "100644", "100755", "120000", "040000", "160000"


class Entry(NamedTuple):
    mode: str
    blob: str


Edits = dict[str, Entry | None]
"""What each path is to hold. None removes it."""
Delta = dict[str, tuple[Entry | None, Entry | None]]
"""What each path held before and after."""


class Conflict(Exception):
    """Two changes to one file cannot both be kept."""


class Trees:
    def __init__(self, cwd: Path, env: Mapping[str, str], scratch: Path) -> None:
        self._cwd, self._trees_env, self._scratch = cwd, dict(env), scratch

    def git(self, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        env = self._trees_env | ({"GIT_INDEX_FILE": str(index)} if index else {})
        return git(self._cwd, *arguments, stdin=stdin, env=env)

    def about_objects(self, *arguments: str) -> bytes:
        """Run a command that reads objects by their hashes. Those never change, so the answer is kept."""
        return _remembered(self._cwd, tuple(self._trees_env.items()), arguments)

    def listing(self, tree: str) -> dict[str, Entry]:
        listed = self.about_objects("ls-tree", "-r", "-z", "--full-tree", tree)
        rows = (row.partition("\t") for row in split_names(listed))
        return {path: Entry(head[:6], head.rpartition(" ")[2]) for head, _, path in rows}

    def delta(self, old: str, new: str) -> Delta:
        if old == new:
            return {}
        options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
        return read_delta(self.about_objects("diff-tree", *options, old, new))

    def read(self, blob: str) -> bytes:
        return self.git("cat-file", "blob", blob)

    def store(self, content: bytes, how: str = "--no-filters") -> str:
        return self.git("hash-object", "-w", "--stdin", how, stdin=content).decode().strip()

    def content(self, entry: Entry | None) -> bytes:
        """Return a file's bytes, or none if there is no file or they are not stored."""
        return self.read(entry.blob) if entry and entry.mode != GITLINK else b""

    def has_text(self, tree: str, text: str) -> bool:
        """Tell whether any file of the tree has the text's longest line."""
        line = max(text.encode(errors="replace").splitlines(), key=len).strip()
        # Not as an argument, which other users of the machine can see.
        arguments = ("grep", "--quiet", "--fixed-strings", "-f", "-", tree)
        return try_git(self._cwd, *arguments, stdin=line, env=self._trees_env).returncode == 0

    def edited(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        if not edits:
            return tree
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            self.git("read-tree", tree, index=(index := Path(folder, "index")))
            self.stage(edits, index)
            return self.git("write-tree", index=index).decode().strip()

    def overlaid(self, tree: str, other: str, paths: set[str] | frozenset[str]) -> str:
        """Return the first tree, with these paths as the other has them."""
        delta = self.delta(tree, other) if paths else {}
        return self.edited(tree, {path: new for path, (_, new) in delta.items() if path in paths})

    def stage(self, edits: Mapping[str, Entry | None], index: Path | None = None) -> None:
        if gone := [path for path, entry in edits.items() if entry is None]:
            self.git("update-index", "--force-remove", "-z", "--stdin", stdin=join_names(gone), index=index)
        if rows := [f"{entry.mode} {entry.blob}\t{path}" for path, entry in edits.items() if entry]:
            arguments = ("update-index", "--add", "--replace", "-z", "--index-info")
            self.git(*arguments, stdin=join_names(rows), index=index)

    def merged(self, base: Entry | None, ours: Entry | None, theirs: Entry | None) -> Entry | None:
        """Return ours, with the change from base to theirs. Raises Conflict."""
        if ours in (base, theirs):
            return theirs
        if base == theirs:
            return ours
        if not (base and ours and theirs) or {base.mode, ours.mode, theirs.mode} - {REGULAR, EXECUTABLE}:
            raise Conflict
        mode = ours.mode if base.mode == theirs.mode else theirs.mode
        if ours.blob in (base.blob, theirs.blob) or base.blob == theirs.blob:
            return Entry(mode, ours.blob if base.blob == theirs.blob else theirs.blob)
        text, is_clean = merge_texts(self.read(base.blob), self.read(ours.blob), self.read(theirs.blob))
        if not is_clean:
            raise Conflict
        return Entry(mode, self.store(text))

    def carried(self, tree: str, delta: Delta, fallback: Edits | None = None) -> tuple[str, set[str]]:
        """Return the tree with the delta applied, and the paths where it conflicts.

        Those are taken whole from `fallback`, or else from the delta's result.
        """
        files = self.listing(tree) if delta else {}
        edits: Edits = {}
        conflicts: set[str] = set()
        for path, (old, new) in delta.items():
            try:
                edits[path] = self.merged(old, files.get(path), new)
            except Conflict:
                edits[path] = new if fallback is None else fallback.get(path)
                conflicts.add(path)
        return self.edited(tree, {p: e for p, e in edits.items() if e != files.get(p)}), conflicts


def merge_texts(base: bytes, ours: bytes, theirs: bytes, *options: str) -> tuple[bytes, bool]:
    """Merge as `git merge-file` does, and tell whether that was clean. A binary file gives no bytes."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(content)
        merge = try_git(Path(folder), "merge-file", "--stdout", *options, "ours", "base", "theirs")
    return merge.stdout, not merge.returncode


@functools.lru_cache(maxsize=24)
def _remembered(cwd: Path, env: tuple[tuple[str, str], ...], arguments: tuple[str, ...]) -> bytes:
    return git(cwd, *arguments, env=dict(env))


def read_delta(listing: bytes) -> Delta:
    """Parse git's raw diff format, as written with -z and without renames."""
    fields = split_names(listing)
    delta: Delta = {}
    for head, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = head[1:].split()
        old, new = Entry(old_mode, old_blob), Entry(new_mode, new_blob)
        delta[path] = old if int(old_mode) else None, new if int(new_mode) else None
    return delta
