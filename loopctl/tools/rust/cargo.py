"""Runs `cargo check` or `cargo clippy` so that it writes nothing into the project, and reads what it says."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.toolkit.checker import failure, finding_at, measured, relative, run_command, tidy
from loopctl.toolkit.connection import Message
from loopctl.toolkit.folders import owner
from loopctl.toolkit.tool import SYNTAX, Package
from loopctl.workspace import processes
from loopctl.workspace.locks import lock
from loopctl.workspace.text import read_text
from loopctl.workspace.tree import stamp

SOURCE = "rust"
REMEDY = "Install Rust, or leave it out with --checker or --exclude."
_LOCK = "Cargo.lock"
_MODULE = re.compile(r'\bmod\s+(?:r#)?(\w+)|#\[path\s*=\s*"([^"]+)"')
_SUMMARY = re.compile(r"aborting due to|\d+ warnings? emitted")
_UNPARSED = re.compile(
    r"^(expected |unexpected |unknown start of|unterminated )|(unclosed|closing) delimiter"
)
# A module or an import that is missing leaves names unknown, and rustc silent about their uses.
_HIDING = {SYNTAX, "compile", "E0432", "E0583", "E0584", "E0761"}


@dataclass(frozen=True)
class Build:
    """What one run of cargo said. A crate is named by its first source file."""

    by_crate: dict[str, list[Finding]]
    unbuilt: list[str]
    """The crates that were not looked at, since one that they need failed."""

    @property
    def findings(self) -> list[Finding]:
        return list(dict.fromkeys(finding for group in self.by_crate.values() for finding in group))

    def blind(self, package: Package, paths: Sequence[str], hides: Callable[[Finding], bool]) -> set[str]:
        """Return the files of the crates that are unbuilt, or have an error that hides other findings."""
        failed = (
            c for c, found in self.by_crate.items() if any(f.kind == "error" and hides(f) for f in found)
        )
        return {path for crate in (*self.unbuilt, *failed) for path in _modules(package, Path(crate), paths)}


def check(package: Package, paths: Sequence[str], timeout: float) -> Measured:
    built = build(package, paths, timeout, "check")
    findings = [finding for finding in built.findings if finding.kind == "error" or not package.has_partner]
    return verdict(SOURCE, package, paths, findings, built.blind(package, paths, lambda f: f.rule in _HIDING))


def build(
    package: Package, paths: Sequence[str], timeout: float, verb: str, flags: Sequence[str] = ()
) -> Build:
    """Run the subcommand on every target. `flags` are for the compiler."""
    listing = _cargo(package, ["metadata", "--no-deps", "--format-version=1"], timeout)
    try:
        members: list[Message] = json.loads(listing.output)["packages"]
    except (ValueError, KeyError) as error:
        raise failure("cargo metadata", listing, package.folder) from error
    _forget_backdated_files(package, [member["name"] for member in members], paths)
    result, output = _run(package, verb, flags, timeout)
    try:
        lines = (line for line in output.split("\n") if line.startswith('{"reason'))
        events: list[Message] = [json.loads(line) for line in lines]
        by_target: dict[str, list[Finding]] = {}
        for event in (event for event in events if "target" in event):
            found = _finding(package, event) if "message" in event else None
            if found or event["reason"] == "compiler-artifact":
                by_target.setdefault(event["target"]["src_path"], []).extend([found] if found else [])
    except (ValueError, KeyError) as error:
        raise failure(f"cargo {verb}", result, package.folder) from error
    if result.code and not any(finding.kind == "error" for group in by_target.values() for finding in group):
        raise failure(f"cargo {verb}", result, package.folder)
    targets = [target for member in members for target in member["targets"]] if result.code else []
    expected = (target["src_path"] for target in targets if not target.get("required-features"))
    return Build(by_target, [crate for crate in expected if crate not in by_target])


def verdict(
    source: str, package: Package, paths: Sequence[str], findings: Sequence[Finding], blind: set[str]
) -> Measured:
    """Keep the findings that bear on the paths."""
    wanted = set(paths)

    def is_cause(finding: Finding) -> bool:
        """What hides the findings in scope is a finding, unless it is another workspace's to report."""
        is_ours = owner(finding.path, package.all) in (None, package.name) or finding.path.startswith("../")
        return finding.kind == "error" and is_ours and bool(blind or not finding.path)

    return measured(
        source, (f.but(source=source) for f in findings if f.path in wanted or is_cause(f)), blind
    )


def _forget_backdated_files(package: Package, members: Sequence[str], paths: Sequence[str]) -> None:
    last_run, began = package.scratch("check") / "last-run", time.time_ns()
    if _has_backdated_files(package, paths, last_run):
        for name in members:
            for folder in package.scratch("check").glob(f"**/.fingerprint/{name}-{'?' * 16}"):
                shutil.rmtree(folder, ignore_errors=True)
    last_run.touch()
    os.utime(last_run, ns=(began, began))


