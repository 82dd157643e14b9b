"""What a language server says of a package's files as they are on disk."""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.toolkit.checker import measured
from loopctl.toolkit.session import Session
from loopctl.toolkit.tool import CheckerSpec, Package
from loopctl.workspace.text import read_text
from loopctl.workspace.tree import Changes

# A server that pushes has to be waited for, which costs the same for many files as for one.
_FILES_AT_ONCE = 16
_INCLUDE = re.compile(r'^\s*#\s*include\s*["<](?:.*/)?([^/">]+)', re.MULTILINE)


class LiveServer:
    def __init__(self, spec: CheckerSpec, package: Package, sources: Iterable[str], timeout: float) -> None:
        assert spec.server
        self._spec, self._package, self.dialect = spec, package, spec.server
        self._sources = set(sources)
        self._built = set(spec.builds(package, sorted(self._sources)))
        self._reports: dict[str, Measured] = {}
        self._included: set[str] = set()
        self._session = Session(spec, package, timeout)

    def sync(self, changes: Changes) -> None:
        dialect, endings = self.dialect, self._spec.suffixes
        if changes.created or changes.deleted:
            arrived = {p for p in changes.created if p.endswith(endings) and self._package.owns(p)}
            self._sources = (self._sources - changes.deleted) | arrived
            self._built = set(self._spec.builds(self._package, sorted(self._sources)))
            self._reports = {path: report for path, report in self._reports.items() if report.checked}
        if all(dialect.stands_alone(p) and os.path.basename(p) not in self._included for p in changes.paths):
            for path in changes.paths:
                self._reports.pop(path, None)
        else:
            self._reports.clear()
        written = changes.paths & self._sources if dialect.reads_late else ()
        self._session.announce(changes, self._texts(written))

    def files(self) -> Sequence[str]:
        """List its files. With no command that is all, since one that leaves the build is not clean."""
        return sorted(self._built if self._spec.has_command else self._sources)

    def diagnose(self, path: str) -> Measured:
        """Report on a file. One that the server cannot place in any build is not among those `checked`."""
        if path not in self._reports:
            self._ask([path])
        return self._reports[path]

    def sweep(self) -> dict[str, Measured]:
        files = self.files()
        waiting = [path for path in files if path not in self._reports]
        for start in range(0, len(waiting), _FILES_AT_ONCE):
            self._ask(waiting[start : start + _FILES_AT_ONCE])
        return {path: self._reports[path] for path in files}

    def stands_alone(self, path: str) -> bool:
        return self.dialect.stands_alone(path)

    def matches_command(self, found: Sequence[Finding]) -> bool:
        """Tell whether it can stand in for a fresh server. A measurement first asks with nothing found."""
        if self._spec.is_repeatable and not found:
            self._forget_doubtful_reports()
        return self._spec.is_repeatable

    def close(self) -> None:
        self._session.close()

    def _forget_doubtful_reports(self) -> None:
        """Drop the reports that may rest on a file outside the project, or one with an unknown ending."""
        watched = (*self._spec.suffixes, *self._spec.also_reads)
        if any("." in name and not name.endswith(watched) for name in self._included):
            self._reports.clear()
        self._reports = {path: report for path, report in self._reports.items() if not report.findings}

    def _ask(self, paths: Sequence[str]) -> None:
        built = [path for path in paths if path in self._built]
        texts = dict.fromkeys(built, "") if self.dialect.reads_disk else self._texts(built)
        for text in texts.values():
            self._included.update(_INCLUDE.findall(text))
        answers = self._session.diagnose(texts) if texts else {}
        for path in paths:
            findings = answers.get(path)
            is_blind = findings is None or any(map(self._spec.hides, findings))
            report = measured(self._spec.name, findings or (), [path] if is_blind else [])
            self._reports[path] = report.but(checked=() if findings is None else (path,))

    def _texts(self, paths: Iterable[str]) -> dict[str, str]:
        texts: dict[str, str] = {}
        for path in paths:
            with contextlib.suppress(OSError):
                texts[path] = read_text(self._package.root / path)
        return texts
