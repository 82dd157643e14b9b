"""What is remembered of a --worktree loop's folder. It outlasts each loop that runs there."""

import json

from loopctl.errors import LoopctlError
from loopctl.model.findings import Finding
from loopctl.model.record import Record
from loopctl.workspace.journal import write_atomically
from loopctl.workspace.project import Project

_FILE = "origin.json"


class Merged(Record):
    """One move of the user's branch."""

    source: str
    """The last commit of the worktree's branch that it brings."""
    tip: str
    commit: str
    """The user's branch before and after."""
    records: dict[str, str]
    """The user's plan and answers, as `commit` has taken them in: a blob for each path."""


class Setback(Record):
    """Why the work could not land, until an agent has been told."""

    reason: str
    commit: str
    """The worktree's branch with the tip merged in, and with conflict markers if there are any."""
    tolerated: tuple[Finding, ...] = ()
    """The findings that the tip has by itself."""


class Origin(Record):
    branch: str = ""
    """The one that the worktree was made from. Empty if that is not known, or if HEAD was detached."""
    setup: str = ""
    merged: tuple[Merged, ...] = ()
    is_moving: bool = False
    """The last of those may have been broken off."""
    carried: dict[str, str] = {}
    """For a plan that git ignores, the version whose ticks the user's has got: a blob for each path."""
    setback: Setback | None = None
    to_remove: tuple[str, ...] = ()
    """The branches that go with the worktree, from when all has landed until they are gone."""


def read_origin(project: Project) -> Origin:
    try:
        return Origin.model_validate(json.loads((project.state / _FILE).read_bytes()))
    except FileNotFoundError:
        return Origin()
    except ValueError as error:
        raise LoopctlError(f"{project.state / _FILE} is damaged. Remove it, and retry.") from error


def change_origin(project: Project, **changes: object) -> None:
    document = read_origin(project).but(**changes).model_dump()
    write_atomically(project.state / _FILE, json.dumps(document).encode(), durable=True)
