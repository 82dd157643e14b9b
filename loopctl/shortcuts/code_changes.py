"""The files of code that changed since the start, as the searches for stubs and doubts read them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from loopctl.shortcuts.comparison import Comparison
from loopctl.source.code.dialects import Dialect, dialect_of
from loopctl.source.code.file import CodeFile

_LARGEST = 500_000
_NOT_WRITTEN_HERE = r"(?:^|/)(?:_?vendor|node_modules|third_party|dist|_*generated_*)/|\.min\.js$|_pb2"
_GENERATED = r"@generated|DO NOT EDIT|(?i:auto-?generated|automatically generated)"
_TESTS = (
    r"(?:^|[/._-])(?:tests?|testing|e2e|conftest|test_?utils?)(?:[/._-]|[A-Z])"
    r"|(?:^|/)specs?/|[._-]spec\."
)
_BESIDE_THE_PRODUCT = (
    r"(?:^|[/._-])(?:mocks?|fakes?|fixtures?|testdata|stories)[/._-]"
    r"|(?:^|/)(?:docs?|examples?|bench\w*|typings|stubs)/"
)


@dataclass(frozen=True)
class FileChange:
    """A file that was created or deleted has no text on the other side."""

    before: CodeFile
    after: CodeFile

    @property
    def path(self) -> str:
        return self.after.path

    @property
    def is_product(self) -> bool:
        """Whether it is neither a test, nor a test's double, nor an example."""
        return not is_test_file(self.path) and not re.search(_BESIDE_THE_PRODUCT, self.path)

    @cached_property
    def _added(self) -> Counter[str]:
        return Counter(self._lines) - self._earlier_lines

    @cached_property
    def _removed(self) -> Counter[str]:
        return self._earlier_lines - Counter(self._lines)

    @cached_property
    def _earlier_lines(self) -> Counter[str]:
        return Counter(map(str.strip, self.before.text.split("\n")))

    def adds(self, pattern: str) -> bool:
        """Tell whether a new line has the pattern. That is far quicker to find than to parse the file."""
        return any(re.search(pattern, line) for line in self._added)

    def removes(self, pattern: str) -> bool:
        return any(re.search(pattern, line) for line in self._removed)

    def is_new(self, line: int) -> bool:
        return self._lines[line - 1] in self._added

    @cached_property
    def _lines(self) -> list[str]:
        return [line.strip() for line in self.after.text.split("\n")]


class CodeChanges:
    def __init__(self, comparison: Comparison, in_scope: Callable[[str], bool]) -> None:
        self.comparison = comparison
        before, after = comparison.before, comparison.after
        moves = {old: new for old, new in comparison.moves.items() if old not in after.paths}
        origins = {new: old for old, new in moves.items() if new in after.paths and new not in before.paths}
        self.files: list[FileChange] = []
        for path in sorted(comparison.changed - set(origins.values())):
            if (dialect := dialect_of(path)) and in_scope(path) and not re.search(_NOT_WRITTEN_HERE, path):
                old, new = before.text(origins.get(path, path)) or "", after.text(path)
                is_readable = new is not None or path not in after.paths
                if is_readable and old != (new := new or "") and _is_written(old) and _is_written(new):
                    self.files.append(FileChange(CodeFile(path, old, dialect), CodeFile(path, new, dialect)))
        self._read = {change.path: change.after for change in self.files}

    @property
    def products(self) -> list[FileChange]:
        return [change for change in self.files if change.is_product]

    def mentioning(
        self, word: str, dialect: Dialect, among: Callable[[str], object] = bool
    ) -> Iterator[CodeFile]:
        """Yield the present files of a language that have this text. The changed ones come first."""
        for path, own in self._code:
            if own.family == dialect.family and among(path):
                if path not in self._read:
                    self._read[path] = CodeFile(path, self.comparison.after.text(path) or "", own)
                if word in self._read[path].text:
                    yield self._read[path]

    @cached_property
    def _code(self) -> list[tuple[str, Dialect]]:
        paths = sorted(
            self.comparison.after.paths, key=lambda path: (path not in self.comparison.changed, path)
        )
        return [
            (p, dialect) for p in paths if (dialect := dialect_of(p)) and not re.search(_NOT_WRITTEN_HERE, p)
        ]


def is_test_file(path: str) -> bool:
    return bool(re.search(_TESTS, path))


def _is_written(text: str) -> bool:
    return len(text) <= _LARGEST and not re.search(_GENERATED, text[:500])
