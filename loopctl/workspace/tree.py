"""Lists a project's files."""

import contextlib
import functools
import json
import os
import re
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.model.scope import IgnoreRules, Scope
from loopctl.workspace.file_names import as_git_names, composed, is_finder_file
from loopctl.workspace.ignores import (
    Ignores,
    compile_patterns,
    is_doubtful,
    keep_tracked_files,
    repository_ignores,
)

MOST_FILES = 200_000
CACHES = {".git", ".hg", ".jj", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}
FOLDER_MARKS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".git", "node_modules"}
"""The names that change how their folder is walked."""
_WORKTREE = re.compile(rb"/worktrees/[^/]+$")

Stamp = tuple[int, int, int, int]


@dataclass
class Tree:
    files: dict[str, Stamp] = field(default_factory=dict[str, Stamp])
    ignored: dict[str, Stamp] = field(default_factory=dict[str, Stamp])
    """Filled by a thorough scan only. They are not measured, but measured code may import them."""
    hidden: list[str] = field(default_factory=list[str])
    """Filled by a plain scan only: the outermost ignored paths. A folder's ends in a slash."""
    installed: list[str] = field(default_factory=list[str])
    """Folders of installed dependencies: node_modules and virtual environments."""
    folders: list[str] = field(default_factory=list[str])
    nested: list[str] = field(default_factory=list[str])
    """Those of the folders that are repositories of their own."""
    links: set[str] = field(default_factory=set[str])


@dataclass(frozen=True)
class Changes:
    created: frozenset[str] = frozenset()
    modified: frozenset[str] = frozenset()
    deleted: frozenset[str] = frozenset()

    @property
    def paths(self) -> frozenset[str]:
        return self.created | self.modified | self.deleted

    def only(self, suffixes: tuple[str, ...]) -> "Changes":
        groups = (self.created, self.modified, self.deleted)
        return Changes(*(frozenset(path for path in group if path.endswith(suffixes)) for group in groups))


def stamp(path: str | Path | os.DirEntry[str]) -> Stamp | None:
    """Return the times, size and inode of a file or link, or None. A link to a file has that file's."""
    try:
        info = os.lstat(path)
    except OSError:
        return None
    if stat.S_ISLNK(info.st_mode):
        if os.path.isfile(path):
            with contextlib.suppress(OSError):
                info = os.stat(path)
    elif not stat.S_ISREG(info.st_mode):
        return None
    return info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino


def capture_ignore_rules(root: Path) -> IgnoreRules:
    ignores = repository_ignores(root)
    if any(map(is_doubtful, Walk(root, ignores, {}, learning=True).run().hidden)):
        keep_tracked_files(root, ignores)
    return ignores.rules


def present_ignore_rules(scope: Scope, tree: Tree) -> IgnoreRules:
    """Capture the rules again. While they are still the scope's, the scan has found all their folders."""
    ignores = repository_ignores(root := Path(scope.root))
    for folder in ("", *(f"{folder}/" for folder in tree.folders)):
        if os.path.exists(file := f"{root}/{folder}.gitignore"):
            ignores.learn(folder, Path(file))
    is_alike = ignores.rules.but(tracked=scope.ignore.tracked, outputs=scope.ignore.outputs) == scope.ignore
    return (
        ignores.rules if is_alike and not any(map(is_doubtful, tree.hidden)) else capture_ignore_rules(root)
    )


def in_scope(scope: Scope, tree: Tree) -> list[str]:
    """List the files that the loop measures."""
    return sorted(filter(scope_filter(scope), tree.files))


def scope_filter(scope: Scope) -> Callable[[str], bool]:
    prefix = f"{scope.folder}/" if scope.folder else ""
    wanted = compile_patterns(f"/{pattern}" for pattern in scope.paths)
    named = tuple(composed(f"{prefix}{pattern}/") for pattern in scope.paths)
    unwanted = compile_patterns(scope.excludes)

    def is_in_scope(path: str) -> bool:
        return (
            path.startswith(prefix)
            and (
                not named or composed(f"{path}/").startswith(named) or wanted.match_file(path[len(prefix) :])
            )
            and not (scope.excludes and unwanted.match_file(path[len(prefix) :]))
        )

    return is_in_scope


