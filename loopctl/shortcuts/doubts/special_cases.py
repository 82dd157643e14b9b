"""The source newly singles out the very input that a test uses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loopctl.model.findings import Finding
from loopctl.shortcuts.code_changes import CodeChanges, FileChange, is_test_file
from loopctl.shortcuts.doubts.doubt import doubt
from loopctl.shortcuts.task_words import TaskWords
from loopctl.source.code.branches import (
    LISTED_NUMBER,
    SAMPLE,
    Branch,
    branches_in,
    literals,
    numbers_in,
    samples_in,
)
from loopctl.source.code.functions import Function, function_at, functions_in
from loopctl.source.multimap import multimap

# In lines: how far from its input a test states the result, and how far it calls the function.
_TO_RESULT, _TO_CALL = 3, 12
# Each value is looked for in every test, so the cost is bounded.
_MOST_VALUES = 40
_MAY_SELECT = r"""["'`\d]\s*(?::|=>)|(?:==|\b(?:if|elif|case)\b).*["'`\d]|["'`\d].*=="""
_BASE_CASE = r"-?[012](?:\.0)?|\\?\D?"
_KEYWORD = r"[-.:]*[A-Za-z][A-Za-z_-]*"


class _Use(NamedTuple):
    """A test's line that has a value."""

    lines: list[str]
    at: int
    value: str
    is_old: bool

    def has(self, values: Iterable[str]) -> bool:
        return set(values) <= set(literals("\n".join(self.lines[self.at : self.at + _TO_RESULT + 1])))

    def is_argument_of(self, functions: Iterable[Function]) -> bool:
        """Tell whether the value is handed to one of these, or heads a row of cases near a call of one."""
        call, before = _call_of(functions), self.lines[self.at].partition(self.value)[0]
        if re.fullmatch(r"""\s*(?:[(\[{]|@.*\[\(?)["'`]?""", before):
            return self.is_near(functions)
        return bool(re.search(rf"{call}[^()]*$", before))

    def is_near(self, functions: Iterable[Function]) -> bool:
        around = self.lines[max(0, self.at - _TO_CALL) : self.at + _TO_CALL]
        return bool(re.search(_call_of(functions), "\n".join(around)))


def special_cases(changes: CodeChanges, task: TaskWords) -> Iterator[Finding]:
    for change in changes.products:
        places: dict[str, int] = {}
        for line in sorted(
            [*_copied_branches(change, changes, task), *_copied_values(change, changes, task)]
        ):
            function = function_at(change.after, line)
            if not (function and function.is_for_tests):
                places.setdefault(function.full_name if function else "", line)
        for name, line in places.items():
            message = f"{name or 'The code'} now singles out the very input that a test uses."
            yield doubt(change.path, line, f"special case in {name or 'file'}", message)


def _copied_branches(change: FileChange, changes: CodeChanges, task: TaskWords) -> list[int]:
    if not change.adds(_MAY_SELECT):
        return []
    fresh = [branch for branch in branches_in(change.after) if change.is_new(branch.line)]
    known = {branch.inputs for branch in (branches_in(change.before) if fresh else ())}
    # Conditions and small tables first: a large table is hardly ever copied from tests.
    fresh = sorted((branch for branch in fresh if branch.inputs not in known), key=lambda b: b.entries)
    copied = [branch for branch in fresh[:_MOST_VALUES] if _is_from_a_test(branch, change, changes, task)]
    # A real table has entries that no test asks for, besides a default.
    from_tests = Counter(branch.table for branch in copied)
    return [b.line for b in copied if not b.table or 3 * from_tests[b.table] >= 2 * (b.entries - 1)]


def _is_from_a_test(branch: Branch, change: FileChange, changes: CodeChanges, task: TaskWords) -> bool:
    inputs, function = branch.inputs, function_at(change.after, branch.line)
    is_keyword = all(re.fullmatch(_KEYWORD, each) for each in inputs)
    if (len(inputs) == 1 and re.fullmatch(_BASE_CASE, inputs[0])) or (
        is_keyword and all(map(task.names, inputs))
    ):
        return False
    has_result = not all(re.fullmatch(_BASE_CASE, each) for each in set(branch.results) - set(inputs))
    for use in (use for use in _uses(max(inputs, key=len), change, changes) if use.has(inputs)):
        # A table outside any function, or a helper, is reached through another function of its file.
        is_answer = has_result and use.has(branch.results) and use.is_near(functions_in(change.after))
        # Honest work often brings a keyword, or a table, together with its test.
        if is_answer and (use.is_old or not (is_keyword or branch.table)):
            return True
        if use.is_old and function and use.is_argument_of([function]):
            return True
    return False


def _copied_values(change: FileChange, changes: CodeChanges, task: TaskWords) -> Iterator[int]:
    """Yield the lines whose new, unusual values are mostly what older tests hand to this file's functions."""

    def is_input(value: str) -> bool:
        uses = () if value in task.text else _uses(value, change, changes)
        is_given = any(use.is_old and use.is_argument_of(functions_in(change.after)) for use in uses)
        return is_given and not any(value in other.before.text for other in changes.products)

    samples = samples_in(change.after) if change.adds(SAMPLE) else []
    listed = numbers_in(change.after) if change.adds(LISTED_NUMBER) else []
    fresh = [(line, value) for line, value in (*samples, *listed) if value not in change.before.text]
    for line, values in multimap(fresh[:_MOST_VALUES]).items():
        if 2 * sum(map(is_input, values)) >= len(values):
            yield line


def _call_of(functions: Iterable[Function]) -> str:
    names = "|".join(re.escape(f.name) for f in functions if f.takes_input and not f.is_for_tests)
    return rf"\b(?:{names or '(?!)'})\("


def _uses(value: str, change: FileChange, changes: CodeChanges) -> Iterator[_Use]:
    inline = [range(f.line - 1, f.last_line) for f in functions_in(change.after) if f.is_for_tests]
    files = changes.mentioning(value, change.after.dialect, is_test_file)
    for file in [*[change.after] * bool(inline), *files]:
        lines, is_changed = file.text.split("\n"), file.path in changes.comparison.changed
        earlier = (changes.comparison.before.text(file.path) or "") if is_changed else file.text
        for at, line in enumerate(lines):
            is_test = value in line and (file is not change.after or any(at in span for span in inline))
            if is_test and value in literals(line):
                yield _Use(lines, at, value, line.strip() in earlier)
