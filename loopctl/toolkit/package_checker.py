"""Makes a checker for each package of a language that is described by a row."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from loopctl.model.outcomes import Measured, findings_of
from loopctl.model.scope import Scope
from loopctl.toolkit.changes_since_run import AnchoredServer, note_measurement
from loopctl.toolkit.checker import KINDS, CheckerError, Server
from loopctl.toolkit.folders import is_aside, is_within, marked, one_per_folder, owner
from loopctl.toolkit.interpreter import import_folders, project_python
from loopctl.toolkit.language import Language, Package
from loopctl.toolkit.live import LiveServer
from loopctl.workspace.paths import folders_above
from loopctl.workspace.tree import Tree, stamp


def find(language: Language, scope: Scope, paths: Sequence[str]) -> list["PackageChecker"]:
    endings = tuple(language.files)
    sources = one_per_folder(path for path in paths if path.endswith(endings))
    if not sources and language.source not in scope.required:
        return []
    if language.packages:
        names = frozenset(language.packages(scope, sources))
    else:
        names = frozenset(marked(scope, sources, language.markers) if language.markers else [scope.folder])
    owners = {path: owner(path, names) for path in sources}
    _refuse_orphans(language, scope, [path for path, name in owners.items() if name is None], names)
    used = sorted({name for name in owners.values() if name is not None and not is_aside(scope, name)})
    if not used and language.source in scope.required:
        if sources and not names:
            raise _no_settings(language, scope.folder)
        used = [scope.folder]
    settings = [p for p in paths if p.endswith(language.settings)] if used and language.settings else []
    active = frozenset(name for name in names if name in used or is_aside(scope, name)).union(used)
    packages = (_package(language, scope, name, active, settings) for name in used)
    return [
        PackageChecker(language, replace(package, variant=language.variant(filter(package.owns, paths))))
        for package in packages
    ]


def _refuse_orphans(language: Language, scope: Scope, orphans: Sequence[str], names: frozenset[str]) -> None:
    """Deleting a package's settings must not make its findings look fixed."""
    for name in (scope.packages or {}).get(language.source, ()):
        if name not in names and any(is_within(path, name) for path in orphans):
            raise _no_settings(language, name)


def _no_settings(language: Language, folder: str) -> CheckerError:
    missing = " or ".join(dict.fromkeys(map(os.path.basename, language.markers)))
    where = folder or "the project"
    return CheckerError(f"{where} has no {missing}, so its {language.title} is not checked. Put one there.")


def _package(
    language: Language, scope: Scope, name: str, names: frozenset[str], settings: Sequence[str]
) -> Package:
    around = [
        os.path.join(folder, file) for folder in folders_above(f"{name}/-") for file in language.settings
    ]
    watched = sorted({*around, *(path for path in settings if is_within(path, name))})
    python = project_python(scope, name) if language.uses_python else ""
    search_path = scope.shell_path or os.environ.get("PATH", os.defpath)
    package = Package(
        root=Path(scope.root),
        name=name,
        all=names,
        search_path=os.pathsep.join([os.path.dirname(python), search_path]) if python else search_path,
        python=python,
        python_path=scope.shell_python_path if python else "",
        settings=tuple((path, found) for path in watched if (found := stamp(f"{scope.root}/{path}"))),
    )
    package.program(language.program, language.remedy)
    return package


@dataclass(frozen=True)
class PackageChecker:
    language: Language
    package: Package

    @property
    def source(self) -> str:
        return self.language.source

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (*self.language.files, *self.language.also_reads)

    def describe(self) -> str:
        name = os.path.basename(self.language.program) if self.language.markers else self.source
        return f"{name} in {self.package.name}" if self.package.name else name

    def overlooks(self, paths: Sequence[str], timeout: float) -> bool:
        if not (sources := self._sources(paths)):
            return False
        if self.language.command:
            return self.run(paths, timeout).checked == ()
        return not self.language.builds(self.package, sources)

    def dependencies(self, tree: Tree) -> list[Path]:
        package = self.package
        if not package.python:
            return []
        env = {"PYTHONPATH": package.python_path}
        return import_folders(package.python, package.root, package.folder, tree, env)

    def run(self, paths: Sequence[str], timeout: float) -> Measured:
        if not (sources := self._sources(paths)):
            return Measured(source=self.source, kinds=KINDS, checked=())
        try:
            if not self.language.command:
                return self._ask_fresh_server(sources, timeout)
            result = self.language.command(self.package, list(filter(self.package.owns, paths)), timeout)
        except OSError as error:
            raise CheckerError(f"{self.describe()} failed ({error}). Check the disk and retry.") from error
        note_measurement(self.language, self.package, result)
        return result

    def serve(self, tree: Tree, timeout: float) -> Server:
        live = LiveServer(self.language, self.package, self._sources(list(tree.files)), timeout)
        return AnchoredServer(self.language, self.package, live, timeout) if self.language.command else live

    def _ask_fresh_server(self, sources: Sequence[str], timeout: float) -> Measured:
        with contextlib.closing(LiveServer(self.language, self.package, sources, timeout)) as server:
            reports = server.sweep()
        return Measured(
            source=self.source,
            kinds=KINDS,
            findings=tuple(findings_of(reports.values())),
            blind=tuple(path for path, report in reports.items() if report.blind),
            checked=tuple(path for path, report in reports.items() if report.checked),
        )

    def _sources(self, paths: Sequence[str]) -> list[str]:
        endings = tuple(self.language.files)
        return [path for path in paths if path.endswith(endings) and self.package.owns(path)]
