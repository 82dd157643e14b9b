"""Finishing a landing in the user's folder, from each state that a killed git can leave."""

import subprocess

import pytest

from loopctl.errors import LoopctlError
from loopctl.landing import stale_locks
from loopctl.landing.branch import move_forward
from loopctl.workspace.head import head_of
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from tests.support.sandbox import wait_for

_BRANCH_HAS_MOVED = """git init -q -b main
echo old >changed; echo old >removed; echo old >other; git add -A; git commit -qm tip
echo 'new text' >changed; echo 'new text' >added; rm removed; git add -A; git commit -qm landed
git read-tree --reset -u HEAD^"""


def sh(root, script):
    return subprocess.run(["sh", "-ec", script], cwd=root, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def landing(root, scratch_home):
    sh(root, _BRANCH_HAS_MOVED)
    (project := Project(root, scratch_home / "state")).make_state_folder()
    return Repository(project), *sh(root, "git rev-parse HEAD^ HEAD").split(), ()


@pytest.mark.parametrize(
    ("meanwhile", "uncommitted"),
    [
        (":", ""),
        ("rm changed removed; echo 'new text' >added", ""),
        (": >changed; printf new >added", ""),
        ("echo mine >other; git commit -qm mine other", ""),
        ("echo mine >other; git add other", "M  other\n"),
        ("git read-tree --reset -u HEAD; printf new >changed", " M changed\n"),
        ("git read-tree --reset -u HEAD; echo mine >changed; git add changed", "M  changed\n"),
    ],
)
def test_the_files_catch_up_and_the_users_edits_stay(root, landing, meanwhile, uncommitted):
    sh(root, meanwhile)
    head = head_of(root)
    move_forward(*landing)
    assert (head_of(root), sh(root, "git status --porcelain")) == (head, uncommitted)


def test_the_landing_is_undone_if_the_user_has_edited_one_of_its_files(root, landing):
    sh(root, "echo mine >changed")
    with pytest.raises(LoopctlError, match="changed"):
        move_forward(*landing)
    assert (head_of(root), sh(root, "git status --porcelain; cat changed")) == (
        landing[1],
        " M changed\nmine\n",
    )


def test_a_lock_is_removed_only_once_its_git_has_died(root, landing, monkeypatch):
    monkeypatch.setattr(stale_locks, "_HELD_SECONDS", 0)
    lock, command = root / ".git/index.lock", ["git", "update-index", "--stdin"]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE) as users_git:
        wait_for(lock.exists)
        stale_locks.unlock_after_landing(root, "main", landing[2])
        users_git.kill()
    assert lock.exists()
    stale_locks.unlock_after_landing(root, "main", landing[2])
    assert not lock.exists()
