"""Commits made beside a user's own uncommitted work, with real git."""

import pytest

from loopctl.errors import LoopctlError
from loopctl.judge.state import Scope
from loopctl.workspace.commits import commit_between, head_of
from loopctl.workspace.project import find_project
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import scan
from tests.support.files import git, write

LINES = "".join(f"{n}\n" for n in range(1, 10))


@pytest.fixture
def repository(root):
    write(root, {"a": LINES, "b": LINES, "c": LINES})
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "start")
    return root


def commit(root, work):
    project = find_project(root)
    project.make_state_folder()
    before, head = Snapshots(project).take(scan(Scope(root=str(root)))), head_of(root)
    work() if callable(work) else write(root, work)
    after = Snapshots(project).take(scan(Scope(root=str(root))), afresh=True)
    return commit_between(project, before, head, after, "#1 Work", 60)


def changed(root, *arguments):
    return [
        line for line in git(root, *arguments, "-U0").splitlines() if line[:1] in "+-" and line[1] not in "+-"
    ]


def test_the_users_staged_unstaged_and_untracked_changes_stay_theirs(repository):
    write(repository, {"a": LINES.replace("1", "staged"), "b": "staged\n", "mine": "draft\n"})
    git(repository, "add", "a", "b")
    theirs = LINES.replace("1", "staged").replace("5", "unstaged")
    write(repository, {"a": theirs})

    made = commit(
        repository, {"a": theirs.replace("9", "agent"), "c": None, "d/*é": "new\n", "mine": "edited\n"}
    )

    assert made.left_out == ["mine"]
    assert git(repository, "show", "HEAD:a") == LINES.replace("9", "agent")
    assert git(repository, "status", "--porcelain").splitlines() == ["MM a", "M  b", "?? mine"]
    assert changed(repository, "diff") == ["-5", "+unstaged"]
    assert git(repository, "log", "-1", "--format=%s") == "#1 Work\n"


def test_an_edit_to_the_users_own_line_is_left_out(repository):
    write(repository, {"a": LINES.replace("1", "user")})
    made = commit(repository, {"a": LINES.replace("1", "user and agent")})
    assert (made.commit, made.left_out) == ("", ["a"])


def test_line_end_filters_modes_links_and_new_ignore_rules_are_honoured(repository):
    git(repository, "config", "core.autocrlf", "true")
    write(repository, {"a": LINES.replace("\n", "\r\n")})

    def work():
        write(
            repository, {"a": "one\r\n", ".gitignore": "dist/\n", "dist/out": "", "b": None, "b/inner": "x"}
        )
        (repository / "c").chmod(0o755)
        (repository / "link").symlink_to("a")

    assert commit(repository, work).left_out == []
    assert git(repository, "status", "--porcelain") == ""
    assert git(repository, "ls-files").split() == [".gitignore", "a", "b/inner", "c", "link"]


def test_the_first_commit_needs_no_identity(root, scratch_home):
    (scratch_home / "gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    git(root, "init", "-q")
    assert commit(root, {"a": "x"}).commit == head_of(root)
    assert git(root, "log", "--format=%an") == "loopctl\n"


def test_nothing_is_committed_into_the_users_merge(repository):
    write(repository, {".git/MERGE_HEAD": head_of(repository)})
    with pytest.raises(LoopctlError, match="merge or rebase"):
        commit(repository, {"a": "x"})
