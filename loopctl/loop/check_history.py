"""Sets the findings of each --check beside its earlier ones, and beside the code at the start."""

from collections.abc import Callable, Mapping, Sequence, Set
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from loopctl.judge.ledger import Moves, compare
from loopctl.judge.masking import with_masked
from loopctl.model.findings import Finding, flatten
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Measured, Outcome
from loopctl.shortcuts.versions import SnapshotFiles, read_disk
from loopctl.workspace.snapshots import Snapshots


def follow_checks(
    outcomes: Sequence[Outcome], loop: Loop, snapshots: Snapshots, tree: str, moves: Moves, since_start: Moves
) -> list[Outcome]:
    """Return the outcomes, with each check's findings placed in the start's code, and those that it masks."""
    failed = {o.source for o in outcomes if isinstance(o, Measured) and o.findings and "check" in o.kinds}
    if not failed:
        return list(outcomes)
    changed, edited = (snapshots.differences(old, tree).paths for old in (loop.start.tree, loop.work.tree))
    root, ledger = Path(loop.terms.scope.root), loop.results.standing.ledger
    origins = {new: old for old, new in since_start.items()}
    start = cache(lambda: SnapshotFiles(root, snapshots, loop.start.tree, {}))

    @cache
    def start_lines(path: str) -> Mapping[int, int] | None:
        """Return None if the file has not changed."""
        if path not in changed:
            return None
        return _same_lines(start().text(origins.get(path, path)) or "", read_disk(root / path) or "")

    def followed(outcome: Measured) -> Measured:
        earlier = [
            f.but(path=moves.get(f.path, f.path)) for f in flatten(ledger.open) if f.source == outcome.source
        ]
        return outcome.but(findings=tuple(_follow(earlier, outcome.findings, edited, start_lines)))

    return [followed(o) if isinstance(o, Measured) and o.source in failed else o for o in outcomes]


def _follow(
    earlier: Sequence[Finding],
    found: Sequence[Finding],
    edited: Set[str],
    start_lines: Callable[[str], Mapping[int, int] | None],
) -> list[Finding]:
    @cache
    def kept(path: str) -> Set[int] | None:
        return None if (lines := start_lines(path)) is None else set(lines.values())

    def placed(finding: Finding) -> Finding:
        if not finding.start_line or (lines := start_lines(finding.path)) is None:
            return finding
        return finding.but(start_line=lines.get(finding.line, 0) if finding.line else int(bool(lines)))

    def is_intact(finding: Finding) -> bool:
        return (lines := kept(finding.path)) is None or finding.start_line in lines

    now = list(map(placed, found))
    return with_masked(earlier, now, compare(earlier, now, {}).fixed, edited, is_intact)


def _same_lines(before: str, after: str) -> dict[int, int]:
    """Map the number of each line that is unchanged to the number that it had."""
    old, new = before.split("\n"), after.split("\n")
    matcher = SequenceMatcher(None, old, new)
    return {to + n + 1: at + n + 1 for at, to, size in matcher.get_matching_blocks() for n in range(size)}
