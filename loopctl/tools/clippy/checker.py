"""Clippy: `cargo clippy` for each workspace that has settings for it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from glob import glob
from pathlib import Path

from loopctl.formats.folders import text_or_empty
from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.model.scope import Scope
from loopctl.toolkit import package_checker
from loopctl.toolkit.checker import (
    Checker,
    CheckerError,
    NotInstalledError,
    relative,
    run_command,
    without_numbers,
)
from loopctl.toolkit.folders import up_to_the_repository
from loopctl.toolkit.tool import Package
from loopctl.tools.rust import cargo
from loopctl.tools.rust import checker as rust
from loopctl.tools.rust.config import CLIPPY_NAMES

_SOURCE = "clippy"
_MANIFEST = "Cargo.toml"
_REMEDY = "Run `rustup component add clippy`."
_TABLE = re.compile(
    r"^\s*(?:\[(?:workspace\.)?lints\.clippy[].]|\[(?:workspace\.)?lints\][^[]*^\s*clippy\s*[.=])",
    re.MULTILINE,
)
_BAD_SETTINGS = re.compile(
    r"error (?:reading|finding) Clippy's configuration file: (.*?)(?:, expected one|$)", re.M
)


def _set_up(folder: Path) -> str:
    """Name the settings that choose it for a workspace: its own, a member's, or those of a folder above."""
    if not (folder / _MANIFEST).is_file() or rust.is_member(folder):
        return ""
    members = (folder / name for each in rust.members(folder) for name in sorted(glob(each, root_dir=folder)))
    for place in (*up_to_the_repository(folder), *members):
        names = [name for name in CLIPPY_NAMES if (place / name).is_file()]
        if names or _TABLE.search(text_or_empty(place / _MANIFEST)):
            return relative(place / [*names, _MANIFEST][0], folder)
    return ""


def _find(scope: Scope, paths: Sequence[str]) -> Sequence[Checker]:
    checkers = package_checker.find(CHECKER, scope, paths)
    for checker in checkers:
        _require(checker.package)
    return checkers


@cache
def _require(package: Package) -> None:
    """Raise unless it runs. rustup puts a proxy on PATH for a component that it has not installed."""
    command = [package.program("cargo", cargo.REMEDY), "clippy", "--version"]
    if run_command("cargo clippy", command, package.folder, 60, {"PATH": package.search_path}).code:
        raise NotInstalledError(f"clippy is not installed for this Rust toolchain. {_REMEDY}")


def _check(package: Package, paths: Sequence[str], timeout: float) -> Measured:
    build = cargo.build(package, paths, timeout, "clippy")
    findings = _lints(build, package)
    if build.unbuilt and (denied := {f.rule for f in findings if f.kind == "error" and _is_lint(f)}):
        # A denied lint fails its crate, and the crates that need that one are then not looked at.
        build = cargo.build(package, paths, timeout, "clippy", ["--cap-lints", "warn"])
        seen = {f.but(kind="error") for f in findings}
        others = (f for f in build.findings if f.but(kind="error") not in seen)
        findings += (f.but(kind="error") if f.rule in denied else f for f in others)
    if package.has_partner:
        findings = [f for f in findings if f.kind != "error" or f.rule.startswith("clippy::")]
    blind = build.blind(package, paths, lambda error: not _is_lint(error))
    return cargo.verdict(_SOURCE, package, paths, list(map(without_numbers, findings)), blind)


def _lints(build: cargo.Build, package: Package) -> list[Finding]:
    """Return the run's findings, unless it could not read its settings."""
    for finding in (finding for group in build.by_crate.values() for finding in group):
        if finding.kind == "error" and (fault := _BAD_SETTINGS.search(finding.message)):
            place = finding.path or package.name
            raise CheckerError(f"clippy cannot read its settings in {place} ({fault[1]}). Correct them.")
    return list(build.findings)


def _is_lint(finding: Finding) -> bool:
    return not re.fullmatch(r"E\d+|compile|syntax", finding.rule)


def _by_hand(_: Package) -> Sequence[str]:
    return ["clippy", "--workspace", "--all-targets"]


CHECKER = replace(
    rust.CHECKER,
    name=_SOURCE,
    expects=(),
    settings=(*rust.CHECKER.settings, *CLIPPY_NAMES),
    set_up=_set_up,
    partner=cargo.SOURCE,
    is_linter=True,
    find=_find,
    command=_check,
    by_hand=_by_hand,
    server=None,
    is_slow=True,
    stops_at_errors=False,
)
