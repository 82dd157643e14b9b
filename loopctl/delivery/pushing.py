"""Pushes the branch under its own name, unless that would publish a secret."""

from loopctl.delivery.hooks import NO_PROMPT
from loopctl.delivery.privacy import Privacy
from loopctl.errors import LoopctlError
from loopctl.model.loop import Loop
from loopctl.workspace import processes
from loopctl.workspace.head import reflog
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository


def push(project: Project, loop: Loop) -> None:
    """Push the commit of which stock was last taken. Raises LoopctlError."""
    assert loop.work.head
    repository, commit, branch = Repository(project), loop.work.head.commit, loop.work.head.branch
    if not (remotes := repository.git("remote").decode().split()):
        raise LoopctlError("the repository has no remote. Add one with `git remote add`.")
    if not branch:
        raise LoopctlError("HEAD is detached. Make a branch here, and push that yourself.")
    _refuse_leaks(project, loop, commit)
    names = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    *_, upstream = chosen = [repository.setting(name) for name in names]
    usual = "origin" if "origin" in remotes else remotes[0]
    remote = next((name for name in chosen if name not in ("", ".")), usual)
    command = ["git", "push", remote, f"{commit}:refs/heads/{branch}"]
    timeout = loop.terms.limits.command_seconds
    ran = processes.run(command, project.root, timeout, env=NO_PROMPT, is_patient=True)
    if ran.code != 0:
        raise LoopctlError(f"git push failed: {ran.complaint}")
    if not upstream:
        repository.git("config", f"branch.{branch}.remote", remote)
        repository.git("config", f"branch.{branch}.merge", f"refs/heads/{branch}")


def _refuse_leaks(project: Project, loop: Loop, commit: str) -> None:
    """Look through the outgoing commits that were made during this loop, or by the agent of any."""
    repository, start = Repository(project), loop.start.head.commit if loop.start.head else ""

    def outgoing(*but: str) -> list[str]:
        return repository.git("rev-list", commit, "--not", "--remotes", *but, "--").decode().split()

    by_agents = {move.new for move in reflog(project.root) if move.is_agents_commit}
    recent = set(outgoing(*filter(None, [start])) if loop.start.head else ())
    privacy = Privacy(project, loop)
    for suspect in (each for each in outgoing() if each in recent or each in by_agents):
        if what := privacy.leak_in_commit(suspect):
            raise LoopctlError(
                f"commit {suspect[:7]} holds {what}. Take that out of the history, or push it yourself."
            )
