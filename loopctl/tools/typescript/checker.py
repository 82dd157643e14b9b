"""TypeScript: the project's own compiler, since other versions give other counts."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopctl.model.outcomes import Measured
from loopctl.model.scope import Scope
from loopctl.source.languages import SCRIPTS, TYPESCRIPT
from loopctl.toolkit import node_packages
from loopctl.toolkit.checker import (
    Checker,
    CheckerError,
    NotInstalledError,
    Server,
    measured,
    relative,
    shell_line,
)
from loopctl.toolkit.file_owners import Claimant, share_out
from loopctl.toolkit.folders import nested, one_per_folder, owner
from loopctl.toolkit.tool import CheckerSpec
from loopctl.tools.typescript import tsc
from loopctl.tools.typescript.servers import NativeServer, TsServer
from loopctl.tools.typescript.tsc import SOURCE, Build, Compiler
from loopctl.workspace.paths import folders_up_to
from loopctl.workspace.tree import Stamp, Tree, stamp

_CONFIG = "tsconfig.json"


def find(scope: Scope, paths: Sequence[str]) -> list[Checker]:
    root = Path(scope.root)
    builds = find_builds(scope, SOURCE, one_per_folder(path for path in paths if path.endswith(SCRIPTS)))
    checkers: dict[str, Claimant] = {}
    manifests = manifests_in(root, paths)
    for home, build in builds.items():
        if not (compiler := tsc.find_compiler(root / home)):
            raise _not_installed(root, build.entry, [other.entry for other in builds.values()])
        checkers[home] = TypeScript(root, compiler, build, manifests)
    return share_out(checkers)


def find_builds(
    scope: Scope, source: str, sources: Sequence[str], is_own: Callable[[str], bool] = lambda _: True
) -> dict[str, Build]:
    """Return a checker's builds by their folders. `is_own` tells the folders that it applies to."""
    root = Path(scope.root)
    homes = {
        "/".join(entry.parent.relative_to(root).parts): entry for entry in _entries(scope, source, sources)
    }
    builds = {home: tsc.read_build(entry) for home, entry in homes.items() if is_own(home)}
    if not builds and source in scope.required:
        what, remedy = "TypeScript" if source == SOURCE else "Vue", "Restore it, or run `npx tsc --init`."
        raise CheckerError(f"there is no {_CONFIG}, so {what} is not checked. {remedy}")
    # A project that another one references is checked with that one, and not twice.
    return {
        home: build
        for home, build in builds.items()
        if not any(
            build.entry in other.configs and other.entry not in build.configs for other in builds.values()
        )
    }


def manifests_in(root: Path, paths: Sequence[str]) -> tuple[tuple[str, Stamp | None], ...]:
    return tuple((path, stamp(root / path)) for path in paths if f"/{path}".endswith("/package.json"))


def _not_installed(root: Path, entry: Path, entries: Sequence[Path]) -> CheckerError:
    cause = f"TypeScript is not installed for {relative(entry, root)}. Run `npm install`"
    # A loop may go on without a missing checker, and that would drop the other packages too.
    if any(tsc.find_compiler(other.parent) for other in entries):
        return CheckerError(f"{cause} there, or give --exclude {relative(entry.parent, root)}/.")
    return NotInstalledError(f"{cause}, or `npm install --save-dev typescript`.")


def _entries(scope: Scope, source: str, sources: Sequence[str]) -> list[Path]:
    """Return the settings that `tsc` finds from the loop's folder, and those below it."""
    root = Path(scope.root)
    folder = root / scope.folder
    homes = nested(scope, source, sources, [_CONFIG])
    places = folders_up_to(folder, root)
    if outer := next((place for place in places if (place / _CONFIG).is_file()), None):
        own = [outer / _CONFIG] if sources or outer == folder else []
        return [*own, *(root / home / _CONFIG for home in homes)]
    # Settings that are new take no file from others, if there are none above them.
    present = [] if scope.packages is None else nested(scope.but(packages=None), source, sources, [_CONFIG])
    outermost = [home for home in present if owner(home, present) is None]
    return [root / home / _CONFIG for home in sorted({*homes, *outermost})]


@dataclass(frozen=True)
class TypeScript:
    root: Path
    compiler: Compiler
    build: Build
    manifests: tuple[tuple[str, Stamp | None], ...]
    """A package.json decides how its modules resolve."""

    source = SOURCE
    title = "TypeScript"
    suffixes = (*SCRIPTS, ".json")

    def describe(self) -> str:
        return f"{self.title} {self.compiler.version} with {relative(self.build.entry, self.root)}"

    def by_hand(self, folder: Path) -> str:
        home, program = self.build.entry.parent, self.compiler.program
        found = shutil.which(program, path=node_packages.search_path(home, os.devnull))
        arguments = ["--build"] if len(self.build.configs) > 1 else ["--noEmit"]
        return shell_line([found, *arguments], home, folder, self.root) if found else ""

    def claims(self, home: str, timeout: float) -> Callable[[str], bool]:
        listings = (tsc.list_files(self.compiler, p, self.root, timeout) for p in self.build.projects)
        return {path for listing in listings for path in listing.files}.__contains__

    def overlooks(self, paths: Sequence[str], timeout: float) -> bool:
        sources = {path for path in paths if path.endswith(SCRIPTS)}
        listings = (tsc.list_files(self.compiler, p, self.root, timeout) for p in self.build.projects)
        return bool(sources) and all(sources.isdisjoint(one.files) and not one.findings for one in listings)

    def dependencies(self, tree: Tree) -> list[Path]:
        inside = [self.root / folder for folder in tree.installed if folder.endswith("node_modules")]
        return [*inside, *(place / "node_modules" for place in self.root.parents)]

    def run(self, paths: Sequence[str], timeout: float) -> Measured:
        found, listings = tsc.check(self.compiler, self.build, self.root, timeout)
        findings = list(dict.fromkeys(found))
        wanted = {"", *paths}
        blind: set[str] = set()
        checked: set[str] = set()
        for listing in listings:
            checked.update(listing.files)
            if causes := set(tsc.masking(listing)).intersection(findings):
                blind.update(listing.files)
                # What hides the findings in scope is a finding, wherever it lies.
                wanted.update(cause.path for cause in causes)
        result = measured(self.source, (f for f in findings if f.path in wanted), blind & wanted)
        return result.but(checked=tuple(sorted(checked & wanted)))

    def serve(self, tree: Tree, timeout: float) -> Server:
        kind = TsServer if self.compiler.tsserver else NativeServer
        return kind(self.compiler, self.build, self.root, timeout)


CHECKER = CheckerSpec(
    name=SOURCE,
    title="TypeScript",
    program="tsc",
    suffixes=SCRIPTS,
    find=find,
    markers=(_CONFIG,),
    expects=TYPESCRIPT,
    stops_at_errors=True,
)
