import pytest

from loopctl.tasks.formats import open_plan


@pytest.fixture
def plan_of(root):
    def make(content, name="plan.md"):
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_plan(root, name)

    return make


@pytest.fixture
def states(read):
    """Read a plan as `title=state` words."""

    def state(task):
        return "done" if task.done else "optional" if task.optional else "".join(task.labels) or "open"

    return lambda *plan: " ".join(f"{task.title}={state(task)}" for task in read(*plan))


@pytest.fixture
def read(plan_of):
    return lambda content, name="plan.md": plan_of(content, name).read()
