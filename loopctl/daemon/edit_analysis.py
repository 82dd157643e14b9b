"""What the daemon reads in the changed files by itself: shortcuts, and whom an edit may affect."""

from collections.abc import Iterable

from loopctl.daemon.interfaces import changed_names
from loopctl.loop.tests_first import may_be_tests_first
from loopctl.model.findings import Finding
from loopctl.model.loop import Loop
from loopctl.shortcuts.find import Search
from loopctl.shortcuts.versions import read_disk
from loopctl.source.imports.quick import Importers
from loopctl.workspace.project import Project
from loopctl.workspace.tree import Changes, Tree

_MOST_AWAITED = 20
_MOST_COMPARED = 30
_MOST_REMEMBERED = 100


class EditAnalysis:
    def __init__(self, project: Project, loop: Loop) -> None:
        self.made_for = (loop.id, loop.terms.adoptions)
        self._root, self._search = project.root, Search(project, loop)
        self._importers = Importers(project.root)
        self._shortcuts: list[Finding] = []
        self._texts: dict[str, str | None] = {}

    def shortcuts(self, loop: Loop, tree: Tree) -> tuple[list[Finding], list[Finding]]:
        """Return the shortcuts that the source showed before, and those that it shows now."""
        found = self._search.after_edit(loop, tree, tests_first=may_be_tests_first(loop))
        earlier, self._shortcuts = self._shortcuts, found
        return earlier, self._shortcuts

    def follow(self, changes: Changes) -> set[str] | None:
        """Return the names that other files may now see differently. None stands for any."""
        self._importers.forget(changes.paths)
        if len(changes.paths) > _MOST_COMPARED:
            self._texts.clear()
            return None
        names: set[str] | None = None if changes.created or changes.deleted else set()
        for path in changes.paths:
            before = self._texts.pop(path) if path in self._texts else self._search.text_at_start(path)
            self._texts[path] = read_disk(self._root / path)
            if names is not None:
                found = changed_names(path, before, self._texts[path])
                names = None if found is None else names | found
        self._texts = dict(list(self._texts.items())[-_MOST_REMEMBERED:])
        return names

    def dependants(
        self, changes: Changes, names: set[str] | None, files: Iterable[str]
    ) -> tuple[list[str], list[str]]:
        """Return the importers to wait for, and those to check first afterwards."""
        if names == set():
            return [], []
        importers = [path for path in self._importers.of(changes.paths, files) if path not in changes.paths]
        awaited = importers if names is None else self._importers.mentioning(names, importers)
        return awaited[:_MOST_AWAITED], importers
