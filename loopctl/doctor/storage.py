"""git, the state folder, and the loops in it. Nothing is repaired: a loop may be at work there."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from loopctl.doctor.diagnosis import Diagnosis
from loopctl.errors import LoopctlError
from loopctl.loop.lifecycle import is_abandoned
from loopctl.workspace.git import git, try_git
from loopctl.workspace.journal import Journal
from loopctl.workspace.project import Project
from loopctl.workspace.store import Store


def examine_git(project: Project, folder: Path) -> Iterator[Diagnosis]:
    version = git(folder, "--version").decode(errors="replace").strip().replace("version ", "")
    if (project.root / ".git").exists():
        yield Diagnosis("git", "ok", f"{version}; the project is {project.root}")
        if (asked := try_git(folder, "rev-parse", "--git-dir")).returncode:
            said = asked.stderr.decode(errors="replace").strip().partition("\n")[0]
            yield Diagnosis("git", "problem", f"git refuses it ({said})", "`git status` says what to do.")
    else:
        text = f"{project.root} is not a repository, so `loopctl run` makes no commits"
        yield Diagnosis("git", "warning", text, "Run `git init`, or rely on checkpoints.")


def examine_state_folder(project: Project) -> Iterator[Diagnosis]:
    nearest = next(place for place in (project.state, *project.state.parents) if os.path.lexists(place))
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(b"loopctl")
    except OSError as error:
        remedy = "Put that right, or set LOOPCTL_HOME to another folder."
        yield Diagnosis("state", "problem", f"nothing can be written in {nearest} ({error.strerror})", remedy)
    else:
        yield Diagnosis("state", "ok", f"kept in {project.home}")


def examine_loop(project: Project) -> Iterator[Diagnosis]:
    store = Store(project)
    if not os.path.isdir(project.state) or (loop := store.load()) is None:
        return
    # Loading trusts the state file, and never sees damage in the lines that it stands for.
    for _ in Journal(store.folder(loop.id)).events():
        pass
    if is_abandoned(loop, store.folder(loop.id)):
        text = f"loop {loop.id} is on record as running, but what ran it has gone"
        yield Diagnosis("loop", "warning", text, "Run `loopctl resume`, or `loopctl cancel-loop`.")
    elif loop.is_watched and not os.access(loop.host.interpreter, os.X_OK):
        text = f"loop {loop.id} was started by {loop.host.interpreter}, which is gone, so nothing is judged"
        yield Diagnosis("loop", "problem", text, "Run `loopctl cancel-loop`, and start a new one.")
    elif loop.is_watched and not project.beacon.exists():
        text = f"loop {loop.id} has lost its beacon, so the hooks do not see it"
        yield Diagnosis("loop", "problem", text, "Run `loopctl status`, which restores it.")
    else:
        is_waiting = loop.status.state == "running" and not loop.host.owner
        condition = "waiting for a Claude Code session" if is_waiting else loop.status.state
        yield Diagnosis("loop", "ok", f"the latest is {loop.id}: {condition}")


def examine_beacons(project: Project) -> Iterator[Diagnosis]:
    """Look for stale beacons of every project, since each hook of each session reads them all."""
    for beacon in sorted(project.home.glob("active/[!.]*")):
        if cause := _why_stale(beacon, project.home):
            yield Diagnosis("state", "warning", f"a beacon is stale: {cause}", f"Delete {beacon}.")


def _why_stale(beacon: Path, home: Path) -> str:
    try:
        root = Path(os.fsdecode(beacon.read_bytes()).split("\n")[6])
    except FileNotFoundError:
        return ""
    except (OSError, IndexError):
        return "it cannot be read"
    if not os.path.isdir(root):
        return f"its project, {root}, is gone"
    try:
        loop = Store(Project(root, home)).load()
    except (LoopctlError, OSError):
        return f"the loop in {root} cannot be read"
    # A loop that has just ended took its beacon with it.
    return "" if (loop and loop.is_watched) or not beacon.exists() else f"no loop is running in {root}"
