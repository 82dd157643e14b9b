"""Finds a worktree's working copy of a loop, and turns the paths in the one into the other's."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from loopctl.model.loop import Loop
from loopctl.model.record import Record
from loopctl.model.scope import Scope
from loopctl.printing import with_each_text
from loopctl.workspace.project import Project, job_root
from loopctl.workspace.relocation import Relocation
from loopctl.workspace.store import Store

Part = TypeVar("Part", bound=Record)
_OF_THE_FOLDER = ("root", "python", "shell_python", "shell_python_path", "shell_path", "shell_variables")


def worktree_store(project: Project, number: int) -> Store:
    return Store(Project(job_root(project.root, number), project.home))


def for_worktree(loop: Loop, copy: Loop) -> Loop:
    """Return the user's loop with the paths and programs of the copy's worktree."""
    move = Relocation(Path(loop.terms.scope.root), Path(copy.terms.scope.root))
    return _relocated(loop, copy.terms.scope, move.text)


def for_project(copy: Loop, scope: Scope) -> Loop:
    """Return a worktree's copy of the loop with the paths and programs of the user's folder."""
    return _relocated(copy, scope, lambda text: text.replace(copy.terms.scope.root, scope.root))


def _relocated(loop: Loop, place: Scope, move: Callable[[str], str]) -> Loop:
    def moved(part: Part) -> Part:
        return part.model_validate(with_each_text(part.model_dump(), move))

    terms, work, results = loop.terms, loop.work, loop.results
    # Findings name the commands that gave them. There may be thousands, and few commands have the path.
    if any(move(line) != line for line in (*terms.criteria.commands, *terms.scope.commands)):
        terms, work, results = moved(terms).but(task=terms.task), moved(work), moved(results)
        loop = replace(loop, status=moved(loop.status))
    scope = terms.scope.but(**{name: getattr(place, name) for name in _OF_THE_FOLDER})
    return replace(loop, terms=terms.but(scope=scope), work=work, results=results)
