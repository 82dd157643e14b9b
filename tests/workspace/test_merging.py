"""One snapshot's changes, put on another."""

import pytest

from loopctl.workspace.git_trees import REGULAR, Entry
from loopctl.workspace.merging import drops_the_branch, has_markers, merge_trees
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import Tree

LINES = "".join(f"line {number}\n" for number in range(20))
TOP, END, BOTH = f"top\n{LINES}", f"{LINES}end\n", f"top\n{LINES}end\n"


def merged(tmp_path, *versions):
    snapshots = Snapshots(Project(tmp_path, tmp_path / "home"))
    empty = snapshots.take(Tree())
    trees = (
        snapshots.edited(
            empty, {p: Entry(REGULAR, snapshots.store(text.encode())) for p, text in files.items()}
        )
        for files in versions
    )
    merge = merge_trees(snapshots, *trees)
    files = {path: snapshots.content(entry).decode() for path, entry in snapshots.listing(merge.tree).items()}
    return files, sorted(merge.conflicts)


@pytest.mark.parametrize(
    ("tip", "work", "files", "conflicts"),
    [
        ({"a": TOP}, {"a": END}, {"a": BOTH}, []),
        ({"a": LINES, "b": "same"}, {"a": END, "b": "same"}, {"a": END, "b": "same"}, []),
        ({"moved": TOP}, {"a": END}, {"moved": BOTH}, []),
        ({"a": TOP}, {"moved": END}, {"moved": BOTH}, []),
        ({"moved": TOP}, {"moved": TOP, "b": ""}, {"moved": TOP, "b": ""}, []),
        ({"here": LINES}, {"there": LINES}, {"here": LINES, "there": LINES}, ["there"]),
        ({"b": ""}, {"a": END}, {"a": END, "b": ""}, ["a"]),
        ({"a": TOP}, {}, {"a": TOP}, ["a"]),
        ({"a": "\0tip"}, {"a": "\0work"}, {"a": "\0tip"}, ["a"]),
        ({"a": LINES, "b": "file"}, {"a": LINES, "b/c": ""}, {"a": LINES, "b/c": ""}, ["b"]),
    ],
)
def test_both_changes_are_kept_or_the_conflict_is_named(tmp_path, tip, work, files, conflicts):
    assert merged(tmp_path, {"a": LINES}, tip, work) == (files, conflicts)


@pytest.mark.parametrize("base", [{}, {"a": "old\n"}])
def test_changes_to_the_same_lines_are_both_there_between_markers(tmp_path, base):
    files, conflicts = merged(tmp_path, base, {"a": "tip\n"}, {"a": "work\n"})
    assert conflicts == ["a"]
    assert has_markers(files["a"].encode())
    assert files["a"].splitlines()[1::2] == ["tip", "work"]


@pytest.mark.parametrize(
    ("settled", "is_dropped"),
    [("x = [b]\n", True), ("x = [a, b]\n", False), ("x = [a]\nx = [b]\n", False), ("x = [a]\n", False)],
)
def test_a_settled_conflict_drops_the_branch_only_if_it_keeps_just_the_tasks_lines(settled, is_dropped):
    marked = "<<<<<<< the branch\nx = [a]\n=======\nx = [b]\n>>>>>>> this task\n"

    assert (drops_the_branch(marked, settled), drops_the_branch(marked, marked)) == (is_dropped, False)
