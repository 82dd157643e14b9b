"""What the user's decision about an exception does to the judge's state. It needs no measurement."""

from collections import Counter
from collections.abc import Collection, Sequence

from loopctl.judge.decision import counted
from loopctl.judge.excusing import as_finding
from loopctl.model.approvals import Approval
from loopctl.model.findings import Finding, by_file, flatten
from loopctl.model.judge_state import JudgeState
from loopctl.model.terms import Criteria


def approve(criteria: Criteria, standing: JudgeState, ids: Collection[str]) -> JudgeState:
    """Allow these exceptions, also one that was denied before."""
    there = (*standing.undecided, *standing.to_undo)
    allowed = {a.id: a.but(state="allowed") for a in there if a.id in ids}
    were_open = [f for f in flatten(standing.ledger.open) if _is_covered(f, standing.to_undo, ids)]
    ledger = standing.ledger.but(open=by_file(f for f in flatten(standing.ledger.open) if f not in were_open))
    return standing.but(
        approvals=tuple(allowed.get(a.id, a) for a in standing.approvals),
        for_review=(*standing.for_review, *map(as_finding, allowed.values())),
        ledger=ledger,
        score=len(counted(criteria, ledger)),
        debt=dict(Counter(standing.debt) - Counter(map(ledger.identity, were_open))),
    )


def reject(criteria: Criteria, standing: JudgeState, ids: Collection[str]) -> JudgeState:
    """Deny these exceptions. Their shortcuts are open again, and hold back all work until undone."""
    chosen = [a for a in standing.approvals if a.id in ids and a.state != "denied"]
    denied = {approval.id: approval.but(state="denied") for approval in chosen}
    opened = list(map(as_finding, denied.values()))
    ledger = standing.ledger.but(open=by_file([*flatten(standing.ledger.open), *opened]))
    standing = standing.but(
        approvals=tuple(denied.get(a.id, a) for a in standing.approvals),
        for_review=tuple(f for f in standing.for_review if not (f.excuse and _is_covered(f, chosen, ids))),
        ledger=ledger,
        score=len(counted(criteria, ledger)),
        debt=dict(Counter(standing.debt) + Counter(map(ledger.identity, opened))),
    )
    return standing.but(best=max(standing.best, standing.faults))


def _is_covered(found: Finding, approvals: Sequence[Approval], ids: Collection[str]) -> bool:
    return any(a.id in ids and a.is_about(found) and a.version == found.version for a in approvals)
