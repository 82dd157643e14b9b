"""The project's own TypeScript compiler: where it is, what it builds, and what its command says."""

import contextlib
import os
import platform
import re
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from loopctl.model.findings import Finding, Kind
from loopctl.source import tsconfig
from loopctl.source.extends import chain_of
from loopctl.toolkit.checker import CheckerError, failure, finding_at, node, relative, run_command, tidy
from loopctl.workspace.json_values import Table, table
from loopctl.workspace.jsonc import read_leniently
from loopctl.workspace.tree import CACHES, Stamp, stamp

SOURCE = "typescript"
SEVERITIES: dict[str, Kind] = {"error": "error", "warning": "warning"}
_DIAGNOSTIC = re.compile(
    r"(?:(?P<file>.+?)\((?P<line>\d+),(?P<column>\d+)\): )?"
    r"(?P<severity>error|warning) (?P<rule>TS\d+): (?P<message>.*)"
)
# After these faults in a tsconfig.json, tsc still checks the sources.
_HARMLESS = {"TS5023", "TS5024", "TS5025", "TS6046", "TS18002", "TS18003"}
_EMITTED = "TSFILE: "
_COMPONENT = re.compile(r"\.(?:vue|svelte)'")
_ABOUT_TYPES = re.compile(r"TS(?:2|6|7|18)\d{3}")


@dataclass(frozen=True)
class Compiler:
    version: str
    command: tuple[str, ...]
    tsserver: Path | None
    """None from version 7 on, where the compiler is its own language server."""
    source: str = SOURCE
    program: str = "tsc"

    def can_judge(self, finding: Finding) -> bool:
        """Tell whether the finding is about the code, and not about a component that tsc cannot read."""
        return self.source != SOURCE or finding.rule != "TS2307" or not _COMPONENT.search(finding.message)


@dataclass(frozen=True)
class Build:
    """A tsconfig.json and all that it references."""

    entry: Path
    projects: tuple[Path, ...]
    """Those with sources. One that only lists references checks nothing, and exits 0."""
    needs_build: bool
    """Some project reads another's declarations, which only `tsc --build` produces."""
    settings: tuple[tuple[Path, Stamp | None], ...]
    configs: frozenset[Path]
    """The entry and all that it references, with or without sources."""


@dataclass(frozen=True)
class Output:
    findings: list[Finding]
    files: list[str]
    emitted: list[Path]


def find_compiler(folder: Path) -> Compiler | None:
    manifests = (place / "node_modules/typescript/package.json" for place in (folder, *folder.parents))
    if not (manifest := next(filter(Path.is_file, manifests), None)):
        return None
    package, version = manifest.resolve().parent, str(read_leniently(manifest).get("version", ""))
    if (tsserver := package / "lib/tsserver.js").is_file():
        return Compiler(version, (node(), str(package / "lib/tsc.js")), tsserver)
    processor = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    native = package.parent / f"@typescript/typescript-{sys.platform}-{processor}/lib/tsc"
    return Compiler(version, (str(native),) if native.is_file() else (node(), str(package / "bin/tsc")), None)


def read_build(entry: Path) -> Build:
    references: dict[Path, list[Path]] = {}
    projects: list[Path] = []
    waiting = [entry]
    while waiting:
        if (config := waiting.pop()) in references:
            continue
        values = read_leniently(config)
        targets = [Path(tsconfig.file_of(each)) for each in tsconfig.references(str(config), values)]
        references[config] = targets
        waiting += references[config]
        lists_nothing = [] in (values.get("files"), values.get("include"))
        if not (targets and lists_nothing and not values.get("files") and not values.get("include")):
            projects.append(config)
    files = {file for config in references for file in extended(config)}
    needs_build = any(references[project] for project in projects)
    settings = tuple((file, stamp(file)) for file in sorted(files))
    return Build(entry, tuple(sorted(projects)), needs_build, settings, frozenset(references))


def list_files(compiler: Compiler, project: Path, root: Path, timeout: float) -> Output:
    """Return the project's files, and the faults that stop tsc before it checks any type."""
    return _tsc(compiler, ["--project", str(project), "--noEmit", "--listFilesOnly"], root, timeout)


