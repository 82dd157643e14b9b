"""Finds the project that a folder belongs to, and where its loops are kept."""

import os
import secrets
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from loopctl.workspace.git import try_git
from loopctl.workspace.places import JOB, WORKTREES, beacon_file, home_folder, is_a_jobs, key_of, state_folder


def state_home() -> Path:
    return Path(home_folder())


def new_id() -> str:
    """Return an id for a loop, a session or a worktree. They sort by time."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


@dataclass(frozen=True)
class Project:
    root: Path
    """The real path of the git working tree, or of the plain folder."""
    home: Path

    @cached_property
    def key(self) -> str:
        return key_of(str(self.root))

    @property
    def is_a_jobs(self) -> bool:
        return is_a_jobs(str(self.root))

    @cached_property
    def state(self) -> Path:
        return Path(state_folder(str(self.home), str(self.root)))

    @cached_property
    def beacon(self) -> Path:
        """Exists only while the hooks have something to do here."""
        return Path(beacon_file(str(self.home), str(self.root)))

    def make_state_folder(self) -> None:
        if self.state.is_dir() and self.beacon.parent.is_dir():
            return
        for folder in (self.home, self.state.parent, self.state, self.beacon.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def worktrees_folder(root: Path) -> Path:
    return root.with_name(root.name + WORKTREES)


def worktree_projects(project: Project) -> list[Project]:
    """Return the folders in which the project has had a --worktree loop, gone or not, oldest first."""
    names = (state.name.rpartition("-")[0] for state in sorted(project.home.glob("projects/[0-9]*-*-*-*")))
    found = (Project(worktrees_folder(project.root) / name, project.home) for name in dict.fromkeys(names))
    return [each for each in found if (each.state / "latest").exists()] if project.root.name else []


def project_around(project: Project) -> Project:
    """Return the project that a --worktree loop's folder was made from, or else the project itself."""
    if project.root.parent.suffix != WORKTREES:
        return project
    return Project(project.root.parent.with_suffix(""), project.home)


def users_root(root: Path) -> Path:
    """Return the project that a worktree of ours was made from, through any others. Any other root stays."""
    name = root.parent.name.removesuffix(WORKTREES)
    return users_root(root.parent.with_name(name)) if name not in ("", root.parent.name) else root


def job_root(root: Path, number: int) -> Path:
    return worktrees_folder(root) / f"job-{number}"


def users_folder(folder: Path) -> Path:
    """Return the user's folder that one in a job's worktree stands for. Any other stands for itself."""
    for root in (folder, *folder.parents):
        if JOB.fullmatch(root.name) and root.parent.suffix == WORKTREES:
            return root.parent.with_suffix("") / folder.relative_to(root)
    return folder


def checkers_root(root: Path) -> Path:
    """Return where the copy is that the jobs' shared language servers watch."""
    return worktrees_folder(root) / "checkers"


def job_numbers(root: Path) -> set[int]:
    """Return the numbers of the jobs' worktrees that the project has."""
    names = (path.name for path in worktrees_folder(root).glob("job-*")) if root.name else ()
    return {int(found[1]) for name in names if (found := JOB.fullmatch(name))}


def git_root(folder: Path) -> Path | None:
    """Find the working tree that holds the folder. A folder that git ignores is no part of one."""
    found = try_git(folder, "rev-parse", "--show-toplevel")
    if found.returncode or not found.stdout.strip():
        return None
    root = Path(os.fsdecode(found.stdout.removesuffix(b"\n"))).resolve()
    if root != folder and try_git(folder, "check-ignore", "--quiet", str(folder)).returncode == 0:
        return None
    return root


def find_project(folder: Path, *, past_loops: bool = True) -> Project:
    """Find the working tree. Without git, take the nearest folder that has or had a loop, or this one."""
    folder, home = folder.resolve(), state_home()
    if root := git_root(folder):
        return Project(root, home)
    candidates = [Project(path, home) for path in (folder, *folder.parents)]
    running = [each for each in candidates if each.beacon.exists()]
    ended = [each for each in candidates if past_loops and (each.state / "latest").exists()]
    return [*running, *ended, *candidates][0]
