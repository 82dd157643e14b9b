"""Puts the files back as a checkpoint has them. It changes or deletes only what it has just saved.

The one exception is what macOS has left in a folder that must become a file.
"""

import contextlib
import os
import stat
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.model.scope import IgnoreRules, Scope
from loopctl.workspace.checkpoints import Checkpoint, describe_files
from loopctl.workspace.file_names import is_finder_file
from loopctl.workspace.git_trees import FOLDER, LINK, Entry
from loopctl.workspace.ignores import Ignores, repository_ignores
from loopctl.workspace.paths import parents_of
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.text import as_text
from loopctl.workspace.tree import Tree, capture_ignore_rules, scan, stamp

_SCRATCH = ".loopctl-restoring"
_Identity = tuple[int, int, int] | None


@dataclass(frozen=True)
class Revert:
    project: Project
    target: Checkpoint
    present: Checkpoint
    """Unnamed. It must be stored before the revert is carried out."""
    result: str
    """The target's snapshot, less the ignored files in it."""
    writes: dict[str, Entry]
    deletions: list[str]
    permissions: dict[str, int]
    """Of the files and folders whose permissions alone differ."""
    folders: set[str]
    new_folders: list[str]
    spare_folders: list[str]
    identities: dict[str, _Identity]
    spared: list[str]
    """Files that the target holds, and that are left as they are because they are ignored now."""
    exposed: list[str]
    """Files and folders that stop being ignored."""
    litter: list[str]
    """macOS's own files in a folder that must become a file. They are deleted unsaved."""

    @property
    def changes_nothing(self) -> bool:
        return not any((self.writes, self.deletions, self.permissions, self.new_folders, self.spare_folders))

    def only(self, paths: set[str]) -> "Revert":
        """Return the part of it that concerns these files."""
        parents = parents_of(paths)
        new_folders = [path for path in self.new_folders if path in parents]
        return replace(
            self,
            writes={path: entry for path, entry in self.writes.items() if path in paths},
            deletions=[path for path in self.deletions if path in paths],
            litter=[path for path in self.litter if paths & parents_of([path])],
            permissions={},
            folders=set(new_folders),
            new_folders=new_folders,
            spare_folders=[
                path for path in self.spare_folders if path in parents or paths & parents_of([f"{path}/"])
            ],
        )


def plan_revert(project: Project, target: Checkpoint, rules: IgnoreRules | None = None) -> Revert:
    """Work out a revert, and change nothing. `rules` say what is ignored, in place of git's present ones."""
    root, snapshots = project.root, Snapshots(project)
    rules = rules or capture_ignore_rules(root)
    now, then = Ignores(rules), [Ignores(each) for each in target.ignores]

    def was_ignored(path: str) -> bool:
        return any(each.covers(path) for each in then)

    stored = snapshots.entries(target.tree)
    # Git ignores no tracked file, so a new line in .gitignore does not shield one.
    spared = {p for p in stored if now.covers(p) and (was_ignored(p) or os.path.lexists(root / p))}
    wanted = {path: entry for path, entry in stored.items() if path not in spared}
    empty = [path for path in target.layout.empty_folders if not now.covers(f"{path}/")]
    folders = parents_of([*wanted, *(f"{path}/" for path in empty)])
    real_folders = {p for p in folders if os.path.realpath(root / p) == f"{root}/{p}" and (root / p).is_dir()}

    reachable = real_folders | {""}
    unsaved = snapshots.listing(target.tree).keys() - stored.keys()
    seen, untouchable = scan(Scope(root=str(root), ignore=rules)), {*target.left_out, *unsaved}
    files = {p: found for p, found in seen.files.items() if not was_ignored(p) and p not in untouchable}
    for path in wanted.keys() - files:
        if path.rpartition("/")[0] in reachable and (found := stamp(root / path)):
            files[path] = found
    visible = {path for path in seen.folders if not was_ignored(f"{path}/")} | real_folders
    tree = Tree(files=files, folders=sorted(visible), nested=seen.nested)
    identities = {path: _identity(root / path) for path in files}
    saved = snapshots.take(tree, afresh=True, at_any_size=wanted.keys())
    have = snapshots.entries(saved)
    saved = snapshots.without(saved, files.keys() - have.keys())
    # Undoing this must be free to remove a file that it brings back in spite of an ignore rule.
    own_rules = rules.but(tracked=(*rules.tracked, *filter(now.covers, wanted)))
    exempt = tuple(filter(was_ignored, wanted))
    present = describe_files(
        project, tree, saved, [own_rules, *(r.but(tracked=(*r.tracked, *exempt)) for r in target.ignores)]
    )
    present = present.but(left_out=(*present.left_out, *sorted(untouchable)))

    deletions = sorted(have.keys() - wanted)
    # Where case is ignored, deleting `a.py` also deletes the `A.py` that is wanted.
    doomed = {path.casefold() for path in deletions}
    writes = {p: entry for p, entry in wanted.items() if have.get(p) != entry or p.casefold() in doomed}
    kinds = {path: entry.mode for path, entry in wanted.items() if entry.mode != LINK and path not in writes}
    kinds |= dict.fromkeys(real_folders, FOLDER)
    permissions = {path: target.layout.permissions(path, kind) for path, kind in kinds.items()}
    litter = _litter_in_the_way(root, writes, folders - real_folders, reachable, set(have))
    return Revert(
        project=project,
        target=target,
        present=present,
        result=snapshots.without(target.tree, (stored.keys() - wanted) | unsaved),
        writes=writes,
        deletions=deletions,
        permissions={
            p: mode for p, mode in permissions.items() if mode != present.layout.permissions(p, kinds[p])
        },
        folders=folders,
        new_folders=sorted(folders - real_folders),
        spare_folders=_emptied(root, visible - folders, [*deletions, *litter]),
        litter=litter,
        identities=identities,
        spared=sorted(path for path in spared if not was_ignored(path)),
        exposed=_exposed(root, rules, snapshots, dict.fromkeys(deletions) | writes),
    )