def masking(listing: Output) -> list[Finding]:
    """Return the faults after which tsc reports nothing else."""
    return [
        finding
        for finding in listing.findings
        if finding.rule not in _HARMLESS
        and not (finding.path.endswith(".json") and len(finding.rule) == 6 and finding.rule < "TS2")
    ]


def check(compiler: Compiler, build: Build, root: Path, timeout: float) -> tuple[list[Finding], list[Output]]:
    """Return the build's findings, and what `list_files` gives for each project."""
    if build.needs_build:
        found = _build(compiler, build, root, timeout)
        return found, [list_files(compiler, project, root, timeout) for project in build.projects]
    findings: list[Finding] = []
    listings: list[Output] = []
    for project in build.projects:
        with tempfile.TemporaryDirectory(prefix="loopctl-") as scratch:
            # Keeps the run cold, and the project's own .tsbuildinfo as it is.
            aside = ["--incremental", "--tsBuildInfoFile", f"{scratch}/tsbuildinfo"]
            arguments = ["--project", str(project), "--noEmit", *(aside if _is_incremental(project) else [])]
            output = _tsc(compiler, [*arguments, "--listFiles"], root, timeout)
        findings += output.findings
        # Errors about types show that nothing stopped it early, which spares a second run.
        went_on = all(
            _ABOUT_TYPES.fullmatch(f.rule) and f.line and not f.path.endswith(".json")
            for f in output.findings
        )
        listings.append(
            Output([], output.files, []) if went_on else list_files(compiler, project, root, timeout)
        )
    return findings, listings


def _build(compiler: Compiler, build: Build, root: Path, timeout: float) -> list[Finding]:
    """Run `tsc --build`, and take away what it adds to the project. It cannot check without writing."""
    existing: set[str] = set()
    for folder, folders, files in os.walk(root):
        existing.update(os.path.join(folder, name) for name in (*folders, *files))
        folders[:] = [name for name in folders if name != "node_modules" and name not in CACHES]
    output = _tsc(compiler, ["--build", str(build.entry), "--force", "--listEmittedFiles"], root, timeout)
    for file in output.emitted:
        if file.is_relative_to(root) and "node_modules" not in file.relative_to(root).parts:
            with contextlib.suppress(OSError):
                if str(file) not in existing:
                    file.unlink()
                for folder in file.parents:
                    if folder == root or str(folder) in existing:
                        break
                    folder.rmdir()
    return output.findings


def _tsc(compiler: Compiler, arguments: Sequence[str], root: Path, timeout: float) -> Output:
    result = run_command(
        compiler.program, [*compiler.command, *arguments, "--pretty", "false"], root, timeout
    )
    output = Output([], [], [])
    for entry in re.split(r"\n(?=\S)", result.output):
        first, _, details = entry.partition("\n")
        if match := _DIAGNOSTIC.match(first):
            path = relative(root / match["file"], root) if match["file"] else ""
            place = (path, int(match["line"] or 0), int(match["column"] or 0))
            kind, message = SEVERITIES[match["severity"]], tidy(f"{match['message']}\n{details}", root)
            output.findings.append(finding_at(place, kind, compiler.source, match["rule"], message))
        elif first.startswith(_EMITTED):
            output.emitted.append(root / first.removeprefix(_EMITTED))
        elif first.startswith("/"):
            output.files.append(relative(first, root))
    if result.code not in (0, 1, 2, 4) or (result.code and not output.findings) or "panic:" in result.errors:
        raise failure(compiler.program, result, root)
    if absent := next((f for f in output.findings if f.rule in ("TS5057", "TS5058")), None):
        raise CheckerError(f"{compiler.program}: {absent.message} Restore that file.")
    return replace(output, findings=list(filter(compiler.can_judge, output.findings)))


def _is_incremental(project: Path) -> bool:
    options = (table(values, "compilerOptions") for values in extended(project).values())
    return any(each.get("incremental") or each.get("composite") for each in options)


def extended(config: Path) -> dict[Path, Table]:
    """Return the file and those that it extends. One that cannot be read is for tsc to complain about."""

    def bases(file: str, values: Table) -> Iterable[str]:
        def installed(name: str) -> list[str]:
            return [str(place / "node_modules" / name) for place in Path(file).parents]

        return map(os.path.realpath, tsconfig.bases(file, values, installed, os.path.isfile))

    chain = chain_of(str(config), lambda file: read_leniently(Path(file)), bases)
    return {Path(file): values for file, values in chain}
