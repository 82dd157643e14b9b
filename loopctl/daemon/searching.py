"""Has the daemon search for shortcuts on behalf of a Stop hook.

A hook is a new process, and would spend a third of its time importing the detectors and parsing.
"""

import contextlib
import json
from typing import Any

from loopctl import __version__
from loopctl.daemon.client import Daemon
from loopctl.model.findings import Finding, flatten
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Outcome, findings_of
from loopctl.model.proof import Replay
from loopctl.model.record import Record
from loopctl.shortcuts.evidence import Evidence
from loopctl.workspace.format1 import read_loop, stored_fields
from loopctl.workspace.journal import plain
from loopctl.workspace.project import Project
from loopctl.workspace.tree import Stamp, Tree

_SECONDS = 30
# Beyond these, sending the question takes longer than the imports.
_MOST_FILES, _MOST_FINDINGS = 10_000, 5_000


class _Request(Record):
    loop: dict[str, Any]
    files: dict[str, Stamp]
    snapshot: str
    moves: dict[str, str]
    outcomes: list[Outcome]
    replay: Replay | None
    tests_first: bool


class SearchingDaemon(Daemon):
    """For a short-lived process. One that lives on has the detectors loaded itself."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._has_failed = False

    def search(self, loop: Loop, evidence: Evidence) -> list[Finding] | None:
        findings = len(flatten(loop.results.files)) + len(findings_of(evidence.outcomes))
        if self._has_failed or findings > _MOST_FINDINGS or len(evidence.tree.files) > _MOST_FILES:
            return None
        fields = {name: value for name, value in vars(evidence).items() if name != "tree"}
        fields |= {"version": __version__, "loop": stored_fields(loop), "files": evidence.tree.files}
        body = json.dumps(plain(fields)).encode()
        with contextlib.suppress(OSError, ValueError):
            answer = Daemon(self._project, starts=False).ask("search", body, _SECONDS)
            return [Finding.model_validate(found) for found in json.loads(answer)]
        self._has_failed = True
        return None


def answer_search(project: Project, body: bytes) -> bytes:
    """Run the search in the daemon. Another release gets no answer, and so searches by itself."""
    from loopctl.shortcuts.find import Search

    if (document := json.loads(body))["version"] != __version__:
        return b""
    asked = _Request.model_validate(document)
    loop, tree = read_loop(asked.loop), Tree(asked.files)
    evidence = Evidence(tree, asked.snapshot, asked.moves, asked.outcomes, asked.replay, asked.tests_first)
    # A new search, since one that is kept knows only the terms that it began with.
    return json.dumps(plain(Search(project, loop).after_response(loop, evidence))).encode()
