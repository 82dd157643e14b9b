"""Makes up what happens in a night, from its seed alone."""

import random
from dataclasses import dataclass

TASK_NAMES = ("alpha", "beta", "gamma")
AGENT_EDITS = ("modifies a file", "deletes a file", "renames a file", "edits the shared file")
STARTING_STATES = (
    "an unstaged edit",
    "a staged edit",
    "a staged new file",
    "an untracked file",
    "an unstaged edit in the shared file",
    "a staged edit in the shared file",
    "an ignored file",
    "index flags",
    "a stash",
)
AGENT_MOMENTS = ("the agent has edited", "the agent is about to exit")
COMMIT_MOMENTS = ("the pre-commit hook runs", "the post-commit hook runs")
CHECKING, PUSHING, STOPPED = "the check runs", "the pre-push hook runs", "the loop is stopped"
SIGNALS = ("SIGINT", "SIGTERM", "SIGKILL")
SWITCHES = ("switches to a new branch", "switches to an old branch")
_USER_ACTIONS = {
    "saves a new file": 3,
    "stages a new file": 1,
    "edits the draft": 2,
    "edits the shared file": 3,
    "commits a new file": 3,
    "commits an edit": 2,
    "commits the draft": 1,
    "pulls with a merge": 3,
    "pulls with a rebase": 3,
    "falls behind the remote": 2,
    **dict.fromkeys(SWITCHES, 2),
}
_FIXERS = {"": 9, "fixes and fails": 4, "fixes and stages": 4, "the real pre-commit": 3}
_REFUSALS = {"": 30, "once": 3, "until it is removed": 5, "for good": 1}


@dataclass(frozen=True)
class Task:
    """What the agent does for one task, besides adding a file."""

    name: str
    edits: tuple[str, ...] = ()
    is_untidy: bool = False
    """Its lines end in spaces, which a fixing hook removes."""
    commits: str = ""
    makes_branch: bool = False
    adds_ignored_file: bool = False
    writes_secret: str = ""
    detaches_child: bool = False
    blocks: str = ""

    @property
    def title(self):
        return f"Build {self.name}"

    def features(self):
        facts = {
            **dict.fromkeys(self.edits, True),
            "leaves trailing spaces": self.is_untidy,
            f"commits {self.commits}": self.commits,
            "makes a branch": self.makes_branch,
            "force-adds the ignored file": self.adds_ignored_file,
            f"writes {self.writes_secret}": self.writes_secret,
            "detaches a child": self.detaches_child,
            f"is blocked {self.blocks}": self.blocks,
        }
        return [f"agent {words}" for words, holds in facts.items() if holds]


@dataclass(frozen=True)
class Event:
    """Something that the user does, the first time that `moment` comes once `turn` agents have started."""

    turn: int
    moment: str
    action: str
    delay: float | None = None
    """A signal comes this many seconds after the moment. With none, the moment lasts until it is ended."""

    def features(self):
        if self.action not in SIGNALS:
            return [f"user {self.action}", f"user acts when {self.moment}"]
        when = f"when {self.moment}" if self.delay is None else "at a random instant"
        return [f"signal {self.action}", f"signal {when}"]

    def __str__(self):
        what = self.action if self.action in SIGNALS else f"the user {self.action}"
        later = "" if self.delay is None else f", {self.delay} s later"
        return f"from turn {self.turn}, when {self.moment}{later}: {what}"


@dataclass(frozen=True)
class Script:
    seed: int
    tasks: tuple[Task, ...]
    starts_with: tuple[str, ...] = ()
    fixer: str = ""
    refuses: str = ""
    pushes: bool = False
    events: tuple[Event, ...] = ()

    def setting(self):
        """The features that are there before the loop starts."""
        facts = {
            "flag --push": self.pushes,
            f"hook {self.fixer}": self.fixer,
            f"hook refuses {self.refuses}": self.refuses,
            **{f"start with {state}": True for state in self.starts_with},
        }
        return [words for words, holds in facts.items() if holds]

    def features(self):
        parts = (*self.tasks, *self.events)
        return {*self.setting(), *(feature for part in parts for feature in part.features())}

    def secret(self, purpose, length=36):
        """Random text with no vowel, so that no word in it says that it is made up."""
        dice = random.Random(f"{self.seed} {purpose}")
        return "k7" + "".join(dice.choices("bcdfghjkmnpqrstvwxzBCDFGHJKLMNPQRSTVWXZ23456789", k=length - 2))

    def __str__(self):
        tasks = [f"{task.title}: {', '.join(['agent adds a file', *task.features()])}" for task in self.tasks]
        return "\n".join([*self.setting(), *tasks, *map(str, self.events)])


