"""Gives a copy of the project its installed packages, as folders of its own that are full of links.

One link to the whole folder would not do. Workspace links and editable installs would lead back to the
project, and tools would write their caches there.
"""

import contextlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from loopctl.workspace.relocation import Relocation

_LARGEST_REWRITTEN = 256 << 10
_HIDDEN_PACKAGES = {".bin", ".pnpm", ".store", ".bun", ".deno", ".prisma"}


def link_packages(source: Path, target: Path, move: Relocation) -> None:
    """Make `target` stand for a node_modules or a Python environment."""
    if source.name == "node_modules":
        _mirror(source, target, move, lambda folder: folder.name.startswith("@") or folder.name == ".bin")
    elif (source / "pyvenv.cfg").is_file():
        sites = list(source.glob("lib*/*/site-packages"))
        opened = {source / "bin", *sites, *(above for site in sites for above in site.parents)}
        # The project's own packages are copied whole, since a test command may install them again.
        own = {site / name for site in sites for name in _installed_from_folders(site)}
        _mirror(source, target, move, lambda f: f in opened or not own.isdisjoint((f, *f.parents)))
    else:
        target.symlink_to(source)


def _installed_from_folders(site: Path) -> set[str]:
    names: set[str] = set()
    for note in site.glob("*.dist-info/direct_url.json"):
        with contextlib.suppress(OSError, ValueError):
            if b'"dir_info"' in note.read_bytes():
                names.update(
                    row.partition("/")[0] for row in note.with_name("RECORD").read_text().split("\n")
                )
    return names - {"", ".."}


def _mirror(source: Path, target: Path, move: Relocation, is_opened: Callable[[Path], bool]) -> None:
    with os.scandir(source) as listing:
        entries = [entry for entry in listing if not is_cache(entry)]
    target.mkdir()
    # The interpreter goes first, so that it is there for the scripts that name it.
    for entry in sorted(entries, key=lambda entry: not entry.name.startswith("python")):
        old, new = Path(entry), target / entry.name
        with contextlib.suppress(OSError):
            if entry.is_symlink():
                move.link(old, new)
            elif entry.is_dir() and is_opened(old):
                _mirror(old, new, move, is_opened)
            elif entry.is_file() and entry.stat().st_size <= _LARGEST_REWRITTEN:
                _rewrite(old, new, move)
            else:
                new.symlink_to(old)


def is_cache(entry: os.DirEntry[str]) -> bool:
    is_hidden = entry.name.startswith(".") and Path(entry).parent.name == "node_modules" and entry.is_dir()
    return entry.name == "__pycache__" or (is_hidden and entry.name not in _HIDDEN_PACKAGES)


def _rewrite(source: Path, target: Path, move: Relocation) -> None:
    """Copy a file, with the copy's path for the project's, as in a .pth file or a script's first line."""
    if b"\0" in (content := source.read_bytes()):
        # A program may look for its libraries beside its real path.
        target.symlink_to(source)
    else:
        target.write_bytes(os.fsencode(move.text(os.fsdecode(content))))
        shutil.copymode(source, target)
