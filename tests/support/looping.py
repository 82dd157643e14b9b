"""A loop on a real project, played a response at a time with no client and no daemon."""

import sys

from loopctl.loop.advance import Response, advance
from loopctl.loop.reuse import Servers
from loopctl.loop.start import start
from loopctl.model.findings import flatten
from loopctl.settings.loading import validate
from loopctl.workspace.project import find_project
from loopctl.workspace.store import Store
from tests.support.files import write

PYTEST = f"echo >> ../runs; '{sys.executable}' -m pytest -q"


class ColdServers(Servers):
    """Stands where the daemon does, so that a test can make it wrong."""

    def __init__(self):
        self.wrong_answer = None
        self.meanwhile = lambda: None
        self.discarded = False

    def measure(self, scope, timeout):
        self.meanwhile()
        return self.wrong_answer or super().measure(scope, timeout)

    def discard(self):
        self.discarded = True


class Run:
    def __init__(self, root, files, task="Fix all errors.", **settings):
        write(root, files)
        self.root, self.store, self.servers = root, Store(find_project(root)), ColdServers()
        self.loop = start(self.store, root, task, validate(settings), self.servers)

    def respond(self, files=None, words="Worked."):
        write(self.root, files or {})
        self.loop, self.verdict = advance(self.store, self.loop, Response([words]), self.servers)
        return self.loop.status.state

    @property
    def shortcuts(self):
        return sorted((f.rule, f.path) for f in flatten(self.loop.results.files) if f.kind == "shortcut")

    @property
    def runs(self):
        return (self.root.parent / "runs").read_text().count("\n")


def with_tests(root, files, **settings):
    return Run(root, files, tests_pass=True, test_command=PYTEST, checker="ast-grep", **settings)
