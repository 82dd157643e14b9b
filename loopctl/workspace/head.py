"""Where HEAD is, and who moved it.

Git writes GIT_REFLOG_ACTION into the reflog and into no commit. With that set for the agent and for
loopctl's own commits, the reflog shows which moves were theirs. A move that it does not show is the user's.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from loopctl.model.run import Head
from loopctl.workspace.git import git, try_git
from loopctl.workspace.git_files import common_folder, from_settings, own_folder, read

AGENT_ACTION, OWN_ACTION = "loopctl agent", "loopctl"
_OWN_LINE = re.compile(rb"\w+ (?!0+ )(\w+) [^\t]*\t(%b: .*)\n" % OWN_ACTION.encode())
_EACH_WORKTREES_OWN = ("HEAD", "HEAD.lock", "index", "index.lock", "logs/HEAD")
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick",
    "BISECT_LOG": "bisect",
}


@dataclass(frozen=True)
class Move:
    """One line of HEAD's reflog."""

    old: str
    new: str
    message: str = ""
    is_merge: bool = False

    @property
    def is_by_loopctl(self) -> bool:
        return self.message.startswith(f"{OWN_ACTION}: ")

    @property
    def left_branch(self) -> str:
        """For a switch by somebody other than the agent: the branch or commit that was left."""
        return self.message.split()[3] if self.message.startswith("checkout: moving from ") else ""

    @property
    def is_agents_reset(self) -> bool:
        return self.message == f"{AGENT_ACTION}: updating HEAD"

    @property
    def is_agents_commit(self) -> bool:
        """Whether the agent made the new commit. With a pull, merge or rebase, it brings other people's."""
        action, _, what = self.message.partition(": ")
        is_other = self.is_merge or what.lower().startswith(("fast-forward", "updating head"))
        return action == AGENT_ACTION and bool(what) and not is_other


_last_reflog: dict[Path, tuple[bytes, list[Move]]] = {}


def is_repository(root: Path) -> bool:
    return (root / ".git").exists()


def head_of(root: Path) -> str:
    """Return HEAD's commit, which is empty before the first."""
    if plain := _plain_head(root):
        return plain[1]
    return try_git(root, "rev-parse", "--quiet", "--verify", "HEAD").stdout.decode().strip()


def _plain_head(root: Path) -> tuple[str, str] | None:
    """Return HEAD's branch and commit if that has a file of its own, as it has after any commit.

    Anything else is left to git: a packed, unborn or detached HEAD, and another store of references.
    """
    if (own := own_folder(root)) and (
        branch := re.fullmatch(rb"ref: (refs/heads/.+)\n", read(f"{own}/HEAD"))
    ):
        name = os.fsdecode(branch[1])
        if commit := re.fullmatch(rb"([0-9a-f]{40,64})\n", read(f"{common_folder(own)}/{name}")):
            return name, commit[1].decode()
    return None


def read_head(root: Path, since: Head | None = None) -> tuple[Head, list[Move]]:
    """Return where HEAD is, and its moves since then, oldest first."""
    log = reflog(root)
    branch, commit = _plain_head(root) or (
        os.fsdecode(try_git(root, "symbolic-ref", "--quiet", "HEAD").stdout.rstrip(b"\n")),
        head_of(root),
    )
    head = Head(commit=commit, branch=branch.removeprefix("refs/heads/"), reflog_length=len(log))
    if since is None:
        return head, []
    moves = log[since.reflog_length :]
    # The reflog may be turned off, or have expired meanwhile.
    ends = (moves[0].old, moves[-1].new) if moves else (commit, commit)
    return head, moves if ends == (since.commit, commit) else [Move(since.commit, commit)]


def reflog(root: Path) -> list[Move]:
    """Return HEAD's moves. Git is asked again only if its log has more than loopctl's own commits added."""
    if not (_plain_head(root) and (log := read(file := str(git_path(root, "logs/HEAD"))))):
        return _read_reflog(root)
    known, moves = _last_reflog.get(root, (b"", []))
    added = (
        [_OWN_LINE.fullmatch(line) for line in log[len(known) :].splitlines(keepends=True)] if moves else []
    )
    if moves and log.startswith(known) and all(added):
        for line in filter(None, added):
            moves = [*moves, Move(moves[-1].new, line[1].decode(), line[2].decode(errors="replace"))]
    else:
        moves = _read_reflog(root)
        if read(file) != log:
            return moves
    _last_reflog[root] = log, moves
    return list(moves)


def _read_reflog(root: Path) -> list[Move]:
    arguments = ("log", "--walk-reflogs", "--no-show-signature", "--format=%H%x00%P%x00%gs", "HEAD", "--")
    moves: list[Move] = []
    for row in reversed(try_git(root, *arguments).stdout.split(b"\n")[:-1]):
        commit, parents, message = row.decode(errors="replace").split("\0")
        moves.append(Move(moves[-1].new if moves else parents, commit, message, " " in parents))
    return moves


def by_others(root: Path, moves: list[Move]) -> list[Move]:
    """Return the moves that the loop cannot show to be its own, with each unbroken run of them as one."""
    spans: list[Move] = []
    is_unbroken = False
    for move in (move for move in moves if move.old != move.new):
        is_step_back = move.is_agents_reset and is_ancestor(root, move.new, move.old)
        is_ours = move.is_by_loopctl or move.is_agents_commit or is_step_back
        if not is_ours:
            spans.append(Move(spans.pop().old if is_unbroken else move.old, move.new))
        is_unbroken = not is_ours
    return spans


def is_ancestor(root: Path, older: str, newer: str) -> bool:
    return try_git(root, "merge-base", "--is-ancestor", older, newer).returncode == 0


def git_path(root: Path, name: str) -> Path:
    """Return where git keeps something of its own, such as `index` or `hooks`."""
    if name in _EACH_WORKTREES_OWN and (folder := own_folder(root)):
        return Path(folder, name)
    question = ("rev-parse", "--git-path", name)
    return root / os.fsdecode((from_settings(root, *question).stdout or git(root, *question)).rstrip(b"\n"))


def operation_under_way(root: Path) -> str:
    """Return the merge, rebase or the like that somebody has begun and not finished, if there is one."""
    present = os.listdir(git_path(root, "HEAD").parent)
    return next((operation for name, operation in _OPERATIONS.items() if name in present), "")


def move_head(root: Path, old: str, new: str, why: str) -> None:
    """Point the branch at another commit, unless somebody else has moved it. No file changes."""
    change = ("HEAD", new, old) if new else ("-d", "HEAD", old)
    git(root, "update-ref", "-m", f"{OWN_ACTION}: {why}", *change)
