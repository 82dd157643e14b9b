"""An answer that is kept must be what git would say now."""

import subprocess

import pytest

from loopctl.delivery.subjects import uses_conventional_commits
from loopctl.workspace import git_files, head
from loopctl.workspace.attributes import are_all_matched, ignored_by_git
from loopctl.workspace.git_trees import EXECUTABLE, GITLINK, LINK, Entry, Trees, read_delta
from loopctl.workspace.ignores import repository_ignores
from loopctl.workspace.project import find_project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import Walk
from tests.support.files import git, write

COMMIT = ("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-q", "--allow-empty", "-m")


@pytest.fixture
def repository(root):
    git(root, "init", "-q", "-b", "main")
    write(root, {"a": "1", "src/b": "2", "src/deep/c d": "3"})
    git(root, "add", ".")
    git(root, *COMMIT, "first")
    (project := find_project(root)).make_state_folder()
    Snapshots(project).take(Walk(root, repository_ignores(root), {}).run())
    return Repository(project)


@pytest.fixture
def started(monkeypatch):
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda argv, **rest: commands.append(argv[1]) or run(argv, **rest))
    return commands


def test_a_setting_follows_every_file_that_can_give_it(root, repository, tmp_path, monkeypatch, started):
    def name():
        said = git_files.setting(root, "some.Name")
        started.clear()
        assert (git_files.setting(root, "some.Name"), started) == (said, [])
        return said

    assert name() == ""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "global"))
    write(tmp_path, {"global": "[some]\nname = global\n[include]\npath = later\n"})
    assert name() == "global"
    write(tmp_path, {"later": "[some]\nname = included\n", "side": "[some]\nname = side\n"})
    assert name() == "included"
    git(root, "config", "includeIf.onbranch:side.path", str(tmp_path / "side"))
    assert name() == "included"
    git(root, "checkout", "-q", "-b", "side")
    assert name() == "side"
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'some.name=given'")
    assert name() == "given"


def test_the_hooks_are_found_where_they_have_been_moved(root, repository):
    assert head.git_path(root, "hooks/pre-commit") == root / ".git/hooks/pre-commit"
    git(root, "config", "core.hooksPath", ".husky")
    assert head.git_path(root, "hooks/pre-commit") == root / ".husky/pre-commit"


@pytest.mark.parametrize("file", [".gitignore", "src/.gitignore", ".git/info/exclude", "../personal"])
def test_what_is_ignored_follows_every_file_of_rules(file, root, repository):
    git(root, "config", "core.excludesFile", str(root.parent / "personal"))
    write(root, {"src/deep/new": ""})
    for rules in ("", "deep/\n", "**/deep/*\n!new\n", ""):
        write(root, {file: rules})
        assert are_all_matched(root, ["src/deep/"]) == (rules == "deep/\n")
        assert repository_ignores(root).tracked == ("src/deep/c d",) * bool(rules)
        assert ignored_by_git(root, ["src/deep/c d", "src/deep/new"]) <= {"src/deep/new"}
    write(root, {file: "new\n"})
    assert ignored_by_git(root, ["src/deep/new"]) == {"src/deep/new"}
    git(root, "add", "-f", "src/deep/new")
    assert (ignored_by_git(root, ["src/deep/new"]), repository_ignores(root).tracked) == (
        set(),
        ("src/deep/new",),
    )


def test_the_branches_are_followed_loose_or_packed(root, repository):
    for command in ["branch x/y", "pack-refs --all", "branch z", "branch -D x/y", "branch -m z w"]:
        git(root, *command.split())
        assert git_files.branches(root) == tuple(git(root, "branch", "--format=%(refname:short)").split())


def test_what_is_staged_is_what_git_says_against_any_commit(root, repository):
    first = head.head_of(root)
    write(root, {"a": "new", "announced": "1", "empty": ""})
    for command in [
        "status",
        "add a",
        "commit",
        "add -N announced",
        "add empty",
        "rm -q --cached src/b",
        "commit",
    ]:
        git(root, *((*COMMIT, "next") if command == "commit" else command.split()))
        for commit in (head.head_of(root), first):
            said = git(root, "diff-index", "--cached", "-z", "--ita-invisible-in-index", commit)
            assert repository.staged(commit) == read_delta(said.encode())


def test_a_flag_that_is_set_meanwhile_survives_restaging(root, repository):
    entry = repository.files_of(head.head_of(root))["src/b"]
    repository.restage({"a": entry})
    git(root, "update-index", "--skip-worktree", "a")
    repository.restage({"a": entry._replace(mode=EXECUTABLE)})
    assert git(root, "ls-files", "-v", "a") == "S a\n"


def test_an_edited_tree_is_stored_whole_in_the_repository(root, repository, started):
    tree = repository.tree_of(head.head_of(root))
    entry = repository.listing(tree)["a"]
    for edits in (
        {"src/deep/c d": None, "new/é\n/f": entry},
        {"src": Entry(GITLINK, "1" * 40), "a/b": entry},
        dict.fromkeys(repository.listing(tree)),
    ):
        started.clear()
        edited = repository.edited(tree, edits)
        assert started == ["mktree"]
        git(root, "ls-tree", "-r", edited)
        assert edited == Trees.edited(repository, tree, edits)


@pytest.mark.parametrize("name", ["GIT~1", "x/.GIT/a", ".git ", "a\\.git\\b", ".g\u200cit/a", ".gitmodules"])
def test_an_edited_tree_has_no_name_that_the_commits_index_would_refuse(name, root, repository):
    git(root, "config", "core.protectHFS", "true")
    tree = repository.tree_of(head.head_of(root))
    assert repository.edited(tree, {name: repository.listing(tree)["a"]._replace(mode=LINK)}) == tree


def test_a_replaced_commit_reads_as_its_replacement(root, repository):
    first = head.head_of(root)
    git(root, "rm", "-q", "a")
    git(root, *COMMIT, "second")
    git(root, "replace", first, "HEAD")
    assert (repository.subject_of(first), "a" in repository.files_of(first)) == ("second", False)


@pytest.mark.parametrize("message", ["One line", "Two\nlines\n\nA body", "  Ünï  \n\nA body"])
def test_a_commit_reads_the_same_loose_or_packed(message, root, repository):
    git(root, *COMMIT, message)
    commit = head.head_of(root)
    said = git(root, "log", "-1", "--format=%T%n%s").splitlines()
    for _ in range(2):
        assert [repository.tree_of(commit), repository.subject_of(commit)] == [each.strip() for each in said]
        git(root, "gc", "-q")


def test_only_the_commits_of_others_have_the_history_read_again(root, repository, monkeypatch, started):
    assert not uses_conventional_commits(root)
    with monkeypatch.context() as own:
        own.setenv("GIT_REFLOG_ACTION", head.OWN_ACTION)
        git(root, *COMMIT, "Add ü\n\nLoop: 1, iteration 1")
    started.clear()
    moves = head.reflog(root)
    assert (uses_conventional_commits(root), started) == (False, [])
    assert moves == head._read_reflog(root)
    git(root, *COMMIT, "fix: a thing")
    assert (len(head.reflog(root)), uses_conventional_commits(root)) == (3, True)
