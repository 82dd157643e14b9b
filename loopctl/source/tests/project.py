"""Reads the tests of a project at one moment, with what they inherit and the helpers that they call."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import replace
from functools import cached_property

from ast_grep_py import SgRoot

from loopctl.source.files import Files
from loopctl.source.memory import remembered
from loopctl.source.multimap import multimap
from loopctl.source.syntax import has_parse_error
from loopctl.source.tests.forms import CHECKING_NAME, SUPPORT_FILE, Forms
from loopctl.source.tests.go import GO
from loopctl.source.tests.model import Body, Source, Step, Test
from loopctl.source.tests.python import PYTHON
from loopctl.source.tests.rust import RUST
from loopctl.source.tests.script import SCRIPT
from loopctl.workspace.paths import folders_above

_BY_SUFFIX = {suffix: forms for forms in (PYTHON, SCRIPT, GO, RUST) for suffix in forms.grammars}
_DEPTH = 4
_RUNNERS = ("pytest", "unittest", "vitest", "node:test")
_HELPER_FILE = re.compile(r"(?:^|[/_-])(?:helpers?|support|assert(?:ion)?s|matchers)[/.]")
_SHARED_FILE = re.compile(r"(?:^|[/_-])(?:utils?|common|checks)[/.]")
_HELPER_MODULE = re.compile(r"test|helper|util|support", re.IGNORECASE)
_FILLS = r"\.(?:append|extend|insert|add|update|set|push|unshift)|\s*[+|]=|\[.*\]\s*=[^=]"
_Found = tuple[str, Body]
_Groups = tuple[str, ...]


def forms_for(path: str) -> Forms | None:
    return _BY_SUFFIX.get(path.rpartition(".")[2])


def _key(text: str, grammar: str, _: Forms) -> str:
    return f"{grammar}\0{text}"


@remembered(8_000_000, _key, by_length=True)
def _parse(text: str, grammar: str, forms: Forms) -> Source:
    tree = SgRoot(text.encode(errors="replace").decode(), grammar).root()
    try:
        source = forms.read(tree)
    except (RecursionError, IndexError):  # nested beyond reason, or a node that an error left incomplete
        return Source(broken=True)
    source.broken = has_parse_error(tree, never_empty=("block",))
    return source


class Project:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._sources: dict[str, Source] = {}
        self._tests: dict[str, list[Test]] = {}
        self._helpers: dict[tuple[str, str], _Found | None] = {}
        self._serving: dict[str, bool] = {}
        self._assertions: dict[tuple[str, int, int], Counter[Step]] = {}

    def source(self, path: str) -> Source:
        if path not in self._sources:
            forms = forms_for(path)
            if forms and (text := self.files.text(path)) is not None:
                self._sources[path] = _parse(text, forms.grammars[path.rpartition(".")[2]], forms)
            else:
                self._sources[path] = Source(broken=forms is not None and path in self.files.paths)
        return self._sources[path]

    def tests(self, path: str) -> list[Test]:
        if path not in self._tests:
            self._tests[path] = list(self._read_tests(path))
        return self._tests[path]

    def _read_tests(self, path: str) -> Iterator[Test]:
        source = self.source(path)
        collected: dict[_Groups, bool] = {}
        for groups, suite in source.suites.items():
            ancestors = list(self._ancestors(path, groups, _DEPTH))
            bases = [base for home, name in ancestors for base in self.source(home).suites[name].bases]
            collected[groups] = suite.conventional or any("TestCase" in base for base in bases)
            seen = set(suite.members)
            for home, name in ancestors:
                for test in self.source(home).tests:
                    if test.groups == name and test.title not in seen and test.conventional:
                        skips, named = (*test.skips, *suite.skips), collected[groups]
                        moved = replace(test, groups=groups, path=path, home=home, hidden=suite.hidden)
                        yield replace(moved, skips=skips, conventional=named)
                seen |= self.source(home).suites[name].members
        for test in source.tests:
            named = test.conventional and collected.get(test.groups, True)
            yield replace(test, path=path, home=path, conventional=named)

    def _ancestors(self, path: str, name: _Groups, depth: int) -> Iterator[tuple[str, _Groups]]:
        for base in self.source(path).suites[name].bases if depth else ():
            for home, bare in ((path, base), *self._imported(path, base)):
                if (home, (bare,)) != (path, name) and (bare,) in self.source(home).suites:
                    yield home, (bare,)
                    yield from self._ancestors(home, (bare,), depth - 1)
                    break

    def assertions(self, test: Test) -> Counter[Step]:
        """Count a test's assertions: its own, and those of its helpers, once for each call."""
        return self._assertions_in(test.home, test.body, _DEPTH)

    def _assertions_in(self, path: str, body: Body, depth: int) -> Counter[Step]:
        key = (path, id(body), depth)
        if key not in self._assertions:
            found: Counter[Step] = Counter()
            for step in body.steps:
                if any(self._is_empty(path, name) for name in step.tables if name in body.names):
                    continue
                helper = self.helper(path, step.callee) if depth else None
                # `assertSame = assertEqual` is another name for an assertion, and no helper.
                if helper and helper[1] is not body and (helper[1].function or step.assertion is None):
                    for inner, count in self._assertions_in(*helper, depth - 1).items():
                        found[inner.behind_condition() if step.guarded else inner] += count
                elif step.assertion is not None:
                    found[step] += 1
            self._assertions[key] = found
        return self._assertions[key]

    def tables(self, test: Test) -> dict[str, Body]:
        """Return the constants that a test loops over."""
        names = {name for step in test.body.steps for name in step.tables} & test.body.names
        return {name: found[1] for name in names if (found := self.helper(test.home, name))}

    def _is_empty(self, path: str, name: str) -> bool:
        if not (found := self.helper(path, name)) or not found[1].empty:
            return False
        filled = rf"\b{re.escape(name)}(?:{_FILLS})|(?<!enumerate)(?<!entries)[(,]\s*{re.escape(name)}\s*[,)]"
        return not any(re.search(filled, self.files.text(each) or "") for each in (path, found[0]))

    def helper(self, path: str, callee: str) -> _Found | None:
        if (path, callee) not in self._helpers:
            places = self._places(path, callee) if callee else ()
            found = ((home, self.source(home).definitions.get(name)) for home, name in places)
            self._helpers[path, callee] = next(((home, body) for home, body in found if body), None)
        return self._helpers[path, callee]

    def _places(self, path: str, callee: str) -> Iterator[tuple[str, str]]:
        owner, _, name = callee.rpartition(".")
        imports = self.source(path).imports
        checking = bool(CHECKING_NAME.match(name))
        places = list(self._imported(path, callee))
        if owner in ("", "self", "cls", "this") or (checking and owner.partition(".")[0] not in imports):
            yield path, name
            if owner or checking:  # a method of a base class, or of an object made elsewhere
                places += [(home, name) for each in imports for home, _ in self._imported(path, each)]
            if forms_for(path) is PYTHON:
                places += [(posixpath.join(folder, "conftest.py"), name) for folder in folders_above(path)]
        if not owner and name in self.source(path).helpers:
            yield path, name
        places += [(home, name) for home in self._neighbours(path, owner)]
        for home, bare in places:
            if home in self.files.paths and (bare.startswith("assert") or self._serves_tests(home, bare)):
                yield home, bare

    def _neighbours(self, path: str, owner: str) -> list[str]:
        """Return the files whose helpers a test calls with no import that names them."""
        folder, forms = posixpath.dirname(path), forms_for(path)
        if forms and forms.shares_folder and not owner:
            return self._sharing.get((forms, folder), [])
        return list(forms.helper_files(folder, owner)) if forms else []

    @cached_property
    def _sharing(self) -> dict[tuple[Forms, str], list[str]]:
        """The test files that share their helpers, by language and folder."""
        files = ((forms_for(path), path) for path in sorted(self.files.paths))
        shared = ((f, path) for f, path in files if f and f.shares_folder and f.test_file.search(path))
        return multimap(((forms, posixpath.dirname(path)), path) for forms, path in shared)

    def _serves_tests(self, path: str, name: str) -> bool:
        """Tell whether a file is among the tests, or is named like a helper and only tests import it."""
        if SUPPORT_FILE.search(path):
            return True
        if not (_HELPER_FILE.search(path) or (_SHARED_FILE.search(path) and CHECKING_NAME.match(name))):
            return False
        steps = (step for body in self.source(path).definitions.values() for step in body.steps)
        if not any(step.assertion and not step.fails for step in steps):
            return False
        if path not in self._serving:
            stem = re.escape(re.sub(r"(?:/__init__|/index)?\.\w+$", "", path).rpartition("/")[2])
            named = re.compile(rf"(?:\b|_){stem}(?:\b|_)")
            imported = re.compile(rf"(?:import|from|require)\b.*\b{stem}\b")
            self._serving[path] = not any(
                named.search(posixpath.basename(other))
                if SUPPORT_FILE.search(other)
                else imported.search(self.files.text(other) or "")
                for other in self.files.paths
                if other != path and forms_for(other) is forms_for(path)
            )
        return self._serving[path]

    def asserts_elsewhere(self, test: Test, callees: Set[str]) -> bool:
        """Tell whether one of these may be a helper that is kept outside the tests, or in a library."""
        for callee in callees:
            if self.helper(test.home, callee):
                continue
            places = self._imported(test.home, callee)
            bodies = [body for home, name in places if (body := self.source(home).definitions.get(name))]
            if any(step.assertion is not None for body in bodies for step in body.steps):
                return True
            module = self.source(test.home).imports.get(callee.partition(".")[0], ("", ""))[0]
            own = _HELPER_MODULE.search(module) and module not in _RUNNERS
            if not bodies and (own or CHECKING_NAME.match(callee.rpartition(".")[2])):
                return True
        return False

    def _imported(self, path: str, dotted: str) -> Iterator[tuple[str, str]]:
        """Yield the files that an imported name may come from, each with its name there."""
        imports = self.source(path).imports
        owner, _, last = dotted.rpartition(".")
        origins = [(module, last) for key, (module, _) in imports.items() if key[0] == "*" and not owner]
        if dotted in imports:
            origins = [imports[dotted]]
        elif owner in imports:
            module, name = imports[owner]
            origins = [(module, last), (f"{module}.{name}" if module.strip(".") else module + name, last)]
        for module, name in origins:
            files = (forms_for(path) or PYTHON).module_files(path, module)
            if home := next((file for file in files if file in self.files.paths), None):
                yield home, name

    def vocabulary(self, test: Test) -> tuple[frozenset[str], frozenset[str]]:
        """Return a test's names and values. Those of its helpers and tables replace the names of these."""
        names, values = set(test.body.names), set(test.body.values)
        for name in test.body.names:
            if used := self.helper(test.home, name):
                names = (names - {name}) | used[1].names
                values |= used[1].values
        return frozenset(names), frozenset(values)
