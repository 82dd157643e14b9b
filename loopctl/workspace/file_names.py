"""Names that a volume takes for the same, in another letter case or Unicode form, and macOS's own files."""

import contextlib
import functools
import os
import unicodedata
from pathlib import Path

from loopctl.workspace.git_files import setting


def is_finder_file(path: str) -> bool:
    """Tell whether macOS writes files of this name by itself. A folder's path ends in a slash."""
    name = path[path.rfind("/") + 1 :]
    return name == ".DS_Store" or name.startswith("._")


def composed(text: str) -> str:
    """Return the text with each accent joined to its letter. macOS may list them apart."""
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """Return the text in a form that is the same for every letter case and composition."""
    return composed(text).casefold()


def is_same_entry(one: str | Path, other: str | Path) -> bool:
    try:
        return os.path.samestat(os.lstat(one), os.lstat(other))
    except (OSError, ValueError):
        return False


def ignores_case(folder: Path) -> bool:
    """Tell whether the folder finds its entries in any letter case. Nothing is written to find out."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.isascii() and (other := entry.name.swapcase()) != entry.name:
                return is_same_entry(entry.path, folder / other)
    return False


def as_git_names(root: Path, path: str) -> str:
    """Return a listed path as git has it: composed, if git composes names and both name the same file."""
    other = composed(path)
    return other if other != path and is_same_entry(root / path, root / other) and _composes(root) else path


def is_switched_on(root: Path, name: str) -> bool:
    return setting(root, name, "--bool") == "true"


@functools.cache
def _composes(root: Path) -> bool:
    return is_switched_on(root, "core.precomposeUnicode")
