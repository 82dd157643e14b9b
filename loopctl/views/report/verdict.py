"""How the loop ended, on what evidence, and how to measure that again."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from loopctl.judge.decision import counted, marker_required
from loopctl.loop.verifying import is_verifiable
from loopctl.messages import brief
from loopctl.messages.brief import Tone
from loopctl.messages.evidence import caveat, summed_up
from loopctl.messages.status import advice, best_lines, kept_worktrees
from loopctl.model.findings import Finding, Kind, count, flatten
from loopctl.model.loop import Loop
from loopctl.model.terms import SHORTCUT_KINDS
from loopctl.printing import one_line, printable, some_of
from loopctl.views import phrases

# A detected command names this machine's interpreter.
_OWN_PYTHON = re.compile(r"(?<!\S)(?:'/[^']*/|/\S*/)(python[\d.]*)'?(?= -m )")
_ASKED = {
    "proof": "The task's own proof passes",
    "change": "The claim comes with a change",
    "landing": "The work can land",
    "reviewer": "The reviewer has no objection",
}


@dataclass(frozen=True)
class Criterion:
    words: str
    holds: bool | None
    """None if it may not have been measured."""
    evidence: str


@dataclass(frozen=True)
class Basis:
    subject: str
    """A task, or several that are alike."""
    words: str


@dataclass(frozen=True)
class Verdict:
    word: str
    tone: Tone
    reason: str
    criteria: list[Criterion]
    rests_on: list[Basis]
    limit: str
    """What those do not show, if that needs saying."""
    verify: str
    """Measures again on the loop's own terms, where its state is kept."""
    check: str
    """Measures as much of that as needs no state, in any clone."""
    caveats: list[str]


def verdict_of(loop: Loop, drifted: Sequence[str], *, is_pruned: bool) -> Verdict:
    """Word the loop's ending. `drifted` are the files that have changed since the last measurement."""
    reason = phrases.reason_of(loop) or "it has not ended, so this is no verdict yet"
    if not (loop.terms.criteria.draft and loop.status.state == "complete"):
        reason = reason[:1].upper() + reason[1:]
    how = phrases.drift_of(loop).capitalize()
    drift = f"{how} the last measurement, and not covered by this report: {some_of(drifted)}."
    caveats = [
        *([drift] if drifted else []),
        *best_lines(loop),
        *kept_worktrees(loop),
        *advice(loop),
        *loop.caveats,
    ]
    bases = [Basis(*row) for row in summed_up(loop)]
    note = caveat(loop.results.standing.accepted_claims)
    can_verify = is_verifiable(loop) and loop.status.state != "running" and not is_pruned
    verify, check = f"loopctl verify {loop.id}" * can_verify, printable(_check_command(loop))
    caveats = [one_line(each, 1000) for each in caveats]
    return Verdict(*brief.state_of(loop), reason, list(_criteria(loop)), bases, note, verify, check, caveats)


def _criteria(loop: Loop) -> Iterator[Criterion]:
    terms, standing = loop.terms.criteria, loop.results.standing
    if terms.draft:
        return
    # As of the last edit, like the rest of the report.
    now, start = counted(terms, standing.ledger.but(open=loop.results.files)), flatten(standing.ledger.start)
    words: dict[Kind, str] = {
        kind: phrase[:1].upper() + phrase[1:] for kind, phrase in terms.phrases().items()
    }
    commands, suites = (
        ", ".join(f"`{line}`" for line in lines)
        for lines in (terms.checks, [suite.command for suite in terms.suites])
    )
    own: dict[Kind, str] = {
        "test": ("Tests pass: " if terms.tests_pass else "No new test failures: ") + (suites or "none yet"),
        "check": f"Checks exit 0: {commands}",
        "schema": f"Schemas are satisfied: {', '.join(file for file, _ in terms.schemas)}",
    }
    words |= {kind: own[kind] for kind in own if kind in words}
    words["shortcut"] = "No shortcut"
    for kind in words:
        left = [finding for finding in now if finding.kind == kind]
        has_lost_tasks = kind == "task" and bool(standing.agenda and standing.agenda.missing)
        holds = None if kind in standing.unmeasured_kinds else not left and not has_lost_tasks
        evidence = "not measured" if holds is None else _evidence(loop, kind, count(start, kind), left)
        yield Criterion(one_line(words[kind], 500), holds, evidence)
    for by in dict.fromkeys(refusal.by for refusal in standing.refusals):
        yield Criterion(_ASKED[by], False, "the last claim was sent back")
    if marker_required(terms, standing) and loop.status.state != "complete" and not standing.refusals:
        yield Criterion("The agent says that it is done", False, "not while the rest held")