def scan(scope: Scope, *, thorough: bool = False) -> Tree:
    ignores, known = _compiled(json.dumps(scope.ignore.model_dump()))
    if len(known) > 2 * MOST_FILES:
        known.clear()
    return Walk(Path(scope.root), ignores, known, thorough=thorough, verdicts=known).run()


@functools.lru_cache(maxsize=4)
def _compiled(rules_as_json: str) -> tuple[Ignores, dict[str, bool]]:
    """Return the rules, and a place for their verdicts, which depend on nothing but the path."""
    return Ignores(IgnoreRules.model_validate(json.loads(rules_as_json))), {}


@dataclass
class Walk:
    root: Path
    ignores: Ignores
    known: dict[str, bool]
    thorough: bool = False
    learning: bool = False
    on_folder: Callable[[str, str], None] | None = None
    """Is given each measured folder's place and path, just before it is listed."""
    verdicts: dict[str, bool] = field(default_factory=dict[str, bool])
    tree: Tree = field(default_factory=Tree)

    def run(self) -> Tree:
        if not self.root.is_dir():
            raise LoopctlError(f"the project folder {self.root} is gone. Put it back, or start a new loop.")
        waiting = [("", False)]
        while waiting:
            waiting += self._visit(*waiting.pop())
            if len(self.tree.files) > MOST_FILES:
                raise LoopctlError(
                    f"{self.root} has over {MOST_FILES:,} files. "
                    "Add to .gitignore, or work in a smaller project."
                )
        for path in self.ignores.tracked:
            if found := stamp(self.root / path):
                self.tree.files[path] = found
                self.tree.ignored.pop(path, None)
        for path in self.ignores.outputs:
            self.tree.files.pop(path, None)
            self.tree.ignored.pop(path, None)
        unlisted = {*self.ignores.tracked, *self.ignores.outputs}
        self.tree.hidden = [path for path in self.tree.hidden if path not in unlisted]
        return self.tree

    def _visit(self, folder: str, ignored: bool) -> list[tuple[str, bool]]:
        place = f"{self.root}/{folder}"
        if self.on_folder and not ignored:
            self.on_folder(place, folder)
        try:
            with os.scandir(place) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            return []
        if not "".join(entries).isascii():
            entries = {
                as_git_names(self.root, folder + name)[len(folder) :]: e for name, e in entries.items()
            }
        if folder and ("pyvenv.cfg" in entries or "conda-meta" in entries):
            self.tree.installed.append(folder.rstrip("/"))
            return []
        if folder and ("CACHEDIR.TAG" in entries or _is_linked_worktree(entries.get(".git"))):
            return []
        if folder and not ignored:
            self.tree.folders.append(folder[:-1])
            if ".git" in entries:
                self.tree.nested.append(folder[:-1])
        if self.learning and ".gitignore" in entries:
            self.ignores.learn(folder, Path(entries[".gitignore"]))
        below: list[tuple[str, bool]] = []
        for name, entry in entries.items():
            if name == "node_modules":
                self.tree.installed.append(folder + name)
            elif name not in CACHES:
                is_folder = entry.is_dir(follow_symlinks=False)
                path = f"{folder}{name}/" if is_folder else folder + name
                hidden = ignored or self._is_ignored(path)
                if hidden and not self.thorough:
                    self.tree.hidden.append(path)
                    continue
                if is_folder:
                    below.append((path, hidden))
                elif not (hidden and is_finder_file(name)) and (found := stamp(entry)):
                    (self.tree.ignored if hidden else self.tree.files)[path] = found
                    if not hidden and entry.is_symlink():
                        self.tree.links.add(path)
        return below

    def _is_ignored(self, path: str) -> bool:
        verdict = self.known.get(path)
        self.verdicts[path] = verdict = self.ignores.matches(path) if verdict is None else verdict
        return verdict


def _is_linked_worktree(git_entry: os.DirEntry[str] | None) -> bool:
    """Tell whether the folder is a second copy of a project, as Claude Code makes for its subagents."""
    try:
        return bool(git_entry and git_entry.is_file() and _WORKTREE.search(Path(git_entry).read_bytes()))
    except OSError:
        return False
