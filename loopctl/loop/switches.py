"""What a run makes of a switch of branch, or of a merge or rebase that somebody has begun."""

from loopctl.model.loop import Loop
from loopctl.model.run import Found, Head
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.head import AGENT_ACTION, Move, operation_under_way, read_head
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository


def obstacle_to(project: Project, loop: Loop, head: Head, moves: list[Move]) -> str:
    """Return why a run cannot go on with HEAD where it is, and what to do about it."""
    if operation := operation_under_way(project.root):
        return f"a {operation} is under way in the repository. Finish or abort it"
    if loop.work.head is None or head.branch == loop.work.head.branch:
        return ""
    found = loop.host.run.found if loop.host.run and not loop.host.run.left_tree else None
    switches = [move for move in moves if move.left_branch or move.message == AGENT_ACTION]
    if found and head.branch and switches and not any(move.left_branch for move in switches):
        is_the_loops = loop.start.head is not None and head.branch == loop.start.head.branch
        if is_the_loops or head.branch not in found.branches:
            return ""
    was, now = (f"the branch {h.branch}" if h.branch else "a detached HEAD" for h in (loop.work.head, head))
    return f"the repository was switched from {was} to {now}. The files are kept uncommitted. Switch back"


def is_obstructed(project: Project, loop: Loop) -> bool:
    return bool(loop.work.head and obstacle_to(project, loop, *read_head(project.root, loop.work.head)))


def before_the_switch(
    project: Project, loop: Loop, head: Head, moves: list[Move], tree: str
) -> tuple[Head, list[Move], str]:
    """Return HEAD, its moves and the snapshot as they would be if the agent's branch had not been left."""
    assert loop.work.head
    assert loop.host.run
    tip, moves = _last_on_the_loops_branch(loop.work.head, head, moves, loop.host.run.found)
    delta = (repository := Repository(project)).between(head.commit, tip.commit)
    changed = delta.keys() - repository.uncommitted()
    brought = {path: delta[path][1] for path in changed if GITLINK not in (e.mode for e in delta[path] if e)}
    return tip, moves, repository.checked_out_over(tree, brought)


def _last_on_the_loops_branch(
    seen: Head, head: Head, moves: list[Move], found: Found | None
) -> tuple[Head, list[Move]]:
    """Return where HEAD was just before it left, and its moves from `seen` to there."""
    count = next((at for at, move in enumerate(moves) if move.left_branch or "(start)" in move.message), None)
    if count is None and head.branch == seen.branch:
        return head, moves
    branch = "" if count is None else moves[count].left_branch
    if not branch or not found or branch in found.branches:
        # It is none of the agent's making, so the loop stays with its own.
        agents = (at for at, move in enumerate(moves[:count]) if move.message == AGENT_ACTION)
        count, branch = next(agents, count or 0), seen.branch
    moves = moves[:count]
    commit = moves[-1].new if moves else seen.commit
    return Head(commit=commit, branch=branch, reflog_length=seen.reflog_length + len(moves)), moves
