"""Compares what a fresh clone of HEAD would hold with the files that were judged."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from loopctl.delivery.contents import Contents, records_of
from loopctl.judge.ledger import compare
from loopctl.loop.ownership import is_written_by_tools
from loopctl.loop.scratch_runs import as_committed, in_scratch_copy, run_commands_in
from loopctl.messages.iteration_notes import MEASURED_WITH
from loopctl.messages.status import finding_line
from loopctl.model.findings import flatten
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Unavailable, findings_of
from loopctl.printing import some_of
from loopctl.secrets.files import holds_credentials
from loopctl.workspace.attributes import ignored_by_git
from loopctl.workspace.ignored_files import is_among, is_tools_file
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots

_MOST_NAMED = 30
_EXPOSED = "Git ignored this file of yours at the start, and no longer does. It stays out of commits."
_EXPOSED_WORK = "git ignored it at the start, so it is yours. Commit it yourself, or ignore it again."


@dataclass(frozen=True)
class Comparison:
    missing: dict[str, str]
    cautions: dict[str, str]
    """Both are about files that git ignored at the start, and no longer does. The first were changed."""
    note: str = ""
    """Names the files that differ although no accepted work is missing from them: the user's."""
    failure: str = ""
    """What fails in a clone of a complete loop, and passes with those files."""


def compare_clone(project: Project, loop: Loop, contents: Contents) -> Comparison:
    """Account for every difference. The contents have just been committed, and stock taken."""
    assert loop.host.run
    assert loop.commits
    snapshots = Snapshots(project)
    uncommitted = Repository(project).uncommitted() - set(loop.terms.scope.ignore.outputs)
    changed = uncommitted | snapshots.delta(loop.work.tree, loop.host.run.left_tree).keys()
    notable = {path for path in changed if not (is_written_by_tools(loop, path) or holds_credentials(path))}
    ignored = snapshots.listing(loop.start.ignored_tree)
    exposed = {path for path in uncommitted if is_among(ignored, path)}
    edited = sorted(exposed & notable & loop.results.ignored_changes.keys())
    named = sorted(path for path in exposed if not is_tools_file(path))[:_MOST_NAMED]
    result = Comparison(dict.fromkeys(edited, _EXPOSED_WORK), dict.fromkeys(named, _EXPOSED))
    under_way = snapshots.delta(loop.commits.accepted, loop.commits.work)
    differing = notable.difference(exposed, contents.missing, contents.cautions, under_way, records_of(loop))
    differing -= set(loop.host.run.prepared)
    made = [path for path in loop.host.run.new_ignored if not holds_credentials(path)]
    new_ignored = ignored_by_git(project.root, made)
    if not differing and not new_ignored:
        return result
    names, terms = some_of(sorted(differing | new_ignored), 10), loop.terms.criteria
    result = replace(result, note=f"{MEASURED_WITH}: {names}.")
    has_commands = terms.commands or terms.schemas
    # Every commit that a job lands has to pass.
    is_due = loop.status.state == "complete" or (loop.host.assignment and new_ignored)
    if not is_due or contents.missing or not has_commands:
        return result
    clone = as_committed(project, loop.host.run.left_tree, contents.tree, differing & uncommitted)
    failure = _failure(project, loop, clone, new_ignored)
    # If the judged files fail in a copy too, it is the copy that is at fault.
    if not failure or _failure(project, loop, loop.work.tree):
        return result
    cause = f"it lacks the uncommitted changes to {names}. Commit those that the work needs."
    return replace(result, failure=f"{cause} What fails: {failure}")


def _failure(project: Project, loop: Loop, tree: str, without: Collection[str] = ()) -> str:
    with in_scratch_copy(project, loop, tree, without) as copy:
        outcomes = run_commands_in(copy, loop)
    reasons = [outcome.reason for outcome in outcomes if isinstance(outcome, Unavailable)]
    # Old failures may have been tolerated.
    added = compare(flatten(loop.results.standing.ledger.open), findings_of(outcomes), {}).broke
    return next(iter([*map(finding_line, added), *reasons]), "").partition("\n")[0]
