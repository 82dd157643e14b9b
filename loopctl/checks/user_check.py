"""--check: a command that must exit 0. When it does not, each thing that its output names is a finding."""

import hashlib
import re
import signal
from dataclasses import dataclass
from typing import TYPE_CHECKING

from loopctl.checks.check import Context
from loopctl.checks.suite.shell import Exited, NoVerdict, describe_exit, execute, quoted
from loopctl.formats.output import encodable
from loopctl.model.findings import CHECK_FAILED, Finding
from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.printing import one_line, shorten
from loopctl.workspace.limits import PastLimit

if TYPE_CHECKING:
    from loopctl.formats.diagnostic import Diagnostic

MOST_FINDINGS = 2000
_KEPT_BYTES = 8 << 20
_WHOLE = "check"
"""The source in a loop that was stored when a check was always one finding."""
# A shell gives 128 and the signal's number.
_KILLED = {128 + number for number in (signal.SIGABRT, signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM)}
# Numbers such as lines and times, addresses and hashes, and temporary files.
_VARYING = re.compile(r"\b\d[\w.]*|\b(?=[a-f]{0,64}\d)[\da-f]{4,64}\b|/(?:tmp|var/folders)/\S+")


@dataclass(frozen=True)
class Command:
    """A command that must exit 0."""

    command: str

    def run(self, at: Context) -> Outcome:
        at.progress(f"Running {self.command}")
        is_whole = any(f.source == _WHOLE and f.subject == encodable(self.command) for f in at.earlier)
        source = _WHOLE if is_whole else self._source()
        result = execute(self.command, root=at.folder, folder=at.folder, timeout=at.timeout, keep=_KEPT_BYTES)
        if isinstance(result, NoVerdict):
            return Unavailable(source=source, kinds=("check",), reason=result.reason, missing=result.missing)
        if result.code == 0:
            return Measured(source=source, kinds=("check",))
        try:
            findings = [self._failure(source, result)] if is_whole else self._read(source, result, at)
        except PastLimit as refusal:
            reason = (
                f"The SARIF report of {quoted(self.command)} {refusal.strerror}. Have it print plain lines."
            )
            return Unavailable(source=source, kinds=("check",), reason=reason)
        return Measured(source=source, kinds=("check",), findings=tuple(findings))

    def _source(self) -> str:
        """Name the command, so that each check has books of its own."""
        if (label := one_line(self.command, 80)) != self.command:
            label += " #" + hashlib.sha256(encodable(self.command).encode()).hexdigest()[:6]
        return f"check: {label}"

    def _read(self, source: str, result: Exited, at: Context) -> list[Finding]:
        # Only a Stop hook whose check fails needs these.
        from loopctl.checks.printed_paths import PrintedPaths
        from loopctl.formats.diagnostics import read_diagnostics, shows_a_crash
        from loopctl.formats.diagnostics_json import is_sarif

        found = read_diagnostics(result.output, PrintedPaths(at.scope, self.command, result.output).locate)
        if result.is_cut and not found and is_sarif(result.output):
            raise PastLimit("", f"is larger than {_KEPT_BYTES >> 20} MB, the limit for a check's output")
        findings = [_finding(source, each, at.scope.root) for each in found[:MOST_FINDINGS]]
        if more := len(found) - len(findings):
            message = f"{quoted(self.command)} names {more:,} more. Run it to see them."
            findings.append(
                Finding(kind="check", source=source, rule="more", subject="more", message=message)
            )
        if not found or result.code < 0 or result.code in _KILLED or shows_a_crash(result.output):
            findings.append(self._failure(source, result).but(partial=True))
        return findings

    def _failure(self, source: str, result: Exited) -> Finding:
        subject, message = encodable(self.command), describe_exit(self.command, result)
        return Finding(kind="check", source=source, rule=CHECK_FAILED, subject=subject, message=message)


def _finding(source: str, found: "Diagnostic", root: str) -> Finding:
    message = shorten(found.message.replace(f"{root}/", ""), 500)
    # The words are sorted, since checkers print a union's members in the order in which they met them.
    words = sorted(re.findall(r"\w+|[^\w\s]", _VARYING.sub("0", message.partition("\n")[0])))
    return Finding(
        kind="check",
        source=source,
        rule=one_line(found.rule, 80) or "check",
        message=message,
        path=found.path,
        line=found.line,
        column=found.column,
        subject=hashlib.sha256(" ".join(words).encode()).hexdigest()[:12],
        partial=found.stops,
        start_line=max(found.line, 1),
    )
