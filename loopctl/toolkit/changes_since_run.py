"""Feedback after edits, as changes to what a checker's command found when it last ran.

A server neither sees all that the command does, nor words it alike, so it is asked only what has changed.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from loopctl.judge.ledger import compare
from loopctl.model.findings import ByFile, Finding, by_file, signature
from loopctl.model.outcomes import Measured
from loopctl.toolkit.checker import measured
from loopctl.toolkit.command import measure
from loopctl.toolkit.tool import SYNTAX, CheckerSpec, Package
from loopctl.workspace.tree import Changes

_LIKENESSES: tuple[Callable[[Finding], object], ...] = (
    lambda f: (f.line, signature(f)),
    lambda f: (f.line, f.kind, f.rule),
    signature,
    lambda f: (f.line, f.kind),
)


class Live(Protocol):
    """A server that says what it sees in the files as they are now."""

    def sync(self, changes: Changes) -> None: ...

    def files(self) -> Sequence[str]: ...

    def diagnose(self, path: str) -> Measured:
        """Report on a file. One that it cannot see is not among those `checked`."""
        ...

    def sweep(self) -> dict[str, Measured]: ...

    def stands_alone(self, path: str) -> bool:
        """Whether an error in this file can hide none in others."""
        ...

    def close(self) -> None: ...


@dataclass
class Memory:
    """What is known of a package between runs. It outlives a server, which new settings replace."""

    measured: Measured | None = None
    """A run of the command that no server has taken up yet."""
    told: dict[str, list[Finding]] = field(default_factory=dict[str, list[Finding]])
    """Findings that were given out in the server's words since the last measurement."""
    broken: dict[str, float] = field(default_factory=dict[str, float])
    """For each file with an error that the command has not seen, the time of the edit that brought it."""


@dataclass(frozen=True)
class _Anchor:
    """The same files, as the command and the server saw them."""

    exact: ByFile
    blind: frozenset[str]
    view: dict[str, Measured]


_memories: dict[tuple[str, Path], Memory] = {}


def note_measurement(spec: CheckerSpec, package: Package, result: Measured) -> None:
    memory = memory_of(spec, package)
    memory.measured, memory.told, memory.broken = result, {}, {}


def memory_of(spec: CheckerSpec, package: Package) -> Memory:
    return _memories.setdefault((spec.name, package.folder), Memory())


