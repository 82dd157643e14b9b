"""Finds the names that a file imports from the project, and that stand for the any-type."""

import re
from functools import cached_property

from loopctl.shortcuts.suppressions.forms import Language, suffix_of
from loopctl.shortcuts.suppressions.syntax import Source, Text
from loopctl.source.files import Files
from loopctl.source.imports.quick import named_imports
from loopctl.source.memory import remembered

_MOST_NAMESAKES = 20


class Imports:
    def __init__(self, language: Language, files: Files) -> None:
        self._language, self._files = language, files
        self._modules: dict[str, list[tuple[str, frozenset[str]]]] = {}

    def loose_names(self, suffix: str, text: str) -> frozenset[str]:
        """Return the file's own names for the any-type, as far as it imports them."""
        found = named_imports(text, self._language.grammars.get(suffix, ""))
        return frozenset(local for module, name, local in found if self._is_loose(module, name))

    def _is_loose(self, module: str, name: str) -> bool:
        """Tell whether the name is the any-type in every module of that last name that mentions it."""
        if module not in self._modules:
            paths = self._paths.get(module, [])
            texts = {path: self._files.text(path) or "" for path in paths[:_MOST_NAMESAKES]}
            self._modules[module] = [(t, _loose_aliases(Text(suffix_of(p), t))) for p, t in texts.items()]
        known = self._modules[module]
        return any(name in aliases for _, aliases in known) and all(
            name in aliases or not re.search(rf"\b{name}\b", text) for text, aliases in known
        )

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in sorted(path for path in self._files.paths if suffix_of(path) in self._language.grammars):
            folder, _, name = path.rpartition("/")
            stem = name.partition(".")[0]
            found.setdefault(stem, []).append(path)
            if stem == self._language.any_type.index:
                found.setdefault(folder.rpartition("/")[2], []).append(path)
        return found


@remembered(8192, Text.key)
def _loose_aliases(text: Text) -> frozenset[str]:
    source = Source(text)
    # Most modules have no such alias, and are not worth parsing.
    is_possible = re.search(r"(?im)=\s*[\w.]*any\b[\s;]*(?:$|#|//)", text.code)
    return frozenset(filter(source.is_any, source.aliases) if is_possible else ())
