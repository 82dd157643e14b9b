"""Reads the tests of a project at one moment, with what they inherit and the helpers that they call."""

import posixpath
import re
from collections.abc import Iterator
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

_BY_SUFFIX = {suffix: forms for forms in (PYTHON, SCRIPT, GO, RUST) for suffix in forms.grammars}
_DEPTH = 4
_RUNNERS = ("pytest", "unittest", "vitest", "node:test")
_HELPER_MODULE = re.compile(r"test|spec|helper|util|support|common|check|assert|matcher|fixture|case", re.I)
_ASSERTS = re.compile(r"(?m)^\s*assert\b|\bassert[A-Z.(]|AssertionError|\bexpect\(")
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
        self._helper_files: dict[str, list[str]] = {}
        self._subjects: dict[Test, set[str]] = {}
        self._code: dict[tuple[Test, bool], list[tuple[str, Body]]] = {}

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

    def can_fail(self, test: Test, *, with_hooks: bool = True) -> bool:
        """Tell whether a test, or a helper of its, makes an assertion. When in doubt, it does."""
        code = self._reach(test, with_hooks=with_hooks)
        return any(self._checks(path, step) for path, body in code for step in body.steps)

    def count_checks(self, test: Test) -> int:
        """Count its own assertions, and its calls of helpers."""
        helped = (self._definitions(test.home, step.callee.rpartition(".")[2]) for step in test.body.steps)
        return sum(bool(found) or step.asserts for step, found in zip(test.body.steps, helped, strict=True))

    def unread_calls(self, test: Test) -> set[str]:
        """Return what a test and its helpers call, other than helpers."""
        return {callee for _, callee in self._calls(test)}

    def subjects(self, test: Test) -> set[str]:
        """Return the functions that it calls in the project's code, by the names that they have there."""
        if test in self._subjects:
            return self._subjects[test]
        found = self._subjects[test] = set[str]()
        for path, callee in self._calls(test):
            first, _, rest = callee.partition(".")
            origin = next(self._imported(path, f"{first}._" if rest else first), None)
            if origin and not SUPPORT_FILE.search(origin[0]):
                found.add(rest.rpartition(".")[2] or origin[1])
        return found

    def _calls(self, test: Test) -> Iterator[tuple[str, str]]:
        for path, body in self._reach(test):
            for callee in (step.callee for step in body.steps if step.callee):
                if not any(each.function for _, each in self._definitions(path, callee.rpartition(".")[2])):
                    yield path, callee

    def vocabulary(self, test: Test) -> tuple[frozenset[str], frozenset[str]]:
        """Return the names and the values of a test, with its helpers' in place of their own names."""
        code = self._reach(test)
        names = {name for path, body in code for name in body.names if not self._definitions(path, name)}
        return frozenset(names), frozenset(value for _, body in code for value in body.values)

    def _reach(self, test: Test, *, with_hooks: bool = True) -> list[tuple[str, Body]]:
        """Return a test's code, its file's hooks and all the helpers that those name, each with its file."""
        if (test, with_hooks) not in self._code:
            code = [(test.home, body) for body in (test.body, *self.source(test.home).hooks * with_hooks)]
            seen: set[str] = set()
            for path, body in code:
                names, seen = body.mentions - seen, seen | body.mentions
                code += (found for name in names for found in self._definitions(path, name))
            self._code[test, with_hooks] = code
        return self._code[test, with_hooks]

    def _checks(self, path: str, step: Step) -> bool:
        name, first = step.callee.rpartition(".")[2], step.callee.partition(".")[0]
        # A helper is judged by its code, whatever its name. `assertSame = assertEqual` is no helper.
        if any(body.function for _, body in self._definitions(path, name)):
            return False
        module = self.source(path).imports.get(first, ("", ""))[0]
        is_helper = _HELPER_MODULE.search(module) and module not in _RUNNERS
        return bool(step.asserts or is_helper or (CHECKING_NAME.match(name) and name != "expect"))

    def _definitions(self, path: str, name: str) -> list[tuple[str, Body]]:
        original = self.source(path).imports.get(name, ("", name))[1]
        places = [(path, name), *((home, original) for home in self._helpers_of(path))]
        return [(home, body) for home, bare in places if (body := self.source(home).definitions.get(bare))]

    def _helpers_of(self, path: str) -> list[str]:
        """Return the other files in which the tests of this one may have helpers."""
        if path not in self._helper_files and (forms := forms_for(path)):
            found = [*filter(self._may_help, self.imported_files(path)), *forms.helper_files(path)]
            found += self._sharing.get(posixpath.dirname(path), []) if forms.shares_folder else []
            self._helper_files[path] = sorted({home for home in found if home in self.files.paths} - {path})
        return self._helper_files.get(path, [])

    def imported_files(self, path: str) -> set[str]:
        names = (name for local in self.source(path).imports for name in (local, f"{local}._"))
        return {home for name in names for home, _ in self._imported(path, name)}

    def _may_help(self, path: str) -> bool:
        return bool(_HELPER_MODULE.search(path) or _ASSERTS.search(self.files.text(path) or ""))

    @cached_property
    def _sharing(self) -> dict[str, list[str]]:
        """The test files that share their helpers, by folder."""
        files = ((forms_for(path), path) for path in self.files.paths)
        shared = (path for f, path in files if f and f.shares_folder and f.test_file.search(path))
        return multimap((posixpath.dirname(path), path) for path in shared)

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
