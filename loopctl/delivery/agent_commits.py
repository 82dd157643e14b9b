"""Clears up after an agent that used git: withdraws commits that it should not have made, and unstages."""

import contextlib

from loopctl.delivery.contents import records_of
from loopctl.delivery.privacy import Privacy
from loopctl.errors import LoopctlError
from loopctl.judge.running import Head
from loopctl.judge.state import Loop
from loopctl.loop.ownership import obstacle_to
from loopctl.workspace.git import split_names, try_git
from loopctl.workspace.git_trees import Edits, Entry
from loopctl.workspace.head import AGENT_ACTION, Move, by_others, head_of, move_head, read_head, reflog
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import scan


def vet_agents_commits(project: Project, loop: Loop) -> dict[str, str] | None:
    """Undo what the last agent should not have done to the branch, and return what to tell the user.

    That is a commit with a secret or the user's own changes, or the removal of a commit that is not its own.
    Its files stay, and are committed in the usual way once accepted. None means that this has to wait,
    because the repository is on another branch.
    """
    if not (loop.commits and loop.run and loop.run.found and loop.run.found.head):
        return {}
    if obstacle_to(project, loop, *read_head(project.root, loop.head)):
        return None
    vetting = _Vetting(project, loop, loop.run.found.head)
    return vetting.run() if any(move.message.startswith(AGENT_ACTION) for move in vetting.moves) else {}


class _Vetting:
    def __init__(self, project: Project, loop: Loop, found: Head) -> None:
        self._project, self._loop, self._found, self._repository = project, loop, found, Repository(project)
        head, self.moves = read_head(project.root, found)
        self._head = head.commit
        subjects = {move.message.partition(": ")[2] for move in self.moves if move.is_agents_commit}
        # After a rebase of its own, too.
        picks = {f"{AGENT_ACTION} (pick): {subject}" for subject in subjects}
        self._made = {move.new for move in self.moves if move.is_agents_commit or move.message in picks}

    def run(self) -> dict[str, str]:
        privacy, cautions = Privacy(self._project, self._loop), dict[str, str]()
        for at, move in enumerate(self.moves):
            if dropped := self._dropped_by(move):
                is_last = not by_others(self._project.root, self.moves[at:])
                if is_last and self._withdraw(move):
                    self._check_out_again(move, dropped)
                    cautions[dropped[0][:7]] = (
                        "The agent took this commit off the branch, and it was put back."
                    )
                    break
                cautions[dropped[0][:7]] = (
                    f"The agent took this commit off the branch. `git branch saved {move.old[:7]}` keeps it."
                )
            elif (
                move.new in self._made
                and move.old != move.new
                and move.new in self._commits(self._head, but=move.old)
            ):
                what = privacy.leak_in_commit(move.new) or _users_changes(
                    self._project, self._loop, move.old, move.new
                )
                if what and self._withdraw(move):
                    cautions[move.new[:7]] = (
                        f"The agent committed {what}. That commit was withdrawn, and its files kept."
                    )
                    break
                if what:
                    cautions[move.new[:7]] = f"The agent committed {what}, and that could not be withdrawn."
        head = head_of(self._project.root)
        local = self._commits(head, "--not", "--remotes", "--not", but=self._found.commit) if head else []
        for commit in {
            *local,
            *self._made.intersection(self._commits(head, but=self._found.commit) if head else ()),
        }:
            if what := privacy.leak_in_commit(commit):
                cautions[commit[:7]] = (
                    f"This commit holds {what}. Take it out of the history, and replace what was pushed."
                )
        return cautions

    def _commits(self, *which: str, but: str) -> list[str]:
        return self._repository.git("rev-list", *which, *([f"^{but}"] if but else []), "--").decode().split()

    def _dropped_by(self, move: Move) -> list[str]:
        """Return other people's commits, and loopctl's, that the agent's reset or amendment has removed."""
        if not (move.old and (move.is_agents_reset or move.is_agents_commit)):
            return []
        gone = set(self._commits(move.old, but=move.new)).intersection(
            self._commits(move.old, but=self._head)
        )
        return sorted(
            gone and gone - {each.new for each in reflog(self._project.root) if each.is_agents_commit}
        )

    def _withdraw(self, move: Move) -> bool:
        """Put the branch back to before the move, if all since is the agent's and is not pushed."""
        later = self._commits(self._head, but=move.old)
        if not self._made.issuperset(later) or later != self._commits(
            self._head, "--not", "--remotes", "--not", but=move.old
        ):
            return False
        move_head(self._project.root, self._head, move.old, "withdraw the agent's commit")
        _unstage(
            self._repository,
            self._loop,
            set(self._repository.between(move.old, self._head)),
            self._found.commit,
        )
        return True

    def _check_out_again(self, move: Move, dropped: list[str]) -> None:
        """Bring back those commits' changes to the files that the agent has not edited since its reset."""
        repository, snapshots = self._repository, Snapshots(self._project)
        theirs = split_names(
            repository.git("show", "--format=", "--name-only", "--no-renames", "-z", *dropped)
        )
        now, delta = (
            snapshots.listing(snapshots.take(scan(self._loop.scope))),
            repository.between(move.new, move.old),
        )
        for path in delta.keys() & theirs if move.is_agents_reset else ():
            reset, wanted = delta[path]
            if repository.stored(path, now.get(path), reset) != reset:
                continue
            if wanted:
                try_git(repository.root, "checkout-index", "--force", "--", path)
            else:
                (repository.root / path).unlink(missing_ok=True)


