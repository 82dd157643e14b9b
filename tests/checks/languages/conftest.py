import sys

import pytest

from loopctl.checks import warm
from loopctl.checks.cold import CheckerRun, measure_cold
from loopctl.judge.ledger import open_ledger, revise
from loopctl.model.scope import Scope
from loopctl.workspace.tree import capture_ignore_rules
from tests.support.checkers import kinds
from tests.support.files import write


@pytest.fixture
def scope_of():
    def make(root, **fields):
        return Scope(root=str(root), shell_python=sys.executable, ignore=capture_ignore_rules(root), **fields)

    return make


@pytest.fixture
def warm_checks():
    started = []

    def start(scope):
        started.append(warm.WarmChecks(scope, 120))
        return started[-1]

    yield start
    for checks in started:
        checks.close()


@pytest.fixture
def cold_runs(monkeypatch):
    """Counts the times that a warm measurement fell back on the command, which would pass any comparison."""
    runs = []
    monkeypatch.setattr(warm, "CheckerRun", lambda checker: runs.append(checker) or CheckerRun(checker))
    return runs


class Referee:
    """Measures and gives feedback on edits as a loop does, with no daemon between."""

    def __init__(self, root, scope, checks, source, command_says):
        self.root, self.scope, self.checks = root, scope, checks
        self._source, self._command_says = source, command_says
        self.files = {}

    def measure(self):
        """Warm equals cold equals the tool's own command, and the project is left as it was."""
        before = self._contents()
        warm, cold = self.checks.measure(), measure_cold(self.scope, 300)
        assert self._contents() == before
        assert warm == cold
        assert kinds(warm, self._source) == self._command_says(self.root)
        self.files = open_ledger(warm).open
        return warm[0]

    def edit(self, files):
        """The places of what the agent is told that it fixed, and that it broke."""
        write(self.root, files)
        look = self.checks.look()
        reports = {}
        for checker in look.affected:
            for path in sorted(self.checks.files(checker), key=lambda path: path not in files):
                report = reports[checker.source, path] = self.checks.diagnose(checker, path)
                assert report.status == "measured", report
        self.files, change = revise(self.files, reports, look.changes.deleted)
        return tuple(sorted(f"{f.path}:{f.line}" for f in group) for group in (change.fixed, change.broke))

    def _contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.root.rglob("*")}


@pytest.fixture
def referee(root, scope_of, warm_checks):
    def make(files, source, command_says):
        write(root, files)
        scope = scope_of(root, checkers=(source,))
        return Referee(root, scope, warm_checks(scope), source, command_says)

    return make
