"""Runs the proofs that the user gave to tasks."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from loopctl.judge.verdict import Examination, Verdict
from loopctl.model.loop import Loop
from loopctl.model.proof import Refusal
from loopctl.printing import shorten
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.project import Project
from loopctl.workspace.relocation import ORIGIN, Relocation


def prove(loop: Loop, verdict: Verdict, found: Examination) -> Examination:
    """Run the proofs of the claimed tasks, each command once, until one fails."""
    if not (agenda := verdict.standing.agenda):
        return found
    proofs = {number: agenda.proofs[number] for number in found.claims if number in agenda.proofs}
    ran: list[str] = []
    for proof in proofs.values():
        for command in (each for each in proof.commands if each not in ran):
            ran.append(command)
            if failure := failure_of(command, loop):
                reason = f'The proof of "{shorten(proof.task, 100)}" did not pass: {failure}'
                return replace(found, proofs_run=ran).refusing([Refusal(by="proof", reason=reason)])
    return replace(found, proofs_run=ran, proven=tuple(proofs))


def prove_what_landed_meanwhile(project: Project, loop: Loop, found: Examination) -> Examination:
    """Run the proofs of the tasks that landed while this job was in hand, and that its agent never saw."""
    assignment, standing = loop.host.assignment, loop.results.standing
    if not (assignment and assignment.began_after is not None and standing.agenda):
        return found
    from loopctl.loop.scratch_runs import in_scratch_copy

    landed = (each for each in standing.accepted_claims if each.iteration > assignment.began_after)
    tasks = {command: each.task for each in landed for command in standing.agenda.proofs_of(each.number)}
    for command, task in tasks.items():
        if command in found.proofs_run:
            continue
        found = replace(found, proofs_run=[*found.proofs_run, command])
        if failure := failure_of(command, loop):
            # It may need what only its own worktree had, or pass only once.
            with in_scratch_copy(project, loop, assignment.base.tree) as copy:
                if failure_of(command, loop, copy):
                    continue
            reason = f'This work breaks the proof of "{shorten(task, 100)}", which has landed: {failure}'
            return found.refusing([Refusal(by="proof", reason=reason)])
    return found


def failure_of(command: str, loop: Loop, copy: Path | None = None) -> str:
    """Run a proof, in the project or a copy. Say why it did not pass, with the end of its output."""
    from loopctl.checks.suite.shell import NoVerdict, describe_exit, execute

    folder = Path(copy or loop.terms.scope.root, loop.terms.scope.folder)
    if origin := loop.host.run and loop.host.run.environment.get(ORIGIN):
        command = Relocation(Path(origin), copy or Path(loop.terms.scope.root)).command(command)
    # Otherwise only the last of several lines would count.
    script = f"set -e\n{command}" if "\n" in command else ""
    ended = execute(
        command, root=folder, folder=folder, timeout=loop.terms.limits.command_seconds, script=script
    )
    if isinstance(ended, NoVerdict):
        return mask_secrets(ended.reason)
    return mask_secrets(describe_exit(command, ended)) if ended.code else ""


def repeat_in(copy: Path, loop: Loop, commands: Collection[str]) -> None:
    """Run proofs in a scratch copy, to learn which files they write."""
    for command in commands:
        failure_of(command, loop, copy)
