"""Tells which of a project's files changed, whatever tool changed them."""

import hashlib
import time
from dataclasses import replace
from pathlib import Path

from loopctl.model.scope import Scope
from loopctl.workspace.file_names import composed
from loopctl.workspace.ignores import Ignores
from loopctl.workspace.inotify import Inotify, Touch
from loopctl.workspace.tree import CACHES, FOLDER_MARKS, Changes, Tree, Walk, stamp

# A file written this recently can be written again without its time stamp moving.
_RACY_NS = 2_000_000_000
_RACY_BYTES = 4 << 20


class Watcher:
    """Keeps the state of a project's files, and compares it with what is on disk."""

    def __init__(self, scope: Scope) -> None:
        self._root = Path(scope.root)
        self._ignores = Ignores(scope.ignore)
        self._verdicts: dict[str, bool] = {}
        self._racy: dict[str, bytes] = {}
        self._inotify = Inotify()
        self._measured: set[str] = set()
        self.tree = Tree()
        self.was_still = False
        """Nothing at all happened in the project's folders before the last look, as far as is known."""

    def look(self, *, thorough: bool = False) -> Changes:
        """Return the changes since the last look.

        A thorough one trusts no events, since there are none for a mapped file or a remote write.
        """
        touches = self._inotify.touches()
        self.was_still = touches == [] and bool(self._measured)
        if thorough or touches is None or not self._measured or any(map(self._reshapes, touches)):
            return self._walk(thorough)
        return self._follow(touches)

    def close(self) -> None:
        self._inotify.close()

    def _reshapes(self, touch: Touch) -> bool:
        # Only a walk knows git's name for a decomposed one.
        if touch.name in FOLDER_MARKS or composed(touch.name) != touch.name:
            return True
        if not touch.is_folder or touch.name in CACHES or touch.folder not in self._measured:
            return False
        return not touch.name or not self._ignores.matches(f"{touch.folder}{touch.name}/")

    def _follow(self, touches: list[Touch]) -> Changes:
        written: dict[str, bool] = {}
        for touch in touches:
            if not touch.is_folder and touch.folder in self._measured and touch.name not in CACHES:
                path = touch.folder + touch.name
                written[path] = touch.is_written or written.get(path, False)
        old = self.tree.files
        # No event comes for the file behind a link, or from inside an ignored folder.
        paths = {p for p in written if p in old or not self._ignores.matches(p)}
        stamps = {p: stamp(f"{self._root}/{p}") for p in (*paths, *self.tree.links, *self._ignores.tracked)}
        found = {p: now for p, now in stamps.items() if now and (now != old.get(p) or written.get(p))}
        deleted = frozenset(path for path, now in stamps.items() if now is None and path in old)
        if not found and not deleted:
            return Changes()
        files = old | found
        for path in deleted:
            del files[path]
        links = {p for p in (*self.tree.links, *found) if p in files and (self._root / p).is_symlink()}
        self.tree = replace(self.tree, files=files, links=links)
        self._racy |= {path: self._digest(path) for path, now in found.items() if now[2] < _RACY_BYTES}
        return Changes(frozenset(found.keys() - old), frozenset(found.keys() & old), deleted)

    def _walk(self, thorough: bool) -> Changes:
        began = time.time_ns()
        walk = Walk(
            self._root, self._ignores, self._verdicts, thorough=thorough, on_folder=self._inotify.watch
        )
        tree, old = walk.run(), self.tree
        if not thorough:
            tree.ignored = old.ignored
        before, after = old.files | old.ignored, tree.files | tree.ignored
        modified = {path for path, now in after.items() if before.get(path, now) != now}
        modified |= {path for path, was in self._racy.items() if path in after and self._digest(path) != was}
        self._racy = {
            path: self._digest(path)
            for path, (_, changed, length, _) in tree.files.items()
            if changed > began - _RACY_NS and length < _RACY_BYTES
        }
        self.tree, self._verdicts = tree, walk.verdicts
        self._measured = {"", *(f"{folder}/" for folder in tree.folders)}
        return Changes(*map(frozenset, (after.keys() - before, modified, before.keys() - after)))

    def _digest(self, path: str) -> bytes:
        file = self._root / path
        try:
            return hashlib.sha256(file.read_bytes()).digest() if file.is_file() else b""
        except OSError:
            return b""
