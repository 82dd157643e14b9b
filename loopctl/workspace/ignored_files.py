"""Saves the small files that git ignores, such as `.env`, of which there is often no other copy."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from loopctl.model.loop import Loop
from loopctl.model.scope import Scope
from loopctl.secrets.files import holds_credentials
from loopctl.secrets.local import local_secrets
from loopctl.secrets.values import secret_values
from loopctl.workspace.file_names import as_git_names, is_finder_file
from loopctl.workspace.git_trees import GITLINK, Entry
from loopctl.workspace.ignores import compile_patterns
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots, blob_name, stand_in
from loopctl.workspace.text import as_text
from loopctl.workspace.tree import CACHES, FOLDER_MARKS, Stamp, Tree, scan, stamp

LARGEST_IGNORED, MOST_IGNORED_BYTES, MOST_IN_A_FOLDER = 10 << 20, 200 << 20, 2000
_MOST_NAMED = 50
_SMALLEST_ORIGINAL = 8
_CACHES = compile_patterns(
    """
    *.egg-info/ .eggs/ .tox/ .nox/ .gradle/ .terraform/ .next/ .nuxt/ .output/ .svelte-kit/ .turbo/ htmlcov/
    .nyc_output/ test-results/ playwright-report/ cmake-build-*/ .*cache __pycache__/
    *.py[co] *.o *.class *.tsbuildinfo .coverage .coverage.* coverage.xml junit.xml *.sw[op]
    """.split()  # noqa: SIM905
)
_RUN_TIME_FILES = compile_patterns(["*.log", "*.tmp", "*.pid", "*.db", "*.db-*", "*.sqlite*", "nohup.out"])
# People give these names to folders of their own too.
_PACKAGE_FOLDERS = {"node_modules", "bower_components", "vendor", "Pods", ".yarn"}
_BUILD_FOLDERS = _PACKAGE_FOLDERS | {"build", "_build", "dist", "out", "target", "obj", "coverage", "cache"}
_RUN_TIME_FOLDERS = {"logs", "tmp", "site", "_site", "gen", "generated", "bin"}
_SOURCE_FOLDERS = {"src", "lib", "app", "tests"}


def is_tools_file(path: str) -> bool:
    """Tell whether only a build, a test or a running program would write a file of this name."""
    return _CACHES.match_file(path) or _RUN_TIME_FILES.match_file(path)


def is_by_product(path: str) -> bool:
    """Tell the same of a file that git ignores, for which a folder such as `dist` is evidence too."""
    return is_tools_file(path) or _is_in(_BUILD_FOLDERS | _RUN_TIME_FOLDERS, path)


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
    """Yield each ignored file with its stamp, or with None if tools build it. A huge folder comes whole."""
    for path in tree.hidden:
        inside = list(islice(_files_of(root, path), MOST_IN_A_FOLDER + 1))
        yield from inside if len(inside) <= MOST_IN_A_FOLDER else [(path.rstrip("/"), None)]


def newly_ignored(project: Project, loop: Loop, files: Tree | None = None) -> list[str]:
    """Return the ignored files that are not in the loop's snapshot of those, and that are no by-products.

    `files` is a scan that was just made.
    """
    if not loop.start.ignored_tree:
        return []
    saved = Snapshots(project).listing(loop.start.ignored_tree)
    present = ignored_in(project.root, files or scan(loop.terms.scope))
    return [path for path, info in present if info and not is_among(saved, path) and not is_by_product(path)]


def ignored_changes(project: Project, loop: Loop) -> dict[str, str]:
    """Return what has become of the files that git ignored at the loop's start, each as a sentence."""
    root, agenda = project.root, loop.results.standing.agenda
    saved = Snapshots(project).listing(loop.start.ignored_tree)
    expected = {*loop.terms.scope.ignore.outputs, agenda and agenda.path}
    changes: dict[str, str] = {}
    for path, entry in saved.items():
        info, is_saved = stamp(root / path), entry.mode != GITLINK
        if entry == stand_in(None) or path in expected:
            continue
        # A second's margin, for file systems that keep no finer time.
        if info and info[1] / 1e9 < loop.start.ignored_at - 1:
            continue
        if info and (blob_name(root / path) if is_saved else stand_in(info).blob) == entry.blob:
            continue
        what = "Git ignores it, and it was " + ("changed" if info else "deleted")
        remedy = shlex.join(["loopctl", "checkpoint", "restore", "start", path, "--loop", loop.id])
        after = f"`{remedy}` brings it back." if is_saved else "It was too large to save."
        changes[path] = f"{what}. {after}"
    new = loop.host.run.new_ignored[:_MOST_NAMED] if loop.host.run and loop.commits else ()
    return changes | dict.fromkeys(new, "It is new and git ignores it, so no clone has it.")


def original_of(project: Project, loop: Loop) -> Callable[[str], str]:
    """Return a function from a blob to the ignored file of the start that was its only copy, if one was."""
    snapshots = Snapshots(project)
    saved = snapshots.entries(loop.start.ignored_tree)
    public = {entry.blob for entry in snapshots.listing(loop.start.tree).values()} if saved else set[str]()
    paths = {entry.blob: path for path, entry in saved.items() if entry.blob not in public}
    # Two files that hold only `{}` are alike by chance.
    return lambda blob: (
        paths[blob] if blob in paths and len(snapshots.read(blob)) >= _SMALLEST_ORIGINAL else ""
    )


def secret_values_of(project: Project, loop: Loop) -> set[str]:
    """Return the secrets in the project's credential files, both now and at the loop's start."""
    snapshots = Snapshots(project)
    saved = snapshots.entries(loop.start.ignored_tree)
    texts = (as_text(snapshots.read(entry.blob)) for path, entry in saved.items() if holds_credentials(path))
    present = local_secrets(project.root, project.root / loop.terms.scope.folder)
    return present.union(*map(secret_values, texts))


def is_among(saved: Mapping[str, Entry], path: str) -> bool:
    """Tell whether such a snapshot has the path, or a folder that holds it."""
    return path in saved or any(parent.as_posix() in saved for parent in Path(path).parents)


def _is_in(names: set[str], path: str) -> bool:
    """Tell whether the path is in a folder of one of these names, and that is in no source folder."""
    return next((part for part in path.split("/")[:-1] if part in names | _SOURCE_FOLDERS), "") in names


def _files_of(root: Path, path: str) -> Iterator[tuple[str, Stamp | None]]:
    if is_finder_file(path):
        return
    if _CACHES.match_file(path) or path.endswith("node_modules/"):
        yield path.rstrip("/"), None
    elif not path.endswith("/"):
        yield path, None if _is_in(_BUILD_FOLDERS, path) else stamp(root / path)
    elif not os.access(root / path, os.R_OK) or any(
        os.path.lexists(root / path / name) for name in FOLDER_MARKS - {"node_modules"}
    ):
        yield path[:-1], None
    else:
        with os.scandir(root / path) as entries:
            for entry in (entry for entry in entries if entry.name not in CACHES):
                inner = as_git_names(root, path + entry.name)
                yield from _files_of(root, inner + "/" * entry.is_dir(follow_symlinks=False))
