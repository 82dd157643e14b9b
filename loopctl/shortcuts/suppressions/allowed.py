"""The two suppressions that people write on purpose. They are only named for review."""

import re
from collections import Counter
from functools import cached_property

from loopctl.shortcuts.suppressions.changes import Changes, Version
from loopctl.shortcuts.suppressions.marks import Mark
from loopctl.shortcuts.suppressions.pairing import Placed
from loopctl.shortcuts.suppressions.words import Words, likeness, words_of
from loopctl.toolkit.directives import Directive

_TEST_FILE = r"(?:^|/)(?:(?:tests?|__tests__)/|test_[^/]*$|conftest\.py$)|[._](?:test|spec)\.\w+$"
_NO_TYPES = {
    "import-untyped",
    "reportMissingTypeStubs",
    "reportMissingModuleSource",
    "reportUnknownVariableType",
}
_ALIKE = 0.7


class Allowances:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes

    def excuse_for(self, new: Placed) -> str:
        """Say why a new suppression is allowed, or return nothing."""
        if new.mark.family != "line" or not (rule := _one_rule(new.mark)):
            return ""
        if rule in _NO_TYPES and self._imports_a_package(new):
            return "It is one rule, on the import of a package that ships no types."
        if re.search(_TEST_FILE, new.path) and self._is_on_a_new_line(new):
            return "It is one rule, on a new line of a test."
        return ""

    def _imports_a_package(self, new: Placed) -> bool:
        code = self._changes.after[new.path].lines.code[new.mark.site.line]
        found = re.fullmatch(r"\s*(?:import (\w[\w.]*)(?: as \w+)?|from (\w[\w.]*) import [^;]*)\s*", code)
        # Pyright takes `type: ignore[...]` for all rules, so that it would hide a missing module too.
        if not found or (module := found[1] or found[2]) in self._changes.context.faults.missing:
            return False
        return module.partition(".")[0] not in self._own_modules

    def _is_on_a_new_line(self, new: Placed) -> bool:
        words, (before, after) = new.mark.site.words, self._line_counts
        if not words or after[words] <= before[words]:
            return False
        # A line that had a finding does not become new by a small edit.
        faulty = (words_of(self._changes.language, line) for line in self._changes.faulty(new.path).values())
        return not any(old == words or (not after[old] and likeness(old, words) >= _ALIKE) for old in faulty)

    @cached_property
    def _line_counts(self) -> tuple[Counter[Words], Counter[Words]]:
        def count(versions: dict[str, Version]) -> Counter[Words]:
            files = (version.lines for version in versions.values())
            return Counter(lines.words(at) for lines in files for at in range(len(lines.code)))

        return count(self._changes.before), count(self._changes.after)

    @cached_property
    def _own_modules(self) -> set[str]:
        comparison = self._changes.comparison
        paths = (path for path in {*comparison.before.paths, *comparison.after.paths} if path.endswith(".py"))
        return {part for path in paths for part in path.removesuffix(".py").split("/")}


def _one_rule(mark: Mark) -> str:
    """Return the one rule that a comment names, even if its checker takes it for all."""
    listed = re.search(r"\[([^\]]*)\]", mark.label)
    rules = mark.rules or re.findall(r"[\w-]+", listed[1] if listed else "")
    rule = min(rules) if len(rules) == 1 else ""
    is_a_group = isinstance(mark.form, Directive) and mark.form.by_prefix and not re.search(r"\d{3}", rule)
    return "" if is_a_group or rule.lower() == "all" else rule
