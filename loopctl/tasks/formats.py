"""Finds a project's plan, and the reader for it."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from loopctl.tasks.plan import Plan
from loopctl.workspace.git import try_git
from loopctl.workspace.project import users_folder

if TYPE_CHECKING:
    from loopctl.tasks.files import FilePlan

BEADS = "beads"
"""Stands in place of a file's name."""
DEFAULT_PLAN = "IMPLEMENTATION_PLAN.md"
_STORE = ".beads"
_TASK_MASTER = ".taskmaster/tasks/tasks.json"
_USUAL = (
    DEFAULT_PLAN,
    "fix_plan.md",
    ".ralph/fix_plan.md",
    "@fix_plan.md",
    "prd.json",
    "scripts/ralph/prd.json",
    "tasks/prd.json",
)


def open_plan(folder: Path, name: str, tag: str | None = None) -> Plan:
    """Return the plan of that name, which is relative to the folder, or absolute. No task is read yet.

    Without a `tag`, a plan of Task Master's has its current one.
    """
    # Late, since every Stop hook imports this module, and few loops have a plan.
    from loopctl.tasks.beads import Beads

    if not is_beads(name):
        return open_file_plan(folder, name, tag)
    path = (folder := users_folder(folder)) / name
    if name.lower() in (BEADS, "bd"):
        # bd finds its own store, from a worktree too, but only under the name in lower case.
        stores = [store for store in _matching(folder, _STORE) if store.is_dir()]
        return Beads(folder, stores[0] if stores and stores[0].name != _STORE else None)
    return Beads(folder, path if path.name.lower() == _STORE else path.parent)


def is_beads(name: str) -> bool:
    path = Path(name)
    is_in_store = path.parent.name.lower() == _STORE and path.suffix in (".jsonl", ".db")
    return name.lower() in (BEADS, "bd") or path.name.lower() == _STORE or is_in_store


def open_file_plan(folder: Path, name: str, tag: str | None = None) -> "FilePlan":
    from loopctl.tasks.markdown.checklist import Checklist
    from loopctl.tasks.prd import Prd
    from loopctl.tasks.task_master import current_tag

    plan = (Prd if Path(name).suffix.lower() in (".json", ".jsonc") else Checklist)(folder, name)
    if isinstance(plan, Prd):
        plan.tag = plan.tag_for(current_tag(plan.path)) if tag is None else tag
    return plan


def usual_plan(folder: Path) -> str | None:
    """Return the name of the plan that the folder has under one of the usual names."""
    files = (path for name in _USUAL for path in _matching(folder, name) if os.path.isfile(path))
    if found := next(files, None) or _spec_kit_plan(folder):
        return found.relative_to(folder).as_posix()
    if any(map(os.path.isdir, _matching(folder, _STORE))):
        return BEADS
    return _TASK_MASTER if os.path.isfile(folder / _TASK_MASTER) else None


def _spec_kit_plan(folder: Path) -> Path | None:
    plans = [path for path in _matching(folder, "specs/*/tasks.md") if os.path.isfile(path)]
    if len(plans) < 2:
        return next(iter(plans), None)
    branch = os.fsdecode(try_git(folder, "branch", "--show-current").stdout).strip().rpartition("/")[2]

    def rank(plan: Path) -> tuple[bool, bool, int, str]:
        feature = plan.parent.name
        number = _number(feature)
        return feature.lower() == branch.lower(), number == _number(branch) >= 0, number, feature

    return max(plans, key=rank)


def _number(name: str) -> int:
    return int(found[0]) if (found := re.match(r"\d+", name)) else -1


def _matching(folder: Path, pattern: str) -> list[Path]:
    """List the paths that match in any letter case, the given one first."""
    paths = [folder]
    for part in pattern.split("/"):
        paths = [
            path / name
            for path in paths
            for name in sorted(_listed(path), key=lambda name: (name != part, name))
            if part in ("*", name) or name.lower() == part.lower()
        ]
    return paths


def _listed(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
