"""How the tests use a file: as what they test, or as a help in testing something else."""

import posixpath
import re
from collections.abc import Set
from functools import cached_property

from loopctl.source.code.dialects import dialect_of
from loopctl.source.code.file import CodeFile
from loopctl.source.code.functions import functions_in
from loopctl.source.files import Files
from loopctl.source.multimap import multimap
from loopctl.source.tests.forms import SUPPORT_FILE
from loopctl.source.tests.project import Project, forms_for

_CHECKS = re.compile(r"(?m)^\s*assert\b|\bassert[A-Z.]\w*\(|AssertionError|\bexpect[(.]")
_RAISES = re.compile(r"\b(?:raise|throw)\b")
_RETURNS = re.compile(r"\breturn +(?!expect|assert)[^\s;]")


class Usage:
    def __init__(self, path: str, files: Files, tests: Set[str]) -> None:
        self._path, self._files, self._tests, self._project = path, files, tests, Project(files)

    def checks_for_tests(self, *, is_named_so: bool) -> bool:
        """Tell whether it has a function that only checks, and is named so or checks in a test's place."""
        text, dialect = self._files.text(self._path) or "", dialect_of(self._path)
        asserts = bool(_CHECKS.search(text))
        if not dialect or not (asserts or (is_named_so and _RAISES.search(text))):
            return is_named_so and asserts
        functions = functions_in(CodeFile(self._path, text, dialect))
        idle = [function for function in functions if not _RETURNS.search(function.body)]
        names = {function.name for function in idle if _CHECKS.search(function.body)}
        if is_named_so and asserts and (names or not functions):
            return True
        names |= {function.name for function in idle if is_named_so and _RAISES.search(function.body)}
        for test in (test for user in self._users for test in self._project.tests(user)) if names else ():
            calls = [(step.callee.rpartition(".")[2] in names, step.asserts) for step in test.body.steps]
            if any(ours for ours, _ in calls) and not any(own and not ours for ours, own in calls):
                return True
        return False

    @property
    def stands_apart(self) -> bool:
        """Whether tests use it beside code that is all in other folders."""
        folders = {posixpath.dirname(path) for user in self._users for path in self._other_code(user)}
        return bool(folders) and posixpath.dirname(self._path) not in folders

    @property
    def is_a_subject(self) -> bool:
        """Whether a test file imports no other code of the project, so that this must be what it tests."""
        if SUPPORT_FILE.search(posixpath.dirname(self._path) + "/") or self._other_code(self._path):
            return False
        return any(not self._other_code(user) for user in self._users)

    @cached_property
    def _users(self) -> list[str]:
        name = _name(self._path)
        naming = (test for test in self._tests if name in (self._files.text(test) or ""))
        return [test for test in naming if self._path in self._project.imported_files(test)]

    def _other_code(self, importer: str) -> set[str]:
        """Return the files that it may import. They go by name, since an alias or a path may lead to them."""
        imports = self._project.source(importer).imports.values()
        names = {name for module, member in imports for name in (member, *re.split(r"[/.]", module))}
        found = (path for name in names for path in self._code_by_name.get(name, ()))
        return {path for path in found if not SUPPORT_FILE.search(path) and not self._holds_it(path)}

    @cached_property
    def _code_by_name(self) -> dict[str, list[str]]:
        return multimap((_name(path), path) for path in self._files.paths if forms_for(path))

    def _holds_it(self, path: str) -> bool:
        return path == self._path or self._path.startswith(path.removesuffix("__init__.py"))


def _name(path: str) -> str:
    return posixpath.basename(re.sub(r"/(?:__init__|index)\.\w+$", "", path)).partition(".")[0]
