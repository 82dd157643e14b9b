import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from loopctl.model.scope import IgnoreRules, Scope
from loopctl.workspace.tree import scan
from loopctl.workspace.watcher import Watcher

NAMES = st.sampled_from(
    ["a", "b.log", "d", "d/a", "d/e", "d/e/a", "d/pyvenv.cfg", "out", "out/a", "__pycache__"]
)
ACTIONS = {
    "write": lambda one, _: one.write_bytes(os.urandom(8)),
    "mkdir": lambda one, _: one.mkdir(parents=True),
    "remove": lambda one, _: shutil.rmtree(one) if one.is_dir() and not one.is_symlink() else one.unlink(),
    "move": lambda one, other: one.replace(other),
    "link": lambda one, other: one.symlink_to(other),
}
STEPS = st.tuples(st.sampled_from([*ACTIONS, "write", "mkdir"]), NAMES, NAMES)


def contents(root, paths):
    return {path: (root / path).read_bytes() if (root / path).is_file() else None for path in paths}


@settings(max_examples=200)
@given(st.lists(st.lists(STEPS, min_size=1, max_size=3), min_size=4, max_size=10))
def test_a_look_agrees_with_a_fresh_scan_and_misses_no_change(batches):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        scope = Scope(root=str(root), ignore=IgnoreRules(patterns={"": ("*.log", "out/")}))
        with contextlib.closing(Watcher(scope)) as watcher:
            watcher.look()
            before = {}
            for batch in batches:
                for action, one, other in batch:
                    with contextlib.suppress(OSError):
                        ACTIONS[action](root / one, root / other)
                changes, after = watcher.look(), contents(root, scan(scope).files)
                assert watcher.tree.files.keys() == after.keys()
                assert (changes.created, changes.deleted) == (after.keys() - before, before.keys() - after)
                assert changes.modified >= {
                    path for path in before.keys() & after if before[path] != after[path]
                }
                before = after
