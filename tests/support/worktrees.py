"""Projects and worktrees that are made without a loop."""

import os
import subprocess

from loopctl.delivery.worktrees import make_worktree, set_up
from loopctl.model.scope import Scope
from loopctl.toolkit.interpreter import shell_python

SAVE = "git init -q && git add -A && git commit -qm start"


def sh(folder, line, **variables):
    """Runs a line that must succeed, and returns what it printed."""
    done = subprocess.run(
        line, shell=True, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def must(box, line):
    done = box.run("sh", "-ec", line)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def worktree_of(root, setup="", seconds=600, **scope):
    made = make_worktree(Scope(root=str(root), shell_python=shell_python(), **scope), [])
    return set_up([made], setup, seconds)[0]


def inside(worktree, line):
    return sh(worktree.folder, line, **worktree.environment)
