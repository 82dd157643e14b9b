"""Saves the small files that git ignores, such as `.env`, of which there is often no other copy."""

import hashlib
import os
import shlex
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from loopctl.judge.state import Loop, Scope
from loopctl.secrets.files import holds_credentials
from loopctl.secrets.local import local_secrets
from loopctl.secrets.values import secret_values
from loopctl.workspace.git_trees import GITLINK, Entry
from loopctl.workspace.ignores import compile_patterns
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots, blob_name, stand_in
from loopctl.workspace.text import as_text
from loopctl.workspace.tree import CACHES, FOLDER_MARKS, Stamp, Tree, scan, stamp

LARGEST_IGNORED, MOST_IGNORED_BYTES, MOST_IN_A_FOLDER = 10 << 20, 200 << 20, 2000
_MOST_NAMED = 50
_EMPTY = hashlib.sha1(b"blob 0\0", usedforsecurity=False).hexdigest()
_BUILT = compile_patterns(
    """
    node_modules bower_components vendor/ Pods/ build/ _build/ dist/ out/ target/ obj/ coverage/ htmlcov/
    cmake-build-*/ *.egg-info/ .eggs/ .tox/ .nox/ .gradle/ .terraform/ .next/ .nuxt/ .output/ .svelte-kit/
    .turbo/ .yarn/ .nyc_output/ test-results/ playwright-report/ cache/ .*cache *_cache/
    *.py[co] *.o *.so *.class *.tsbuildinfo .coverage .coverage.* coverage.xml junit.xml .DS_Store *.sw[op]
    """.split()  # noqa: SIM905
)
_WRITTEN_AT_RUN_TIME = compile_patterns(
    ["*.log", "*.tmp", "*.pid", "*.db", "*.db-*", "*.sqlite*", "logs/", "tmp/", "nohup.out"]
)


def is_by_product(path: str) -> bool:
    """Tell whether building, testing or running a project usually writes such a file."""
    return _BUILT.match_file(path) or _WRITTEN_AT_RUN_TIME.match_file(path)


def save_ignored(project: Project, scope: Scope) -> str:
    """Return a snapshot of what the scope ignores. Each file or folder that is left out has a stand-in."""
    found = dict(ignored_in(project.root, scan(scope)))
    small = {path: info for path, info in found.items() if info and info[2] <= LARGEST_IGNORED}
    saved, room = Tree(), MOST_IGNORED_BYTES
    for path in sorted(small, key=lambda path: small[path][2]):
        if (room := room - small[path][2]) >= 0:
            saved.files[path] = small[path]
    snapshots = Snapshots(project)
    rest = {path: stand_in(info) for path, info in found.items() if path not in saved.files}
    return snapshots.edited(snapshots.take(saved, afresh=True, apart=True), rest)


def ignored_in(root: Path, tree: Tree) -> Iterator[tuple[str, Stamp | None]]:
    """Yield each ignored file with its stamp. A huge folder, and what tools build, comes whole with None."""
    for path in tree.hidden:
        inside: list[tuple[str, Stamp | None]] = []
        for found in _files_of(root, path):
            inside.append(found)
            if len(inside) > MOST_IN_A_FOLDER:
                inside = [(path.rstrip("/"), None)]
                break
        yield from inside


def ignored_changes(project: Project, loop: Loop) -> dict[str, str]:
    """Return what has become of the files that git ignored at the loop's start, each as a sentence."""
    root, saved = project.root, Snapshots(project).listing(loop.ignored_tree) if loop.ignored_tree else {}
    changes: dict[str, str] = {}
    for path, entry in saved.items():
        info, is_saved = stamp(root / path), entry.mode != GITLINK
        if entry == stand_in(None) or path in loop.scope.ignore.outputs:
            continue
        # A second's margin, for file systems that keep no finer time.
        if info and info[1] / 1e9 < loop.ignored_at - 1:
            continue
        if info and (blob_name(root / path) if is_saved else stand_in(info).blob) == entry.blob:
            continue
        what = "Git ignores it, and it was " + ("changed" if info else "deleted")
        remedy = shlex.join(["loopctl", "checkpoint", "restore", "start", path, "--loop", loop.id])
        changes[path] = (
            f"{what}. `{remedy}` brings it back." if is_saved else f"{what}. It was too large to save."
        )
    present = ignored_in(root, scan(loop.scope)) if loop.ignored_tree and loop.commits else ()
    new = (path for path, info in present if info and not is_among(saved, path) and not is_by_product(path))
    return changes | dict.fromkeys(
        islice(new, _MOST_NAMED), "It is new and git ignores it, so no clone has it."
    )


def only_copies(project: Project, loop: Loop) -> dict[str, str]:
    """Return the ignored files of the start by content, less empty ones and those that had a public copy."""
    snapshots = Snapshots(project)
    saved = snapshots.entries(loop.ignored_tree) if loop.ignored_tree else {}
    public = {entry.blob for entry in snapshots.listing(loop.start_tree).values()} if saved else set[str]()
    return {
        entry.blob: path for path, entry in saved.items() if entry.blob not in public and entry.blob != _EMPTY
    }


def secret_values_of(project: Project, loop: Loop) -> set[str]:
    """Return the secrets in the project's credential files, both now and at the loop's start."""
    snapshots = Snapshots(project)
    saved = snapshots.entries(loop.ignored_tree) if loop.ignored_tree else {}
    texts = (as_text(snapshots.read(entry.blob)) for path, entry in saved.items() if holds_credentials(path))
    return local_secrets(project.root, project.root / loop.scope.folder).union(*map(secret_values, texts))


def is_among(saved: Mapping[str, Entry], path: str) -> bool:
    """Tell whether such a snapshot has the path, or a folder that holds it."""
    return path in saved or any(parent.as_posix() in saved for parent in Path(path).parents)


def _files_of(root: Path, path: str) -> Iterator[tuple[str, Stamp | None]]:
    if _BUILT.match_file(path):
        yield path.rstrip("/"), None
    elif not path.endswith("/"):
        yield path, stamp(root / path)
    elif not os.access(root / path, os.R_OK) or any(
        os.path.lexists(root / path / name) for name in FOLDER_MARKS - {"node_modules"}
    ):
        yield path[:-1], None
    else:
        with os.scandir(root / path) as entries:
            for entry in (entry for entry in entries if entry.name not in CACHES):
                yield from _files_of(root, path + entry.name + "/" * entry.is_dir(follow_symlinks=False))
