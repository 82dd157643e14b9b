"""What is kept of the proofs that a claim must pass. A claim is a tick, or the end of the whole task."""

from typing import Literal

from loopctl.model.outcomes import Names
from loopctl.model.record import Record

WHOLE_TASK = ""
"""In place of the number of a plan's task: the claim that the loop's whole task is done."""
Basis = Literal["tests", "checks", "replay", "proof", "reviewer"]


class Refusal(Record):
    """Why a claim was sent back although the checks hold."""

    by: Literal["proof", "change", "reviewer"]
    reason: str
    path: str = ""
    line: int = 0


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
    failed: Names = {}
    skipped: Names = {}
    """Both leave out the tests that a copy cannot run."""
    causes: dict[str, str] = {}
    """The first line of each failure, by path and name."""
    needs_settings: Names = {}
    """Tests that ran only with the runner's present settings."""
    unfit: Names = {}
    """Tests that fail in any copy, so that their replay proves nothing."""
    problem: str = ""
    """Why some or all of it proves nothing."""
