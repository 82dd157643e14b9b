"""What a loop stores if `loopctl run` drives it."""

from loopctl.model.approvals import Approval
from loopctl.model.record import Record

NOT_YET = "that step has yet to finish"


class Agent(Record):
    name: str
    command: str = ""
    model: str | None = None
    arguments: tuple[str, ...] = ()
    allowed_tools: tuple[str, ...] = ()
    skip_permissions: bool = False

    def describe(self) -> str:
        return agent_label(self.command or self.name, self.model)


def agent_label(program: str, model: str | None) -> str:
    """Name an agent as --fallback takes it. A command's model is in brackets, where it stands out."""
    if not model:
        return program
    return f"{program}:{model}" if program.isalpha() else f"{program} ({model})"


class Head(Record):
    commit: str
    """Empty before the first commit."""
    branch: str
    """Empty if HEAD is detached."""
    reflog_length: int


class CommitAttempt(Record):
    """A `git commit` that was started, and whose hooks may have changed the files or the commit."""

    head: Head
    tree: str
    """What the commit is to hold."""
    files: str
    """The snapshot that the hooks were let loose on. Empty once only the user's index is left to update."""


class Commits(Record):
    """The agent's work, apart from everybody else's, and how far it has got into the user's repository.

    The three snapshots differ from each other only in the files that have work waiting to be committed.
    """

    tree: str
    """Those files as the agent found them."""
    accepted: str = ""
    """With the work that was accepted."""
    work: str = ""
    """With the work that is under way too."""
    mixed: tuple[str, ...] = ()
    """Files in which that work cannot be told from the user's edits any more."""
    head: str
    """The commit or tree that HEAD would have without the loop's own commits since the last delivery."""
    owed: tuple[str, ...] = ()
    """The messages of work that is accepted and not committed yet."""
    subject: str = ""
    """The template of --commit-subject."""
    attempt: CommitAttempt | None = None
    rewritten: tuple[str, str] | None = None
    """The snapshots before and after git hooks rewrote files, until that has been measured."""
    refusal: str = ""
    """Why the last commit failed."""
    repairs: tuple[str, ...] = ()
    """Each state of a complete loop's work that went back to an agent, because a hook refused it."""
    missing: dict[str, str] = {}
    """The files whose accepted work is not in HEAD, each with the reason and the remedy."""
    broken_clone: str = ""
    """What fails without the user's uncommitted changes."""
    push: bool = False
    unpushed: str = ""
    """Why the remote lacks commits."""
    held_for: tuple[Approval, ...] = ()
    """The exceptions in accepted work that the user has not allowed. They hold back the push."""

    @property
    def _why_held(self) -> str:
        ids = " ".join(approval.id for approval in self.held_for[:10])
        return ids and f"they hold exceptions that you have not allowed ({ids})"

    @property
    def failures(self) -> list[str]:
        refusal = self.refusal or (NOT_YET if self.owed else "")
        faults = {
            "Accepted work is NOT committed": refusal,
            **{f"{path} is NOT committed": why for path, why in self.missing.items()},
            "A fresh clone does NOT pass": self.broken_clone,
            "Commits are NOT pushed": self.unpushed and (self._why_held or self.unpushed),
        }
        return [f"{what}: {why}" for what, why in faults.items() if why]


class Found(Record):
    """The project as an agent found it."""

    tree: str
    head: Head | None = None
    """None once the commits that it made from there have been looked through."""
    branches: tuple[str, ...] = ()
    staged: dict[str, str] = {}
    """The index's entries that differed from HEAD, as `MODE BLOB`, or empty for a removal."""
    edited_unsaved: tuple[str, ...] = ()
    """Files that no snapshot holds, and that had uncommitted changes."""


class Run(Record):
    agent: Agent
    fallback: Agent | None = None
    escalate: Agent | None = None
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
    prepared: tuple[str, ...] = ()
    """The files that its worktree's setup wrote. A clone gets them in the same way."""
    commits: Commits | None = None
    job: str = ""
    """A digest of the task and the criteria on its command line, by which --continue knows it."""

    at_work: Agent | None = None
    """The agent that was started last."""
    unfinished: str = ""
    """Why there may be work in the files that no iteration has judged."""
    unjudged: tuple[str, ...] | None = None
    """The last agent's words, if it ended and a switch of branch kept its work from being judged."""
    completion: str = ""
    """Why the loop was complete, if it has been interrupted or has gone on since, to deliver its work."""
    stopped_at: float | None = None
    """When the loop had last stopped, as of its latest resumption."""
    found: Found | None = None
    by_products: tuple[str, ...] = ()
    """Untracked files that the checks wrote at the start."""
    new_ignored: tuple[str, ...] = ()
    """Files that agents have made, and that git ignores."""
    left_tree: str = ""
    left_head: str = ""
    """The files and HEAD when the loop last let go of them. What changed since is the user's doing.

    There is no `left_tree` while an agent works.
    """
    activity: str = ""
    """What it is waiting for, if it is waiting."""
    history: tuple[str, ...] = ()
    """What the last few agents did, for the next."""

    @property
    def agents(self) -> list[Agent]:
        """All that may be given work."""
        return [self.agent, *filter(None, [self.fallback, self.escalate])]
