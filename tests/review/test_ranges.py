import os

import pytest

from loopctl.errors import LoopctlError, UsageError
from loopctl.review.order import review_range
from tests.support.files import git, write


def statuses(root, revisions):
    return {file.path: file.status for file in review_range(root, revisions).files}


def test_ranges_mean_what_they_do_to_git(root, commit):
    commit({"base.txt": "base"})
    git(root, "switch", "--quiet", "--create", "other")
    commit({"other.txt": "other"})
    git(root, "tag", "--annotate", "--message=tag", "v1")
    git(root, "switch", "--quiet", "main")
    commit({"main.txt": "main"})
    write(root, {"new.txt": "new", "skipped.log": "log", ".git/info/exclude": "*.log"})
    assert (
        statuses(root, "v1..main")
        == statuses(root, "other..")
        == {"main.txt": "added", "other.txt": "deleted"}
    )
    assert statuses(root, "other...main") == {"main.txt": "added"}
    assert statuses(root, "...v1") == {"other.txt": "added"}
    assert statuses(root, "HEAD~1") == {"main.txt": "added", "new.txt": "added"}
    assert statuses(root, None) == {"new.txt": "added"}
    assert statuses(root, "HEAD..HEAD") == {}


@pytest.mark.parametrize(
    "revisions", ["nowhere", "HEAD..nowhere", "--output=x..HEAD", "-p", "^HEAD", "", "a\nb"]
)
def test_a_wrong_range_is_refused(root, commit, revisions):
    commit({"a.txt": "a"})
    with pytest.raises(UsageError, match="git knows no revision"):
        review_range(root, revisions)


def test_histories_without_a_common_ancestor_are_refused(root, commit):
    commit({"a.txt": "a"})
    git(root, "switch", "--quiet", "--orphan", "other")
    commit({"b.txt": "b"})
    with pytest.raises(LoopctlError, match="no common ancestor"):
        review_range(root, "main...other")


@pytest.mark.usefixtures("commit")
def test_before_the_first_commit_every_file_is_new(root):
    write(root, {"a.py": "x = 1"})
    assert statuses(root, None) == {"a.py": "added"}
    with pytest.raises(UsageError, match="no commit yet"):
        review_range(root, "HEAD")


def test_nothing_is_written_to_the_repository(root, commit):
    git(root, "config", "core.splitIndex", "true")
    commit({"a.py": "x = 1", "b.py": "y = 1"})
    write(root, {"a.py": "x = 2", ".git/hooks/post-index-change": "#!/bin/sh\ntouch hooked"})
    git(root, "add", "a.py")
    (root / ".git/hooks/post-index-change").chmod(0o755)
    write(root, {"b.py": None, "c.py": "z = 3"})

    def everything():
        return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}

    before = everything()
    assert statuses(root, None) == {"a.py": "modified", "b.py": "deleted", "c.py": "added"}
    assert everything() == before


def test_a_linked_worktree_is_reviewed_on_its_own(root, commit):
    commit({"a.py": "x = 1"})
    git(root, "worktree", "add", "--quiet", "--detach", "../side:tree")
    write(root.parent / "side:tree", {"a.py": "x = 2"})
    assert statuses(root.parent / "side:tree", None) == {"a.py": "modified"}


def test_odd_files_each_appear_once_and_say_what_is_odd(root, commit):
    commit({"old.txt": "same\n" * 20, "run.txt": "x", "was-file": "x", "wide.txt": "a\nb\n".encode("utf-16")})
    odd_name = os.fsdecode(b"caf\xe9\n\t:.txt")
    write(root, {"old.txt": None, "new.txt": "same\n" * 20, "was-file": None, "was-file/a.txt": "y"})
    write(root, {"logo.png": b"\x89PNG\0\0\1", "huge.py": "x = 1\n" * 200_000, "bad.ts": "class {{{ ("})
    write(root, {odd_name: "z", "wide.txt": "a\nc\nd\n".encode("utf-16"), "module/a.txt": "a"})
    (root / "link.py").symlink_to("/nowhere")
    (root / "run.txt").chmod(0o755)
    for command in ("init -q", "add a.txt", "commit -qm a"):
        git(root / "module", *command.split())
    files = review_range(root, None).files
    assert sorted((f.path, f.status, f.old_path, *f.notes) for f in files) == [
        ("bad.ts", "added", None, "no test nearby", "only partly parsed"),
        (odd_name, "added", None),
        ("huge.py", "added", None, "no test nearby", "too large to parse"),
        ("link.py", "added", None, "link"),
        ("logo.png", "added", None, "binary"),
        ("module", "added", None, "submodule"),
        ("new.txt", "renamed", "old.txt"),
        ("run.txt", "modified", None, "now executable"),
        ("was-file", "deleted", None),
        ("was-file/a.txt", "added", None),
        ("wide.txt", "modified", None),
    ]
    assert [(file.added, file.removed) for file in files if file.path == "wide.txt"] == [(2, 1)]


def test_what_git_cannot_add_is_named(root, commit):
    commit({})
    write(root, {"a.txt": "a", "inner/b.txt": "b"})
    git(root / "inner", "init", "--quiet")
    review = review_range(root, None)
    assert [file.path for file in review.files] == ["a.txt"]
    assert "inner" in review.notes[0]


def test_what_only_the_index_or_a_submodule_holds_is_named(root, commit):
    write(root, {"module/a.txt": "a"})
    for command in ("init -q", "add a.txt", "commit -qm a"):
        git(root / "module", *command.split())
    commit({"a.py": "x = 1"})
    write(root, {"a.py": "x = 2", "module/a.txt": "b"})
    git(root, "add", "a.py")
    write(root, {"a.py": "x = 1"})
    review = review_range(root, None)
    assert (review.files, review.notes[0].rpartition(": ")[2]) == ([], "a.py and module.")


def test_a_file_outside_a_sparse_checkout_is_named(root, commit):
    commit({"in/a.txt": "a", "out/a.txt": "a"})
    git(root, "sparse-checkout", "set", "in")
    write(root, {"out/b.txt": "b"})
    assert "out/b.txt" in review_range(root, None).notes[0]


def test_a_shallow_clone_is_told_to_fetch_more(root, commit):
    commit({"a.txt": "a"})
    commit({"a.txt": "b"})
    git(root, "clone", "--quiet", "--depth=1", root.as_uri(), "../shallow")
    with pytest.raises(UsageError, match="fetch --unshallow"):
        review_range(root.parent / "shallow", "HEAD~1..HEAD")


@pytest.mark.parametrize(
    ("path", "text", "obstacles"),
    [
        ("a.tsx", 'f(<a href="/x?a=1&b=2">Terms & Conditions</a>)\n', []),
        ("a.js", "function f(a) { if (a) { return a }\n", ["only partly parsed"]),
        ("a.py", "x = 1\n" * 2000 + "\0", ["binary"]),
    ],
    ids=["ampersands", "no closing brace", "a late NUL"],
)
def test_why_a_file_could_not_be_read_is_said_rightly(review_of, path, text, obstacles):
    (file,) = review_of({path: text}).files
    assert [note for note in file.notes if note != "no test nearby"] == obstacles
