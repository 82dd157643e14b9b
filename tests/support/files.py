"""Lays out projects for tests."""

import subprocess
from pathlib import Path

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


def node_modules(tool):
    """One of the package sets that scripts/install-tools provides."""
    folder = TOOLS / tool / "node_modules"
    assert folder.is_dir(), f"{tool} is not installed: run scripts/install-tools"
    return folder


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout
