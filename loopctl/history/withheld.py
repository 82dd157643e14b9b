"""Decides which files' text no view may show, and says why."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from loopctl.history.changes import Change
from loopctl.secrets.files import holds_credentials
from loopctl.workspace.attributes import private_paths

HOLDS_CREDENTIALS = "it holds credentials"
KEPT_PRIVATE = "git ignores or encrypts it"


def withheld_files(
    root: Path, changes: Iterable[Change], known: Mapping[str, str], others: Iterable[str] = ()
) -> dict[str, str]:
    """Return the reason for each path whose text is withheld, of the changed files and the `others`.

    `known` has the reasons from a loop's record, since git can only tell how it treats a path now.
    """
    names = {(change.old_path or change.path, change.path) for change in changes}
    paths = {*others, *(path for pair in names for path in pair)}
    reasons = {**known, **dict.fromkeys(private_paths(root, paths), KEPT_PRIVATE)}
    reasons |= dict.fromkeys(filter(holds_credentials, paths), HOLDS_CREDENTIALS)
    # A file has the same text under each name that it had, however often it moved.
    moves = sorted(pair for old, new in names if old != new for pair in ((old, new), (new, old)))
    while reached := {other: reasons[one] for one, other in moves if one in reasons and other not in reasons}:
        reasons |= reached
    return reasons
