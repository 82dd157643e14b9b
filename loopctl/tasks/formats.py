"""Finds a project's plan, and the reader for it."""

from pathlib import Path

from loopctl.tasks.files import PlanFile
from loopctl.tasks.markdown.checklist import Checklist
from loopctl.tasks.plan import Plan

BEADS = "beads"
"""Stands in place of a file's name."""
DEFAULT_PLAN = "IMPLEMENTATION_PLAN.md"


def open_plan(folder: Path, name: str) -> Plan:
    """`name` is relative to the folder, or absolute. Nothing is read yet."""
    return Checklist(PlanFile(folder, name))


def usual_plan(folder: Path) -> str | None:
    """The name of the plan that the folder has under one of the usual names."""
    return DEFAULT_PLAN if (folder / DEFAULT_PLAN).is_file() else None