def _evidence(loop: Loop, kind: Kind, before: int, findings: Sequence[Finding]) -> str:
    left, hidden = count(findings, kind), sum(finding.hidden for finding in findings)
    standing = loop.results.standing
    tests = loop.results.last_tests or (None if standing.iteration else standing.ledger.tests_at_start)
    if kind == "task":
        return "{} of {} done".format(*brief.tasks_done(loop))
    if kind == "test" and tests and (ran := sum(map(len, tests.tests_run.values()))):
        skipped = sum(map(len, tests.tests_skipped.values()))
        others = f", {skipped:,} skipped" * bool(skipped) + f", {hidden:,} held open" * bool(hidden)
        old = 0 if loop.terms.criteria.tests_pass else len(tests.findings) - left + hidden
        return (
            f"{ran:,} run, {left - hidden:,} {'newly ' * bool(old)}failing{others}"
            + f", {old:,} from before" * bool(old)
        )
    if kind == "test" and not left and loop.terms.criteria.tests_may_be_absent:
        return "no test was counted"
    if kind == "coverage" and standing.share:
        return standing.share.describe()
    if kind == "shortcut":
        allowed = sum(found.rule in SHORTCUT_KINDS for found in standing.for_review)
        asked = len(standing.undecided)
        return (
            f"{left:,} open"
            + f", {allowed:,} allowed" * bool(allowed)
            + f", {asked:,} to decide" * bool(asked)
        )
    if kind not in (criteria := loop.terms.criteria).strict_kinds:
        old = count(filter(criteria.counts_if_new, flatten(loop.results.files)), kind) - left
        return f"{left:,} new" + f", {old:,} left from before" * bool(old)
    return f"{before:,} → {left:,}"


def _check_command(loop: Loop) -> str:
    terms, scope = loop.terms.criteria, loop.terms.scope
    # With no error at the start, none may be there at all. Otherwise that takes the start to compare with.
    start, tests = flatten(loop.results.standing.ledger.start), loop.results.last_tests
    has_advice = any(map(terms.is_advice, flatten(loop.results.files)))
    has_tests = terms.suites and (not terms.tests_may_be_absent or (tests and tests.tests_run))
    has_tests = has_tests and (terms.tests_pass or not count(start, "test"))
    switches = {
        "--zero-errors": terms.zero_errors
        or ("error" in terms.flags and not (count(start, "error") or has_advice)),
        "--zero-warnings": terms.zero_warnings,
        "--zero-security": terms.zero_security,
        "--tests-pass": has_tests and len(terms.suites) > 1,
    }
    is_one_suite = has_tests and len(terms.suites) == 1
    values = {
        "--test-command": [_OWN_PYTHON.sub(r"\1", suite.command) for suite in terms.suites]
        if is_one_suite
        else [],
        "--junit": [terms.junit] if has_tests else [],
        "--check": terms.checks,
        "--schema": ["=".join(pair) for pair in terms.schemas],
    }
    words = [*(flag for flag, is_on in switches.items() if is_on), *_flags(values)]
    narrowing = _flags({"--path": scope.paths, "--exclude": scope.excludes, "--checker": scope.checkers})
    move = f"cd {shlex.quote(f'./{scope.folder}')} && " * bool(scope.folder)
    return move + shlex.join(["loopctl", "check", *words, *narrowing]) if words else ""


def _flags(values: Mapping[str, Sequence[str | None]]) -> list[str]:
    pairs = ((flag, value) for flag, given in values.items() for value in dict.fromkeys(given) if value)
    return [word for pair in pairs for word in pair]
