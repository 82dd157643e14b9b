"""Looks through the commits that an agent made, and withdraws those that it should not have."""

from loopctl.delivery.contents import records_of
from loopctl.delivery.privacy import Privacy
from loopctl.delivery.staging import unstage
from loopctl.loop.switches import obstacle_to
from loopctl.model.loop import Loop
from loopctl.model.run import Head
from loopctl.workspace.git import split_names, try_git
from loopctl.workspace.head import AGENT_ACTION, Move, by_others, head_of, move_head, read_head, reflog
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots


def vet_agents_commits(project: Project, loop: Loop) -> dict[str, str] | None:
    """Undo what the last agent should not have done to the branch, and return what to tell the user.

    That is a commit with a secret or the user's own changes, or the removal of a commit that is not its own.
    Its files stay, and are committed in the usual way once accepted. None means that this has to wait,
    because the repository is on another branch.
    """
    if not (loop.commits and loop.host.run and loop.host.run.found and loop.host.run.found.head):
        return {}
    if obstacle_to(project, loop, *read_head(project.root, loop.work.head)):
        return None
    head, moves = read_head(project.root, found := loop.host.run.found.head)
    has_used_git = any(move.message.startswith(AGENT_ACTION) for move in moves)
    return _Vetting(project, loop, found, head, moves).run() if has_used_git else {}


class _Vetting:
    def __init__(self, project: Project, loop: Loop, found: Head, head: Head, moves: list[Move]) -> None:
        self._project, self._loop, self._found, self._repository = project, loop, found, Repository(project)
        self._moves = moves
        self._head, self._privacy, self._cautions = head.commit, Privacy(project, loop), dict[str, str]()
        subjects = {move.message.partition(": ")[2] for move in self._moves if move.is_agents_commit}
        # After a rebase of its own, too.
        picks = {f"{AGENT_ACTION} (pick): {subject}" for subject in subjects}
        self._made = {move.new for move in self._moves if move.is_agents_commit or move.message in picks}

    def run(self) -> dict[str, str]:
        for at, move in enumerate(self._moves):
            if self._puts_back(move, self._moves[at:]) or self._withdraws(move):
                break
        if head := head_of(self._project.root):
            new = self._commits(head, but=self._found.commit)
            local = self._commits(head, but=self._found.commit, only_local=True)
            for commit in self._made.intersection(new).union(local):
                if what := self._privacy.leak_in_commit(commit):
                    remedy = "Take it out of the history, and replace what was pushed."
                    self._cautions[commit[:7]] = f"This commit holds {what}. {remedy}"
        return self._cautions

    def _puts_back(self, move: Move, rest: list[Move]) -> bool:
        """Undo the move if it removed a commit that is not the agent's, and tell whether it was undone."""
        if not (dropped := self._dropped_by(move)):
            return False
        if is_undone := not by_others(self._project.root, rest) and self._undo(move):
            self._check_out_again(move, dropped)
        outcome = ", and it was put back" if is_undone else f". `git branch saved {move.old[:7]}` keeps it"
        self._cautions[dropped[0][:7]] = f"The agent took this commit off the branch{outcome}."
        return is_undone

    def _withdraws(self, move: Move) -> bool:
        """Undo the move if its commit holds what is not the agent's, and tell whether it was undone."""
        if move.new not in self._made.intersection(self._commits(self._head, but=move.old)):
            return False
        what = self._privacy.leak_in_commit(move.new)
        if not (what := what or _users_changes(self._project, self._loop, move.old, move.new)):
            return False
        is_undone = self._undo(move)
        outcome = "was withdrawn, and its files kept" if is_undone else "could not be withdrawn"
        self._cautions[move.new[:7]] = f"The agent committed {what}. That commit {outcome}."
        return is_undone

    def _commits(self, tip: str, *, but: str, only_local: bool = False) -> list[str]:
        excluded = filter(None, (but, "--remotes" if only_local else ""))
        return self._repository.git("rev-list", tip, "--not", *excluded, "--").decode().split() if tip else []

    def _dropped_by(self, move: Move) -> list[str]:
        """Return other people's commits, and loopctl's, that the agent's reset or amendment has removed."""
        if not (move.old and (move.is_agents_reset or move.is_agents_commit)):
            return []
        gone = {*self._commits(move.old, but=move.new)} & {*self._commits(move.old, but=self._head)}
        return sorted(gone and gone - {it.new for it in reflog(self._project.root) if it.is_agents_commit})

    def _undo(self, move: Move) -> bool:
        """Put the branch back to before the move, if all since is the agent's and is not pushed."""
        later, local = (self._commits(self._head, but=move.old, only_local=flag) for flag in (False, True))
        if later != local or not self._made.issuperset(later):
            return False
        move_head(self._project.root, self._head, move.old, "withdraw the agent's commit")
        paths = set(self._repository.between(move.old, self._head))
        unstage(self._repository, self._loop, paths, self._found.commit)
        return True

    def _check_out_again(self, move: Move, dropped: list[str]) -> None:
        """Bring back those commits' changes to the files that the agent has not edited since its reset."""
        repository, snapshots = self._repository, Snapshots(self._project)
        theirs = repository.git("show", "--format=", "--name-only", "--no-renames", "-z", *dropped)
        now = snapshots.listing(snapshots.now(self._loop.terms.scope))
        delta = repository.between(move.new, move.old)
        for path in delta.keys() & split_names(theirs) if move.is_agents_reset else ():
            reset, wanted = delta[path]
            if not repository.is_unchanged(path, now.get(path), reset):
                continue
            if wanted:
                try_git(repository.root, "checkout-index", "--force", "--", path)
            else:
                (repository.root / path).unlink(missing_ok=True)


def _users_changes(project: Project, loop: Loop, parent: str, commit: str) -> str:
    """Name a file of the commit that had uncommitted changes of the user's when the agent began."""
    assert loop.commits
    repository, snapshots = Repository(project), Snapshots(project)
    if not (loop.host.run and loop.host.run.found):
        return ""
    waiting = snapshots.delta(loop.commits.tree, loop.commits.work)
    found, base = (
        snapshots.listing(loop.host.run.found.tree),
        repository.files_of(loop.commits.head),
    )
    for path, (old, _) in repository.between(parent, commit).items():
        before = waiting[path][0] if path in waiting else found.get(path)
        is_known = path in records_of(loop) or (before is None and path not in base)
        if not (is_known or any(repository.is_unchanged(path, before, it) for it in (base.get(path), old))):
            return f"your uncommitted changes to {path}"
    return ""
