"""What `loopctl merge` has done, or why it has not."""

from typing import Literal

from loopctl.model.record import Record


class LandedCommit(Record):
    commit: str
    subject: str


class MergeResult(Record):
    state: Literal["merged", "conflict", "failed", "held"] = "merged"
    """`held` is for the user's uncommitted files. Unless it is `merged`, nothing has changed."""
    loop: str
    branch: str
    into: str
    worktree: str
    commits: tuple[LandedCommit, ...] = ()
    conflicts: dict[str, str] = {}
    """By path, how the work and the tip disagree."""
    findings: tuple[str, ...] = ()
    in_the_way: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    """What has not landed, and keeps the worktree."""
    is_removed: bool = False
