"""--check: a command that must exit 0."""

from pathlib import Path

from loopctl.checks.suite.shell import NoVerdict, describe_exit, execute
from loopctl.formats.output import encodable
from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured, Outcome, Unavailable


def run_check(command: str, *, folder: Path, timeout: float) -> Outcome:
    result = execute(command, root=folder, folder=folder, timeout=timeout)
    if isinstance(result, NoVerdict):
        return Unavailable(source="check", kinds=("check",), reason=result.reason, missing=result.missing)
    if result.code == 0:
        return Measured(source="check", kinds=("check",))
    failure = Finding(
        kind="check",
        source="check",
        rule="check-failed",
        subject=encodable(command),
        message=describe_exit(command, result),
    )
    return Measured(source="check", kinds=("check",), findings=(failure,))
