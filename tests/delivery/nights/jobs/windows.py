"""Nights whose stops fall between two steps that belong together, where chance would seldom put them."""

from tests.delivery.nights.jobs.script import (
    AFTER_GIT,
    AT_ONCE,
    BEFORE_GIT,
    BRANCH_LOCKED,
    CANCELS,
    CHECKING_OUT,
    HEAD_LOCKED,
    PLAN_EDIT,
    REMOVES,
    RESPONDED,
    SETUP,
    JobsScript,
    Stop,
)
from tests.delivery.nights.script import AGENT_EDITS, AGENT_MOMENTS, COMMIT_MOMENTS, Task

_TASKS = Task("alpha", AGENT_EDITS), Task("beta", AGENT_EDITS), Task("gamma", AGENT_EDITS)
_MOVE_BRANCH, _MOVE_FILES = "update-ref -m loopctl: land *", "read-tree -m *"
_POWER, _RUNNER, _JOB = "a power cut", "a kill of the runner", "a kill of the job"


def _night(*stops, tasks=2):
    return JobsScript(1, _TASKS[:tasks], ("a staged edit", PLAN_EDIT), stops=stops)


WINDOWS = {
    "power cuts in a landing": _night(
        Stop(_POWER, BRANCH_LOCKED),
        Stop(_POWER, CHECKING_OUT, 3),
        Stop(_POWER, AFTER_GIT, 2, _MOVE_BRANCH, then="commits a new file"),
        Stop(_POWER, AFTER_GIT, 1, _MOVE_FILES, then="switches to an old branch"),
    ),
    "kills in a landing": _night(
        Stop(_RUNNER, BEFORE_GIT, 1, _MOVE_FILES, then=AT_ONCE),
        Stop("TERM to everything", CHECKING_OUT, 3),
        Stop(_JOB, BEFORE_GIT, 1, _MOVE_BRANCH),
        tasks=3,
    ),
    "the start and the end": _night(
        Stop(_RUNNER, SETUP, 2),
        Stop(_RUNNER, AGENT_MOMENTS[0], then=CANCELS),
        Stop(_POWER, RESPONDED),
        Stop(_POWER, HEAD_LOCKED),
        Stop(_POWER, BEFORE_GIT, 2, "worktree remove *"),
    ),
    "work that is thrown away": _night(
        Stop("cancel-loop", COMMIT_MOMENTS[1]),
        Stop("Ctrl-C twice", COMMIT_MOMENTS[0], then=REMOVES),
        # The first two calls are for the worktrees that are made again.
        Stop("Ctrl-C", BEFORE_GIT, 3, "worktree remove *"),
    ),
}
