"""Makes a checker for each package that a CheckerSpec applies to."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from loopctl.model.outcomes import Measured, findings_of
from loopctl.model.scope import Scope
from loopctl.toolkit import node_packages
from loopctl.toolkit.changes_since_run import AnchoredServer, note_measurement
from loopctl.toolkit.checker import KINDS, CheckerError, Server, measured, shell_line
from loopctl.toolkit.command import measure
from loopctl.toolkit.command_server import CommandServer
from loopctl.toolkit.environments import installer
from loopctl.toolkit.folders import is_aside, is_within, marked, one_per_folder, owner
from loopctl.toolkit.interpreter import import_folders, project_python
from loopctl.toolkit.live import LiveServer
from loopctl.toolkit.tool import CheckerSpec, Package
from loopctl.workspace.paths import folders_above
from loopctl.workspace.tree import Tree, stamp


def find(spec: CheckerSpec, scope: Scope, paths: Sequence[str]) -> list["PackageChecker"]:
    """Return a checker for each package with sources among the paths. May raise CheckerError."""
    sources = one_per_folder(path for path in paths if path.endswith(spec.suffixes))
    if not sources and spec.name not in scope.required:
        return []
    names = frozenset(_folders(spec, scope, sources))
    owners = {path: owner(path, names) for path in sources}
    _refuse_orphans(spec, scope, [path for path, name in owners.items() if name is None], names)
    used = sorted({name for name in owners.values() if name is not None and not is_aside(scope, name)})
    if not used and spec.name in scope.required:
        if sources and not names:
            raise _no_settings(spec, scope.folder)
        used = [scope.folder]
    settings = [p for p in paths if p.endswith(spec.settings)] if used and spec.settings else []
    active = frozenset(name for name in names if name in used or is_aside(scope, name)).union(used)
    packages = (_package(spec, scope, name, active, settings) for name in used)
    return [PackageChecker(spec, replace(p, variant=spec.variant(filter(p.owns, paths)))) for p in packages]


def _folders(spec: CheckerSpec, scope: Scope, sources: Sequence[str]) -> list[str]:
    """Return the folders that are packages. A tool that nobody named runs only where it is set up."""
    own = list(scope.set_up.get(spec.name, ()))
    if own and spec.name not in scope.checkers:
        return own
    if spec.packages:
        return [*own, *spec.packages(scope, sources)]
    return [*own, *(marked(scope, sources, spec.markers) if spec.markers else [scope.folder])]


def _refuse_orphans(spec: CheckerSpec, scope: Scope, orphans: Sequence[str], names: frozenset[str]) -> None:
    """Raise if a package of the start has lost its settings, or its findings would look fixed."""
    for name in (scope.packages or {}).get(spec.name, ()):
        if name not in names and any(is_within(path, name) for path in orphans):
            raise _no_settings(spec, name)


def _no_settings(spec: CheckerSpec, folder: str) -> CheckerError:
    missing = " or ".join(dict.fromkeys(map(os.path.basename, spec.markers)))
    where = folder or "the project"
    return CheckerError(f"{where} has no {missing}, so its {spec.title} is not checked. Put one there.")


def _package(
    spec: CheckerSpec, scope: Scope, name: str, names: frozenset[str], settings: Sequence[str]
) -> Package:
    around = [os.path.join(folder, file) for folder in folders_above(f"{name}/-") for file in spec.settings]
    watched = sorted({*around, *(path for path in settings if is_within(path, name))})
    python = project_python(scope, name) if spec.found_in == "venv" else ""
    own = [os.path.dirname(python)] if python else []
    search_path = os.pathsep.join([*own, scope.shell_path or os.environ.get("PATH", os.defpath)])
    if spec.found_in == "node_modules":
        search_path = node_packages.search_path(Path(scope.root, name), search_path)
    if spec.needs:
        node_packages.require(spec.program, Path(scope.root, name), Path(scope.root), spec.needs)
    package = Package(
        root=Path(scope.root),
        name=name,
        all=names,
        search_path=search_path,
        python=python,
        python_path=scope.shell_python_path if python else "",
        settings=tuple((path, found) for path in watched if (found := stamp(f"{scope.root}/{path}"))),
        has_partner=_has_partner(spec, scope, name),
        targets=scope.targets.get(spec.name, {}).get(name, ()),
        installer=installer(Path(scope.root, folder) for folder in folders_above(f"{name}/-")),
    )
    package.program(spec.program, spec.remedy)
    return package


def _has_partner(spec: CheckerSpec, scope: Scope, name: str) -> bool:
    pair = {spec.name, spec.partner}
    if not spec.partner or not pair.isdisjoint(scope.skipped):
        return False
    if scope.checkers:
        return pair <= set(scope.checkers)
    return any(name in scope.set_up.get(each, ()) for each in pair) and not any(
        name in scope.uninstalled.get(each, ()) for each in pair
    )


@dataclass(frozen=True)
class PackageChecker:
    spec: CheckerSpec
    package: Package

    @property
    def source(self) -> str:
        return self.spec.name

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (*self.spec.suffixes, *self.spec.also_reads)

    def describe(self) -> str:
        return self.spec.describe(self.package)

    def by_hand(self, folder: Path) -> str:
        spec, package = self.spec, self.package
        if not spec.by_hand or (arguments := spec.by_hand(package)) is None:
            return ""
        argv = [package.program(spec.program, spec.remedy), *arguments]
        return shell_line(argv, package.folder, folder, package.root, spec.env(package))

    def overlooks(self, paths: Sequence[str], timeout: float) -> bool:
        if not (sources := self.sources(paths)):
            return False
        if self.spec.has_command:
            return self.run(paths, timeout).checked == ()
        return not self.spec.builds(self.package, sources)

    def dependencies(self, tree: Tree) -> list[Path]:
        package = self.package
        if not package.python:
            return []
        env = {"PYTHONPATH": package.python_path}
        return import_folders(package.python, package.root, package.folder, tree, env)

    def run(self, paths: Sequence[str], timeout: float) -> Measured:
        if not (sources := self.sources(paths)):
            return Measured(source=self.source, kinds=KINDS, checked=())
        if not self.spec.has_command:
            return self._ask_fresh_server(sources, timeout)
        result = measure(self.spec, self.package, list(filter(self.package.owns, paths)), timeout)
        note_measurement(self.spec, self.package, result)
        return result

    def serve(self, tree: Tree, timeout: float) -> Server:
        sources = self.sources(list(tree.files))
        if not self.spec.server:
            return CommandServer(self.spec, self.package, sources, timeout)
        live = LiveServer(self.spec, self.package, sources, timeout)
        return AnchoredServer(self.spec, self.package, live, timeout) if self.spec.has_command else live

    def _ask_fresh_server(self, sources: Sequence[str], timeout: float) -> Measured:
        with contextlib.closing(LiveServer(self.spec, self.package, sources, timeout)) as server:
            reports = server.sweep()
        blind = [path for path, report in reports.items() if report.blind]
        checked = tuple(path for path, report in reports.items() if report.checked)
        return measured(self.source, findings_of(reports.values()), blind).but(checked=checked)

    def sources(self, paths: Sequence[str]) -> list[str]:
        """Return those of the paths that are its to check."""
        return [path for path in paths if path.endswith(self.spec.suffixes) and self.package.owns(path)]
