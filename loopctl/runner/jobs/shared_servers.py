"""One set of warm language servers for all of a loop's jobs, in place of a set for each worktree."""

import contextlib
import os
import shutil
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from pathlib import Path

from loopctl.checks.choosing import RULES
from loopctl.daemon.client import Daemon
from loopctl.errors import LoopctlError
from loopctl.loop.reuse import Servers
from loopctl.model.findings import Finding, flatten, signature
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Measured, Outcome, findings_of
from loopctl.model.scope import Scope
from loopctl.printing import with_each_text
from loopctl.source.languages import language_of
from loopctl.toolkit.worktree_python import redirect_file
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.ignored_files import is_tools_file
from loopctl.workspace.locks import lock
from loopctl.workspace.manifests import names_dependencies
from loopctl.workspace.overwriting import overwrite
from loopctl.workspace.project import Project, checkers_root
from loopctl.workspace.relocation import Relocation
from loopctl.workspace.scratch_copy import Copy, fill_copy
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import scan

_NOT_CODE = (None, "json", "yaml", "html", "css")


class SharedServers(Servers):
    """The servers watch one copy of the project, which is given each job's files in turn.

    That copy is not the worktree, so they are believed only if they find just what the tip has. For any other
    answer the checkers are run in the worktree. A job whose hooks have started a daemon asks that instead.
    """

    def __init__(self, project: Project, own: Project) -> None:
        self._project, self._own, self._root = project, own, checkers_root(project.root)
        self._daemon, self._snapshots = Daemon(own, starts=False), Snapshots(own)
        self._asked: tuple[str, Scope] | None = None
        self._answer: Future[list[Outcome]] = Future()
        self._known: Sequence[Finding] = ()
        self._made_at = 0.0

    def begin(self, copy: Loop) -> None:
        """Have the worktree's present files checked in the background, while its tests or its agent run."""
        assert copy.host.run
        scope, tree = copy.terms.scope, copy.host.run.left_tree
        self._asked, self._answer, self._known = None, Future(), flatten(copy.results.standing.ledger.open)
        self._made_at = copy.start.ignored_at
        if set(scope.required) - {RULES} and not (self._daemon.is_running() or self._has_generated(scope)):
            self._asked, seconds = (tree, scope), copy.terms.limits.command_seconds
            threading.Thread(target=self._ask, args=(tree, scope, seconds, self._answer), daemon=True).start()

    def warm_up(self, copy: Loop) -> None:
        if not self._root.exists():
            self.begin(copy)

    def measure(self, scope: Scope, timeout: float) -> list[Outcome]:
        if (
            self._asked
            and self._asked == (self._snapshots.now(scope), scope)
            and not self._has_generated(scope)
        ):
            outcomes = self._answer.result()
            sources = {outcome.source for outcome in outcomes if isinstance(outcome, Measured)}
            is_whole = sources.issuperset([*scope.required, *(outcome.source for outcome in outcomes)])
            known = (finding for finding in self._known if finding.source in sources)
            if is_whole and _identities(findings_of(outcomes)) == _identities(known):
                return outcomes
        return self._daemon.measure(scope, timeout)

    def discard(self) -> None:
        self._daemon.discard()
        Daemon(self._project, starts=False).discard()

    def _has_generated(self, scope: Scope) -> bool:
        """Tell whether code that git ignores has been written in the worktree. The copy would lack it."""
        ignored = scan(scope, thorough=True).ignored
        return any(
            info[1] / 1e9 > self._made_at and language_of(path) not in _NOT_CODE and not is_tools_file(path)
            for path, info in ignored.items()
        )

    def _ask(self, tree: str, scope: Scope, seconds: float, answer: Future[list[Outcome]]) -> None:
        outcomes: list[Outcome] = []
        try:
            with contextlib.suppress(LoopctlError, OSError), lock(self._project.state / "checkers.lock"):
                self._give_files(tree, scope)
                outcomes = Daemon(self._project).measure(self._in_copy(scope), seconds)
        finally:
            answer.set_result(outcomes)

    def _in_copy(self, scope: Scope) -> Scope:
        """Return the copy's scope. It has no trace of this worktree, as a new scope restarts the servers."""
        imports, own = scope.shell_python_path.split(os.pathsep), str(redirect_file(self._own.root))
        scope = scope.but(shell_python_path=os.pathsep.join(entry for entry in imports if entry != own))
        moved = with_each_text(scope.model_dump(), Relocation(self._own.root, self._root).text)
        return Scope.model_validate(moved)

    def _give_files(self, tree: str, scope: Scope) -> None:
        """Make the copy hold the snapshot. If the dependencies differ, it is made anew from this worktree."""
        note = self._project.state / "checkers.tree"
        was = note.read_text() if note.exists() and self._root.exists() else ""
        # A kill may leave the copy half changed.
        note.unlink(missing_ok=True)
        edits = {path: new for path, (_, new) in self._snapshots.delta(was or tree, tree).items()}
        if not was or names_dependencies(edits) or any(new and new.mode == GITLINK for new in edits.values()):
            Daemon(self._project, starts=False).discard()
            shutil.rmtree(self._root, ignore_errors=True)
            self._root.mkdir()
            builds = Path(self._project.state, "builds", "checkers")
            fill_copy(Copy(self._root, self._root, builds), self._own, scope, tree, ())
        else:
            overwrite(self._root, self._snapshots, edits)
        note.write_text(tree)


def _identities(findings: Iterable[Finding]) -> Counter[tuple[str, str]]:
    return Counter((finding.path, signature(finding)) for finding in findings)
