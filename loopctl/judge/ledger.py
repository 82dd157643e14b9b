"""Keeps the books on findings: which remain from the start, and which are fixed, new or returned."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from loopctl.judge.hiding import behind_shortcuts, out_of_sight, unrun_tests
from loopctl.judge.masking import newly_cleared
from loopctl.judge.orders.matching import is_same_test
from loopctl.model.findings import ByFile, Finding, by_file, flatten, signature
from loopctl.model.judge_state import Ledger, identity_of
from loopctl.model.outcomes import Measured, Outcome, Unavailable, findings_of, suite_result

Moves = Mapping[str, str]
"""From a file's old path to its new one."""
_NO_MOVES: Moves = {}


@dataclass(frozen=True)
class Books:
    remaining: list[Finding]
    fixed: list[Finding]
    new: list[Finding]
    returned: list[Finding]


@dataclass(frozen=True)
class Change:
    """The difference that one step made."""

    fixed: list[Finding]
    broke: list[Finding]


def open_ledger(outcomes: Sequence[Outcome]) -> Ledger:
    measured = [outcome for outcome in outcomes if isinstance(outcome, Measured)]
    files = by_file(_seen(measured))
    unseen = blind_files(measured)
    return Ledger(start=files, open=files, tests_at_start=suite_result(measured), unseen=unseen)


def blind_files(measured: Iterable[Measured]) -> dict[str, tuple[str, ...]]:
    """Return, by checker, the files whose findings may be hidden."""
    pairs = [(outcome.source, outcome.blind) for outcome in measured if "error" in outcome.kinds]
    return {name: sum((paths for s, paths in pairs if s == name), ()) for name, blind in pairs if blind}


def backdate(ledger: Ledger, findings: Sequence[Finding]) -> Ledger:
    """Enter findings as part of the start: they were there, and no measurement had got as far as them."""
    if not findings:
        return ledger
    at_start = (f.but(path=ledger.origins.get(f.path, f.path)) for f in findings)
    start, still_open = [*flatten(ledger.start), *at_start], [*flatten(ledger.open), *findings]
    tests, failures = ledger.tests_at_start, [f for f in findings if f.rule == "test-failed"]
    if tests and failures:
        ran = {
            p: (*tests.tests_run.get(p, ()), *(f.subject for f in fs)) for p, fs in by_file(failures).items()
        }
        tests = tests.but(findings=(*tests.findings, *failures), tests_run=tests.tests_run | ran)
    return ledger.but(start=by_file(start), open=by_file(still_open), tests_at_start=tests)


def enter(
    ledger: Ledger,
    outcomes: Sequence[Outcome],
    moves: Moves,
    since_start: Moves = _NO_MOVES,
    *,
    deleted: Collection[str] = (),
    tests_may_go: bool = False,
    old_tests_may_fail: bool = False,
    is_replayed: bool = False,
    excused: Sequence[Finding] = (),
) -> Ledger:
    """Return the ledger after a measurement of the whole scope. `excused` shortcuts hide nothing."""
    measured = [outcome for outcome in outcomes if isinstance(outcome, Measured)]
    failed = {outcome.source for outcome in outcomes if isinstance(outcome, Unavailable)}
    before, ledger = ledger, ledger.but(origins=_follow(ledger.origins, moves, since_start))
    seen = _seen(measured, flatten(ledger.open))
    change = compare(flatten(ledger.open), seen, moves)
    gone = change.fixed
    unseen = out_of_sight(gone, measured) | {finding for finding in gone if finding.source in failed}
    if not tests_may_go:
        at_start = ledger.tests_at_start.tests_run if ledger.tests_at_start else {}
        # A failure that may stay for good must not keep the agent's own tests open for good.
        lasting = _starting_counts(ledger) if old_tests_may_fail else ()
        is_red = any(f.kind == "test" and ledger.identity(f) not in lasting for f in seen)
        unrun = unrun_tests(
            gone,
            at_start,
            ledger.origins,
            measured,
            deleted,
            may_be_cut_short=is_red,
            is_replayed=is_replayed,
        )
        by_path = by_file(excused)
        unseen |= {f for f in unrun if not any(is_same_test(s, f) for s in by_path.get(f.path, ()))}
    held = behind_shortcuts(gone, _shortcuts([*seen, *unseen]), _shortcuts(change.broke))
    hidden = _hidden(gone, unseen, held)

    present = Counter(map(ledger.identity, [*seen, *hidden]))
    fewest = {
        identity: min(present[identity], ledger.fewest.get(identity, at_start))
        for identity, at_start in _starting_counts(ledger).items()
        if identity in ledger.fewest or present[identity] < at_start
    }
    after = ledger.but(open=by_file([*seen, *hidden]), fewest=fewest)
    return after.but(cleared=ledger.cleared | dict.fromkeys(newly_cleared(before, after), True))


