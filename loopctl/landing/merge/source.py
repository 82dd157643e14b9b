"""Finds the --worktree loop that is to be merged and the branch that it lands on, or says why it cannot."""

from dataclasses import dataclass
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.landing.merge.origin import read_origin
from loopctl.loop import lifecycle
from loopctl.messages.status import title
from loopctl.model.loop import Loop
from loopctl.printing import some_of
from loopctl.workspace.git import try_git
from loopctl.workspace.head import is_ancestor, operation_under_way, read_head
from loopctl.workspace.journal import Journal
from loopctl.workspace.project import Project, project_around, worktree_projects
from loopctl.workspace.store import Store


@dataclass(frozen=True)
class Source:
    users: Project
    store: Store
    """The worktree's."""
    loops: tuple[Loop, ...]
    """All that have run there, oldest first."""

    @property
    def project(self) -> Project:
        return self.store.project

    @property
    def loop(self) -> Loop:
        """The one whose criteria apply: the last that made commits."""
        return next((loop for loop in reversed(self.loops) if loop.commits), self.loops[-1])

    @property
    def first_branch(self) -> str:
        return f"loopctl/{self.project.root.name}"

    @property
    def branch(self) -> str:
        """The loop may have followed its agent to another."""
        return (self.loop.work.head and self.loop.work.head.branch) or self.first_branch

    @property
    def start(self) -> str:
        """The commit that the worktree was made from."""
        return self.loops[0].start.head.commit if self.loops[0].start.head else ""

    @property
    def has_landed(self) -> bool:
        origin = read_origin(self.project)
        last = origin.merged[-1].source if origin.merged and not origin.is_moving else self.start
        return commit_of(self.users.root, self.branch) == last and not origin.to_remove

    def is_called(self, name: str) -> bool:
        ids = (self.project.root.name, *(loop.id for loop in self.loops))
        return name in (self.branch, self.first_branch) or any(f"-{id}".endswith(f"-{name}") for id in ids)


def commit_of(root: Path, branch: str) -> str:
    """Return the commit of a branch, or with no name of HEAD. It is empty if there is none."""
    name = f"refs/heads/{branch}" if branch else "HEAD"
    return try_git(root, "rev-parse", "--quiet", "--verify", name).stdout.decode().strip()


def read_source(worktree: Project) -> Source:
    loops = (Journal(file.parent).load() for file in worktree.state.glob("loops/*/journal.jsonl"))
    in_order = sorted(loops, key=lambda loop: loop.status.started_at)
    return Source(project_around(worktree), Store(worktree), tuple(in_order))


def find_source(here: Project, name: str | None) -> Source:
    """Return the loop with that id or branch. With no name it is this folder's, or the project's only one."""
    known = worktree_projects(project_around(here))
    present = [each for each in known if (each.root / ".git").exists() or read_origin(each).to_remove]
    if not (sources := list(map(read_source, present))):
        raise LoopctlError(
            "this project has no --worktree loop to merge. `loopctl run --worktree` starts one."
        )
    if name is None:
        found = [each for each in sources if each.project == here]
        found = found or [each for each in sources if not each.has_landed] or sources
    else:
        found = [each for each in sources if each.is_called(name)]
    if len(found) == 1:
        return found[0]
    listed = some_of([f"{title(each.loop)} on {each.branch}" for each in found or sources], 8)
    cause = "there are several --worktree loops" if found else f"no --worktree loop is called {name!r:.80}"
    raise LoopctlError(f"{cause}. Give `loopctl merge` the id or the branch of one of these: {listed}.")


def refuse_while_loops_run(source: Source) -> None:
    for store, where in ((source.store, "its worktree"), (Store(source.users), str(source.users.root))):
        if (loop := lifecycle.latest(store)) and loop.status.state == "running":
            raise LoopctlError(
                f"{title(loop)} is running in {where}. Wait for it to end, or stop it, and then merge."
            )


def refuse_unless_it_can_land(source: Source) -> None:
    loop, root = source.loop, source.project.root
    if not loop.commits:
        raise LoopctlError(f"{title(loop)} ran with --no-commit. Commit its work in {root}, and use git.")
    if ids := [approval.id for approval in loop.unsettled]:
        other = "" if loop.is_over else ", or `loopctl deny ID` and then `loopctl resume`"
        raise LoopctlError(
            f"{title(loop)} has exceptions that you have not allowed: {some_of(ids, 5)}. "
            f"In {root}, give `loopctl allow ID`{other}."
        )
    if loop.commits.owed and loop.status.state != "cancelled":
        raise LoopctlError(
            f"{title(loop)} has accepted work that is not committed. In {root}, give `loopctl resume`."
        )
    for folder in (source.users.root, root):
        if operation := operation_under_way(folder):
            raise LoopctlError(f"a {operation} is under way in {folder}. Finish or abort it first.")
    if not commit_of(root, source.branch):
        raise LoopctlError(f"the branch {source.branch} of {title(loop)} is gone. Put it back, and retry.")


def target_of(source: Source) -> str:
    """Return the branch to land on. No name stands for the user's detached HEAD."""
    root, branch = source.users.root, read_origin(source.project).branch
    if branch and commit_of(root, branch):
        return branch
    if not is_ancestor(root, source.start, "HEAD"):
        raise LoopctlError(
            f"{source.branch} was made from {source.start[:7]}, which is not on the branch that is checked "
            f"out in {root}. Switch to the one that it is to land on."
        )
    return read_head(root)[0].branch
