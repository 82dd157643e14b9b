"""Runs the proofs that the user gave to tasks."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from loopctl.checks.suite.shell import NoVerdict, describe_exit, execute
from loopctl.judge.verdict import Examination, Verdict
from loopctl.model.loop import Loop
from loopctl.model.proof import Refusal
from loopctl.printing import shorten
from loopctl.secrets.tokens import mask_secrets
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


def failure_of(command: str, loop: Loop, copy: Path | None = None) -> str:
    """Run a proof, in the project or a copy. Say why it did not pass, with the end of its output."""
    folder = Path(copy or loop.terms.scope.root, loop.terms.scope.folder)
    if origin := loop.host.run and loop.host.run.environment.get(ORIGIN):
        command = Relocation(Path(origin), Path(loop.terms.scope.root)).command(command)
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
