"""One test's result, whichever runner gave it, and the finding for one that failed."""

import re
import textwrap
from dataclasses import dataclass, field
from typing import Literal

from loopctl.formats.output import plain_text, shorten
from loopctl.model.findings import Finding
from loopctl.secrets.tokens import mask_secrets

# A file that could not be collected or imported is "broken".
Status = Literal["passed", "failed", "skipped", "broken"]

_FAILING = ("failed", "broken")
_DETAIL_LINES = 8
_TRACEBACK = "Traceback (most recent call last):\n"
_PYTHON_FRAME = re.compile(r' *File "(.*)", line (\d+).*\n(?:    (.*)\n)?(?:    .*\n)*')
_ERROR = re.compile(r"\s*[\w.]*(Error|Exception)\b|error: ")
_OWN_PYTEST_FRAME = re.compile(r"(?!.*/lib/python)\S.*?\.py:\d+(?=:)")
_FOREIGN_FRAME = re.compile(
    r"\s*(at|❯) .*(node_modules|node:|<anonymous>\)?$|\(index \d+\)$|org\.junit|java\.base)"  # noqa: RUF001
    r"|Node\.js v[\d.]+$"
)


@dataclass(frozen=True)
class Case:
    path: str
    name: str
    status: Status
    cause: str = ""
    detail: str = ""
    line: int = 0
    """The line on which the test is defined."""


@dataclass
class Report:
    """The results of one run of a test command."""

    cases: list[Case] = field(default_factory=list[Case])
    given: bool = False
    """A runner reported, even if on no test."""
    cut_short: bool = False
    """A runner began and did not reach its end."""

    def add(self, other: "Report") -> None:
        """Take in another runner's results. A test that fails in several environments is one failure."""
        failed = {(case.path, case.name, case.status) for case in self.cases if case.status in _FAILING}
        self.cases += [case for case in other.cases if (case.path, case.name, case.status) not in failed]
        self.given |= other.given
        self.cut_short |= other.cut_short


def finding_for(case: Case) -> Finding:
    """Turn a failed or broken test into a finding, with its cause and a few lines of detail."""
    detail = plain_text(case.detail)
    useful, places = _useful_lines(detail)
    lines = mask_secrets("\n".join([*useful, *places])).split("\n")
    candidates = (*mask_secrets(plain_text(case.cause)).split("\n"), *filter(_ERROR.match, lines), *lines)
    cause = next((line.strip() for line in candidates if line.strip()), "failed")
    rest = textwrap.dedent("\n".join(line for line in lines if line.strip() != cause)).splitlines()
    if (excess := len(rest) - _DETAIL_LINES) > 1:
        kept = _DETAIL_LINES - len(places)
        rest[kept : kept + excess] = [f"({excess} more lines)"]
    broken = case.status == "broken"
    title = "could not be collected" if broken else " ".join(plain_text(case.name).split())
    return Finding(
        kind="test",
        source="tests",
        rule="collection-error" if broken else "test-failed",
        path=case.path,
        line=_failing_line(case.path, detail) or case.line,
        # With no file to tell two of them apart, the report's own name must.
        subject="collection" if broken and case.path else case.name,
        message="\n".join(map(shorten, [f"{title}: {shorten(cause, 160)}", *rest])),
    )


def _useful_lines(detail: str) -> tuple[list[str], list[str]]:
    """Return the lines of a failure that are about the project's own code: what went wrong, and where."""
    if _TRACEBACK in detail and not re.search(r"^E   ", detail, re.MULTILINE):
        return _from_traceback(detail.rpartition(_TRACEBACK)[2] + "\n")
    if "Jest encountered an unexpected token" in detail:  # a page of general advice comes first
        detail = detail.partition("Details:")[2] or detail
    lines = [line for line in detail.split("\n") if line.strip() and not _FOREIGN_FRAME.match(line)]
    # In a pytest traceback, "E" marks the error and ">" the failing statement; the rest is source.
    errors = [line[1:] for line in lines if line.startswith("E   ")]
    if not errors:
        return lines, []
    statements = [f"   > {line[1:].strip()}" for line in lines if re.match(r">   (?!.*fixtures)", line)]
    places = [f"   at {match[0]}" for line in lines if (match := _OWN_PYTEST_FRAME.match(line))]
    return errors, [*statements[-1:], *places[1:][-1:]]


def _from_traceback(text: str) -> tuple[list[str], list[str]]:
    """Put Python's error first, and then the innermost statement of the project's own."""
    frames = list(_PYTHON_FRAME.finditer(text))
    error = [line for line in text[frames[-1].end() if frames else 0 :].split("\n") if line.strip()]
    own = [frame for frame in frames if not re.search(r"/lib/python|^<", frame[1])]
    places = [f"> {own[-1][3] or ''}".strip(), f"at {own[-1][1]}:{own[-1][2]}"] if own else []
    return error, places if len(own) > 1 else places[:1]


def _failing_line(path: str, detail: str) -> int:
    name = re.escape(path.rpartition("/")[2])
    match = re.search(rf'(?<![\w.-]){name}(?::|", line )(\d{{1,9}})', detail) if path else None
    return int(match[1]) if match else 0
