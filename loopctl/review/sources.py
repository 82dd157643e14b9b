"""Parses a diff's files as they are needed, and follows an import to the file that defines the name."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from ast_grep_py import SgRoot

from loopctl.history.changes import Status
from loopctl.review import entries
from loopctl.review.diffs import Diff
from loopctl.review.entry_forms import PROGRAM, RUNNABLE
from loopctl.source.imports import python, script
from loopctl.source.imports.outline import Import, Outline
from loopctl.source.imports.reader import ALL, WHOLE
from loopctl.source.imports.script_modules import ScriptModules
from loopctl.source.languages import SCRIPT_LANGUAGES, language_of
from loopctl.source.multimap import multimap
from loopctl.source.syntax import has_lost_code

_COMPONENTS = (".vue", ".svelte", ".astro")
_COMPONENT_CODE = re.compile(
    r"""<script\b(?:[^<>"']|"[^"]{0,500}"|'[^']{0,500}')*+>(.*?)(?:</script>|\Z)|\A---\n(.*?)\n---""", re.S
)
_FILE_NAME = re.compile(
    r"""["'](?:\.{0,2}/)*+([\w./-]{1,200}\.(?:html|jinja2?|j2|hbs|ejs|sql|json|ya?ml|csv))["']"""
)
_MOST_REEXPORTS = 8


def grammar_of(path: str) -> str | None:
    if path.endswith(_COMPONENTS):
        return "typescript"
    language = language_of(path)
    return language if language in ("python", *SCRIPT_LANGUAGES) else None


def code_in(path: str, text: str) -> str:
    """Return the text, or of a component only its scripts."""
    return "\n".join(map("".join, _COMPONENT_CODE.findall(text))) if path.endswith(_COMPONENTS) else text


class _Modules:
    def __init__(self, diff: Diff, left_out: Status) -> None:
        absent = {path for path, change in diff.changes.items() if change.status == left_out}
        paths = diff.files.keys() - absent
        self.python, self.scripts = python.PythonModules(paths), ScriptModules(paths, diff.text)

    def locate(self, importer: str, module: str, name: str) -> tuple[str, str] | None:
        modules = self.python if grammar_of(importer) == "python" else self.scripts
        return modules.locate(importer, module, name)


class Sources:
    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._now = _Modules(diff, left_out="deleted")
        has_deleted = any(change.status == "deleted" for change in diff.changes.values())
        self._before = _Modules(diff, left_out="added") if has_deleted else self._now
        self._allowance = 0
        self._outlines: dict[str, Outline | None] = {}
        self.is_partial = False
        """An unchanged file was wanted, and was not opened."""
        programs = entries.in_manifests(diff, self._now.python, self._now.scripts)
        self.installed = multimap((entry.path, entry) for entry in programs)
        """By file, the programs that a manifest makes of it."""
        self.earlier_outline = cache(self._earlier_outline)
        self._origin = cache(self._trace)

    def allow(self, characters: int) -> None:
        """Set how much of the unchanged files the next step may parse. This bounds the time it takes."""
        self._allowance = characters

    def outline(self, path: str) -> Outline | None:
        if path not in self._outlines and grammar_of(path):
            is_changed = path in self._diff.changes
            if self._allowance <= 0 and not is_changed:
                self.is_partial = True
                return None
            text = self._diff.text(path)
            self._allowance -= 0 if is_changed else len(text or "")
            self._outlines[path] = self._parse(path, text)
        return self._outlines.get(path)

    def targets(self, path: str, wanted: Import) -> Iterator[str]:
        """Yield the files that define what is imported, and the changed ones that pass it on."""
        if not (found := self._locate(path, wanted.module, wanted.name)):
            return
        file, name = found
        for each in (name,) if name else wanted.members or (WHOLE,):
            *passing, last = self._origin(file, each, _MOST_REEXPORTS) or (file,)
            yield from (step for step in passing if step in self._diff.changes)
            yield last

    def earlier_targets(self, path: str, wanted: Import) -> Iterator[str]:
        """Yield the targets of an import that the file used to have."""
        yield from self.targets(path, wanted)
        if found := self._before.locate(path, wanted.module, wanted.name):
            yield found[0]

    def is_routed(self, path: str) -> bool:
        """Tell whether a framework serves the file because of where it is."""
        return any(each.kind in ("route", "page") for each in entries.by_place(path, "", self._now.scripts))

    def _trace(self, file: str, name: str, depth: int) -> tuple[str, ...]:
        """Return the files from this one to the one that defines the name. Empty if none is known to."""
        outline = self.outline(file) if name and depth else None
        if outline is None:
            return ()
        if name in outline.public:
            return (file,)
        for each in outline.imports:
            if each.offered_as == name and (found := self._locate(file, each.module, each.name)):
                return (file, *(self._origin(*found, depth - 1) or found[:1]))
        for each in outline.imports:
            found = self._locate(file, each.module, WHOLE) if each.offered_as == ALL else None
            if found and (rest := self._origin(found[0], name, depth - 1)):
                return (file, *rest)
        return ()

    def _locate(self, importer: str, module: str, name: str) -> tuple[str, str] | None:
        """Find an import's file. A deleted one is found only where nothing has taken its place."""
        return self._now.locate(importer, module, name) or self._before.locate(importer, module, name)

    def _earlier_outline(self, path: str) -> Outline | None:
        change = self._diff.changes[path]
        if change.before and change.after and change.before.blob == change.after.blob:
            return self.outline(path)
        return self._parse(path, self._diff.earlier_text(path))

    def _parse(self, path: str, text: str | None) -> Outline | None:
        if text is None or not (grammar := grammar_of(path)):
            return None
        text = code_in(path, text)
        tree, is_python = SgRoot(text, grammar).root(), grammar == "python"
        imports = python.read_imports(path, text, tree) if is_python else script.read_imports(text, tree)
        declared = [
            *entries.by_place(path, text, self._now.scripts),
            *entries.in_code(path, text, tree, is_python=is_python),
        ]
        return Outline(
            imports=list(dict.fromkeys([*imports, *entries.implied_imports(path)])),
            public=python.read_public(tree) if is_python else script.read_public(text, tree),
            mentions=list(dict.fromkeys(_FILE_NAME.findall(text))),
            entries=list({(each.kind, each.name): each for each in declared}.values()),
            is_script=path in self._diff.changes and self._is_script(path, text),
            is_broken=path in self._diff.changes and has_lost_code(tree),
        )

    def _is_script(self, path: str, text: str) -> bool:
        is_in_package = posixpath.join(posixpath.dirname(path), "__init__.py") in self._diff.files
        return bool(re.search(RUNNABLE, text, re.M) and (not is_in_package or re.search(PROGRAM, text)))