def _run(package: Package, verb: str, flags: Sequence[str], timeout: float) -> tuple[processes.Finished, str]:
    """Return the result, and its output with the project's true paths."""
    arguments = [verb, "--workspace", "--all-targets", "--keep-going", "--message-format=json"]
    ending = ["--", *flags] if flags else []
    if (package.folder / _LOCK).is_file():
        result = _cargo(package, [*arguments, "--locked", *ending], timeout)
        if not result.code or "--locked was passed" not in result.errors:
            return result, result.output
    # Cargo has to write a lock file, and cannot be told where. The place stays, for its cache's sake.
    home = package.scratch("mirror").resolve()
    top = home / "tree"
    with lock(home / "in-use", timeout):
        shutil.rmtree(top, ignore_errors=True)
        top.mkdir()
        try:
            copy = _mirror(package, top)
            if not (package.folder / _LOCK).exists() and (home / _LOCK).exists():
                shutil.copyfile(home / _LOCK, copy / _LOCK)
            manifest = ["--manifest-path", str(copy / "Cargo.toml")]
            result = _cargo(package, [*arguments, *manifest, *ending], timeout)
            if (copy / _LOCK).exists():
                (copy / _LOCK).replace(home / _LOCK)
        finally:
            shutil.rmtree(top, ignore_errors=True)
    return result, result.output.replace(json.dumps(str(top), ensure_ascii=False)[1:-1], "")


def _has_backdated_files(package: Package, paths: Sequence[str], last_run: Path) -> bool:
    """Whether an older file was moved into place, which cargo misses as it goes by modification times."""
    if not (ran := stamp(last_run)):
        return False
    stamps = filter(None, (stamp(package.root / path) for path in paths if path.endswith(".rs")))
    return any(changed > ran[0] and changed != modified for modified, changed, _, _ in stamps)


def _mirror(package: Package, copy: Path) -> Path:
    """Links to the workspace's files and all that `..` can reach, around a Cargo.lock that is a copy."""
    place = Path(package.folder.anchor)
    for name in (*package.folder.relative_to(place).parts, _LOCK):
        for entry in os.listdir(place) if os.access(place, os.R_OK) else ():
            if entry != name:
                (copy / entry).symlink_to(place / entry)
        place, copy = place / name, copy / name
        if place.is_dir():
            copy.mkdir()
        elif place.is_file():
            shutil.copyfile(place, copy)
    return copy.parent


def _cargo(package: Package, arguments: Sequence[str], timeout: float) -> processes.Finished:
    target = str(package.scratch("check"))
    env = {
        "PATH": package.search_path,
        "CARGO_TARGET_DIR": target,
        "CARGO_BUILD_BUILD_DIR": target,
        "CARGO_TERM_COLOR": "never",
        "CARGO_TERM_QUIET": "true",
    }
    return run_command("cargo", [package.program("cargo", REMEDY), *arguments], package.folder, timeout, env)


def _finding(package: Package, event: Message) -> Finding | None:
    said, manifest = event["message"], event["manifest_path"]
    level, text = said["level"], said["message"]
    span = next((span for span in said["spans"] if span["is_primary"]), None)
    if not level.startswith(("error", "warning")) or (not span and _SUMMARY.match(text)):
        return None
    label = span and span.get("label")
    # In another crate's macro, the place to mend is the call.
    while span and span.get("expansion") and not _is_here(package, span["file_name"]):
        span = span["expansion"]["span"]
    uncoded = "warning" if level == "warning" else SYNTAX if _UNPARSED.search(text) else "compile"
    rule = said["code"]["code"] if said.get("code") else uncoded
    message = tidy(f"{text}: {label}" if text == "mismatched types" and label else text, package.root)
    path = relative(package.folder / span["file_name"] if span else manifest, package.root)
    place = (path, span["line_start"], span["column_start"]) if span else (path, 0, 0)
    return finding_at(place, "warning" if level == "warning" else "error", SOURCE, rule, message)


def _is_here(package: Package, name: str) -> bool:
    return not name.startswith("<") and (package.folder / name).is_relative_to(package.root)


def _modules(package: Package, start: Path, paths: Sequence[str]) -> list[str]:
    """Return the files of the crate that begins at `start`, as far as that file's text tells."""
    try:
        declared = _MODULE.findall(read_text(start))
    except OSError:
        declared = []
    named = [relative(start.parent / (name or file), package.root) for name, file in declared]
    files = {relative(start, package.root), *named, *(f"{name}.rs" for name in named)}
    folders = tuple(f"{name}/" for name in named)
    return [path for path in paths if path in files or path.startswith(folders)]
