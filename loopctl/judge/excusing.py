"""Sorts the shortcuts into those that are open, those that are allowed, and those that wait for the user."""

import hashlib
import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from loopctl.judge.markers import Request
from loopctl.judge.orders.authorship import in_force
from loopctl.judge.orders.matching import is_named, order_for
from loopctl.model.approvals import Approval
from loopctl.model.findings import Finding
from loopctl.model.judge_state import JudgeState
from loopctl.model.outcomes import Outcome, Unavailable, suite_result
from loopctl.model.shortcuts import is_open, shortcut
from loopctl.model.terms import Criteria, ShortcutKind
from loopctl.printing import one_line


@dataclass(frozen=True)
class Sorted:
    open: list[Finding]
    for_review: list[Finding]
    excused: list[Finding]
    """Those that are not open only because of an order or an approval."""
    approvals: list[Approval]
    """Those whose shortcut is still there, and all that were denied."""


def sort_shortcuts(
    criteria: Criteria,
    standing: JudgeState,
    found: Sequence[Finding],
    *,
    ticked: Collection[str] = (),
    requests: Sequence[Request] = (),
    moves: Mapping[str, str] | None = None,
) -> Sorted:
    """Sort all the shortcuts that there are. `ticked` are the plan's tasks that are claimed just now."""
    orders, result = in_force(standing, ticked), Sorted([], [], [], [])
    known = [a.but(path=(moves or {}).get(a.path, a.path)) for a in standing.approvals]
    result.approvals.extend(approval for approval in known if approval.state == "denied")
    denied = {_subject_of(approval): approval for approval in result.approvals}
    unused: dict[tuple[str, ...], list[Approval]] = {}
    for approval in (approval for approval in known if approval.state != "denied"):
        unused.setdefault((*_subject_of(approval), approval.version), []).append(approval)
    # Every prompt says to update the plan, and none means its proofs by that.
    ids, plan = {approval.id for approval in known}, standing.agenda and standing.agenda.path
    for finding in found:
        subject = (finding.path, finding.rule, finding.subject)
        if not is_open(criteria, finding):
            result.for_review.append(finding)
        elif covering := unused.get((*subject, finding.version)):
            result.approvals.append(approval := covering.pop(0).but(line=finding.line))
            result.excused.append(finding)
            result.for_review.extend([as_finding(approval)] * (approval.state == "allowed"))
        elif subject in denied:
            result.open.append(finding.but(message=as_finding(denied[subject]).message))
        elif finding.path != plan and (order := order_for(finding, orders)):
            result.excused.append(finding)
            result.for_review.append(finding.but(excuse=f"The task says: {order.words}"))
        elif request := next((each for each in requests if is_asked_for(finding, each)), None):
            result.approvals.append(approval := _new_approval(finding, request, ids))
            result.excused.append(finding)
            ids.add(approval.id)
        else:
            result.open.append(finding)
    result.for_review[:] = map(_worded_for_review, result.for_review)
    return result


def keep_unseen(found: Sorted, before: JudgeState, outcomes: Sequence[Outcome]) -> None:
    """Add the approvals of tests whose shortcut is out of sight, and not undone.

    Tests may not have run. And accepted work no longer shows the loss of a test that the loop had added.
    """
    present, run = {approval.id for approval in found.approvals}, suite_result(outcomes)
    is_blind = any(isinstance(outcome, Unavailable) and "test" in outcome.kinds for outcome in outcomes)
    shown = {(f.path, f.subject) for f in (*found.open, *found.excused) if f.rule == "tests"}
    for approval in before.approvals:
        if approval.kind != "tests" or approval.id in present or (approval.path, approval.subject) in shown:
            continue
        names = (
            {name.partition("[")[0] for name in run.tests_run.get(approval.path, ())} if run else set[str]()
        )
        is_lost = bool(run and run.tests_run) and approval.subject.partition("[")[0] not in names
        if is_blind or (is_lost and approval.state == "allowed"):
            found.approvals.append(approval)
            found.for_review.extend([as_finding(approval)] * (approval.state == "allowed"))


def unanswered(requests: Sequence[Request], standing: JudgeState) -> tuple[str, ...]:
    """Return what each request was for that led to no approval."""
    covered = [as_finding(approval) for approval in standing.approvals if approval.state != "denied"]
    covered += (finding for finding in standing.for_review if finding.excuse)
    in_vain = (each for each in requests if not any(is_asked_for(finding, each) for finding in covered))
    return tuple(dict.fromkeys(one_line(request.target, 200) for request in in_vain))


def is_asked_for(finding: Finding, request: Request) -> bool:
    target = re.sub(r"^\./|\(\)$", "", request.target.strip("` "))
    if place := re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?", target):
        target = place[1]
    is_absolute = target.startswith("/") and target.endswith(f"/{finding.path}")
    return bool(target) and (is_absolute or is_named(finding, target))


def as_finding(approval: Approval) -> Finding:
    """Return an approval's shortcut: one to name for review, or one to undo."""
    found = shortcut(approval.kind, approval.path, approval.subject, approval.what, reach="nothing")
    found = found.but(line=approval.line, version=approval.version)
    if approval.state == "denied":
        return found.but(message=f"{approval.what} The user has denied an exception for it, so undo it.")
    excuse = "You allowed it. " * (approval.state == "allowed") + f"The agent's reason: {approval.reason}"
    return found.but(message=f"{approval.what} {excuse}", excuse=excuse)


def _worded_for_review(finding: Finding) -> Finding:
    if not finding.excuse or finding.message.endswith(finding.excuse):
        return finding
    return finding.but(message=f"{_without_remedy(finding.message)} {finding.excuse}")


def _without_remedy(message: str) -> str:
    """Return a shortcut's message without what it says to undo."""
    remedy = r"(?:\. |: |, so |; )(?:undo|restore|remove|put|take|change|write|implement|fix|make)\b[^\n]*"
    lines = re.sub(remedy, ".", message, count=1, flags=re.IGNORECASE)
    return one_line(lines, 500)


def _new_approval(finding: Finding, request: Request, taken: Collection[str]) -> Approval:
    # From the shortcut itself, so that an id which the user has seen never comes to mean another.
    seeds = (
        ascii((finding.path, finding.rule, finding.subject, finding.version, n)) for n in itertools.count()
    )
    ids = (hashlib.sha256(seed.encode()).hexdigest()[:6] for seed in seeds)
    return Approval(
        id=next(each for each in ids if each not in taken),
        path=finding.path,
        kind=cast("ShortcutKind", finding.rule),
        reason=one_line(request.reason, 1000),
        line=finding.line,
        what=_without_remedy(finding.message),
        subject=finding.subject,
        version=finding.version,
    )


def _subject_of(approval: Approval) -> tuple[str, str, str]:
    return approval.path, approval.kind, approval.subject
