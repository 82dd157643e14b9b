"""The files that the ast-grep command passes by when it walks a folder."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from loopctl.formats.folders import text_or_empty


def skipper(top: Path, ignore_files: Sequence[str], start: str = "") -> Callable[[str], bool]:
    """Return a test of whether a path below `top` is ignored or in a hidden folder. Hidden files stay in.

    The walk begins in the folder `start`, which is therefore never skipped itself.
    """

    @cache
    def patterns(folder: str) -> GitIgnoreSpec:
        lines = (line for name in ignore_files for line in text_or_empty(top / folder / name).splitlines())
        return GitIgnoreSpec.from_lines(filter(_is_pattern, lines))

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


def _is_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True
