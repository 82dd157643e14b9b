"""Runs the project's own ESLint, with flat or legacy settings."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopctl.model.findings import Finding
from loopctl.source.languages import TYPESCRIPT
from loopctl.toolkit import node_packages
from loopctl.toolkit.checker import finding_at
from loopctl.toolkit.folders import up_to_the_repository
from loopctl.toolkit.node_packages import MANIFEST
from loopctl.toolkit.script_lint_rules import LINTED, first_file
from loopctl.toolkit.tool import SYNTAX, CheckerSpec, Package
from loopctl.tools.eslint.config import FLAT, LEGACY, NAMES, SUPPRESSIONS_FILE
from loopctl.workspace.json_values import Table
from loopctl.workspace.jsonc import read_leniently
from loopctl.workspace.processes import Finished

# ESLint says of each file whether its settings take it in.
_SUFFIXES = (*LINTED, ".astro", ".json", ".jsonc", ".json5", ".md", ".mdx", ".css", ".html", ".yml", ".yaml")
_READ_WITH = {
    "eslint-plugin-react": (".jsx",),
    "@typescript-eslint/parser": TYPESCRIPT,
    "eslint-plugin-vue": (".vue",),
    "eslint-plugin-svelte": (".svelte",),
}


def _legacy_settings(folder: Path) -> str:
    name = first_file(folder, LEGACY)
    return "" if name == MANIFEST and "eslintConfig" not in read_leniently(folder / name) else name


def _is_flat(folder: Path) -> bool:
    return any(first_file(place, FLAT) for place in up_to_the_repository(folder))


def _set_up(folder: Path) -> str:
    """Name the folder's settings. Legacy ones cascade, so one run obeys all that a package has."""
    if _is_flat(folder):
        return first_file(folder, FLAT)
    _, *outer = up_to_the_repository(folder)
    is_inner = not (folder / MANIFEST).exists() and any(map(_legacy_settings, outer))
    return "" if is_inner else _legacy_settings(folder)


def _version(package: Package) -> tuple[int, ...]:
    version = str(node_packages.manifest_of(package.folder, "eslint").get("version"))
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _env(package: Package) -> dict[str, str]:
    """Tell version 9 to read legacy settings. Those before it do so unasked, and later ones cannot."""
    is_needed = not _is_flat(package.folder) and _version(package)[:1] == (9,)
    return {"ESLINT_USE_FLAT_CONFIG": "false"} if is_needed else {}


def _legacy_suffixes(folder: Path) -> tuple[str, ...]:
    """Return the endings that a script gives with --ext, or else those for which a parser is installed."""
    given = re.findall(r"""--ext[ =]["']?([\w.,]+)""", node_packages.scripts(folder))
    named = [f".{each.lstrip('.')}" for group in given for each in group.split(",")]
    readable = (
        end for name, ends in _READ_WITH.items() if node_packages.installed(folder, name) for end in ends
    )
    return tuple(dict.fromkeys(named or [".js", ".cjs", ".mjs", *readable]))


def _by_hand(package: Package) -> list[str]:
    endings = [] if _is_flat(package.folder) else ["--ext", ",".join(_legacy_suffixes(package.folder))]
    return [*(package.targets or ["."]), *endings]


def _argv(package: Package, files: Sequence[str]) -> list[str]:
    # A run with no cache deletes the cache file, so it is pointed away from the project's.
    options = ["--format=json", f"--cache-location={package.scratch('eslint') / 'cache'}"]
    if (package.folder / SUPPRESSIONS_FILE).exists() and _version(package) >= (9, 28):
        # Or else it fails once a suppressed finding is fixed.
        options.append("--pass-on-unpruned-suppressions")
    if not _is_flat(package.folder):
        suffixes = _legacy_suffixes(package.folder)
        # With no file it would lint the whole folder.
        files = [file for file in files if file.endswith(suffixes)] or ["./no-such-file.js"]
    # A file may be deleted while it starts.
    return [*options, "--no-error-on-unmatched-pattern", *files]


def _reports(result: Finished) -> list[Table]:
    """Return its report on each file that it linted. Settings and plugins may print before and after them."""
    start = re.search(r'(?m)^\[(?:\{"filePath"|\]$)', result.output)
    reports, _ = json.JSONDecoder().raw_decode(result.output[start.start() :] if start else "")
    return [report for report in reports if not any(map(_says_ignored, report["messages"]))]


def _says_ignored(message: Table) -> bool:
    return not message.get("ruleId") and message["message"].startswith("File ignored")


def _read_findings(result: Finished) -> Iterator[Finding]:
    for report in _reports(result):
        for item in report["messages"]:
            place = (report["filePath"], item.get("line") or 0, item.get("column") or 0)
            rule = SYNTAX if item.get("fatal") else item.get("ruleId") or "directive"
            yield finding_at(
                place, "error" if item["severity"] == 2 else "warning", "eslint", rule, item["message"]
            )


CHECKER = CheckerSpec(
    name="eslint",
    suffixes=_SUFFIXES,
    found_in="node_modules",
    needs="(?<!^@types/)eslint",
    remedy="Run `npm install --save-dev eslint`.",
    settings=NAMES,
    set_up=_set_up,
    in_scripts="eslint",
    is_linter=True,
    by_hand=_by_hand,
    env=_env,
    argv=_argv,
    read=_read_findings,
    read_files=lambda result: [report["filePath"] for report in _reports(result)],
)
