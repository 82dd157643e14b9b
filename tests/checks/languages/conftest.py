import sys

import pytest

from loopctl.checks import warm
from loopctl.judge.state import Scope
from loopctl.workspace.tree import capture_ignore_rules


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
    run_checker = warm.run_checker
    monkeypatch.setattr(warm, "run_checker", lambda *given: runs.append(given) or run_checker(*given))
    return runs
