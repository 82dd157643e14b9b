"""What is kept of the proofs that a claim must pass. A claim is a tick, or the end of the whole task."""

from typing import Literal

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Names
from loopctl.model.record import Record

WHOLE_TASK = ""
"""In place of the number of a plan's task: the claim that the loop's whole task is done."""
Basis = Literal["tests", "checks", "replay", "proof", "reviewer"]


class Refusal(Record):
    """Why a claim was sent back although the checks hold."""

    by: Literal["proof", "change", "reviewer", "landing"]
    reason: str
    path: str = ""
    line: int = 0

    @property
    def in_brief(self) -> str:
        """The reason's first line and its last. For a proof, that is the last line of its output."""
        first, *rest = self.reason.split("\n")
        return ": ".join([first.partition(". Below are")[0], *rest[-1:]])


class Evidence(Record):
    """What an accepted claim rests on."""

    number: str
    task: str
    """The name of the plan's task. Both are empty for the whole task."""
    iteration: int
    rests_on: tuple[Basis, ...] = ()
    """With none, there is only the agent's word."""
    unchanged: bool = False
    """It changed nothing, and was made again when it was sent back."""


class Replay(Record):
    """How the start's tests fared against later code."""

    tests: str
    """A digest of how the tests and their support differed from the start's."""
    tree: str
    """The snapshot that was run."""
    failures: tuple[Finding, ...] = ()
    """Less those that prove nothing: of tests that passed at the start and fail now too, and the unfit."""
    unfit: tuple[Finding, ...] = ()
    """Failures of the present tests that only a copy has."""
    unproven: Names = {}
    """Tests that failed at the start, and that it could not run."""
    reloaded: tuple[str, ...] = ()
    """Files that could be run only with their present imports, or the runner's present settings."""
    installed: str = ""
    """A digest of the environment, if a test that failed at the start still does."""
    problem: str = ""
    """Why it proves nothing, if it could not run."""
