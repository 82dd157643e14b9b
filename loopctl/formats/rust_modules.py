"""Follows a Rust test's module path to the file that declares it."""

import re
from functools import cache
from pathlib import Path

from loopctl.formats.folders import text_or_empty
from loopctl.source.multimap import multimap

_MODULE = re.compile(
    r'(?:#\[path\s*=\s*"([^"\n]+)"\]\s*(?:#\[.*\]\s*)*(?:pub(?:\(\w+\))?\s+)?)?\bmod\s+(?:r#)?(\w+)\s*([;{])'
)
_ITEM = re.compile(r"\b(mod|fn)\s+(?:r#)?(\w+)")


class Modules:
    def __init__(self) -> None:
        self._read = cache(_read)

    def find(self, crate: Path, name: str) -> tuple[Path, str, int]:
        """Return a test's file, its name within that, and its line (its module's, if a macro wrote it)."""
        *modules, function = (part.removeprefix("r#") for part in name.split("::"))
        file, folder, inline = crate, crate.parent, list[str]()
        for module in modules:
            declared = self._read(file)[0].get(module)
            base = folder if inline else file.parent
            places = [base / declared] if declared else [folder / f"{module}.rs", folder / module / "mod.rs"]
            found = None if declared == "" else next((place for place in places if place.is_file()), None)
            folder = found.parent if found and declared else folder / module
            file, inline = (found, []) if found else (file, [*inline, module])
        items, line = self._read(file)[1], 0
        for item in [*(("mod", module) for module in inline), ("fn", function)]:
            later = (each for each in items.get(item, ()) if each >= line)
            line = next(later, line if item[0] == "fn" else 0)
        return file, "::".join([*inline, function]), line


def _read(file: Path) -> tuple[dict[str, str], dict[tuple[str, str], list[int]]]:
    """Return each module's `#[path]` (empty for an inline one), and the lines of modules and functions."""
    text = text_or_empty(file)
    paths = {name: path for path, name, end in _MODULE.findall(text) if path or end == "{"}
    code = (line.partition("//")[0] for line in text.split("\n"))
    return paths, multimap((item, at) for at, line in enumerate(code, 1) for item in _ITEM.findall(line))
