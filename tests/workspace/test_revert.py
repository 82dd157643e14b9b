"""Checkpoint and revert, on real files and a real repository."""

import contextlib
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopctl.errors import LoopctlError
from loopctl.loop import checkpoints
from loopctl.views.checkpoints import preview
from loopctl.workspace import snapshots
from loopctl.workspace.checkpoints import Checkpoints
from loopctl.workspace.project import find_project
from loopctl.workspace.revert import plan_revert
from loopctl.workspace.store import Store
from tests.support.files import git, write

pytestmark = pytest.mark.full

NAMES = ["a", "b c", "é\n", "-x", "tracked.txt", "staged.txt", ".gitattributes"]
PATHS = st.lists(st.sampled_from(NAMES), min_size=1, max_size=3).map("/".join)
CONTENTS = st.sampled_from([b"", b"a\r\nb\n", b"\0\xff", b"* text=auto eol=crlf ident\n", b"$Id$\n"])
OPERATIONS = st.lists(
    st.one_of(
        st.tuples(st.just("write"), PATHS, CONTENTS),
        st.tuples(st.just("link"), PATHS, st.sampled_from([*NAMES, "..", "/nowhere"])),
        st.tuples(st.just("chmod"), PATHS, st.sampled_from([0o600, 0o444, 0o755, 0o750, 0o664])),
        st.tuples(st.just("move"), PATHS, PATHS),
        st.tuples(st.sampled_from(["folder", "delete"]), PATHS, st.none()),
    ),
    max_size=12,
)


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_room(root, name):
    for parent in reversed(Path(name).parents[:-1]):
        if (root / parent).is_symlink() or not (root / parent).is_dir():
            remove(root / parent)
            (root / parent).mkdir()
    return root / name


def perform(root, operations):
    for verb, name, value in operations:
        path = make_room(root, name)
        if verb == "chmod":
            if path.exists() and not path.is_symlink():
                path.chmod(value | (0o700 if path.is_dir() else 0))
        elif verb == "move":
            with contextlib.suppress(OSError):
                target = make_room(root, value)
                make_room(root, name).rename(target)
        else:
            remove(path)
            if verb == "write":
                path.write_bytes(value)
            elif verb == "link":
                path.symlink_to(value)
            elif verb == "folder":
                path.mkdir()


