"""Runs the project's own svelte-check, which checks its TypeScript files too."""

import contextlib
import json
import re
import shutil
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

from loopctl.formats.folders import own_folders
from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured, findings_of
from loopctl.printing import shorten
from loopctl.source.config.globs import globs
from loopctl.source.languages import SCRIPTS
from loopctl.toolkit import node_packages
from loopctl.toolkit.checker import CheckerError, failure, finding_at, measured, relative, run_command, tidy
from loopctl.toolkit.script_lint_rules import first_file
from loopctl.toolkit.tool import CheckerSpec, Package
from loopctl.tools.svelte_check.config import PROJECTS
from loopctl.tools.typescript import tsc
from loopctl.workspace.json_values import Table, strings
from loopctl.workspace.processes import Finished
from loopctl.workspace.text import read_text

_NAME, _KIT = "svelte-check", "svelte-kit"
_REMEDY = "Run `npm install --save-dev svelte-check`."
_SUFFIXES = (*SCRIPTS, ".svelte")


def _set_up(folder: Path) -> str:
    name = first_file(folder, (*PROJECTS, "svelte.config.js"))
    return name if name and _NAME in node_packages.declared(folder) else ""


def _projects(package: Package) -> list[Path]:
    """Return its TypeScript projects. One that only lists references has no files, and is not among them."""
    name = first_file(package.folder, PROJECTS)
    projects = tsc.read_build(package.folder / name).projects if name else ()
    return [project for project in projects if package.owns(relative(project, package.root))]


def _is_for_svelte(project: Path) -> bool:
    """Tell whether it names Svelte, or takes in a component. svelte-check misreads a project for Node."""
    chain = list(tsc.extended(project).values())
    if "svelte" in json.dumps(chain):
        return True
    lists = (
        strings(values.get("include")) for values in reversed(chain) if values.keys() & {"include", "files"}
    )
    included = globs("", next(lists, ["."]))
    files = (place / name for place, names in own_folders(project.parent) for name in names)
    return any(file.suffix == ".svelte" and relative(file, project.parent) in included for file in files)


def _arguments(package: Package, project: Path | None) -> list[str]:
    return ["--tsconfig", f"./{relative(project, package.folder)}"] if project else ["--no-tsconfig"]


def _by_hand(package: Package) -> list[str] | None:
    if not (projects := _projects(package)):
        return _arguments(package, None)
    return next((_arguments(package, project) for project in projects if _is_for_svelte(project)), None)


def _run(package: Package, program: str, arguments: Sequence[str], timeout: float) -> Finished:
    command = [package.program(program, _REMEDY), *arguments]
    return run_command(program, command, package.folder, timeout, {"PATH": package.search_path})


@contextlib.contextmanager
def _generated_types(package: Package, timeout: float) -> Generator[None]:
    """Have SvelteKit write the settings and the routes' types. A new folder is removed again."""
    folder = package.folder / f".{_KIT}"
    is_new = not folder.exists()
    try:
        if _uses_kit(package) and (result := _run(package, _KIT, ["sync"], timeout)).code:
            raise failure(f"{_KIT} sync", result, package.folder)
        yield
    finally:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)


def _uses_kit(package: Package) -> bool:
    name = first_file(package.folder, PROJECTS)
    is_installed = node_packages.installed(package.folder, "@sveltejs/kit")
    return bool(name and is_installed) and f".{_KIT}" in read_text(package.folder / name)


def _check(package: Package, project: Path | None, timeout: float) -> Measured:
    if project and not _is_for_svelte(project) and (compiler := tsc.find_compiler(package.folder)):
        build = tsc.read_build(project)
        found, listings = tsc.check(replace(compiler, source=_NAME), build, package.root, timeout)
        return measured(_NAME, found, (path for each in listings if tsc.masking(each) for path in each.files))
    result = _run(package, _NAME, ["--output", "machine-verbose", *_arguments(package, project)], timeout)
    try:
        found = [
            _finding(package, json.loads(line)) for line in re.findall(r"(?m)^\d+ (\{.*)", result.output)
        ]
        is_whole = re.search(r"(?m)^\d+ COMPLETED ", result.output)
        if not is_whole or result.code not in (0, 1) or (result.code and not found):
            raise ValueError("no verdict")
    except (ValueError, LookupError, TypeError) as error:
        raise failure(_NAME, result, package.folder) from error
    if fault := next((f for f in found if f.kind == "error" and f.path.endswith(".json")), None):
        cause = f"{_NAME} stops at a fault in {fault.path} ({shorten(fault.message, 200)})"
        raise CheckerError(f"{cause}. Fix that file, or generate what it extends.")
    return measured(_NAME, found, {finding.path for finding in found if _hides(finding)})


def _finding(package: Package, item: Table) -> Finding:
    path = relative(package.folder / item["filename"], package.root)
    place = (path, item["start"]["line"] + 1, item["start"]["character"] + 1)
    code = item.get("code")
    rule = f"TS{code}" if isinstance(code, int) and code > 0 else code if isinstance(code, str) else "svelte"
    kind = "error" if item["type"] == "ERROR" else "warning"
    return finding_at(place, kind, _NAME, rule, tidy(item["message"], package.root))


def _hides(finding: Finding) -> bool:
    """Tell whether it is from a parser, or from Svelte's compiler, which stops at its first error."""
    return finding.kind == "error" and not re.fullmatch(r"TS(?!1\d{3}$)\d+", finding.rule)


def _measure(package: Package, paths: Sequence[str], timeout: float) -> Measured:
    with _generated_types(package, timeout):
        runs = [_check(package, project, timeout) for project in _projects(package) or [None]]
    wanted = {"", *paths}
    findings = (finding for finding in dict.fromkeys(findings_of(runs)) if finding.path in wanted)
    return measured(_NAME, findings, {path for run in runs for path in run.blind} & wanted)


CHECKER = CheckerSpec(
    name=_NAME,
    title="Svelte",
    suffixes=_SUFFIXES,
    found_in="node_modules",
    needs="^(svelte|svelte-check|@sveltejs/kit)$",
    remedy=_REMEDY,
    settings=(*PROJECTS, "svelte.config.js"),
    set_up=_set_up,
    replaces=("typescript",),
    by_hand=_by_hand,
    command=_measure,
    is_slow=True,
)