def unstage_agents_files(project: Project, loop: Loop, found_head: str) -> None:
    """Or the user's next commit would take in private files, or work that was never accepted."""
    if not (loop.commits and loop.run and loop.run.found):
        return
    repository, head = Repository(project), head_of(project.root)
    staged = {
        p: pair
        for p, pair in repository.staged(head).items()
        if " ".join(pair[1] or ()) != loop.run.found.staged.get(p)
    }
    if not staged:
        return
    privacy = Privacy(project, loop)
    private = {
        p
        for p, (old, new) in staged.items()
        if new and not old and privacy.kind_of_file(p, repository.content(new))
    }
    # Without its entry, git would ignore such a file again.
    forced = split_names(repository.git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
    worked_on = Snapshots(project).delta(loop.commits.tree, loop.commits.work).keys() - forced
    _unstage(repository, loop, private | (staged.keys() & worked_on), found_head)


def _unstage(repository: Repository, loop: Loop, paths: set[str], found_head: str) -> None:
    """Put the index's entries back as the user had them when the agent began, at `found_head`."""
    head = head_of(repository.root)
    theirs = loop.run.found.staged if loop.run and loop.run.found else {}
    committed = repository.listing(repository.tree_of(head))
    overtaken = repository.between(found_head, head)
    edits: Edits = {path: committed.get(path) for path in paths}
    edits |= {
        p: Entry(*theirs[p].split()) if theirs[p] else None
        for p in (paths & theirs.keys()) - overtaken.keys()
    }
    # While the index is locked nothing is committed either, and the user is told of that.
    with contextlib.suppress(LoopctlError):
        repository.restage(edits)


def _users_changes(project: Project, loop: Loop, parent: str, commit: str) -> str:
    """Name a file of the commit that had uncommitted changes of the user's when the agent began."""
    assert loop.commits
    repository, snapshots = Repository(project), Snapshots(project)
    if not (loop.run and loop.run.found):
        return ""
    waiting = snapshots.delta(loop.commits.tree, loop.commits.work)
    found, base = (
        snapshots.listing(loop.run.found.tree),
        repository.listing(repository.tree_of(loop.commits.head)),
    )
    for path, (old, _) in repository.between(parent, commit).items():
        before = waiting[path][0] if path in waiting else found.get(path)
        is_known = path in records_of(loop) or (before is None and path not in base)
        if not is_known and all(
            repository.stored(path, before, each) != each for each in (base.get(path), old)
        ):
            return f"your uncommitted changes to {path}"
    return ""
