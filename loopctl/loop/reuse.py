"""What saves time in measuring: warm servers, and knowing when the tests need not run again."""

import contextlib
import hashlib
import os
from pathlib import Path

from loopctl.model.findings import Finding
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Outcome
from loopctl.model.scope import Scope
from loopctl.shortcuts.evidence import Evidence
from loopctl.workspace.tree import scan


class Servers:
    """Runs the checkers. This base starts each afresh, and the daemon's keeps them warm.

    Warm ones only save time: a loop never ends on their word.
    """

    def expect(self, scope: Scope, timeout: float) -> None:
        """Begin on the next `measure`, while the caller does something else."""

    def measure(self, scope: Scope, timeout: float) -> list[Outcome]:
        # The checkers take long to import, and most Stop hooks need only the daemon.
        from loopctl.checks.cold import measure_cold

        return measure_cold(scope, timeout)

    def search(self, loop: Loop, evidence: Evidence) -> list[Finding] | None:
        """Find the shortcuts in a process that has the detectors loaded. None leaves that to the caller."""
        return None

    def discard(self) -> None:
        """Throw the servers away, since their answer differed from a cold run's."""


def suite_inputs(scope: Scope, *, own_files: bool = True) -> str:
    """Return a digest of every file, ignored or installed, and of the way in which programs are found."""
    # A Stop hook with no tests to run needs none of these.
    from loopctl.toolkit.checker import CheckerError
    from loopctl.toolkit.interpreter import import_folders, project_python
    from loopctl.workspace.installed import Installed

    root, tree = Path(scope.root), scan(scope, thorough=True)
    folders = [*(root / path for path in tree.installed), *(place / "node_modules" for place in root.parents)]
    for python in filter(None, {project_python(scope), scope.shell_python}):
        with contextlib.suppress(CheckerError):
            folders += import_folders(python, root, root / scope.folder, tree, {})
    programs = [Path(place) for place in os.get_exec_path()]
    inputs = (
        sorted((tree.files | tree.ignored).items()) if own_files else (),
        Installed(root).fingerprint(folders, deep=True),
        Installed(root).fingerprint(programs, deep=False),
        sorted((name, value) for name, value in os.environ.items() if not name.startswith("CLAUDE")),
    )
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()
