"""A checkpoint is a snapshot with a name, and with what git does not keep: exact modes and empty folders."""

import json
import os
import stat
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.model.record import Record
from loopctl.model.scope import IgnoreRules
from loopctl.workspace.git_trees import EXECUTABLE, FOLDER, LINK, REGULAR
from loopctl.workspace.journal import write_atomically
from loopctl.workspace.paths import parents_of
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import Tree

FORMAT_VERSION = 1


class Layout(Record):
    usual: dict[str, int] = {}
    """For each of git's modes, the permissions that most such paths have."""
    unusual: dict[str, int] = {}
    empty_folders: tuple[str, ...] = ()

    def permissions(self, path: str, git_mode: str) -> int:
        return self.unusual.get(path, self.usual.get(git_mode, 0o644 if git_mode == REGULAR else 0o755))


class Checkpoint(Record):
    version: int = FORMAT_VERSION
    name: str = ""
    is_named: bool = False
    """By the user, so it is never pruned."""
    at_ns: int = 0
    loop: str = ""
    iteration: int | None = None
    score: int | None = None
    """Both are None for a checkpoint that no measurement goes with."""
    session: str = ""
    conversation: str = ""
    """The built-in agent's session, and the file that has it as it was then."""
    tree: str
    layout: Layout = Layout()
    ignores: tuple[IgnoreRules, ...] = ()
    """A revert deletes nothing that any of these covers."""
    left_out: tuple[str, ...] = ()
    """Files that were too large, or could not be read."""
    nested: tuple[str, ...] = ()
    """Repositories inside the project. Their files are saved, and their history is not."""
    ignored_tree: str = ""
    ignored_layout: Layout = Layout()
    """The small files that git ignored. A revert leaves those alone, and `restore` brings one back."""


def describe_files(
    project: Project, files: Tree, snapshot: str, ignores: Iterable[IgnoreRules]
) -> Checkpoint:
    """Return an unnamed checkpoint of the files, which the snapshot was just taken of."""
    entries = Snapshots(project).entries(snapshot)
    kinds = {path: entry.mode for path, entry in entries.items() if entry.mode != LINK}
    rules = list(ignores)
    return Checkpoint(
        tree=snapshot,
        layout=_layout(project.root, kinds | dict.fromkeys(files.folders, FOLDER)).but(
            empty_folders=tuple(sorted(set(files.folders) - parents_of(entries)))
        ),
        ignores=tuple(each for place, each in enumerate(rules) if each not in rules[:place]),
        left_out=tuple(sorted(p for p in files.files.keys() - entries if os.path.lexists(project.root / p))),
        nested=tuple(sorted(files.nested)),
    )


def with_ignored(project: Project, checkpoint: Checkpoint, snapshot: str) -> Checkpoint:
    """Return the checkpoint with a snapshot of ignored files, which was just taken."""
    entries = Snapshots(project).entries(snapshot)
    kinds = {path: entry.mode for path, entry in entries.items() if entry.mode != LINK}
    return checkpoint.but(ignored_tree=snapshot, ignored_layout=_layout(project.root, kinds))


class Checkpoints:
    """One file each, so that no write can damage another."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._folder = project.state / "checkpoints"

    def add(self, checkpoint: Checkpoint) -> Checkpoint:
        self._folder.mkdir(exist_ok=True)
        newest = max((int(name[:-5]) for name in self._names()), default=0)
        # The clock may have been set back, and the order must hold.
        checkpoint = checkpoint.but(at_ns=max(time.time_ns(), newest + 1))
        write_atomically(self._file(checkpoint), json.dumps(checkpoint.model_dump()).encode(), durable=True)
        return checkpoint

    def all(self) -> list[Checkpoint]:
        """List them, oldest first. One that is damaged is passed over, and keeps no other from being used."""
        return [found for name in self._names() if (found := self._read(name))]

    def since(self, moment: float) -> list[Checkpoint]:
        names = (name for name in self._names() if int(name[:-5]) >= moment * 1e9)
        return [found for name in names if (found := self._read(name))]

    def newest(self) -> Checkpoint | None:
        return next(filter(None, map(self._read, reversed(self._names()))), None)

    def discard(self, unwanted: Sequence[Checkpoint]) -> None:
        """Remove checkpoints. Their files stay in the snapshots until the next pruning."""
        for checkpoint in unwanted:
            self._file(checkpoint).unlink(missing_ok=True)

    def remove(self, unwanted: Sequence[Checkpoint], *, keep_trees: Iterable[str]) -> None:
        self.discard(unwanted)
        held = (tree for checkpoint in self.all() for tree in (checkpoint.tree, checkpoint.ignored_tree))
        Snapshots(self._project).prune(set(filter(None, (*keep_trees, *held))))

    def _file(self, checkpoint: Checkpoint) -> Path:
        return self._folder / f"{checkpoint.at_ns:020}.json"

    def _names(self) -> list[str]:
        names = os.listdir(self._folder) if self._folder.is_dir() else []
        return sorted(name for name in names if name.endswith(".json") and name[:-5].isdecimal())

    def _read(self, name: str) -> Checkpoint | None:
        try:
            document = json.loads((self._folder / name).read_bytes())
            if document["version"] != FORMAT_VERSION:
                raise LoopctlError(f"{self._folder / name} was written by a newer loopctl. Upgrade this one.")
            return Checkpoint.model_validate(document)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None


def _layout(root: Path, kinds: Mapping[str, str]) -> Layout:
    found: dict[str, int] = {}
    for path in kinds:
        try:
            found[path] = stat.S_IMODE(os.lstat(f"{root}/{path}").st_mode)
        except OSError:
            continue
    usual: dict[str, int] = {}
    for kind in (REGULAR, EXECUTABLE, FOLDER):
        if counts := Counter(mode for path, mode in found.items() if kinds[path] == kind):
            usual[kind] = counts.most_common(1)[0][0]
    return Layout(usual=usual, unusual={p: mode for p, mode in found.items() if mode != usual[kinds[p]]})
