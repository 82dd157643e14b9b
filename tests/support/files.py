"""Lays out projects for tests."""

import os
import subprocess
from pathlib import Path

from tests.support.tiers import lacking, needs_full_tier

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLS = CHECKOUT / ".tools"


def write(root, files):
    """Text is saved as UTF-8, bytes as they are, and None deletes the file."""
    for name, content in files.items():
        path = root / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def files_named(top, name):
    """Unlike rglob, it passes over a folder that vanishes meanwhile, as that of a daemon which is leaving."""
    return [Path(folder, name) for folder, _, names in os.walk(top) if name in names]


def installed(path):
    """Something that scripts/install-tools provides."""
    needs_full_tier(path)
    return TOOLS / path if (TOOLS / path).exists() else lacking(f"{path} is missing: run scripts/test --all")


def node_modules(tool):
    return installed(f"{tool}/node_modules")


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout
