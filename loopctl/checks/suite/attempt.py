"""One run of the test command, with the best results that it can be made to give."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.suite.shell import Exited, NoVerdict, execute, not_runnable, quoted
from loopctl.formats.cases import Report
from loopctl.formats.junit import read_junit, stamp_reports
from loopctl.formats.summaries import count_run, missing_runner
from loopctl.tools.reporters import attach, path_shims


@dataclass(frozen=True)
class Attempt:
    exited: Exited
    report: Report


def attempt(
    command: str, *, root: Path, folder: Path, timeout: float, junit: str | None
) -> Attempt | NoVerdict:
    before = stamp_reports(junit, folder) if junit else {}
    try:
        with tempfile.TemporaryDirectory(prefix="loopctl-tests-", ignore_cleanup_errors=True) as scratch:
            result = _run_with_reporters(
                command, Path(scratch), root, folder, timeout, own_report=bool(junit)
            )
    except (OSError, ValueError) as error:
        return NoVerdict(f"The test results could not be gathered ({error}): check the temporary folder.")
    if isinstance(result, NoVerdict):
        return result
    report, problem = read_junit(junit, before, root=root, folder=folder) if junit else (result.report, "")
    output = result.exited.output
    if not report.given and not count_run(output) and (cause := missing_runner(output)):
        return not_runnable(command, cause)
    if problem and result.exited.code == 0:
        return NoVerdict(
            f"The JUnit report {quoted(junit or '')} {problem}: "
            f"have {quoted(command)} write it, or correct --junit."
        )
    report.cut_short |= bool(problem)
    return Attempt(result.exited, report)


def _run_with_reporters(
    command: str, scratch: Path, root: Path, folder: Path, timeout: float, *, own_report: bool
) -> Attempt | NoVerdict:
    # Even beside a report of the user's own, the Node reporter is what keeps watch mode off.
    node = attach.node_environment(scratch)
    others = node if own_report else node | path_shims.environment(scratch, node.get("PATH"))
    python = {} if own_report else attach.pytest_environment(scratch)
    script = attach.keep_plugin_path(command) if python else command
    exited = execute(command, root=root, folder=folder, timeout=timeout, env=others | python, script=script)
    fallback = scratch / "pytest.xml"
    if isinstance(exited, Exited) and attach.plugin_was_lost(exited.output):
        for file in (*scratch.glob("*.jsonl"), *scratch.glob("*/*-log")):
            file.unlink()
        python = attach.pytest_junit_environment(fallback, root=root, folder=folder)
        exited = execute(command, root=root, folder=folder, timeout=timeout, env=others | python)
    if isinstance(exited, NoVerdict):
        return exited
    report = attach.read_reports(scratch, root)
    extra, _ = read_junit(str(fallback), {}, root=root, folder=folder)
    report = Report(report.cases + extra.cases, report.given or extra.given, report.cut_short)
    for other in path_shims.read_reports(scratch, root):
        report.cases += other.cases
        report.given |= other.given
        report.cut_short |= other.cut_short
    return Attempt(exited, report)