def carry_out(revert: Revert) -> None:
    """Change the files. Each step is atomic, and a revert that was cut short can be made again."""
    root, layout, snapshots = revert.project.root, revert.target.layout, Snapshots(revert.project)
    snapshots.insist_on(entry.blob for entry in revert.writes.values())
    touched = [*revert.writes, *revert.deletions, *revert.new_folders, *revert.spare_folders]
    for path in sorted(parents_of(touched)):
        if (root / path).is_dir() and not (root / path).is_symlink() and not os.access(root / path, os.W_OK):
            (root / path).chmod((root / path).stat().st_mode | stat.S_IRWXU)
    for path in revert.deletions:
        _insist_unchanged(revert, path)
        (root / path).unlink(missing_ok=True)
    for path in revert.litter:
        (root / path).unlink(missing_ok=True)
    for path in revert.spare_folders:
        with contextlib.suppress(OSError):
            (root / path).rmdir()
    for path in revert.new_folders:
        (root / path).mkdir(exist_ok=True)
    for path, entry in sorted(revert.writes.items()):
        content, check = snapshots.read(entry.blob), partial(_insist_unchanged, revert, path)
        replace_file(root / path, entry.mode, content, layout.permissions(path, entry.mode), check)
    # Deepest first, since a folder's own permissions may close it.
    wanted = revert.permissions | {path: layout.permissions(path, FOLDER) for path in revert.folders}
    for path, mode in sorted(wanted.items(), reverse=True):
        if stat.S_IMODE((root / path).lstat().st_mode) != mode:
            (root / path).chmod(mode)


def replace_file(
    file: Path, git_mode: str, content: bytes, permissions: int, check: Callable[[], None] = lambda: None
) -> None:
    """Write a file or a link beside its place, and move it there in one step unless `check` raises."""
    scratch = file.with_name(_SCRATCH)
    scratch.unlink(missing_ok=True)
    try:
        if git_mode == LINK:
            scratch.symlink_to(os.fsdecode(content))
        else:
            scratch.touch(0o600)
            scratch.write_bytes(content)
            scratch.chmod(permissions)
        check()
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)


def _exposed(
    root: Path, rules: IgnoreRules, snapshots: Snapshots, changes: Mapping[str, Entry | None]
) -> list[str]:
    changed = {p.removesuffix(".gitignore"): e for p, e in changes.items() if Path(p).name == ".gitignore"}
    if not changed:
        return []
    patterns, outer = dict(rules.patterns), repository_ignores(root).rules.patterns
    for folder, entry in changed.items():
        text = as_text(snapshots.read(entry.blob)) if entry else ""
        patterns[folder] = (*outer.get(folder, ()), *text.split("\n"))
    now, later = Ignores(rules), Ignores(rules.but(patterns=patterns))
    tree = scan(Scope(root=str(root), ignore=rules), thorough=True)
    exposed: set[str] = set()
    for path in (*tree.ignored, *(f"{folder}/" for folder in tree.installed)):
        if now.covers(path) and not later.covers(path):
            # A folder that was ignored as a whole stands for all that is in it.
            folders = (f"{folder}/" for folder in sorted(parents_of([path])))
            exposed.add(next(filter(now.covers, folders), path))
    return sorted(exposed)


def _identity(path: Path) -> _Identity:
    try:
        info = path.lstat()
    except OSError:
        return None
    return info.st_mtime_ns, info.st_size, info.st_ino


def _insist_unchanged(revert: Revert, path: str) -> None:
    if _identity(revert.project.root / path) not in (None, revert.identities.get(path)):
        raise LoopctlError(
            f"{path} changed during the revert, which stopped there. Stop what writes it, and revert again."
        )


def _emptied(root: Path, folders: Iterable[str], deletions: Iterable[str]) -> list[str]:
    """Return those of the folders that the deletions leave empty, deepest first."""
    gone = set(deletions)
    emptied: list[str] = []
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError):
            if all(f"{folder}/{name}" in gone for name in os.listdir(root / folder)):
                gone.add(folder)
                emptied.append(folder)
    return emptied


def _litter_in_the_way(
    root: Path, writes: Iterable[str], new_folders: set[str], reachable: set[str], saved: set[str]
) -> list[str]:
    """Return macOS's own files that are in the way. Any other unsaved file there is an error."""
    litter: list[str] = []
    for path in (*writes, *new_folders):
        place = root / path
        if path in saved or path.rpartition("/")[0] not in reachable or not os.path.lexists(place):
            continue
        inside = [place] if place.is_symlink() or not place.is_dir() else place.rglob("*")
        for each in inside:
            name = each.relative_to(root).as_posix()
            if name in saved or (each.is_dir() and not each.is_symlink()):
                continue
            if each == place or not is_finder_file(name):
                raise LoopctlError(
                    f"{name} is in the way of {path}, and is ignored or cannot be saved. "
                    "Move it away, and revert again. Nothing was changed."
                )
            litter.append(name)
    return litter
