"""Measures work on the tip, and tells the faults of the combination from those that were there anyway."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from loopctl.judge.decision import counted, unmeasured
from loopctl.judge.ledger import books, compare, open_ledger
from loopctl.landing.merge.bench import Bench
from loopctl.landing.merge.pieces import Piece
from loopctl.messages.status import finding_line
from loopctl.model.findings import Finding, flatten
from loopctl.model.outcomes import Outcome


@dataclass(frozen=True)
class Trial:
    tree: str
    """The snapshot of the tip with the work."""
    outcomes: Sequence[Outcome] = ()
    conflicts: dict[str, str] = field(default_factory=dict[str, str])
    faults: Sequence[str] = ()

    @property
    def holds(self) -> bool:
        return not self.conflicts and not self.faults


class Examiner:
    """The tip and the work are measured apart only if the combination has a finding."""

    def __init__(self, bench: Bench, tip: str, *, is_complete: bool) -> None:
        self._bench, self._tip, self._is_complete = bench, tip, is_complete
        self._criteria, self._ledger = bench.loop.terms.criteria, bench.loop.results.standing.ledger
        self._alone: dict[str, list[Finding]] = {}

    def examine(self, piece: Piece, tree: str, proofs: Sequence[str], *, is_last: bool) -> Trial:
        bench = self._bench
        outcomes = bench.measure(self._tip, tree)
        faults = [f"Not measured: {problem}" for problem in unmeasured(self._criteria, outcomes)]
        faults += map(finding_line, self._added(piece, self._counted(outcomes), is_last=is_last))
        if not faults:
            failures = bench.prove(self._tip, tree, list(dict.fromkeys(proofs)))
            # A later task may have outdated an earlier one's proof.
            alone = bench.snapshot_of(piece.judged) if piece.judged and failures else ""
            outdated = bench.prove(piece.base, alone, list(failures)) if alone else {}
            faults = [f"A task's proof did not pass: {failures[c]}" for c in failures if c not in outdated]
        # That folder is about to go.
        place = f"{bench.loop.terms.scope.root}/"
        return Trial(tree, outcomes, faults=[fault.replace(place, "") for fault in faults])

    @property
    def tips_own(self) -> list[Finding]:
        return self._findings_at(self._tip, self._tip)

    def _added(self, piece: Piece, found: list[Finding], *, is_last: bool) -> list[Finding]:
        """Return the findings that neither the tip nor the accepted work has by itself."""
        if not found:
            return []
        at_tip = self.tips_own
        if is_last and (piece.judged or self._is_complete):
            # The tip has all that the loop was there to fix.
            at_tip = _beyond(at_tip, books(self._ledger).fixed)
        if not (added := _beyond(found, at_tip)):
            return []
        if piece.judged:
            own = self._findings_at(piece.base, piece.judged)
        else:
            own = flatten(self._ledger.open) if is_last and self._is_complete else []
        return _beyond(added, _beyond(added, _beyond(found, own)))

    def _findings_at(self, base: str, commit: str) -> list[Finding]:
        if commit not in self._alone:
            self._alone[commit] = self._counted(self._bench.measure(base, self._bench.snapshot_of(commit)))
        return self._alone[commit]

    def _counted(self, outcomes: Sequence[Outcome]) -> list[Finding]:
        """Return the findings that the criteria would count if they were new."""
        return counted(self._criteria, open_ledger(outcomes).but(start={}))


def _beyond(findings: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    return compare(others, findings, {}).broke
