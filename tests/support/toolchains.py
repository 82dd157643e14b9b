"""Finds the compilers and language servers that scripts/install-tools provides, or else those on PATH."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.files import TOOLS
from tests.support.tiers import lacking, needs_full_tier

_FOLDERS = [TOOLS / name / "bin" for name in ("rust-analyzer", "rust", "go", "clang", "ty", "golangci-lint")]
_PATH = os.pathsep.join([*map(str, _FOLDERS), str(Path(sys.executable).parent), os.environ["PATH"]])
# Tests have a scratch HOME. Without these, rustup finds no toolchain and Go compiles its library each time.
_SHARED = {
    "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    "GOCACHE": str(TOOLS / "cache/go"),
    "GOPLSCACHE": str(TOOLS / "cache/gopls"),
    "GOTOOLCHAIN": "local",
    "GOPROXY": "off",
}


def from_the_system(*names):
    """The path of the first that is installed."""
    needs_full_tier(names[0])
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"{names[0]} is not installed")


def require(*programs):
    """The variables under which the programs run. Skips the test if one does not."""
    for program in programs:
        needs_full_tier(program)
        if not _works(program):
            lacking(f"{program} is not installed: run scripts/test --all")
    return {"PATH": _PATH, **_SHARED}


def use(monkeypatch, *programs):
    """Puts them in this process's environment."""
    for name, value in require(*programs).items():
        monkeypatch.setenv(name, value)


def equip(box, *programs):
    """Puts them in a sandbox's environment."""
    variables = require(*programs)
    folders = [*map(str, _FOLDERS), box.env["PATH"]]
    box.env |= variables | {"PATH": os.pathsep.join(folders)}


@functools.cache
def _works(program):
    """Being on PATH proves nothing: rustup puts a proxy there for what it has not installed."""
    if not (found := shutil.which(program, path=_PATH)):
        return False
    command = [found, "version" if program in ("go", "gopls") else "--version"]
    env = os.environ | _SHARED | {"PATH": _PATH}
    return subprocess.run(command, env=env, capture_output=True, check=False).returncode == 0
