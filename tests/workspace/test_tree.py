import os
import time

import pytest

from loopctl.model.scope import Scope
from loopctl.workspace import tree
from loopctl.workspace.project import find_project
from loopctl.workspace.snapshots import Differences, Snapshots
from loopctl.workspace.tree import Changes, capture_ignore_rules, in_scope, scan
from loopctl.workspace.watcher import Watcher
from tests.support.files import git, write


def scope_of(root, **fields):
    return Scope(root=str(root), ignore=capture_ignore_rules(root), **fields)


def test_the_files_are_those_that_git_does_not_ignore(root, scratch_home):
    git(root, "init", "-q")
    write(scratch_home, {"config/git/ignore": "*.personal\n"})
    names = (
        "a.py a.log keep.log forced.log x.personal x.local top.txt sub/top.txt sub/a.log "
        "sub/b.tmp sub/deep/b.tmp build/a.py build/keep.log sub/build "
        "docs/a/b/c.html docs/a/b/c.md only/in.py only/out.py é/ü.log #hash"
    )
    write(root, dict.fromkeys(names.split(), ""))
    write(root, {
        ".gitignore": "*.log\r\n!keep.log\r\n/top.txt\r\nbuild/\r\n"
                      "docs/**/*.html\r\nonly/*\r\n!only/in.py\r\n\\#hash\r\n!\r\n",
        "sub/.gitignore": "!a.log\n/b.tmp\n",
        ".git/info/exclude": "*.local\n",
    })  # fmt: skip
    git(root, "add", "-f", "forced.log")

    assert sorted(scan(scope_of(root)).files) == sorted(
        git(root, "ls-files", "-zco", "--exclude-standard").split("\0")[:-1]
    )


def test_ignoring_a_file_later_does_not_hide_it(root):
    write(root, {".gitignore": "dist/\n", "a.py": ""})
    scope = scope_of(root)
    write(root, {".gitignore": "*.py\n", "b.py": "", "dist/c.py": ""})
    assert in_scope(scope, scan(scope)) == [".gitignore", "a.py", "b.py"]


def test_dependencies_caches_and_other_working_trees_are_no_part_of_the_project(root):
    write(root, {"a.py": "", "web/node_modules/x/i.js": "", "env/pyvenv.cfg": "", "target/CACHEDIR.TAG": ""})
    git(root, "init", "-q")
    git(root, "add", "a.py")
    git(root, "commit", "-qm", "start")
    git(root, "worktree", "add", "-q", ".claude/worktrees/other")
    git(root, "init", "-q", "scaffolded")
    write(root, {"scaffolded/b.py": ""})
    os.mkfifo(root / "pipe.py")

    found = scan(scope_of(root))

    assert sorted(found.files) == ["a.py", "scaffolded/b.py"]
    assert sorted(found.installed) == ["env", "web/node_modules"]


@pytest.mark.parametrize(
    ("fields", "paths"),
    [
        ({"folder": "src"}, ["src/[id]/c.py", "src/a.py", "src/old/b.py"]),
        ({"folder": "src", "paths": ("old", "[id]")}, ["src/[id]/c.py", "src/old/b.py"]),
        ({"paths": ("src*/a.*",)}, ["src/a.py", "src2/a.py"]),
        ({"excludes": ("old", "/src2", "c.*")}, ["src/a.py"]),
    ],
)
def test_narrowing(fields, paths, root):
    write(root, dict.fromkeys(["src/a.py", "src/old/b.py", "src/[id]/c.py", "src2/a.py"], ""))
    scope = scope_of(root, **fields)
    assert in_scope(scope, scan(scope)) == paths


def test_changes_are_seen_even_where_time_stamps_do_not_move(root, monkeypatch):
    write(root, {"a": "1", "b": "1"})
    frozen = tree.stamp(root / "a")
    monkeypatch.setattr(tree, "stamp", lambda _: frozen)
    watcher = Watcher(scope_of(root))
    watcher.look()

    write(root, {"a": "2", "b": None, "c": "1"})

    assert watcher.look() == Changes(frozenset("c"), frozenset("a"), frozenset("b"))
    assert watcher.look() == Changes()


def test_a_folder_that_git_ignores_is_a_project_of_its_own(root):
    git(root, "init", "-q")
    write(root, {".gitignore": "scratch/\n", "scratch/a.py": "", "src/a.py": ""})
    assert find_project(root / "src").root == root
    assert find_project(root / "scratch").root == root / "scratch"


def test_snapshots_name_the_content_and_leave_the_repository_alone(root):
    git(root, "init", "-q")
    git(root, "init", "-q", "nested")
    long = "".join(f"line {n}\n" for n in range(50))
    write(root, {"a.py": long, "b": "b", "nested/c": "1", ".gitattributes": "* text=auto\n"})
    project, scope = find_project(root), scope_of(root)
    project.make_state_folder()
    snapshots = Snapshots(project)
    repository = sorted((root / ".git").rglob("*"))

    def take(files):
        write(root, files)
        return snapshots.take(scan(scope))

    first = take({})
    assert take({"nested/c": "2"}) != first
    assert take({"nested/c": "1"}) == first
    assert take({"a.py": long.replace("\n", "\r\n")}) != first
    last = take({"a.py": None, "z.py": long + "more\n", "b": None, "b/now a folder": ""})
    assert snapshots.differences(first, last) == Differences({"a.py": "z.py"}, {"b"}, {"b/now a folder"})
    assert sorted((root / ".git").rglob("*")) == repository


def test_a_snapshot_sees_an_edit_of_the_same_size_in_the_same_second(root):
    project, scope = find_project(root), scope_of(root)
    project.make_state_folder()
    snapshots = Snapshots(project)
    snapshots.take(scan(scope))
    time.sleep(1.02 - time.time() % 1)
    write(root, {"a": "1", "b": "b"})
    first = snapshots.take(scan(scope))
    write(root, {"a": "2", "b": None})
    time.sleep(1.02 - time.time() % 1)
    assert snapshots.differences(first, snapshots.take(scan(scope))).paths == {"a", "b"}
