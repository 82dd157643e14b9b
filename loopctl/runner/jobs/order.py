"""What the runner tells a job's process."""

from loopctl.model.record import Record
from loopctl.model.run import Agent


class Order(Record):
    root: str
    home: str
    """The user's project."""
    job: str
    iteration: int
    agent: Agent | None = None
    """None if the last agent's work is only to be judged and landed."""
