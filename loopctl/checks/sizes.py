"""The size past which no checker is asked: some would take hours, and some pass over the file in silence."""

from collections.abc import Iterable, Sequence

from loopctl.model.outcomes import Unavailable
from loopctl.toolkit.checker import KINDS, Checker
from loopctl.workspace.snapshots import LARGEST_FILE
from loopctl.workspace.tree import Tree


def oversized(tree: Tree, paths: Iterable[str]) -> set[str]:
    """Return the files that are too large. JSON is spared, as mostly data that no checker reads."""
    return {path for path in paths if tree.files[path][2] > LARGEST_FILE and not path.endswith(".json")}


def split_by_file_size(
    checkers: Sequence[Checker], large: Iterable[str]
) -> tuple[list[Checker], list[Unavailable]]:
    """Return the checkers that can still be asked, and a refusal for the others."""
    causes = {c.source: path for path in sorted(large) for c in checkers if path.endswith(c.suffixes)}
    what = f"is too large to check, at over {LARGEST_FILE >> 20} MB"
    reasons = {name: f"{p} {what}. Remove it, or leave it out with --exclude." for name, p in causes.items()}
    refusals = [Unavailable(source=name, kinds=KINDS, reason=reason) for name, reason in reasons.items()]
    return [checker for checker in checkers if checker.source not in causes], refusals
