"""Joins paths, and lists the folders around one. A path in the project is relative, and its root is ""."""

import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path


def join(folder: str, path: str) -> str:
    """Return the path in the project that `path` names when it is read from `folder`."""
    joined = posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
    return "" if joined == "." else joined


def upwards(folder: str) -> Iterator[str]:
    """Yield the folder, and then each that holds it."""
    while folder.strip("/"):
        yield folder
        folder = folder.rpartition("/")[0].rstrip("/")
    yield ""


def folders_above(path: str) -> list[str]:
    """Return the folders that hold the path, nearest first."""
    return list(upwards(path.rpartition("/")[0])) if path else []


def folders_up_to(folder: Path, root: Path) -> list[Path]:
    """Return the folder, and those of its parents that lie in the root."""
    return [folder, *(parent for parent in folder.parents if parent.is_relative_to(root))]


def parents_of(paths: Iterable[str]) -> set[str]:
    """Return every folder that holds one of the paths, but for the root."""
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders
