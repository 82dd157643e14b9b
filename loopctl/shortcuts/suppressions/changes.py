"""The changed files of one language: their texts, who reads them, and where their code came from."""

import re
from collections import Counter
from collections.abc import Callable, Set
from functools import cached_property
from itertools import pairwise
from posixpath import basename, dirname

from loopctl.shortcuts.comparison import Comparison, ShortcutContext
from loopctl.shortcuts.finding_locations import bare
from loopctl.shortcuts.suppressions.forms import Language, suffix_of
from loopctl.shortcuts.suppressions.marks import Marks, read_marks
from loopctl.shortcuts.suppressions.syntax import Source, Text
from loopctl.shortcuts.suppressions.words import Lines, Words
from loopctl.source.files import Files
from loopctl.source.imports.quick import named_imports
from loopctl.source.memory import remembered
from loopctl.source.multimap import multimap
from loopctl.toolkit.directives import Audience

_MOST_NAMESAKES = 20
_INHERITED = 0.5
_DEPARTED = 0.2  # Lower, since both halves of a split file keep its imports.


class ImportedAliases:
    """Finds the names that a file imports from the project, and that stand for the any-type."""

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
        others = [text for text, aliases in known if name not in aliases]
        return (
            len(others) < len(known)
            and not any(re.search(rf"\b{name}\b", text) for text in others)
            and all(name in aliases or not re.search(rf"\b{name}\b", text) for text, aliases in known)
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


class Version:
    """One file at one moment. A missing file is empty."""

    def __init__(self, language: Language, path: str, text: str | None, imports: ImportedAliases) -> None:
        self.language, self.path, self.suffix, self.text = language, path, suffix_of(path), text or ""
        self._imports = imports

    @cached_property
    def whole(self) -> Text:
        return Text(self.suffix, self.text, self._imports.loose_names(self.suffix, self.text))

    @cached_property
    def marks(self) -> Marks:
        return read_marks(self.whole)

    @cached_property
    def bare_lines(self) -> dict[Words, list[int]]:
        """The lines that no suppression is on, by their words."""
        marked = {mark.site.line for mark in self.marks.all if mark.site.words}
        unmarked = (line for line in range(len(self.lines.code)) if line not in marked)
        return multimap((self.lines.words(line), line) for line in unmarked)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.language, self.text)

    @cached_property
    def phrases(self) -> Counter[tuple[str, str]]:
        lines = self.lines
        return Counter(pairwise(word for line in range(len(lines.code)) for word in lines.words(line)))


class Changes:
    def __init__(
        self,
        language: Language,
        comparison: Comparison,
        context: ShortcutContext,
        tools_for: Callable[[str, bool], Set[str]],
    ) -> None:
        self.language, self.comparison, self.context = language, comparison, context
        self.paths = sorted(path for path in comparison.changed if suffix_of(path) in language.grammars)
        # An alias that became the any-type is one shortcut, so both sides read its uses as they are now.
        self._imports = imports = ImportedAliases(language, comparison.after)
        self.before = {p: Version(language, p, comparison.before.text(p), imports) for p in self.paths}
        self.after = {p: Version(language, p, comparison.after.text(p), imports) for p in self.paths}
        self._tools_for = tools_for
        self._settings: dict[str, str] = {}

    def readers(self, audience: Audience, path: str, *, spreads: bool = False) -> Set[str]:
        """Return those of the audience whose verdict on this file the criteria depend on.

        What `spreads`, as a declared type does, reaches them even from a file that is out of scope.
        """
        tools = audience.tools & self._tools_for(path, spreads)
        for limit in self.language.sight:
            if tools & limit.tools and suffix_of(path) in limit.suffixes and not self._holds(limit, path):
                tools -= limit.tools
        return tools if tools and self._holds(audience, path) else frozenset()

    def type_checkers(self, path: str) -> Set[str]:
        return self.readers(
            Audience(tools=self.language.any_type.tools - self.context.advisers), path, spreads=True
        )

    def came_from(self, path: str, source: str) -> bool:
        """Tell whether a file is the other one, or was made by renaming or splitting it."""
        if path == source or self.comparison.moves.get(source) == path:
            return True
        if self.before[path].phrases:
            return False
        old, new, left = self.before[source].phrases, self.after[path].phrases, self.after[source].phrases
        if old and not self.after[source].text and basename(path) == basename(source):
            return True
        size = new.total()
        is_inherited = size > 0 and (new & old).total() >= _INHERITED * size
        return is_inherited and (new & (old - left)).total() >= _DEPARTED * size

    def shadowed(self, path: str) -> Version | None:
        """Return the source, as it was at the start, that checkers pass over because of this new stub."""
        suffix, files = self.language.stubs.get(suffix_of(path)), self.comparison
        source = f"{path.rpartition('.')[0]}.{suffix}"
        if not suffix or path in files.before.paths or path not in files.after.paths:
            return None
        text = files.before.text(source) if source in files.after.paths else None
        return Version(self.language, source, text, self._imports) if text else None

    def faulty(self, path: str) -> dict[str, str]:
        """Return its lines that had findings at the start: as `bare` has them, and as written."""
        found: dict[str, str] = {}
        for origin, numbers in self.context.faults.lines.items():
            if origin in self.before and (origin == path or self.comparison.moves.get(origin) == path):
                code = self.before[origin].lines.code
                found |= {bare(code[at - 1]): code[at - 1] for at in numbers if 0 < at <= len(code)}
        return {line: written for line, written in found.items() if line}

    def is_misread(self, path: str, written: str) -> bool:
        """Tell whether a syntax error may have misled the parser, as the text occurs as often as before."""
        before, after = self.before[path], self.after[path]
        is_broken = before.marks.is_broken or after.marks.is_broken
        return is_broken and after.text.count(written) == before.text.count(written)

    def _holds(self, audience: Audience, path: str) -> bool:
        is_moot = audience.or_warnings and "warning" in self.context.kinds
        if is_moot or (not audience.when and not audience.unless):
            return True
        marks = (*self.before[path].marks.all, *self.after[path].marks.all)
        pragmas = [mark.written for mark in marks if mark.family == "tightening"]
        text = "\n".join([self._settings_for(dirname(path)), *pragmas])
        is_barred = audience.unless and re.search(audience.unless, text)
        return not is_barred and (not audience.when or bool(re.search(audience.when, text)))

    def _settings_for(self, folder: str) -> str:
        if folder not in self._settings:
            outer = [self._settings_for(dirname(folder))] if folder else list(self.context.commands)
            own = [self.comparison.after.text(path) or "" for path in self._settings_files.get(folder, ())]
            self._settings[folder] = "\n".join(outer + own)
        return self._settings[folder]

    @cached_property
    def _settings_files(self) -> dict[str, list[str]]:
        is_settings, paths = self.language.settings.fullmatch, self.comparison.after.paths
        return multimap((dirname(path), path) for path in paths if is_settings(path.rpartition("/")[2]))
