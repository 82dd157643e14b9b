"""mypy: the project's own copy, or the one on PATH."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import join

from loopctl.model.scope import Scope
from loopctl.source.languages import PYTHON
from loopctl.toolkit import package_checker
from loopctl.toolkit.changes_since_run import AnchoredServer
from loopctl.toolkit.checker import Server, shell_line
from loopctl.toolkit.folders import owner
from loopctl.toolkit.package_checker import PackageChecker
from loopctl.toolkit.tool import CheckerSpec
from loopctl.tools.mypy.command import REMEDY, Job, measure
from loopctl.tools.mypy.config import NAMES
from loopctl.tools.mypy.server import WarmMypy
from loopctl.tools.mypy.settings import settings_file
from loopctl.tools.mypy.targets import is_skipped
from loopctl.workspace.file_names import is_finder_file
from loopctl.workspace.paths import folders_above
from loopctl.workspace.tree import Tree, scope_filter

_MOST_EXCLUDED = 6


@dataclass(frozen=True)
class Mypy(PackageChecker):
    scope: Scope = field(compare=False)
    paths: Sequence[str] = field(compare=False)

    def by_hand(self, folder: Path) -> str:
        job, package = Job(self.package, self.sources(self.paths)), self.package
        argv = [job.program, *job.interpreter_flags()]
        if not job.settings.names_targets:
            if len(job.batches) != 1 or (batch := job.batches[0]).bases not in (None, ("",)):
                return ""
            others = [re.escape(name) for name in _left_out(job, batch.own)]
            if len(others) > _MOST_EXCLUDED:
                return ""
            argv += [".", *["--explicit-package-bases"] * bool(batch.bases)]
            argv += ["--exclude", f"^({'|'.join(others)})"] if others else []
        return shell_line(argv, package.folder, folder, package.root)

    def overlooks(self, paths: Sequence[str], timeout: float) -> bool:
        sources = self.sources(paths)
        return bool(sources) and not any(batch.own for batch in Job(self.package, sources).batches)

    def serve(self, tree: Tree, timeout: float) -> Server:
        warm = WarmMypy(self.package, tree.files, scope_filter(self.scope), timeout)
        return AnchoredServer(self.spec, self.package, warm, timeout)


def _left_out(job: Job, files: frozenset[str]) -> Iterator[str]:
    """Yield the files and folders that `mypy .` would check besides these."""
    folders = {folder for path in files for folder in folders_above(path)}
    for folder in sorted(folders):
        for entry in sorted((job.package.folder / folder).iterdir()):
            path = join(folder, entry.name)
            if path in folders or {path, f"{path}i"} & files or is_skipped(f"{path}/"):
                continue
            inside = (join(path, str(file.relative_to(entry))) for file in entry.rglob("*.py"))
            names = inside if entry.is_dir() else [path]
            if any(
                name.endswith(PYTHON) and not is_finder_file(name) and job.settings.takes_in(name)
                for name in names
            ):
                yield path + "/" * entry.is_dir()


def _find(scope: Scope, paths: Sequence[str]) -> list[Mypy]:
    return [Mypy(CHECKER, each.package, scope, paths) for each in package_checker.find(CHECKER, scope, paths)]


def _unless_set_up(scope: Scope, _sources: Sequence[str]) -> list[str]:
    """Return the loop's folder, unless settings in or above it cover it."""
    return [scope.folder] * (owner(f"{scope.folder}/-", scope.set_up.get("mypy", ())) is None)


CHECKER = CheckerSpec(
    name="mypy",
    title="Python",
    suffixes=PYTHON,
    found_in="venv",
    remedy=REMEDY,
    command=measure,
    find=_find,
    set_up=settings_file,
    # With no argument it is only a name in a list of dependencies.
    in_scripts=r"mypy(?= +\S)",
    replaces=("pyright",),
    packages=_unless_set_up,
    settings=NAMES,
    also_reads=("py.typed", ".pth"),
    stops_at_errors=True,
)
