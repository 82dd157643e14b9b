"""A throwaway copy of the project, in which a command can be run without changing the user's files."""

import contextlib
import os
import shutil
from collections.abc import Collection, Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from loopctl.errors import LoopctlError
from loopctl.model.scope import Scope
from loopctl.workspace.git import git, try_git
from loopctl.workspace.git_trees import GITLINK, LINK
from loopctl.workspace.head import head_of, is_repository
from loopctl.workspace.ignores import compile_patterns
from loopctl.workspace.linked_packages import link_packages
from loopctl.workspace.project import Project
from loopctl.workspace.relocation import Relocation
from loopctl.workspace.scratch_folders import scratch_folder
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import CACHES, scan

MOST_IN_A_FOLDER, MOST_BYTES = 5000, 300 << 20
_MOST_BYTES_ABOVE = 1 << 20
_NEEDLESS = compile_patterns(
    [*CACHES, ".*cache/", ".turbo/", ".gradle/", "htmlcov/", ".nyc_output/", "*.pyc"]
)
_BUILT_BY_TESTS = {".tox", ".nox"}
_VENDORED = {"vendor", "bower_components", "Pods", ".yarn"}

_Extra = tuple[Literal["file", "link", "packages", "build"], Path]
"""Something in the project that a snapshot lacks."""


@dataclass(frozen=True)
class Copy:
    root: Path
    aside: Path
    """An empty folder that goes when the copy does."""
    builds: Path
    """A folder that outlasts it, for what is slow to build."""


@contextlib.contextmanager
def scratch_copy(project: Project, scope: Scope, tree: str, without: Collection[str] = ()) -> Generator[Copy]:
    """Yield a copy with a snapshot's files, the ignored ones, the dependencies and what lies around it.

    If the project is a repository then so is the copy, with the same HEAD and every file staged.
    `without` are ignored files to leave out.
    """
    with contextlib.ExitStack() as stack:
        try:
            scratch = stack.enter_context(scratch_folder(project))
            # The folders above this one are above the copy too.
            shared = Path(os.path.commonpath([scratch, project.root.parent]))
            root = scratch / "at" / project.root.relative_to(shared)
            copy = Copy(root, scratch / "aside", project.state / "builds" / scratch.name)
            root.mkdir(parents=True)
            copy.aside.mkdir()
            fill_copy(copy, project, scope, tree, without)
            for above, stand_in in zip(project.root.parents, root.parents, strict=False):
                if above != shared and above.is_relative_to(shared):
                    _surround(above, stand_in, Relocation(project.root, root))
        except OSError as error:
            raise LoopctlError(f"a scratch copy could not be made ({error}). Check $TMPDIR.") from error
        yield copy


def fill_copy(copy: Copy, project: Project, scope: Scope, tree: str, without: Collection[str]) -> None:
    """Put the snapshot's files, the ignored ones and the dependencies into the copy's empty root."""
    root, snapshots, present = project.root, Snapshots(project), scan(scope)
    move, listing = Relocation(root, copy.root), snapshots.listing(tree)
    if is_repository(root) and (head := head_of(root)):
        git(copy.root, "clone", "--quiet", "--shared", "--no-checkout", "--template=", str(root), ".")
        git(copy.root, "update-ref", "--no-deref", "HEAD", head)
    unsaved = [path for path, entry in listing.items() if entry.mode == GITLINK]
    snapshots.unpack(snapshots.without(tree, unsaved), copy.root)
    if (copy.root / ".git").exists():
        try_git(copy.root, "add", "--all")
    ignored = [extra for path in present.hidden for extra in _ignored(root / path)]
    fitting = _smallest((path for kind, path in ignored if kind == "file"), MOST_BYTES)
    extras: list[_Extra] = [("file", path) for path in (*fitting, *(root / path for path in unsaved))]
    extras.extend(("packages", root / path) for path in present.installed)
    extras.extend(("build", root / name) for name in ("target", *_BUILT_BY_TESTS) if _is_build(root / name))
    # Links come last, when all that they may lead to is there.
    extras += sorted((extra for extra in ignored if extra[0] != "file"), key=lambda extra: extra[0] == "link")
    unwanted = {root / path for path in without}
    for kind, source in extras:
        if source not in unwanted:
            with contextlib.suppress(OSError):
                _add((kind, source), copy, move)
    for link in (copy.root / path for path, entry in listing.items() if entry.mode == LINK):
        if (leads_to := Path(os.path.realpath(link))).is_relative_to(root) and link.readlink().is_absolute():
            link.unlink()
            link.symlink_to(move.path(leads_to))


def _add(extra: _Extra, copy: Copy, move: Relocation) -> None:
    kind, source = extra
    target = copy.root / (path := source.relative_to(move.origin))
    # The snapshot may have a link where the project now has a folder.
    if os.path.lexists(target) or not Path(os.path.realpath(target.parent)).is_relative_to(copy.root):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if kind == "file":
        shutil.copy2(source, target, follow_symlinks=False)
    elif kind == "link":
        move.link(source, target)
    elif kind == "packages":
        link_packages(source, target, move)
    else:
        (copy.builds / path).mkdir(parents=True, exist_ok=True)
        target.symlink_to(copy.builds / path)


def _ignored(path: Path) -> list[_Extra]:
    """List what a copy needs of an ignored file or folder. Of a huge folder, that is nothing."""
    found = list(islice(_walk(path), MOST_IN_A_FOLDER + 1))
    return found if len(found) <= MOST_IN_A_FOLDER else [("packages", path)] * (path.name in _VENDORED)


def _walk(path: Path) -> Iterator[_Extra]:
    with contextlib.suppress(OSError):
        if path.is_symlink():
            yield "link", path
        elif _NEEDLESS.match_file(path.name + "/" * (is_folder := path.is_dir())):
            return
        elif not is_folder:
            if path.is_file():
                yield "file", path
        elif path.name == "node_modules" or (path / "pyvenv.cfg").exists() or (path / "conda-meta").exists():
            yield "packages", path
        elif _is_build(path):
            yield "build", path
        else:
            for inner in path.iterdir():
                yield from _walk(inner)


def _is_build(folder: Path) -> bool:
    return (
        os.path.isdir(folder) if folder.name in _BUILT_BY_TESTS else os.path.isfile(folder / "CACHEDIR.TAG")
    )


def _smallest(files: Iterable[Path], room: int) -> list[Path]:
    """Return as many of the files as fit into that many bytes."""
    sizes: dict[Path, int] = {}
    for file in files:
        with contextlib.suppress(OSError):
            sizes[file] = file.stat().st_size
    return [file for file in sorted(sizes, key=sizes.__getitem__) if (room := room - sizes[file]) >= 0]


def _surround(folder: Path, stand_in: Path, move: Relocation) -> None:
    """Give the copy what a folder above the project has: settings, node_modules and other packages."""
    with contextlib.suppress(OSError):
        link_packages(folder / "node_modules", stand_in / "node_modules", move)
    with contextlib.suppress(OSError):
        entries = [path for path in islice(folder.iterdir(), MOST_IN_A_FOLDER) if path.name not in CACHES]
        # A settings file finds the project by its own real path. Hidden and personal files stay put.
        plain = (path for path in entries if path.name[0] != "." and os.path.isfile(path))
        copied = set(_smallest(plain, 0 if folder == Path.home() else _MOST_BYTES_ABOVE))
        for path in entries:
            with contextlib.suppress(OSError):
                if path in copied:
                    shutil.copy2(path, stand_in / path.name)
                elif path.is_symlink():
                    move.link(path, stand_in / path.name)
                else:
                    (stand_in / path.name).symlink_to(path)
