"""The files that the ast-grep command passes by when it walks a folder."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from loopctl.workspace.text import read_text


def skipper(top: Path, ignore_files: Sequence[str], start: str = "") -> Callable[[str], bool]:
    """Tells whether a path below `top` is ignored, or lies in a hidden folder. A hidden file is not skipped.

    The walk begins in the folder `start`, which is therefore never skipped itself.
    """

    @cache
    def patterns(folder: str) -> GitIgnoreSpec:
        return GitIgnoreSpec.from_lines(line for name in ignore_files for line in _lines(top / folder / name))

    def is_ignored(path: str) -> bool | None:
        folder = path.rstrip("/")
        while folder:
            folder = folder.rpartition("/")[0]
            verdict = patterns(folder).check_file(path[len(folder) :].lstrip("/")).include
            if verdict is not None:
                return verdict
        return None

    @cache
    def is_folder_skipped(folder: str) -> bool:
        if folder in ("", start):
            return False
        parent, _, name = folder.rpartition("/")
        verdict = is_ignored(folder + "/")
        return is_folder_skipped(parent) or (name.startswith(".") if verdict is None else verdict)

    return lambda path: is_folder_skipped(path.rpartition("/")[0]) or bool(is_ignored(path))


def _lines(path: Path) -> list[str]:
    try:
        return [line for line in read_text(path).splitlines() if _is_pattern(line)]
    except OSError:
        return []


def _is_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True
