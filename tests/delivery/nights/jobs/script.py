"""Makes up what happens in a night of several jobs, from its seed alone."""

import random
from dataclasses import dataclass

from tests.delivery.nights.script import (
    AGENT_EDITS,
    AGENT_MOMENTS,
    CHECKING,
    COMMIT_MOMENTS,
    STARTING_STATES,
    SWITCHES,
    TASK_NAMES,
    Event,
    Script,
    Task,
    pick,
)

CONFLICTS, CLASHES = "adds to the list", "takes a port"
"""Two tasks that do the first conflict. Two that do the second pass apart, and fail together."""
PLAN_EDIT = "an uncommitted line in the plan"
SETUP, BEFORE_GIT, AFTER_GIT = "the setup runs", "git is about to run", "git has run"
BRANCH_LOCKED, HEAD_LOCKED = "git has locked the branch", "git has locked a worktree's HEAD"
CHECKING_OUT, RESPONDED = "git writes the user's files", "a job has had its response"
GIT_MOMENTS = (BEFORE_GIT, AFTER_GIT, BRANCH_LOCKED, HEAD_LOCKED, CHECKING_OUT, RESPONDED)
AT_ONCE, REMOVES, CANCELS = "resumes at once", "removes the worktrees", "cancels the loop"
_STOPS = {
    "Ctrl-C": 3,
    "Ctrl-C twice": 2,
    "TERM": 1,
    "HUP": 1,
    "TERM to everything": 3,
    "a kill of the runner": 5,
    "a kill of the job": 4,
    "a power cut": 8,
    "cancel-loop": 2,
}
# How often a stop comes at each, and about how often each comes in a run.
_MOMENTS = {
    (SETUP, ""): (1, 2),
    (CHECKING, ""): (2, 4),
    **{(moment, ""): (1, 2) for moment in (*AGENT_MOMENTS, *COMMIT_MOMENTS)},
    **{(moment, ""): (2, 2) for moment in (BRANCH_LOCKED, HEAD_LOCKED, RESPONDED)},
    (CHECKING_OUT, ""): (3, 5),
    **{(moment, "*"): (6, 600) for moment in (BEFORE_GIT, AFTER_GIT)},
    **{(moment, "update-ref *"): (2, 7) for moment in (BEFORE_GIT, AFTER_GIT)},
    **{(moment, "worktree *"): (1, 6) for moment in (BEFORE_GIT, AFTER_GIT)},
    (AFTER_GIT, "read-tree -m *"): (2, 2),
}
_AFTERWARDS = {
    "": 8,
    AT_ONCE: 4,
    REMOVES: 2,
    CANCELS: 1,
    "commits a new file": 3,
    **dict.fromkeys(SWITCHES, 1),
}
_USER_ACTIONS = {
    "saves a new file": 2,
    "stages a new file": 1,
    "edits the draft": 1,
    "edits the shared file": 3,
    "commits a new file": 3,
    "commits an edit": 2,
    **dict.fromkeys(SWITCHES, 1),
}


@dataclass(frozen=True)
class Stop:
    """What ends a run, the `count`th time that `moment` comes in it."""

    how: str
    moment: str
    count: int = 1
    command: str = ""
    """A shell pattern for the arguments of the calls of git that count."""
    delay: float | None = None
    then: str = ""
    """What the user does before the next run."""

    def features(self):
        when = f"when {self.moment}" if self.delay is None else "at a random instant"
        return [
            f"stop by {self.how}",
            f"stop {when}",
            *[f"after a stop the user {self.then}"] * bool(self.then),
        ]


@dataclass(frozen=True)
class JobsScript(Script):
    jobs: int = 2
    stops: tuple[Stop, ...] = ()

    def setting(self):
        return [*super().setting(), f"flag --jobs {self.jobs}"]

    def __str__(self):
        return "\n".join([super().__str__(), *map(str, self.stops)])


def script_of(seed):
    dice = random.Random(f"jobs {seed}")
    starts_with = tuple(state for state in (*STARTING_STATES, PLAN_EDIT) if dice.random() < 0.3)
    fixer = pick(dice, {"": 12, "fixes and fails": 3, "fixes and stages": 3, "the real pre-commit": 1})
    names = TASK_NAMES[: dice.choice((2, 3))]
    tasks = tuple(_task(dice, name, bool(fixer)) for name in names)
    moments = (*AGENT_MOMENTS, CHECKING, *COMMIT_MOMENTS)
    events = tuple(
        Event(dice.randint(1, len(tasks)), dice.choice(moments), pick(dice, _USER_ACTIONS))
        for _ in range(dice.randint(0, 2))
    )
    refuses, pushes = pick(dice, {"": 9, "once": 1}), dice.random() < 0.2
    stops = tuple(_stop(dice) for _ in range(dice.randint(1, 3)))
    jobs = dice.randint(2, len(tasks))
    return JobsScript(seed, tasks, starts_with, fixer, refuses, pushes, events, jobs, stops)


def _task(dice, name, has_fixer):
    return Task(
        name,
        edits=tuple(edit for edit in (*AGENT_EDITS, CONFLICTS, CLASHES) if dice.random() < 0.5),
        is_untidy=has_fixer and dice.random() < 0.7,
        commits=pick(dice, {"": 6, "its own files": 1, "everything": 1}),
        detaches_child=dice.random() < 0.15,
        blocks=pick(dice, {"": 12, "for good": 1, "until answered": 1}),
    )


def _stop(dice):
    moment, command = where = pick(dice, {where: weight for where, (weight, _) in _MOMENTS.items()})
    delay = round(0.3 * dice.random() ** 2, 3) if dice.random() < 0.2 else None
    count = dice.randint(1, _MOMENTS[where][1])
    return Stop(pick(dice, _STOPS), moment, count, command, delay, pick(dice, _AFTERWARDS))
