"""Applies --changed-coverage to a loop's snapshots."""

from collections.abc import Sequence
from pathlib import Path

from loopctl.checks.changed_coverage import MEASURED, Judged, judge_coverage
from loopctl.model.findings import COVERAGE
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Outcome, Unavailable
from loopctl.model.scope import Scope
from loopctl.printing import some_of
from loopctl.shortcuts.versions import DiskFiles, SnapshotFiles
from loopctl.source.product_code import is_product_code
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import in_scope, scan, scope_filter


def coverage_at_start(percent: float, scope: Scope, tests: Outcome) -> Outcome:
    """Find out whether coverage can be measured, and whether there are tests. No line is added yet."""
    code = [path for path in in_scope(scope, scan(scope)) if is_product_code(path)]
    if code and not any(path.endswith(MEASURED) for path in code):
        reason = (
            f"it is measured for Python and JavaScript, and the code here is {some_of(code, 3)}. "
            "Leave the flag out, and give a coverage command of your own with --check."
        )
        return Unavailable(source=COVERAGE, kinds=("coverage",), reason=reason)
    nothing = DiskFiles(Path(scope.root), set())
    return judge_coverage(percent, tests, nothing, nothing, ()).outcome


def coverage_since_start(project: Project, loop: Loop, tree: str, outcomes: Sequence[Outcome]) -> Judged:
    """Judge the lines that were added up to `tree`, the snapshot on which the tests ran."""
    snapshots = Snapshots(project)
    before, after = (SnapshotFiles(project.root, snapshots, each, {}) for each in (loop.start.tree, tree))
    changed = filter(scope_filter(loop.terms.scope), snapshots.delta(loop.start.tree, tree))
    tests = next((outcome for outcome in outcomes if "test" in outcome.kinds), None)
    return judge_coverage(loop.terms.criteria.changed_coverage, tests, before, after, changed)
