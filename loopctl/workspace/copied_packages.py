"""Gives a worktree copies of the installed packages, in which it may install and remove what it likes.

Links to them would not do: an installer that upgrades a package deletes the old one through the link.
"""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from loopctl.model.scope import Scope
from loopctl.workspace.linked_packages import is_cache
from loopctl.workspace.relocation import Relocation
from loopctl.workspace.tree import capture_ignore_rules, scan

_LARGE = 1 << 20
_SITES = "lib/*/site-packages"
# Where an environment names its own place, or that of an editable install.
_WITH_PATHS = ("pyvenv.cfg", "bin/*", f"{_SITES}/*", f"{_SITES}/*.dist-info/direct_url.json")


def package_folders(root: Path) -> list[str]:
    """Return the project's node_modules and virtual environments."""
    tree = scan(Scope(root=str(root), ignore=capture_ignore_rules(root)))
    found = {*tree.installed, *(path[:-1] for path in tree.hidden if path.endswith("/"))}
    return sorted(p for p in found if p.endswith("node_modules") or os.path.isfile(root / p / "pyvenv.cfg"))


def copy_packages(move: Relocation) -> None:
    """Copy each package that the origin has and the copy lacks. No package is replaced."""
    for folder in package_folders(move.origin):
        source, target = move.origin / folder, move.copy / folder
        # Without its folder, the package that needs these is not in the copy.
        if not (source.is_dir() and target.parent.is_dir()) or target.is_symlink():
            continue
        is_python = (source / "pyvenv.cfg").is_file()
        known = {file for pattern in _WITH_PATHS for file in target.glob(pattern)}
        _add_missing(source, target, move)
        for pattern in _WITH_PATHS if is_python else ():
            for file in set(target.glob(pattern)) - known:
                _rewrite(file, move)


def copy_link(source: Path, target: Path, move: Relocation) -> None:
    """Make a link like `source`. It leads into the copy if that one leads into the project."""
    text = source.readlink()
    end = Path(os.path.normpath(source.parent / text))
    if end.is_relative_to(move.origin):
        end = move.copy / end.relative_to(move.origin) if text.is_absolute() else text
    target.symlink_to(end)


def _add_missing(source: Path, target: Path, move: Relocation) -> None:
    target.mkdir(exist_ok=True)
    present = set(map(_package_of, os.listdir(target)))
    for entry in _entries(source):
        new = target / entry.name
        if present and _package_of(entry.name) in present:
            if entry.is_dir(follow_symlinks=False) and _holds_packages(new):
                _add_missing(Path(entry), new, move)
        elif entry.is_symlink():
            copy_link(Path(entry), new, move)
        elif entry.is_dir():
            _add_missing(Path(entry), new, move)
        elif entry.is_file():
            _copy_file(entry, new)


def _entries(folder: Path) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        yield from (entry for entry in listing if entry.name == "__pycache__" or not is_cache(entry))


def _package_of(name: str) -> str:
    """Return the name without a version, so that no environment gets the record of a second one."""
    return name.partition("-")[0] + ".dist-info" if name.endswith(".dist-info") else name


def _holds_packages(folder: Path) -> bool:
    patterns = ("@*", ".bin", ".pnpm", "lib/python*", "site-packages")
    is_top = folder.name in ("bin", "lib") and (folder.parent / "pyvenv.cfg").exists()
    return not folder.is_symlink() and (is_top or any(map(folder.match, patterns)))


def _copy_file(source: os.DirEntry[str], target: Path) -> None:
    # These are most of the bytes, and are only ever replaced whole, so both may have the same file.
    if source.name.endswith(".pyc") or (source.stat().st_size > _LARGE and _is_binary(source)):
        with contextlib.suppress(OSError):
            os.link(source, target)
            return
    shutil.copy2(source, target)


def _is_binary(file: os.DirEntry[str]) -> bool:
    with open(file, "rb") as stream:
        return b"\0" in stream.read(4096)


def _rewrite(file: Path, move: Relocation) -> None:
    if file.is_symlink() or not file.is_file() or file.stat().st_size > _LARGE:
        return
    old = os.fsdecode(file.read_bytes())
    # An editable install is recorded as a URL, in which a space is spelled otherwise.
    as_urls = Relocation(*(Path(path.as_uri().removeprefix("file://")) for path in (move.origin, move.copy)))
    if "\0" not in old and (new := (as_urls if file.suffix == ".json" else move).text(old)) != old:
        mode = file.stat().st_mode
        file.unlink()
        file.write_bytes(os.fsencode(new))
        file.chmod(mode)
