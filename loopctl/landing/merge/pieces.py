"""Cuts a worktree's branch into the pieces of work that are to land, one commit for each."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from loopctl.delivery.subjects import styled, uses_conventional_commits
from loopctl.landing.merge.origin import read_origin
from loopctl.landing.merge.source import Source
from loopctl.messages.iteration_notes import MEASURED_WITH
from loopctl.model.loop import Loop
from loopctl.workspace.git import git
from loopctl.workspace.head import AGENT_ACTION, is_ancestor, reflog
from loopctl.workspace.journal import Journal


@dataclass(frozen=True)
class Piece:
    """What the loop accepted in one iteration, with its agents' own commits, or one commit of the user's."""

    commit: str
    """Its last."""
    base: str
    """The last commit before it whose changes the user's branch has."""
    parent: str = ""
    """Empty unless it is a single, ordinary commit."""
    message: str = ""
    """Empty for a merge."""
    author: tuple[str, ...] = ()
    """The name, the address and the date."""
    judged: str = ""
    """The latest commit up to it that the loop has measured and accepted, just as it is."""
    proofs: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Commit:
    name: str
    parents: list[str]
    author: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class _Acceptance:
    message: str
    proofs: tuple[str, ...]
    is_whole: bool
    """It was measured with nothing that a clone lacks."""


class Branch:
    """The worktree's branch at the commit `head`, as seen from the tip of the user's."""

    def __init__(self, source: Source, head: str, tip: str) -> None:
        self._source, self._root, self.head, self.tip = source, source.project.root, head, tip
        landed = [
            each.source
            for each in read_origin(source.project).merged
            if is_ancestor(self._root, each.commit, tip) and is_ancestor(self._root, each.source, head)
        ]
        self.landed = landed[-1] if landed else source.start
        """The commit up to which nothing is left to land."""

    def base_of(self, commit: str) -> str:
        shared = git(self._root, "merge-base", self.tip, commit).decode().strip()
        is_behind = is_ancestor(self._root, shared, self.landed)
        return self.landed if is_behind and is_ancestor(self._root, self.landed, commit) else shared

    def pieces(self) -> tuple[list[Piece], list[str]]:
        """Return the pieces, oldest first, and the commits after them, which hold unaccepted work."""
        accepted = {k: v for loop in self._source.loops for k, v in self._acceptances(loop).items()}
        pieces: list[Piece] = []
        group: list[_Commit] = []
        judged, has_merged = "", False
        for commit in self._commits():
            group.append(commit)
            # What a merge brings may break a proof, and the loop does not run those again.
            has_merged |= len(commit.parents) > 1
            acceptance = accepted.get(commit.name)
            if acceptance and acceptance.is_whole and not has_merged:
                judged = commit.name
            if acceptance or (len(group) == 1 and not self._made_by(commit).startswith("loopctl")):
                parent = commit.parents[0] if len(group) == len(commit.parents) == 1 else ""
                message, proofs = self._message(group, acceptance), acceptance.proofs if acceptance else ()
                base = self.base_of(commit.name)
                pieces.append(Piece(commit.name, base, parent, message, commit.author, judged, proofs))
                group = []
        return pieces, [commit.name for commit in group]

    def _commits(self) -> list[_Commit]:
        form = "--format=%H%n%P%n%an%n%ae%n%aI%n%B"
        options = ("-z", "--first-parent", "--reverse", "--no-show-signature", "--encoding=UTF-8", form)
        log = git(self._root, "log", *options, self.head, "--not", self.tip, self.landed, "--")
        rows = (os.fsdecode(row).split("\n", 5) for row in log.split(b"\0") if row)
        return [_Commit(row[0], row[1].split(), tuple(row[2:5]), row[5].strip()) for row in rows]

    @cached_property
    def _first_moves(self) -> dict[str, str]:
        return {move.new: move.message for move in reversed(reflog(self._root))}

    def _made_by(self, commit: _Commit) -> str:
        """Return the reflog's words. For the agent's commits and loopctl's, they begin with `loopctl`."""
        return self._first_moves.get(commit.name, "")

    def _message(self, group: list[_Commit], acceptance: _Acceptance | None) -> str:
        *earlier, last = group
        message = last.message if len(last.parents) == 1 else ""
        if earlier and acceptance and acceptance.message and self._made_by(last).startswith(AGENT_ACTION):
            template = self._source.loop.commits.subject if self._source.loop.commits else ""
            is_conventional = uses_conventional_commits(self._source.users.root)
            message = styled(acceptance.message, template, is_conventional=is_conventional)
        users = (c for c in earlier if len(c.parents) == 1 and not self._made_by(c).startswith("loopctl"))
        return "\n\n".join(filter(None, [message, *(commit.message for commit in users)]))

    def _acceptances(self, loop: Loop) -> dict[str, _Acceptance]:
        """Read from the journal at which commits HEAD held the accepted work, and no other."""
        found: dict[str, _Acceptance] = {}
        last, since, owed = None, 0, ""
        for _, fields in Journal(self._source.store.folder(loop.id)).replay():
            run: dict[str, Any] = fields.get("run") or {}
            commits: dict[str, Any] = run.get("commits") or {}
            owed, head = "\n\n".join(commits.get("owed", ())) or owed, commits.get("head")
            # After somebody else's commit it names a tree, until the next delivery.
            if last and head and head != last and head == (fields.get("head") or {"commit": head})["commit"]:
                is_short = commits.get("missing") or commits.get("broken_clone")
                is_whole = not (is_short or any(n.startswith(MEASURED_WITH) for n in fields.get("notes", ())))
                iteration = fields["standing"]["iteration"]
                found[head] = _Acceptance(owed, _proofs_of(loop, range(since + 1, iteration + 1)), is_whole)
                since, owed = iteration, ""
            last = head
        return found


def _proofs_of(loop: Loop, iterations: range) -> tuple[str, ...]:
    """Return the user's proofs of the tasks that were accepted in those iterations."""
    standing = loop.results.standing
    numbers = (claim.number for claim in standing.accepted_claims if claim.iteration in iterations)
    return tuple(each for number in numbers if standing.agenda for each in standing.agenda.proofs_of(number))
