import pytest

from loopctl.tasks.formats import usual_plan
from loopctl.workspace.git import git


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_the_order_in_any_case(root):
    (root / "IMPLEMENTATION_PLAN.md").mkdir()
    assert usual_plan(root) is None
    (root / ".beads").mkdir()
    assert usual_plan(root) == "beads"
    for name in (
        "Specs/001-a/TASKS.md",
        "tasks/prd.json",
        "scripts/Ralph/prd.json",
        "PRD.json",
        "@fix_plan.md",
        ".ralph/fix_plan.md",
        "FIX_PLAN.md",
        "implementation_plan.md",
    ):
        touch(root, name)
        assert usual_plan(root) == name


@pytest.mark.parametrize(
    ("branch", "feature"), [(None, "10-c"), ("main", "10-c"), ("al/002-b", "002-b"), ("9-fix", "9-a")]
)
def test_several_features(root, branch, feature):
    touch(root, *(f"specs/{name}/tasks.md" for name in ("9-a", "002-b", "10-c", "misc")))
    if branch:
        git(root, "init", "-b", branch)
    assert usual_plan(root) == f"specs/{feature}/tasks.md"
