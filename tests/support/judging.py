"""Small values for testing the judge."""

from loopctl.judge.decision import begin, judge
from loopctl.judge.markers import Claim
from loopctl.judge.verdict import Facts
from loopctl.model.findings import Finding
from loopctl.model.loop import Host, Loop, Results, Start, Status, Terms, Work
from loopctl.model.outcomes import Measured, Unavailable
from loopctl.model.scope import Scope
from loopctl.model.terms import Criteria, Limits

ZERO_ERRORS = Criteria(zero_errors=True)
CRASHED = Unavailable(source="checker", kinds=("error", "warning"), reason="it crashed")


def error(message="bad", path="a.py", line=1, kind="error"):
    return Finding(kind=kind, source="checker", rule="rule", message=message, path=path, line=line, column=1)


def errors(*messages):
    return [error(message) for message in messages]


def checked(findings=(), blind=()):
    return Measured(source="checker", kinds=("error", "warning"), findings=tuple(findings), blind=blind)


def suite(failed=(), passed=(), path="test_a.py", **fields):
    failures = [
        Finding(kind="test", source="tests", rule="test-failed", message=name, subject=name, path=path)
        for name in failed
    ]
    names = {path: (*failed, *passed)}
    return Measured(source="tests", kinds=("test",), findings=tuple(failures), tests_run=names, **fields)


class Game:
    """A loop, played one iteration at a time."""

    def __init__(self, baseline, criteria=ZERO_ERRORS, task="Do the job.", **limits):
        self.criteria, self.limits, self.task = criteria, Limits(**limits), task
        self.standing = begin(criteria, [_outcome(baseline)], "start")
        self.verdict = None

    def play(self, found, *, done=False, blocked=None, tree=None, elapsed=0, **facts):
        tree = tree or f"tree {self.standing.iteration}"
        facts = Facts([_outcome(found)], Claim(done, blocked), tree, tree, elapsed, **facts)
        self.verdict = judge(self.criteria, self.limits, self.standing, facts)
        self.standing = self.verdict.standing
        return self.verdict

    @property
    def loop(self):
        state, reason = (self.verdict.state, self.verdict.reason) if self.verdict else ("running", "")
        return Loop(
            id="1",
            notes=(),
            terms=Terms(
                task=self.task, criteria=self.criteria, limits=self.limits, scope=Scope(root="/project")
            ),
            host=Host(interpreter="python"),
            status=Status(state=state, reason=reason, started_at=0),
            start=Start(tree="start"),
            work=Work(tree="start"),
            results=Results(standing=self.standing, files=self.standing.ledger.open),
        )


def _outcome(found):
    return checked(found) if isinstance(found, list) else found
