"""Finds the project's file for a name that a command printed, in whichever folder that ran."""

import os
import re
from functools import cached_property
from posixpath import basename

from loopctl.model.scope import Scope
from loopctl.source.multimap import multimap
from loopctl.workspace.file_names import composed
from loopctl.workspace.paths import join, upwards
from loopctl.workspace.tree import scan

_MOVE = re.compile(
    r"(?<![\w-])(?:cd|-C|--(?:prefix|cwd|dir|directory|workspace))[ =]+"
    r"""("[^"]+"|'[^']+'|[^\s;&|)]+)"""
)
_ENTERED = re.compile(r"^make\S{0,9} Entering directory [`'](.+)'$", re.MULTILINE)
_MOST_FOLDERS = 50


class PrintedPaths:
    def __init__(self, scope: Scope, command: str, output: str) -> None:
        self._scope = scope
        self._known: dict[str, str | None] = {}
        # npm and make print the commands that they run, before all else.
        moves = [*_MOVE.findall(command), *_MOVE.findall(output[:4000]), *_ENTERED.findall(output)]
        moved = [self._within(scope.folder, name.strip("\"'")) for name in dict.fromkeys(moves)]
        self._folders = [*moved[:_MOST_FOLDERS], *upwards(scope.folder)]

    def locate(self, name: str) -> str | None:
        """Return the path. It is empty if several files fit, and None if none does."""
        if name not in self._known:
            found = self._search(name)
            self._known[name] = (
                self._search(composed(name)) if found is None and not name.isascii() else found
            )
        return self._known[name]

    def _search(self, name: str) -> str | None:
        if not (namesakes := self._by_name.get(basename(name))):
            return None
        paths = (self._within(folder, name) for folder in self._folders)
        if path := next((path for path in paths if path in namesakes), None):
            return path
        ending = "/" + re.sub(r"^(?:\.\.?/)+", "", name)
        fitting = [] if os.path.isabs(name) else [path for path in namesakes if path.endswith(ending)]
        return fitting[0] if len(fitting) == 1 else "" if fitting else None

    def _within(self, folder: str, name: str) -> str:
        if not os.path.isabs(name):
            return join(folder, name)
        place = os.path.join(os.path.realpath(os.path.dirname(name)), basename(name))
        return join("", os.path.relpath(place, os.path.realpath(self._scope.root)))

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        groups = multimap((basename(path), path) for path in scan(self._scope).files)
        return {name: set(paths) for name, paths in groups.items()}
