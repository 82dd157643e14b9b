"""TypeScript: the project's own compiler, since other versions give other counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.languages import tsc
from loopctl.checks.languages.checker import KINDS, CheckerError, NotInstalledError, Server, relative
from loopctl.checks.languages.tsc import SOURCE, Build, Compiler
from loopctl.checks.languages.typescript_servers import NativeServer, TsServer
from loopctl.judge.outcomes import Measured
from loopctl.judge.state import Scope
from loopctl.workspace.tree import Stamp, Tree, stamp

_CONFIG = "tsconfig.json"
_SOURCES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")


def find(scope: Scope, paths: Sequence[str]) -> list["TypeScript"]:
    root = Path(scope.root)
    sources = [path for path in paths if path.endswith(_SOURCES)]
    entries = _entries(root, root / scope.folder, sources)
    if not entries and SOURCE in scope.required:
        raise CheckerError(
            f"there is no {_CONFIG}, so TypeScript is not checked. Restore it, or run `npx tsc --init`."
        )
    manifests = tuple((path, stamp(root / path)) for path in paths if Path(path).name == "package.json")
    checkers: list[TypeScript] = []
    for entry in entries:
        if not (compiler := tsc.find_compiler(entry.parent)):
            raise _not_installed(root, entry, entries)
        checkers.append(TypeScript(root, compiler, tsc.read_build(entry), manifests))
    # A project that another one references is checked with that one, and not twice.
    return [
        checker
        for checker in checkers
        if not any(
            checker.build.entry in other.build.projects and other.build.entry not in checker.build.projects
            for other in checkers
        )
    ]


def unbuilt_settings(root: Path, checkers: Sequence[object], paths: Sequence[str]) -> list[str]:
    """The tsconfig.json files in scope that no checker's build takes in."""
    built = {p for checker in checkers if isinstance(checker, TypeScript) for p in checker.build.projects}
    return [path for path in paths if built and Path(path).name == _CONFIG and root / path not in built]


def _not_installed(root: Path, entry: Path, entries: Sequence[Path]) -> CheckerError:
    cause = f"TypeScript is not installed for {relative(entry, root)}. Run `npm install`"
    # A loop may go on without a missing checker, and that would drop the other packages too.
    if any(tsc.find_compiler(other.parent) for other in entries):
        return CheckerError(f"{cause} there, or give --exclude {relative(entry.parent, root)}/.")
    return NotInstalledError(f"{cause}, or `npm install --save-dev typescript`.")


def _entries(root: Path, folder: Path, sources: Sequence[str]) -> list[Path]:
    """The settings that `tsc` finds from the folder, or else the outermost ones below it."""
    for place in (folder, *folder.parents):
        if place.is_relative_to(root) and (place / _CONFIG).is_file():
            return [place / _CONFIG] if sources or place == folder else []
    places = {
        root / parent
        for path in {path.rpartition("/")[0] + "/-" for path in sources}
        for parent in Path(path).parents
    }
    found = {place for place in places if (place / _CONFIG).is_file()}
    return sorted(place / _CONFIG for place in found if found.isdisjoint(place.parents))


@dataclass(frozen=True)
class TypeScript:
    root: Path
    compiler: Compiler
    build: Build
    manifests: tuple[tuple[str, Stamp | None], ...]
    """A package.json decides how its modules resolve."""

    source = SOURCE
    suffixes = (*_SOURCES, ".json")

    def describe(self) -> str:
        return f"TypeScript {self.compiler.version} with {relative(self.build.entry, self.root)}"

    def overlooks(self, paths: Sequence[str], timeout: float) -> bool:
        sources = {path for path in paths if path.endswith(_SOURCES)}
        listings = (tsc.list_files(self.compiler, p, self.root, timeout) for p in self.build.projects)
        return bool(sources) and all(
            sources.isdisjoint(each.files) and not each.findings for each in listings
        )

    def dependencies(self, tree: Tree) -> list[Path]:
        inside = [self.root / folder for folder in tree.installed if folder.endswith("node_modules")]
        return [*inside, *(place / "node_modules" for place in self.root.parents)]

    def run(self, paths: Sequence[str], timeout: float) -> Measured:
        findings = list(dict.fromkeys(tsc.check(self.compiler, self.build, self.root, timeout)))
        wanted = {"", *paths}
        blind: set[str] = set()
        checked: set[str] = set()
        for project in self.build.projects:
            listing = tsc.list_files(self.compiler, project, self.root, timeout)
            checked.update(listing.files)
            causes = set(tsc.masking(listing)).intersection(findings)
            if causes:
                blind.update(listing.files)
                # What hides the findings in scope is a finding, wherever it lies.
                wanted.update(cause.path for cause in causes)
        return Measured(
            source=SOURCE,
            kinds=KINDS,
            findings=tuple(finding for finding in findings if finding.path in wanted),
            blind=tuple(sorted(blind & wanted)),
            checked=tuple(sorted(checked & wanted)),
        )

    def serve(self, tree: Tree, timeout: float) -> Server:
        kind = TsServer if self.compiler.tsserver else NativeServer
        return kind(self.compiler, self.build, self.root, timeout)
