"""Says what accepted work rests on, in the same words everywhere."""

from collections.abc import Sequence

from loopctl.model.loop import Loop
from loopctl.model.proof import Basis, Evidence
from loopctl.printing import one_line, some_of

NOT_A_PROOF = "Passing tests and checks show that nothing they cover is broken, not that a task is done."
_WORDS: dict[Basis, str] = {
    "proof": "its own proof",
    "reviewer": "the reviewer",
    "replay": "replay of the start's tests",
    "tests": "tests",
    "checks": "other checks",
}
_NAMED = 5


def in_words(evidence: Evidence) -> str:
    words = {**_WORDS, "checks": "other checks" if "tests" in evidence.rests_on else "checks"}
    bases = ", ".join(words[basis] for basis in _WORDS if basis in evidence.rests_on)
    return (bases or "only the agent's word") + " (unverified: nothing was changed)" * evidence.unchanged


def subject_of(loop: Loop, evidence: Evidence) -> str:
    """Name what was claimed: a task of the plan, or else the loop's own task."""
    if evidence.number:
        return one_line(evidence.task, 100)
    are_parts_named = any(each.number for each in loop.results.standing.accepted_claims)
    return "The changes after the last tick" if are_parts_named else "The task"


def summed_up(loop: Loop) -> list[tuple[str, str]]:
    """Return each accepted claim and what it rests on. Of many, those that are alike go together."""
    claims = loop.results.standing.accepted_claims
    if len(claims) <= _NAMED:
        return [(subject_of(loop, each), in_words(each)) for each in claims]
    alike: dict[str, list[str]] = {}
    for each in sorted(claims, key=lambda each: (not is_unverified(each), len(each.rests_on))):
        alike.setdefault(in_words(each), []).append(one_line(subject_of(loop, each), 40))
    return [(_several(names), words) for words, names in alike.items()]


def is_unverified(evidence: Evidence) -> bool:
    """Tell whether nothing was measured. A reviewer may refuse work, and never verifies it."""
    return evidence.unchanged or set(evidence.rests_on) <= {"reviewer"}


def caveat(claims: Sequence[Evidence]) -> str:
    """Return the warning, if a claim has only what would hold as well had the work not been done."""
    return NOT_A_PROOF * any(
        each.rests_on and not {"proof", "reviewer"} & {*each.rests_on} for each in claims
    )


def evidence_lines(loop: Loop) -> list[str]:
    """Write it for the last message. A loop that has accepted nothing has no lines."""
    rows = [f"  {subject}: {words}" for subject, words in summed_up(loop)]
    head = "The verdict rests on:" if loop.status.state == "complete" else "The accepted work rests on:"
    note = caveat(loop.results.standing.accepted_claims)
    return [head, *rows, *[f"  {note}"] * bool(note)] if rows else []


def _several(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names)} tasks ({some_of(names, 2)})"
