"""Walks the project's own folders, and reads and names the files in them."""

import os
from collections.abc import Iterator
from pathlib import Path

from loopctl.workspace.file_names import as_git_names
from loopctl.workspace.text import read_text

_FOREIGN = {"node_modules", "site-packages", "__pycache__"}
# Marks a virtual environment, a conda environment, and a build cache such as cargo's target.
_FOREIGN_MARKS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}


def own_folders(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder with the names in it, leaving out hidden folders and installed packages."""
    for folder, subfolders, files in os.walk(top):
        names = [*subfolders, *files]
        if folder != str(top) and not _FOREIGN_MARKS.isdisjoint(names):
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if name not in _FOREIGN and not name.startswith(".")]
        yield Path(folder), names


def holds(folder: Path, *names: str) -> bool:
    """Tell whether the folder has a file of any of these names."""
    return any(os.path.isfile(folder / name) for name in names)


def text_or_empty(file: Path) -> str:
    """Return the file's text, or nothing if it cannot be read."""
    try:
        return read_text(file)
    except OSError:
        return ""


def project_path(file: Path, root: Path) -> str:
    """Return the path relative to the project if the file lies in it, even by way of a link."""
    for resolve in (os.path.abspath, os.path.realpath):
        path, top = Path(resolve(file)), resolve(root)
        if path.is_relative_to(top):
            return as_git_names(root, path.relative_to(top).as_posix())
    return file.as_posix()