class AnchoredServer:
    """Applies the changes that a language server sees to the command's last findings."""

    def __init__(self, spec: CheckerSpec, package: Package, live: Live, timeout: float) -> None:
        self._spec, self._package, self._live, self._timeout = spec, package, live, timeout
        self._memory = memory_of(spec, package)
        self._anchor: _Anchor | None = None
        self._view: dict[str, Measured] | None = None
        self._failing: set[str] = set()
        self._unparsed: set[str] = set()
        self._last_edit = 0.0
        self._edited: dict[str, float] = {}

    def sync(self, changes: Changes) -> None:
        self._take_up_measurement()
        self._view, self._last_edit = None, time.monotonic()
        self._edited |= dict.fromkeys(changes.paths, self._last_edit)
        if changes.deleted:
            # Only the command can word a moved file's findings as they were.
            self._anchor = None
        self._live.sync(changes)

    def files(self) -> Sequence[str]:
        return self._live.files()

    def diagnose(self, path: str) -> Measured:
        self._take_up_measurement()
        anchor = self._anchor or self._run_command()
        exact, now, then = anchor.exact.get(path, ()), self._live.diagnose(path), anchor.view.get(path)
        is_blind = path in anchor.blind
        if now.checked and (then is None or then.checked):
            is_blind |= self._note_faults(path, now, then)
            before, after = self._gist(then) if then else [], self._gist(now)
            if self._spec.is_compiled and self._unparsed:
                # All else that has changed may only follow from the syntax error.
                after = [*(f for f in after if f.rule == SYNTAX), *(f for f in before if f.rule != SYNTAX)]
            exact = self._revised(path, exact, before, after)
            is_blind |= self._may_follow_new_error(path)
            if not is_blind and self._needs_confirming(path, before, after):
                self._run_command()
                return self.diagnose(path)
        return measured(self._spec.name, exact, [path] if is_blind else [])

    def matches_command(self, found: Sequence[Finding]) -> bool:
        """Answer no, and note what the server says now, since the command runs next."""
        self._take_up_measurement()
        self._view = self._live.sweep()
        return False

    def close(self) -> None:
        self._live.close()

    def _revised(
        self, path: str, exact: Sequence[Finding], then: list[Finding], now: list[Finding]
    ) -> tuple[Finding, ...]:
        step = compare(then, now, {})
        gone = set(map(id, step.fixed))
        if self._spec.is_compiled and self._failing:
            gone -= {id(finding) for finding in step.fixed if finding.kind != "error"}
        twins = _pair(exact, then)
        kept = [f for number, f in enumerate(exact) if id(twins.get(number)) not in gone]
        # The server may only now have come to see what the command saw all along.
        unseen = [f for number, f in enumerate(exact) if number not in twins]
        late = set(map(id, _pair(unseen, step.broke).values()))
        self._memory.told[path] = new = [finding for finding in step.broke if id(finding) not in late]
        if any(finding.kind == "error" for finding in new) and not self._live.stands_alone(path):
            self._memory.broken.setdefault(path, self._last_edit)
        else:
            self._memory.broken.pop(path, None)
        return (*kept, *new)

    def _needs_confirming(self, path: str, then: list[Finding], now: list[Finding]) -> bool:
        if not self._spec.misses_errors or path in self._edited:
            return False
        return any(finding.kind == "error" for finding in compare(then, now, {}).fixed)

    def _may_follow_new_error(self, path: str) -> bool:
        """Whether another file broke after this one's last edit. Uses of what is broken raise no errors."""
        root, edited = self._package.root, self._edited.get(path, 0.0)
        return any(
            since > edited and other != path and (root / other).exists()
            for (source, folder), memory in list(_memories.items())
            if source == self._spec.name and folder.is_relative_to(root)
            for other, since in memory.broken.items()
        )

    def _note_faults(self, path: str, now: Measured, then: Measured | None) -> bool:
        """Tell whether the server's findings for the file may be hidden, by a fault there or elsewhere."""
        fails = any(finding.kind == "error" for finding in now.findings)
        (self._failing.add if fails else self._failing.discard)(path)
        is_new = now.blind and not (then and then.blind)
        (self._unparsed.add if is_new else self._unparsed.discard)(path)
        return bool(now.blind or (self._spec.is_compiled and self._unparsed))

    def _gist(self, report: Measured) -> list[Finding]:
        """Return the findings, less a compiled language's syntax errors that follow from the first."""
        syntax = [f for f in report.findings if f.rule == SYNTAX] if self._spec.is_compiled else []
        return [*syntax[:1], *(finding for finding in report.findings if finding not in syntax)]

    def _take_up_measurement(self) -> None:
        if result := self._memory.measured:
            self._memory.measured = self._anchor = None
            if self._view is not None:
                self._set_anchor(result.findings, result.blind, self._view)

    def _run_command(self) -> _Anchor:
        view = self._live.sweep()
        result = measure(self._spec, self._package, list(view), self._timeout)
        told, files = self._memory.told, by_file(result.findings)
        moved = [finding for path in told.keys() - view.keys() for finding in told.pop(path)]
        findings: list[Finding] = []
        for path, exact in files.items():
            twins = _pair(exact, told.get(path, moved))
            findings += (twins.get(number, f).but(path=path) for number, f in enumerate(exact))
        return self._set_anchor(findings, result.blind, view)

    def _set_anchor(
        self, findings: Sequence[Finding], blind: Sequence[str], view: dict[str, Measured]
    ) -> _Anchor:
        self._anchor = _Anchor(by_file(findings), frozenset(blind), view)
        self._failing = {f.path for report in view.values() for f in report.findings if f.kind == "error"}
        self._unparsed, self._edited = set(), {}
        return self._anchor


def _pair(exact: Sequence[Finding], seen: Sequence[Finding]) -> dict[int, Finding]:
    """Map the position of each of the command's findings to the server's one about the same thing."""
    twins: dict[int, Finding] = {}
    taken: set[int] = set()
    for likeness in _LIKENESSES:
        free: dict[object, list[Finding]] = {}
        for finding in reversed(seen):
            if id(finding) not in taken:
                free.setdefault(likeness(finding), []).append(finding)
        for number, finding in enumerate(exact):
            if number not in twins and (alike := free.get(likeness(finding))):
                twins[number] = alike.pop()
                taken.add(id(twins[number]))
    # Two parsers seldom stumble at the same place, or equally often.
    if stumble := next((finding for finding in seen if finding.rule == SYNTAX), None):
        twins = {number: stumble for number, f in enumerate(exact) if f.rule == SYNTAX} | twins
    return twins
