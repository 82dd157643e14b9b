"""Compares what a fresh clone of HEAD would hold with the files that were judged."""

from dataclasses import dataclass

from loopctl.delivery.contents import records_of
from loopctl.judge.outcomes import Unavailable, findings_of
from loopctl.judge.state import Loop
from loopctl.judge.status import finding_line
from loopctl.loop.ownership import is_written_by_tools
from loopctl.loop.rehearsal import rehearsing, run_commands_in
from loopctl.printing import some_of
from loopctl.secrets.files import holds_credentials
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.ignored_files import is_among
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots

NOTE = "A clone of HEAD differs from what was measured"


@dataclass(frozen=True)
class Comparison:
    note: str
    """Names the files that differ although no accepted work is missing from them: the user's."""
    exposed: list[str]
    """Files that git ignored at the start, and no longer does."""
    failure: str
    """What fails in a clone of a complete loop, and passes with those files."""


def compare_clone(project: Project, loop: Loop) -> Comparison:
    """The accepted work has just been committed, and stock taken."""
    assert loop.run
    assert loop.commits
    assert loop.head
    repository, snapshots, commits = Repository(project), Snapshots(project), loop.commits
    uncommitted = repository.uncommitted() - set(loop.scope.ignore.outputs)
    ignored = snapshots.listing(loop.ignored_tree) if loop.ignored_tree else {}
    exposed = {path for path in uncommitted if is_among(ignored, path)}
    explained = {
        *exposed,
        *commits.missing,
        *snapshots.delta(commits.accepted, commits.work),
        *records_of(loop),
    }
    differing = sorted(
        path
        for path in (uncommitted | snapshots.delta(loop.tree, loop.run.left_tree).keys()) - explained
        if not is_written_by_tools(loop, path) and not holds_credentials(path)
    )
    if not differing:
        return Comparison("", sorted(exposed), "")
    failure, has_commands = "", loop.criteria.test_command or loop.criteria.checks or loop.criteria.schemas
    if loop.state == "complete" and has_commands and not commits.missing:
        now, committed = (
            snapshots.listing(loop.run.left_tree),
            repository.listing(repository.tree_of(loop.head.commit)),
        )
        files = (
            p
            for p in uncommitted.intersection(differing)
            if p not in committed or committed[p].mode != GITLINK
        )
        clone = snapshots.edited(
            loop.run.left_tree,
            {path: repository.checked_out(path, committed.get(path), now.get(path)) for path in files},
        )
        # If the judged files fail in a copy too, it is the copy that they cannot do without.
        if (failure := _failure(project, loop, clone)) and _failure(project, loop, loop.tree):
            failure = ""
    names = some_of(differing, 10)
    return Comparison(
        f"{NOTE} in changes that are not the agent's: {names}.",
        sorted(exposed),
        failure
        and f"it lacks your changes to {names}. Commit those that the work needs. What fails: {failure}",
    )


def _failure(project: Project, loop: Loop, tree: str) -> str:
    with rehearsing(project, loop, tree) as copy:
        outcomes = run_commands_in(copy, loop)
    reasons = [outcome.reason for outcome in outcomes if isinstance(outcome, Unavailable)]
    return next(iter([*map(finding_line, findings_of(outcomes)), *reasons]), "").partition("\n")[0]
