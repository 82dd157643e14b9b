"""What a loop stores if `loopctl run` drives it."""

from loopctl.judge.record import Record


class Agent(Record):
    name: str
    command: str = ""
    model: str | None = None
    arguments: tuple[str, ...] = ()
    allowed_tools: tuple[str, ...] = ()
    skip_permissions: bool = False


class Commits(Record):
    """How far accepted work has got into the user's repository."""

    tree: str
    """The snapshot that the next commit's changes are counted from."""
    head: str
    """HEAD at that time. Whatever differed from it then is the user's own, and is left uncommitted."""
    owed: tuple[str, ...] = ()
    """The messages of work that is accepted and not committed yet."""
    refusal: str = ""
    """Why the last commit failed."""
    push: bool = False
    unpushed: str = ""
    """Why the last push failed."""

    @property
    def failures(self) -> list[str]:
        faults = {"Accepted work is NOT committed": self.refusal, "Commits are NOT pushed": self.unpushed}
        return [f"{what}: {why}" for what, why in faults.items() if why]


class Run(Record):
    agent: Agent
    prompt_file: str = ""
    """Read again for every iteration."""
    is_built_in: bool = False
    """The task is only a title, and the prompt is loopctl's own."""
    idle_seconds: float = 0
    iteration_seconds: float = 0
    wait: bool = False
    notify: str = ""
    environment: dict[str, str] = {}
    """What a worktree adds to the runner's."""
    commits: Commits | None = None
    job: str = ""
    """A digest of the task and the criteria on its command line, by which --continue knows it."""

    unfinished: str = ""
    """Why there may be work in the files that no iteration has judged."""
    left_tree: str = ""
    left_head: str = ""
    """The files and HEAD when the loop last let go of them. What changed since is the user's doing."""
    activity: str = ""
    """What it is waiting for, if it is waiting."""
    history: tuple[str, ...] = ()
    """What the last few agents did, for the next."""