def revise(
    files: ByFile,
    reports: Mapping[tuple[str, str], Measured],
    deleted: Set[str],
    added: Sequence[Finding] = (),
) -> tuple[ByFile, Change]:
    """Update the findings by file after some were checked again. A report is for one source and path.

    `added` are the shortcuts that what vanishes now may be due to.
    """
    touched = {path for _, path in reports} | deleted
    earlier = [finding for path in touched for finding in files.get(path, ())]
    stale = [f for f in earlier if (f.source, f.path) in reports or (f.path in deleted and not f.subject)]
    measured = list(reports.values())
    seen = _seen(measured, stale)
    moves = infer_moves(by_file(stale), by_file(seen), deleted, touched - files.keys())
    change = compare(stale, seen, moves)
    unseen = out_of_sight(change.fixed, measured)
    held = behind_shortcuts(change.fixed, _shortcuts(flatten(files)), added) if change.fixed else {}
    replaced = set(stale)
    kept = [finding for finding in earlier if finding not in replaced]
    revised = by_file([*kept, *seen, *_hidden(change.fixed, unseen, held)])
    untouched = {path: group for path, group in files.items() if path not in touched}
    fixed = [finding for finding in change.fixed if finding not in unseen and finding not in held]
    return untouched | revised, Change(fixed, change.broke)


def without_shortcuts(files: ByFile, kinds: Collection[str]) -> ByFile:
    """Return the findings, less the shortcuts of these kinds and what they hide."""
    present = flatten(files)
    dropped = {signature(finding) for finding in _shortcuts(present) if finding.rule in kinds}
    return by_file(f for f in present if f.hidden_by not in dropped and signature(f) not in dropped)


def books(ledger: Ledger) -> Books:
    start, present = flatten(ledger.start), flatten(ledger.open)
    surplus, missing = _unmatched(present, start, ledger.origins)
    new = {id(finding) for finding in surplus}
    never_fixed = _starting_counts(ledger)
    never_fixed.subtract({key: never_fixed[key] - lowest for key, lowest in ledger.fewest.items()})
    result = Books([], missing, surplus, [])
    for finding in present:
        if id(finding) not in new:
            identity = ledger.identity(finding)
            never_fixed[identity] -= 1
            (result.remaining if never_fixed[identity] >= 0 else result.returned).append(finding)
    return result


def fixed_for_the_first_time(before: Ledger, after: Ledger) -> list[Finding]:
    counts = _starting_counts(after)
    lowered = {key for key, lowest in after.fewest.items() if lowest < before.fewest.get(key, counts[key])}
    return [finding for finding in flatten(after.start) if identity_of(finding, {}) in lowered]


def compare(before: Iterable[Finding], after: Iterable[Finding], moves: Moves) -> Change:
    """Return what was fixed and what is new. A fixed finding is given under its file's present path."""
    moved = [f.but(path=moves[f.path]) if f.path in moves else f for f in before]
    broke, fixed = _unmatched(after, moved, {})
    return Change(fixed, broke)


def infer_moves(
    before: ByFile, after: ByFile, deleted: Iterable[str], created: Iterable[str]
) -> dict[str, str]:
    """Pair each deleted file with the new one in which most of its findings turn up again."""
    candidates = {path: Counter(map(signature, after[path])) for path in sorted(created) if path in after}
    moves: dict[str, str] = {}
    for old in sorted(path for path in deleted if path in before):
        had = Counter(map(signature, before[old]))
        name = old.rpartition("/")[2]
        ranked = [((had & has).total(), new.endswith(name), new) for new, has in candidates.items()]
        shared, _, new = max(ranked, default=(0, False, ""))
        if shared:
            moves[old] = new
            del candidates[new]
    return moves


def _starting_counts(ledger: Ledger) -> Counter[str]:
    return Counter(identity_of(finding, {}) for finding in flatten(ledger.start))


def _unmatched(
    now: Iterable[Finding], before: Iterable[Finding], origins: Moves
) -> tuple[list[Finding], list[Finding]]:
    """Return what each side has beyond the other. Among equals, those on the same line are paired first."""

    def beyond(these: Sequence[tuple[str, Finding]], those: Sequence[tuple[str, Finding]]) -> list[Finding]:
        excess = Counter(key for key, _ in these) - Counter(key for key, _ in those)
        places = {(key, finding.line) for key, finding in those if key in excess}
        candidates = [(key, finding) for key, finding in these if key in excess]
        extra: list[Finding] = []
        for key, finding in sorted(candidates, key=lambda pair: (pair[0], pair[1].line) in places):
            if excess[key] > 0:
                excess[key] -= 1
                extra.append(finding)
        return extra

    left, right = [(identity_of(f, origins), f) for f in now], [(identity_of(f, {}), f) for f in before]
    return beyond(left, right), beyond(right, left)


def _follow(origins: Mapping[str, str], moves: Moves, since_start: Moves) -> dict[str, str]:
    followed = {path: origin for path, origin in origins.items() if path not in moves}
    followed |= {new: origins.get(old, old) for old, new in moves.items()}
    # A copy in one iteration and a deletion in another is a move only when seen from the start.
    taken = set(followed.values())
    followed = {new: old for old, new in since_start.items() if old not in taken} | followed
    return {path: origin for path, origin in followed.items() if path != origin}


def _seen(measured: Sequence[Measured], earlier: Iterable[Finding] = ()) -> list[Finding]:
    blind = {(outcome.source, path) for outcome in measured for path in outcome.blind}
    # One that was there while its file still parsed is no syntax error, and can be hidden by one.
    sound = {identity_of(f, {}) for f in earlier if not f.partial and (f.source, f.path) in blind}
    return [
        f.but(partial=True) if (f.source, f.path) in blind and identity_of(f, {}) not in sound else f
        for f in findings_of(measured)
    ]


def _hidden(gone: Sequence[Finding], unseen: Set[Finding], held: Mapping[Finding, str]) -> list[Finding]:
    return [f.but(hidden=True, hidden_by=held.get(f, "")) for f in gone if f in unseen or f in held]


def _shortcuts(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.kind == "shortcut"]
