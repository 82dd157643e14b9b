"""Where a project's state is kept. The status line needs this, so it does without pathlib."""

import hashlib
import os
import re

WORKTREES = ".loopctl"
JOB = re.compile(r"job-(\d+)")


def home_folder() -> str:
    """Return where loops are kept. It is the same on every platform, since two shell scripts need it too."""
    if chosen := os.environ.get("LOOPCTL_HOME"):
        return chosen if os.path.isabs(chosen) else os.path.join(os.getcwd(), chosen)
    return os.path.join(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "loopctl")


def key_of(root: str) -> str:
    digest = hashlib.sha256(os.fsencode(root)).hexdigest()[:12]
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', os.path.basename(root))[:32].strip('-') or 'project'}-{digest}"


def is_a_jobs(root: str) -> bool:
    parent, name = os.path.split(root)
    return os.path.splitext(parent)[1] == WORKTREES and bool(JOB.fullmatch(name))


def state_folder(home: str, root: str) -> str:
    """Return the project's. A job's worktree is no project of the user's, so nothing lists its state."""
    return os.path.join(home, "jobs" if is_a_jobs(root) else "projects", key_of(root))


def beacon_file(home: str, root: str) -> str:
    return os.path.join(home, "active", key_of(root))
