"""Enters what came of examining an iteration's claims: why they are refused, or what they rest on."""

from collections.abc import Sequence

from loopctl.judge.verdict import Facts
from loopctl.model.findings import flatten
from loopctl.model.judge_state import JudgeState
from loopctl.model.outcomes import suite_result
from loopctl.model.proof import WHOLE_TASK, Basis, Evidence
from loopctl.model.terms import Criteria

FIX_ROUNDS = 2


def with_refusals(now: JudgeState, facts: Facts) -> JudgeState:
    """Put in this iteration's refusals. Objections stand until the reviewer has looked again."""
    found = facts.examination
    earlier = () if found.is_reviewed else now.objections
    now = now.but(refusals=(*found.refusals, *earlier))
    if any(refusal.by == "change" for refusal in found.refusals):
        return now.but(sent_back=tuple(sorted({*now.sent_back, *found.claims})))
    if found.is_reviewed and found.refusals:
        rounds = {claim: now.review_rounds.get(claim, 0) + 1 for claim in found.claims}
        return now.but(review_rounds=now.review_rounds | rounds, objected_tree=facts.tree_after_checks)
    return now


def with_evidence(criteria: Criteria, now: JudgeState, facts: Facts, claims: Sequence[str]) -> JudgeState:
    """Note what each accepted claim rests on. The whole task needs no entry beside those of its parts."""
    found, tests = facts.examination, suite_result(facts.outcomes)
    entries = now.agenda.entries if now.agenda else {}
    numbers = [claim for claim in claims if claim != WHOLE_TASK] or [*claims] * bool(found.claims)

    def evidence(number: str) -> Evidence:
        bases: list[tuple[object, Basis]] = [
            (tests and (tests.tests_run or tests.suites), "tests"),
            (criteria.flags.keys() - {"task", "test"}, "checks"),
            (_has_passed_replay(now), "replay"),
            (number in found.proven, "proof"),
            (found.is_reviewed, "reviewer"),
        ]
        # The checks held before a claim that changed nothing, so they say nothing about it.
        is_moot = {"tests", "checks", "replay"} if found.unchanged else set[str]()
        rests_on: list[Basis] = [basis for holds, basis in bases if holds and basis not in is_moot]
        name = entries[number].task.name if number in entries else found.names.get(number, "")
        return Evidence(
            number=number,
            task=name,
            iteration=now.iteration,
            rests_on=tuple(rests_on),
            unchanged=found.unchanged,
        )

    kept = (each for each in now.evidence if each.number not in numbers)
    return now.but(
        evidence=(*kept, *map(evidence, numbers)),
        sent_back=tuple(claim for claim in now.sent_back if claim not in claims),
        review_rounds={claim: n for claim, n in now.review_rounds.items() if claim not in claims},
    )


def _has_passed_replay(now: JudgeState) -> bool:
    """Tell whether replay ran, and refutes nothing. An order or an exception may let through what it does."""
    if not (replay := now.replay) or replay.problem or replay.unproven:
        return False
    was_red, is_red = (
        {(f.path, f.subject) for f in flatten(files) if f.kind == "test"}
        for files in (now.ledger.start, now.ledger.open)
    )
    return (was_red - is_red).isdisjoint((failure.path, failure.subject) for failure in replay.failures)


def is_out_of_rounds(now: JudgeState) -> bool:
    return bool(now.objections) and max(now.review_rounds.values(), default=0) > FIX_ROUNDS


def objections_in_words(now: JudgeState) -> str:
    places = ((":".join(str(part) for part in (o.path, o.line) if part), o.reason) for o in now.objections)
    return "; ".join(f"{place} {reason}".strip() for place, reason in places)