def seeds_in(ranges):
    """Reads a list such as `7,100-199`."""
    bounds = [part.split("-") for part in ranges.split(",")]
    return [seed for ends in bounds for seed in range(int(ends[0]), int(ends[-1]) + 1)]


def script_of(seed):
    dice = random.Random(seed)
    starts_with = tuple(state for state in STARTING_STATES if dice.random() < 0.45)
    fixer, refuses, pushes = pick(dice, _FIXERS), pick(dice, _REFUSALS), dice.random() < 0.55
    names = TASK_NAMES[: pick(dice, {2: 3, 3: 1})]
    tasks = tuple(_task(dice, name, bool(fixer), "an ignored file" in starts_with) for name in names)
    moments = {**dict.fromkeys(AGENT_MOMENTS, 3), CHECKING: 5, COMMIT_MOMENTS[0]: 5, COMMIT_MOMENTS[1]: 2}
    moments[PUSHING] = 2 if pushes else 0
    signals = [_signal(dice, moments, len(tasks)) for _ in range(pick(dice, {0: 11, 1: 8, 2: 1}))]
    moments[STOPPED] = 8 if signals or refuses else 0
    actions = [_action(dice, moments, len(tasks)) for _ in range(pick(dice, {0: 3, 1: 6, 2: 5, 3: 3, 4: 1}))]
    events = tuple(sorted([*actions, *signals], key=lambda event: event.turn))
    return Script(seed, tasks, starts_with, fixer, refuses, pushes, events)


def pick(dice, weights):
    return dice.choices(list(weights), list(weights.values()))[0]


def _task(dice, name, has_fixer, has_ignored_file):
    return Task(
        name,
        edits=tuple(edit for edit in AGENT_EDITS if dice.random() < 0.4),
        is_untidy=has_fixer and dice.random() < 0.7,
        commits=pick(dice, {"": 15, "its own files": 3, "everything": 2}),
        makes_branch=dice.random() < 0.06,
        adds_ignored_file=has_ignored_file and dice.random() < 0.12,
        writes_secret=pick(dice, {"": 32, "a .env file": 2, "a private key": 2, "a token": 4}),
        detaches_child=dice.random() < 0.1,
        blocks=pick(dice, {"": 17, "for good": 2, "until answered": 1}),
    )


def _when(dice, moments, turns):
    moment = pick(dice, moments)
    # The check also runs before the first agent.
    is_early = moment == STOPPED or (moment == CHECKING and dice.random() < 0.15)
    return 0 if is_early else dice.randint(1, turns), moment


def _signal(dice, moments, turns):
    delay = round(0.4 * dice.random() ** 2, 3) if dice.random() < 0.45 else None
    return Event(*_when(dice, moments, turns), dice.choice(SIGNALS), delay)


def _action(dice, moments, turns):
    turn, moment = _when(dice, moments, turns)
    in_commit = {"edits a file of the commit": 5} if moment in COMMIT_MOMENTS else {}
    action = pick(dice, _USER_ACTIONS | in_commit)
    if action in SWITCHES:
        # Until an agent has started, the loop may have no branch yet. An agent that went on editing,
        # or a commit that is half made, would leave files in the way of switching back.
        turn = max(turn, 1)
        moment = AGENT_MOMENTS[1] if moment in AGENT_MOMENTS else moment
        action = SWITCHES[0] if moment in COMMIT_MOMENTS else action
    return Event(turn, moment, action)
