"""Rust: `cargo check` for each workspace, with rust-analyzer for edits."""

import os
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from loopctl.model.findings import Finding
from loopctl.model.scope import Scope
from loopctl.toolkit.checker import CheckerError, NotInstalledError, run_command
from loopctl.toolkit.connection import Message
from loopctl.toolkit.folders import is_within, marked, up_to_the_repository
from loopctl.toolkit.tool import SYNTAX, CheckerSpec, Dialect, Launch, Package
from loopctl.tools.rust import cargo
from loopctl.workspace.json_values import strings, table
from loopctl.workspace.paths import folders_above
from loopctl.workspace.text import read_text
from loopctl.workspace.tree import Stamp, stamp

_MANIFEST = "Cargo.toml"
_ADVICE = "Run `rustup component add rust-analyzer rust-src` for feedback after each edit."


def _workspaces(scope: Scope, sources: Sequence[str]) -> set[str]:
    folders = marked(scope, sources, [_MANIFEST])
    files = {folder: Path(scope.root, folder, _MANIFEST) for folder in folders}
    excluded = {folder: _excluded(file, stamp(file)) for folder, file in files.items()}

    def workspace_of(crate: str) -> str:
        for folder in folders_above(f"{crate}/-" if crate else "-"):
            if (names := excluded.get(folder)) is not None:
                inner = crate[len(folder) :].lstrip("/")
                if folder == crate or not any(is_within(inner, name) for name in names):
                    return folder
        return crate

    return set(map(workspace_of, folders))


def is_member(crate: Path) -> bool:
    """Tell whether a workspace above the folder takes it in."""
    if _excluded(crate / _MANIFEST, stamp(crate / _MANIFEST)) is not None:
        return False
    for folder in list(up_to_the_repository(crate))[1:]:
        names = _excluded(folder / _MANIFEST, found) if (found := stamp(folder / _MANIFEST)) else None
        if names is not None and not any(crate.is_relative_to(folder / name) for name in names):
            return True
    return False


def members(workspace: Path) -> list[str]:
    """Return the patterns with which a workspace lists its members."""
    try:
        return strings(table(tomllib.loads(read_text(workspace / _MANIFEST)), "workspace").get("members"))
    except (OSError, ValueError):
        return []


@lru_cache(maxsize=4096)
def _excluded(manifest: Path, _: Stamp | None) -> list[str] | None:
    """Return a workspace's exclusions, or None. A broken file counts as one, so cargo complains once."""
    try:
        workspace = tomllib.loads(read_text(manifest)).get("workspace")
        return None if workspace is None else list(map(os.path.normpath, workspace.get("exclude", ())))
    except (OSError, ValueError, TypeError, AttributeError):
        return []


def _launch(package: Package) -> Launch:
    program = package.program("rust-analyzer", _ADVICE)
    env = {"PATH": package.search_path}
    try:
        is_there = run_command("rust-analyzer", [program, "--version"], package.folder, 60, env).code == 0
    except CheckerError:
        is_there = False
    if not is_there:
        raise NotInstalledError(f"{program} is only rustup's stand-in, or does not run. {_ADVICE}")
    target = str(package.scratch("analyzer"))
    # Fetching and the lock file are left to cargo's own run, and the checking too.
    env = {"CARGO_TARGET_DIR": target, "CARGO_BUILD_BUILD_DIR": target, "CARGO_NET_OFFLINE": "true"}
    options: dict[str, object] = {
        "checkOnSave": False,
        "cachePriming": {"enable": False},
        "linkedProjects": [str(package.folder / _MANIFEST)],
        "cargo": {"extraArgs": ["--locked"]},
    }
    return Launch([program], env, options, {"rust-analyzer": options})


def _read(finding: Finding, _: Message) -> Finding | None:
    if finding.kind == "note" or finding.rule in ("unresolved-proc-macro", "macro-error", "unlinked-file"):
        return None
    return finding.but(rule=SYNTAX) if finding.rule == "syntax-error" else finding


CHECKER = CheckerSpec(
    name=cargo.SOURCE,
    title="Rust",
    program="cargo",
    remedy=cargo.REMEDY,
    suffixes=(".rs",),
    expects=(".rs",),
    markers=(_MANIFEST,),
    packages=lambda scope, sources: sorted(_workspaces(scope, sources)),
    settings=(_MANIFEST, "Cargo.lock", "rust-toolchain.toml", "rust-toolchain", ".cargo/config.toml"),
    command=cargo.check,
    by_hand=lambda _: ["check", "--workspace", "--all-targets"],
    partner="clippy",
    server=Dialect(
        _launch,
        {".rs": "rust"},
        _read,
        reads_disk=True,
        reads_late=True,
        reports_status=True,
        stranger="file not found",
    ),
    is_compiled=True,
    stops_at_errors=True,
    misses_errors=True,
)
