"""What an iteration leaves behind: a note for the next agents, and a message for its commit."""

import re
from collections.abc import Sequence

from loopctl.judge.verdict import Verdict
from loopctl.messages.evidence import in_words
from loopctl.messages.plan import outcome_lines
from loopctl.messages.status import current, finding_line
from loopctl.model.loop import Loop
from loopctl.model.proof import Evidence
from loopctl.printing import one_line, shorten
from loopctl.secrets.tokens import LONGEST_SECRET, mask_secrets

REMEMBERED = 5
MEASURED_WITH = "The work was measured with changes that no commit holds"
NOT_REVIEWED = "A change was too large to review in full"
_SUBJECT, _QUOTED = 72, 600


def note(loop: Loop, verdict: Verdict, remarks: Sequence[str]) -> str:
    """Tell the next agents what this one did, and what came of it."""
    added = [finding for finding in verdict.change.broke if not loop.terms.criteria.is_advice(finding)]
    if verdict.settles:
        result = "accepted"
    elif verdict.refusals:
        result = "sent back"
    elif verdict.standing.debt:
        result = "not accepted, since added findings were open"
    else:
        result = "progress" if verdict.progress else "no progress"
    counts = f"Fixed {len(verdict.change.fixed)}, added {len(added)}."
    lines = [f"- Iteration {verdict.standing.iteration}: {result}. {counts}"]
    lines += [*outcome_lines(verdict), *remarks]
    if verdict.ticks and verdict.ticks.parked:
        lines.append("Its edits were set aside.")
    elif verdict.claim.blocked is not None:
        lines.append(f"It said that it was blocked: {shorten(verdict.claim.blocked, 400)}")
    if verdict.claim.done and not verdict.standing.holds:
        lines.append("Its done marker was refused.")
    lines += (f"Added: {shorten(finding_line(f).partition(chr(10))[0], 200)}" for f in added[:3])
    if words := last_words(verdict.claim.words):
        lines.append(f'It said: "{words}"')
    return "\n  ".join(lines)


def commit_message(loop: Loop, verdict: Verdict) -> str:
    tasks = [task.name for task in verdict.ticks.accepted] if verdict.ticks else []
    if loop.terms.criteria.draft:
        subject = f"Write {loop.terms.criteria.draft}"
    elif tasks:
        subject = tasks[0]
    elif loop.host.run and (loop.host.run.prompt_file or loop.host.run.is_built_in):
        paths = ", ".join(dict.fromkeys(finding.path for finding in verdict.change.fixed if finding.path))
        fixed = f"Fix {len(verdict.change.fixed)} finding(s) in {paths}"
        subject = fixed if paths else last_words(verdict.claim.words)
        subject = subject.lstrip("…") or f"Iteration {verdict.standing.iteration}"
    else:
        subject = loop.terms.task.strip().partition("\n")[0].lstrip("# ")
    lines = [shorten(" ".join(subject.replace("**", "").split()), _SUBJECT), ""]
    lines += (f"Task: {shorten(task, 500)}" for task in tasks)
    if not loop.terms.criteria.draft:
        lines.append(f"Criteria: {', '.join(loop.terms.criteria.describe()) or 'none'}")
        claims = [each for each in verdict.standing.evidence if each.iteration == verdict.standing.iteration]
        lines += _basis_lines(loop, claims)
    if loop.results.last_tests and (ran := sum(map(len, loop.results.last_tests.tests_run.values()))):
        lines.append(f"Tests: {ran} run, {len(loop.results.last_tests.findings)} failing")
    if verdict.change.fixed:
        lines.append(f"Fixed: {len(verdict.change.fixed)} finding(s)")
    name = loop.host.assignment.loop if loop.host.assignment else loop.id
    lines.append(f"Loop: {name}, iteration {verdict.standing.iteration}")
    root = loop.terms.scope.root
    origin = loop.host.assignment.origin if loop.host.assignment else root
    return mask_secrets("\n".join(lines).replace(root, origin))


def _basis_lines(loop: Loop, claims: Sequence[Evidence]) -> list[str]:
    """Say what was measured, and what the claims of one commit rest on."""
    agenda = loop.results.standing.agenda
    proofs = dict.fromkeys(command for each in claims if agenda for command in agenda.proofs_of(each.number))
    measured = current(loop)
    if loop.terms.criteria.unverified:
        measured = "only the proofs below" if proofs else "nothing (unverified)"
    return [
        f"Measured: {measured}",
        *(f"Proof: {one_line(command, 500)}" for command in proofs),
        *(f"Rests on: {words}" for words in dict.fromkeys(map(in_words, claims))),
    ]


def last_words(words: str) -> str:
    """Return the end of what it said, less any markers: the next agent might repeat those."""
    said = mask_secrets(words[-4 * _QUOTED - LONGEST_SECRET :])[-4 * _QUOTED :]
    said = re.sub(
        r"(?is)<(promise|loopctl|jikime)(:task)?>.*?</\1(:task)?>|<(loopctl|jikime):[^>]*>", "", said
    )
    words = " ".join(said.split())
    return shorten(words if len(words) <= _QUOTED else f"…{words[-_QUOTED:]}", 2 * _QUOTED)
