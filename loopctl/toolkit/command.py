"""Runs a checker's command in one package, and turns its output into findings."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.toolkit.checker import CheckerError, failure, measured, relative, run_command, tidy
from loopctl.toolkit.tool import CheckerSpec, Package
from loopctl.workspace.processes import Finished

# Half of what macOS allows a command line and its environment.
_MOST_BYTES = 500_000


def measure(
    spec: CheckerSpec, package: Package, paths: Sequence[str], timeout: float, *, lists: bool = True
) -> Measured:
    """Return the command's findings in these paths. Raise CheckerError if it gave no verdict.

    Without `lists`, no second run is spent on learning which files it looked at.
    """
    try:
        if spec.command:
            return spec.command(package, paths, timeout)
        return _Run(spec, package, timeout).measure(paths, lists)
    except OSError as error:
        raise CheckerError(f"{spec.describe(package)} failed ({error}). Check the disk and retry.") from error


@dataclass(frozen=True)
class _Run:
    spec: CheckerSpec
    package: Package
    timeout: float

    def measure(self, paths: Sequence[str], lists: bool) -> Measured:
        spec, package = self.spec, self.package
        assert spec.argv
        sources = [path for path in paths if path.endswith(spec.suffixes)]
        # With ./ before it, no name is taken for an option.
        files = [os.path.join(".", path[len(package.name) :].lstrip("/")) for path in sources]
        # A command that takes no files is the same for every batch, and runs once.
        lines = dict.fromkeys(tuple(spec.argv(package, batch)) for batch in _batches(files))
        results = [result for result in map(self._run, lines) if not self._is_idle(result)]
        wanted = {"", *paths}
        findings = tuple(
            finding.but(path=path, message=tidy(finding.message, package.root))
            for result in results
            for finding in self._findings(result)
            if (path := finding.path and self._in_project(finding.path)) in wanted
        )
        blind = {finding.path for finding in findings if spec.hides(finding)}
        listed = self._listed(results) if lists or not spec.listing else None
        checked = None if listed is None else tuple(sorted(listed.intersection(sources)))
        return measured(spec.name, findings, blind).but(checked=checked)

    def _run(self, arguments: Sequence[str]) -> Finished:
        spec, package = self.spec, self.package
        env = {"PYTHONPATH": package.python_path} if package.python else {"PATH": package.search_path}
        command = [package.program(spec.program, spec.remedy), *arguments]
        return run_command(spec.program, command, package.folder, self.timeout, env | spec.env(package))

    def _is_idle(self, result: Finished) -> bool:
        return bool(self.spec.no_files and re.match(self.spec.no_files, result.output.strip()))

    def _findings(self, result: Finished) -> list[Finding]:
        assert self.spec.read
        try:
            found = list(self.spec.read(result))
            # A crash often exits with the same code as findings do.
            if result.code not in self.spec.ok_codes or (result.code and not found):
                raise ValueError("no verdict")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise failure(self.spec.program, result, self.package.folder) from error
        return found

    def _listed(self, results: Sequence[Finished]) -> set[str] | None:
        spec = self.spec
        if not spec.listing and not spec.read_files:
            return None
        read: Callable[[Finished], Sequence[str] | None] = spec.read_files or _lines
        lists = [read(result) for result in ([self._run(spec.listing)] if spec.listing else results)]
        return None if None in lists else {self._in_project(name) for each in lists for name in each or ()}

    def _in_project(self, path: str) -> str:
        return relative(self.package.folder / path, self.package.root)


def _lines(result: Finished) -> list[str]:
    return result.output.splitlines()


def _batches(files: Sequence[str]) -> Iterator[Sequence[str]]:
    """Split the files so that each part fits on a command line."""
    start = size = 0
    for end, file in enumerate(files):
        # Each also takes a pointer and a closing zero.
        if (size := size + len(os.fsencode(file)) + 9) > _MOST_BYTES:
            yield files[start:end]
            start, size = end, 0
    yield files[start:]
