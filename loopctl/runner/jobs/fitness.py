"""Refuses jobs whose worktrees lack something that the tests need."""

from loopctl.checks.check import Context, Progress
from loopctl.checks.commands import Tests
from loopctl.errors import LoopctlError
from loopctl.messages.status import finding_line
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Measured
from loopctl.workspace.tree import scan

_REMEDY = (
    "A worktree has only what is committed. Commit what the tests need, name ignored files in "
    ".worktreeinclude, or make them with --setup CMD."
)


def refuse_unless_tests_fare_alike(loop: Loop, progress: Progress) -> None:
    """Raise if the baseline's tests did worse in the worktree than they do in the user's folder.

    Such failures would pass for old ones. Agents would be paid to fix them, or they would judge nothing.
    """
    criteria, scope = loop.terms.criteria, loop.terms.scope
    there = loop.results.standing.ledger.tests_at_start or Measured(source="tests", kinds=())
    left_out = [
        why for name, why in criteria.left_out.items() if name not in (*scope.skipped, *scope.uninstalled)
    ]
    if not (there.findings or left_out):
        return
    at = Context(scope, loop.terms.limits.command_seconds, progress=progress)
    here = Tests(criteria.but(left_out={}, given_up=()), list(scan(scope).files)).run(at)
    if not isinstance(here, Measured):
        return
    failing_here = {finding.path for finding in here.findings if finding.rule != "test-failed"}
    known = {(finding.path, finding.subject) for finding in here.findings}
    worse = [f for f in there.findings if (f.path, f.subject) not in known and f.path not in failing_here]
    if worse:
        example = finding_line(worse[0]).partition("\n")[0]
        raise LoopctlError(
            f"{len(worse)} test(s) fail in a worktree, and not in your folder: {example} {_REMEDY}"
        )
    if left_out and any(result.ran and result.suite not in criteria.suites for result in here.suites):
        raise LoopctlError(f"tests that run in your folder do not in a worktree. {left_out[0]} {_REMEDY}")
