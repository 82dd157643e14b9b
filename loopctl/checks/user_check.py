"""--check: a command that must exit 0."""

from dataclasses import dataclass

from loopctl.checks.check import Context
from loopctl.checks.suite.shell import NoVerdict, describe_exit, execute
from loopctl.formats.output import encodable
from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured, Outcome, Unavailable


@dataclass(frozen=True)
class Command:
    """A command that must exit 0."""

    command: str

    def run(self, at: Context) -> Outcome:
        at.progress(f"Running {self.command}")
        result = execute(self.command, root=at.folder, folder=at.folder, timeout=at.timeout)
        if isinstance(result, NoVerdict):
            return Unavailable(source="check", kinds=("check",), reason=result.reason, missing=result.missing)
        if result.code == 0:
            return Measured(source="check", kinds=("check",))
        subject, message = encodable(self.command), describe_exit(self.command, result)
        failure = Finding(kind="check", source="check", rule="check-failed", subject=subject, message=message)
        return Measured(source="check", kinds=("check",), findings=(failure,))
