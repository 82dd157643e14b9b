"""What is worked out without git must be what git says."""

import os
import random
import shutil
import subprocess

import pytest

from loopctl.model.scope import Scope
from loopctl.workspace import head, tree
from loopctl.workspace.git_trees import GITLINK, REGULAR, Entry, Trees
from loopctl.workspace.project import find_project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Differences, Snapshots
from loopctl.workspace.tree import capture_ignore_rules, present_ignore_rules, scan
from tests.support.files import git, write

NAMES = ["a", "a/b", "a/b/c", "a.b", "a-", "a0", "é/ü", "sp ace\ttab\n", ".gitignore", "d/.GIT/x", "d/e"]
COMMIT = ("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-q", "--allow-empty", "-m")


@pytest.fixture
def project(root):
    (project := find_project(root)).make_state_folder()
    return project


def change_a_file(root, chance):
    file = root / chance.choice(NAMES)
    if file.is_file() and chance.random() < 0.3:
        return file.chmod(chance.choice([0o644, 0o755]))
    for path in (file, *file.parents):
        if root in path.parents and (path.is_symlink() or path.is_file()):
            path.unlink()
    shutil.rmtree(file, ignore_errors=True)
    file.parent.mkdir(parents=True, exist_ok=True)
    if (kind := chance.random()) < 0.6:
        file.write_text(chance.choice("123"))
    elif kind < 0.8:
        file.symlink_to(chance.choice(["a0", "./a0", "nowhere"]))
    return None


@pytest.mark.parametrize("seed", range(3))
def test_snapshots_of_what_has_changed_are_those_that_git_takes(seed, root, project):
    chance, snapshots, scope = random.Random(seed), Snapshots(project), Scope(root=str(root))
    last = snapshots.now(scope)
    for _ in range(30):
        for _ in range(chance.randint(0, 3)):
            change_a_file(root, chance)
        now = snapshots.now(scope)
        assert now == Snapshots(project)._take_all(scan(scope), True, True, ())
        assert list(snapshots.listing(now).items()) == list(Trees.listing(snapshots, now).items())
        assert list(snapshots.delta(last, now).items()) == list(Trees.delta(snapshots, last, now).items())
        entries = [None, Entry(GITLINK, "1" * 40), Entry(REGULAR, snapshots.objects.write(b"new"))]
        edits = {chance.choice(NAMES[:8]): chance.choice(entries)}
        assert snapshots.edited(now, edits) == Trees.edited(snapshots, now, edits)
        last = now


@pytest.mark.parametrize("is_swapped", [False, True])
def test_edits_are_told_from_moves_as_git_tells_them(is_swapped, root, project):
    a, b = ("".join(f"{word} number {number}\n" for number in range(99)) for word in ("one", "another"))
    snapshots, scope = Snapshots(project), Scope(root=str(root))
    write(root, {"a": a, "b": b})
    before = snapshots.now(scope)
    write(root, {"a": b, "b": a} if is_swapped else {"a": a + "more\n", "b": "new\n"})
    found = snapshots.differences(before, snapshots.now(scope))
    assert found == (
        Differences(moves={"a": "b", "b": "a"}) if is_swapped else Differences(modified={"a", "b"})
    )


def test_an_edit_is_seen_where_the_clock_counts_whole_seconds(root, project):
    write(root, {"a": "1"})
    files = scan(Scope(root=str(root)))
    files.files["a"] = tuple(each // 10**9 * 10**9 for each in files.files["a"][:2]) + files.files["a"][2:]
    first = (snapshots := Snapshots(project)).take(files)
    write(root, {"a": "2"})
    assert snapshots.read(snapshots.listing(snapshots.take(files))["a"].blob) == b"2"
    assert snapshots.read(snapshots.listing(first)["a"].blob) == b"1"


def test_a_later_snapshot_starts_no_process_and_survives_pruning(root, project, monkeypatch):
    write(root, {"a": "1", "sub/b": "2"})
    snapshots, scope = Snapshots(project), Scope(root=str(root))
    snapshots.now(scope)
    write(root, {"a": "3", "new/c": "4"})
    with monkeypatch.context() as patched:
        patched.delattr(subprocess, "run")
        name = snapshots.now(scope)
    snapshots.prune([])
    assert snapshots.now(scope) == name
    assert snapshots.git("cat-file", "blob", f"{name}:sub/b") == b"2"


@pytest.mark.parametrize("is_linked", [False, True])
def test_head_is_read_as_git_reads_it(is_linked, root, tmp_path):
    git(root, "init", "-q")
    git(root, *COMMIT, "first")
    if is_linked:
        git(root, "worktree", "add", "-q", "-b", "linked", str(root := tmp_path / "linked"))
    for command in [
        (*COMMIT, "second"),
        ("checkout", "-q", "-b", "side/é"),
        ("pack-refs", "--all"),
        (*COMMIT, "third"),
        ("reset", "-q", "--hard", "HEAD^"),
        ("reflog", "expire", "--expire=now", "--all"),
        (*COMMIT, "fourth"),
        ("checkout", "-q", "--detach"),
    ]:
        git(root, *command)
        found = head.read_head(root)[0]
        assert found.commit == git(root, "rev-parse", "HEAD").strip()
        assert found.branch == git(root, "branch", "--show-current").strip()
        assert found.reflog_length == len(git(root, "reflog").splitlines())
    index = root / git(root, "rev-parse", "--git-path", "index").strip()
    assert os.path.samefile(head.git_path(root, "index"), index)


def test_what_is_staged_follows_the_index(root, project):
    git(root, "init", "-q")
    for text in "12":
        write(root, {"a": text})
        git(root, "add", "a")
        assert Repository(project).staged("")["a"][1].blob == git(root, "hash-object", "a").strip()


@pytest.mark.parametrize(
    "change", [{}, {".gitignore": ""}, {"src/.gitignore": "*.py\n"}, {".git/info/exclude": "src/\n"}]
)
def test_the_present_ignore_rules_are_those_that_a_walk_finds(change, root):
    git(root, "init", "-q")
    write(root, {".gitignore": "out/\n", "out/.gitignore": "x\n", "src/deep/.gitignore": "y\n"})
    scope = Scope(root=str(root), ignore=capture_ignore_rules(root))
    write(root, change)
    assert present_ignore_rules(scope, tree.scan(scope)) == capture_ignore_rules(root)
