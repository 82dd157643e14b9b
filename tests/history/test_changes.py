import os
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from loopctl.history.changes import changes_between
from loopctl.history.patches import LARGEST, Patches
from loopctl.model.scope import Scope
from loopctl.workspace.project import find_project
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import scan
from tests.support.hostile import KEY_LINES, private_key


class Trees:
    def __init__(self, root):
        self.root, project = root, find_project(root)
        project.make_state_folder()
        self.snapshots = Snapshots(project)

    def take(self, files):
        for old in self.root.iterdir():
            old.unlink()
        for name, content in files.items():
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.snapshots.take(scan(Scope(root=str(self.root))), afresh=True)

    def lines(self, before, after):
        pair = self.take(before), self.take(after)
        patches = Patches(self.snapshots, [pair], {})
        return {f.path: list(patches.lines(f))[1:] for f in changes_between(self.snapshots, [pair])[pair]}


def test_many_pairs_are_told_apart_whatever_the_files_are_called(root):
    trees, odd = (
        Trees(root),
        ["tab\there", "line\nbreak", os.fsdecode(b"caf\xe9"), ":colon", "a" * 77 + "\nb"],
    )
    long = "".join(f"{n}\n" for n in range(20))
    first = trees.take({"old": long, "gone": "1\n2\n", "blob": b"\0a"})
    second = trees.take({"new": f"{long}more\n", "blob": b"\0b", **dict.fromkeys(odd, "x\n")})
    third = trees.take({"new": long})
    found = changes_between(
        trees.snapshots, [(first, second), (second, second), (second, third), (third, "1" * 40)]
    )
    assert {
        (f.path, f.old_path, f.status, f.added, f.removed, f.is_binary) for f in found[first, second]
    } == {
        ("new", "old", "renamed", 1, 0, False),
        ("gone", None, "deleted", 0, 2, False),
        ("blob", None, "modified", 0, 0, True),
        *((name, None, "added", 1, 0, False) for name in odd),
    }
    assert (found[second, second], len(found[second, third]), len(found)) == ([], 7, 3)


LINES = st.sampled_from(
    ["a", "b", "", "--- a/x", "+++ b/x", "@@ -1 +1 @@", "\\ No newline", "index 1..2", "é\r"]
)
TEXTS = st.lists(LINES, max_size=25).map("\n".join)


@settings(max_examples=25)
@given(TEXTS, TEXTS)
def test_each_line_of_a_patch_is_that_line_of_its_file(before, after):
    with tempfile.TemporaryDirectory() as folder:
        trees = Trees(Path(folder).resolve())
        pair = trees.take({"f": before}), trees.take({"f": after})
        for file in changes_between(trees.snapshots, [pair])[pair]:
            lines = [line for line in Patches(trees.snapshots, [pair], {}).lines(file) if line.mark != "@"]
            for mark, number, text in lines:
                assert text == (before if mark == "-" else after).split("\n")[number - 1].removesuffix("\r")
            assert [sum(line.mark == mark for line in lines) for mark in "+-"] == [file.added, file.removed]


def test_a_key_is_masked_when_it_is_deleted_and_when_a_hunk_shows_only_its_middle(root):
    changed = [*KEY_LINES[:10], KEY_LINES[0][::-1], *KEY_LINES[11:]]
    found = Trees(root).lines(
        {
            "deleted.md": f"A key:\n{private_key(KEY_LINES[:5])}",
            "edited.md": f"A key:\n{private_key(KEY_LINES)}",
        },
        {"edited.md": f"A key:\n{private_key(changed)}"},
    )
    assert [line.mark for line in found["edited.md"]] == list("   -+   ")
    assert {line.text for lines in found.values() for line in lines} == {"A key:", "[masked]"}


def test_a_large_file_has_no_lines_and_the_next_has_its_own(root):
    found = Trees(root).lines({}, {"a": "x\n" * LARGEST, "b": b"\xef\xbb\xbfcaf\xe9\r\n"})
    assert found == {"a": [], "b": [("+", 1, "caf\ufffd")]}
