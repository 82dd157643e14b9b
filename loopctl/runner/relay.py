"""What an iteration leaves behind: a note for the next agents, and a message for its commit."""

import re

from loopctl.guard.secrets import mask_secrets
from loopctl.judge.handover import outcome_lines
from loopctl.judge.standing import Verdict
from loopctl.judge.state import Loop
from loopctl.judge.status import current, finding_line
from loopctl.printing import shorten
from loopctl.runner.supervising import Attempt

REMEMBERED = 5
_QUOTED = 600
_SUBJECT = 72


def note(verdict: Verdict, attempt: Attempt, remarks: list[str]) -> str:
    change = verdict.change
    if verdict.settles:
        result = "accepted"
    elif verdict.standing.debt:
        result = "not accepted, since added findings were open"
    else:
        result = "progress" if verdict.progress else "no progress"
    counts = f"Fixed {len(change.fixed)}, added {len(change.broke)}."
    lines = [f"- Iteration {verdict.standing.iteration}: {result}. {counts}"]
    lines += [*outcome_lines(verdict), *remarks]
    if verdict.review and verdict.review.parked:
        lines.append("Its edits were set aside.")
    if verdict.claim.done and not verdict.standing.holds:
        lines.append("Its done marker was refused.")
    lines += (f"Added: {shorten(finding_line(f).partition(chr(10))[0], 200)}" for f in change.broke[:3])
    if words := _last_words(attempt):
        lines.append(f'It said: "{words}"')
    return "\n  ".join(lines)


def commit_message(loop: Loop, verdict: Verdict) -> str:
    tasks = [task.name for task in verdict.review.accepted] if verdict.review else []
    if loop.criteria.draft:
        subject = f"Write {loop.criteria.draft}"
    elif tasks:
        subject = tasks[0]
    else:
        subject = loop.task.strip().partition("\n")[0].lstrip("# ")
    lines = [shorten(" ".join(subject.replace("**", "").split()), _SUBJECT), ""]
    lines += (f"Task: {shorten(task, 500)}" for task in tasks)
    if not loop.criteria.draft:
        lines.append(f"Criteria: {', '.join(loop.criteria.describe()) or 'none'}")
        lines.append(
            "Measured: nothing (unverified)" if loop.criteria.unverified else f"Measured: {current(loop)}"
        )
    if loop.last_tests and (ran := sum(map(len, loop.last_tests.tests_run.values()))):
        lines.append(f"Tests: {ran} run, {len(loop.last_tests.findings)} failing")
    if verdict.change.fixed:
        lines.append(f"Fixed: {len(verdict.change.fixed)} finding(s)")
    lines.append(f"Loop: {loop.id}, iteration {verdict.standing.iteration}")
    return mask_secrets("\n".join(lines))


def _last_words(attempt: Attempt) -> str:
    """Without markers, which an agent that repeats its prompt would seem to give."""
    said = next((text for text in reversed(attempt.messages) if text.strip()), "")[-4 * _QUOTED :]
    said = re.sub(
        r"(?is)<(promise|loopctl|jikime)(:task)?>.*?</\1(:task)?>|<(loopctl|jikime):[^>]*>", "", said
    )
    words = mask_secrets(" ".join(said.split()))
    return shorten(words if len(words) <= _QUOTED else f"…{words[-_QUOTED:]}", 2 * _QUOTED)
