"""Runs mypy in one package."""

import os
import re
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from loopctl.formats.folders import text_or_empty
from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.source.languages import PYTHON
from loopctl.toolkit.checker import CheckerError, measured, run_command
from loopctl.toolkit.tool import Package
from loopctl.tools.mypy import output, targets
from loopctl.tools.mypy.cache import sound_cache
from loopctl.tools.mypy.settings import settings_in
from loopctl.tools.mypy.targets import Batch
from loopctl.workspace.processes import Finished
from loopctl.workspace.tree import Stamp, stamp

REMEDY = "Run `pip install mypy` in the project's environment."
_WRITES = re.compile(r"\w+_report|junit_xml")
_TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|(conftest|tests|[^/]*_test)\.py$)")
_UNTYPED = ("no-untyped-def", "no-untyped-call")
_OLDEST_TARGET = 10


class Job:
    """What mypy is to do for some files of a package. Their paths are relative to the project."""

    def __init__(self, package: Package, paths: Sequence[str]) -> None:
        self.package, self.settings = package, settings_in(package.folder)
        self.program = package.program("mypy", REMEDY)
        self._prefix = os.path.join(package.name, "")
        self.sources = [path for path in paths if path.endswith(PYTHON)]
        self._inner = [path.removeprefix(self._prefix) for path in self.sources]
        self.batches = targets.plan(package.folder, self.settings, self._inner)

    def interpreter_flags(self) -> list[str]:
        """Return the flags with which a copy from elsewhere sees the project's packages and Python."""
        python, values = self.package.python, self.settings.values
        if os.path.dirname(self.program) == os.path.dirname(python) or "python_executable" in values:
            return []
        minor = 0 if "python_version" in values else _minor_version(python, stamp(python))
        return [
            "--python-executable",
            python,
            *["--python-version", f"3.{minor}"] * (minor >= _OLDEST_TARGET),
        ]

    def arguments(self, batch: Batch) -> list[str]:
        flags = [f"--config-file={self.settings.file}", *output.FLAGS, "--no-install-types", "--interactive"]
        for key in filter(_WRITES.fullmatch, self.settings.values):
            flags.append(f"--{key.replace('_', '-')}={self.package.scratch('mypy') / key}")
        flags += [] if batch.bases is None else ["--explicit-package-bases"]
        # With ./ before it, no name is taken for an option.
        return [*flags, *self.interpreter_flags(), *(f"./{file}" for file in batch.files)]

    def variables(self, batch: Batch) -> dict[str, str]:
        # A plugin may import the project, which would leave bytecode there.
        variables = {"PYTHONPATH": self.package.python_path, "PYTHONDONTWRITEBYTECODE": "1"}
        if batch.bases:
            folders = [*(base or "." for base in batch.bases), os.environ.get("MYPYPATH")]
            variables["MYPYPATH"] = os.pathsep.join(filter(None, folders))
        return variables | {"PYTHONIOENCODING": "utf-8", "MYPY_FORCE_COLOR": "0", "FORCE_COLOR": "0"}

    def run(self, batches: Sequence[Batch], timeout: float) -> Measured:
        deadline, results = time.monotonic() + timeout, list[tuple[Batch, Finished]]()
        with sound_cache(self.package, self.sources, timeout) as cache:
            for batch in batches:
                command = [self.program, f"--cache-dir={cache}", *self.arguments(batch)]
                left = timeout if not results else max(deadline - time.monotonic(), 1)
                ran = run_command("mypy", command, self.package.folder, left, self.variables(batch))
                results.append((batch, ran))
        return self.verdict(results)

    def verdict(self, results: Sequence[tuple[Batch, Finished]]) -> Measured:
        """Join what some of the batches found. The first also answers for what is only imported."""
        findings, blind, checked = list[Finding](), set[str](), set[str]()
        sources = set(self.sources)
        for batch, result in results:
            report = output.read_report(result, self.package, self.settings.file)
            is_main, own = batch is self.batches[0], self._outer(batch)
            ours = sources.difference(*map(self._outer, self.batches[1:])) if is_main else own
            if report.blocker and report.blocker.path not in sources:
                cause = f"{report.blocker.path}:{report.blocker.line}: {report.blocker.message}"
                cause = cause.partition("\n")[0]
                remedy = "Fix that file, or leave it out in mypy's settings."
                raise CheckerError(f"mypy stops at a file that the loop does not measure ({cause}). {remedy}")
            kept = [f for f in report.findings if f.path in ours or (is_main and f.kind == "warning")]
            if report.blocker:
                blind |= ours
                kept += [report.blocker] * (report.blocker not in (*findings, *kept))
            findings += kept
            checked |= own | {finding.path for finding in kept} & sources
        if left_out := sources - checked:
            followed = targets.imported(self.package.folder, self._inner)
            checked |= left_out & {self._prefix + path for path in followed}
        return measured("mypy", self._advised(findings), blind).but(checked=tuple(sorted(checked)))

    def _outer(self, batch: Batch) -> set[str]:
        return {self._prefix + path for path in batch.own}

    def _advised(self, findings: list[Finding]) -> list[Finding]:
        """Make advice of the tests' missing annotations, if the project evidently does not check them."""
        untyped = {f for f in findings if f.rule in _UNTYPED and _TEST_FILE.search(f.path)}
        if not untyped or self.settings.names_targets:
            return findings
        files = (self.package.root / path for path in self.sources if _TEST_FILE.search(path))
        functions = sum(_count_functions(file, stamp(file)) for file in files)
        if 2 * len({(f.path, f.line) for f in untyped if f.rule == _UNTYPED[0]}) <= functions:
            return findings
        return [finding.but(advice=True) if finding in untyped else finding for finding in findings]


def measure(package: Package, paths: Sequence[str], timeout: float) -> Measured:
    job = Job(package, paths)
    return job.run(job.batches, timeout)


@lru_cache(maxsize=10_000)
def _count_functions(file: Path, _version: Stamp | None) -> int:
    return len(re.findall(r"(?m)^[ \t]*(?:async )?def ", text_or_empty(file)))


@lru_cache(maxsize=64)
def _minor_version(python: str, _version: Stamp | None) -> int:
    said = run_command(python, [python, "--version"], Path("/"), 60).output
    return int(found[1]) if (found := re.match(r"Python 3\.(\d+)", said)) else 0