def picture(root):
    """Every byte, mode and link under the folder, the repository's own included."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in (*folders, *files)):
            content = os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_bytes()
            found[str(path.relative_to(root))] = (stat.filemode(path.lstat().st_mode), content)
    return found


def dirty_repository(root):
    write(root, {"tracked.txt": "1", "staged.txt": "1", ".gitignore": ".env\n", ".env": "secret"})
    for command in ("init -q", "add -A", "commit -qm start"):
        git(root, *command.split())
    write(root, {"tracked.txt": "stashed"})
    git(root, "stash")
    write(root, {"tracked.txt": "dirty", "staged.txt": "staged"})
    git(root, "add", "staged.txt")


def revert(store, name):
    return checkpoints.revert(store, plan_revert(store.project, checkpoints.find(store, name)))


def saved(root, files):
    write(root, files)
    store = Store(find_project(root))
    checkpoints.create(store, "saved")
    return store


@settings(max_examples=40)
@given(before=OPERATIONS, after=OPERATIONS, in_git=st.booleans())
def test_a_revert_gives_back_the_same_tree_and_can_be_undone(before, after, in_git):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        if in_git:
            dirty_repository(root)
        perform(root, before)
        first, store = picture(root), saved(root, {})
        perform(root, after)
        second = picture(root)

        undo = revert(store, "saved")
        assert picture(root) == first
        revert(store, undo.name)
        assert picture(root) == second


@pytest.mark.parametrize("rules", ["", None])
def test_an_ignored_file_survives_the_loss_of_its_rule(root, rules):
    store = saved(root, {".gitignore": ".env\ndata/\n", ".env": "old", "data/x": "old"})
    write(root, {".gitignore": rules, ".env": "new", "data/y": "new", "litter": ""})
    revert(store, "saved")
    assert {name: content for name, (_, content) in picture(root).items()} == {
        ".gitignore": b".env\ndata/\n",
        ".env": b"new",
        "data": True,
        "data/x": b"old",
        "data/y": b"new",
    }


def shown(store):
    return preview(plan_revert(store.project, checkpoints.find(store, "saved")), whole=False)


@pytest.mark.quick
def test_a_saved_file_that_is_ignored_now_is_named_and_left_alone(root):
    store = saved(root, {".env": "old"})
    write(root, {".gitignore": ".env\n", ".env": "new"})
    before = picture(root)
    assert "leave .env, which is ignored now" in shown(store)
    undo = revert(store, "saved")
    assert (root / ".env").read_text() == "new"
    revert(store, undo.name)
    assert picture(root) == before


def test_ignoring_a_tracked_or_deleted_file_does_not_keep_it_from_coming_back(root):
    dirty_repository(root)
    store, before = saved(root, {"untracked.py": "old"}), picture(root)
    write(root, {".gitignore": "*.txt\n*.py\n", "tracked.txt": "wrecked", "untracked.py": None})
    wrecked = picture(root)
    assert "ignored" not in shown(store)
    undo = revert(store, "saved")
    assert picture(root) == before
    revert(store, undo.name)
    assert picture(root) == wrecked


@pytest.mark.parametrize("rules", [{".gitignore": "*.log\n"}, {}])
def test_the_preview_names_what_stops_being_ignored(root, rules):
    store = saved(root, rules | {"sub/.gitignore": "*.db\n"})
    write(root, {".gitignore": "*.log\n.env\ndata/\n*.db\n"})
    write(root, dict.fromkeys([".env", "data/a", "data/b/c", "sub/x.db"], ""))
    warned = [line.split()[1] for line in shown(store).split("\n") if "stops being ignored" in line]
    assert warned == [".env", "data/"]


def test_nothing_is_written_through_a_link_that_replaced_a_folder(root):
    store = saved(root, {"src/m.py": "mine", "../outside/m.py": "theirs"})
    shutil.rmtree(root / "src")
    (root / "src").symlink_to("../outside")
    revert(store, "saved")
    assert [(root / name).read_text() for name in ("src/m.py", "../outside/m.py")] == ["mine", "theirs"]


def test_an_ignored_file_in_the_way_stops_the_revert_before_it_begins(root):
    store = saved(root, {".gitignore": "*.db\n", "data": "a file", "other": "old"})
    write(root, {"data": None, "data/precious.db": "rows", "other": "new"})
    before = picture(root)
    with pytest.raises(LoopctlError, match=r"data/precious\.db is in the way"):
        revert(store, "saved")
    assert picture(root) == before


def test_a_large_file_is_named_and_never_deleted(root, monkeypatch):
    monkeypatch.setattr(snapshots, "LARGEST_FILE", 10)
    store = saved(root, {"old.bin": "x" * 11, "grows": "x"})
    assert "old.bin" in checkpoints.caveats(checkpoints.find(store, "saved"))[0]
    write(root, {"old.bin": "y", "new.bin": "y" * 11, "grows": "y" * 11})
    before = picture(root)
    undo = revert(store, "saved")
    assert [(root / name).read_text() for name in ("old.bin", "new.bin", "grows")] == ["y", "y" * 11, "x"]
    revert(store, undo.name)
    assert picture(root) == before


def test_a_nested_repository_is_named_and_keeps_its_history(root):
    (root / "lib").mkdir()
    dirty_repository(root / "lib")
    store, before = saved(root, {}), picture(root)
    assert "lib" in checkpoints.caveats(checkpoints.find(store, "saved"))[0]
    write(root, {"lib/tracked.txt": "wrecked"})
    revert(store, "saved")
    assert picture(root) == before


def test_a_file_that_changes_after_it_was_saved_is_not_overwritten(root):
    store = saved(root, {"m.py": "first"})
    write(root, {"m.py": "second"})
    plan = plan_revert(store.project, checkpoints.find(store, "saved"))
    write(root, {"m.py": "typed just now"})
    with pytest.raises(LoopctlError, match="changed during the revert"):
        checkpoints.revert(store, plan)
    assert (root / "m.py").read_text() == "typed just now"


KILLED_AT_STEP = """
import os, sys
from loopctl.cli.commands import run

root, left = os.getcwd(), [int(sys.argv[1])]

def step(event, arguments):
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.symlink"):
        left[0] -= any(str(argument).startswith(root) for argument in arguments)
        if left[0] < 0:
            os.kill(os.getpid(), 9)

sys.addaudithook(step)
run(["checkpoint", "revert", "saved"])
"""


@pytest.mark.parametrize("step", range(0, 18, 3))
def test_a_revert_that_is_killed_loses_neither_state(root, step):
    store = saved(root, {"a": "1", "b/c": "1", "d": "1", "e/f": "1"})
    first = picture(root)
    perform(root, [("write", "a", b"2"), ("link", "b", "a"), ("write", "d/g", b"2"), ("delete", "e", None)])
    second = picture(root)

    command = [sys.executable, "-c", KILLED_AT_STEP, str(step)]
    assert subprocess.run(command, cwd=root, input=b"y\n", capture_output=True, check=False).returncode == -9
    revert(store, Checkpoints(store.project).all()[1].name)
    assert picture(root) == second
    revert(store, "saved")
    assert picture(root) == first


def test_finder_files_do_not_keep_a_folder_from_becoming_a_file(root):
    store = saved(root, {"data": "a file"})
    write(root, {"data": None, "data/.DS_Store": "", "data/in/.DS_Store": "", "data/a": "", ".DS_Store": ""})
    revert(store, "saved")
    assert ((root / "data").read_text(), (root / ".DS_Store").exists()) == ("a file", True)
