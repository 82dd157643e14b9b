"""A diff as text for a model, with secrets masked, in pieces that each fit into a request."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.history.changes import Change
from loopctl.history.withheld import HOLDS_CREDENTIALS
from loopctl.printing import one_line
from loopctl.review.diffs import Diff
from loopctl.review.roles import is_lock_file, role_of
from loopctl.secrets.files import holds_credentials
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.git import try_git
from loopctl.workspace.git_trees import LINK

ROOM = 100_000
"""Characters of a diff in one request: about 30,000 tokens."""
_LONGEST_LINE = 20_000
_MOST_GENERATED_LINES = 200
_FILE = re.compile(r"^diff --git old/(\d+) .*\n(?:[^@d].*\n)*", re.MULTILINE)


@dataclass(frozen=True)
class Piece:
    """One file's diff, or a part of it."""

    path: str
    text: str
    left_out: str = ""
    """Why the text only names the file."""


def pieces_of(diff: Diff) -> dict[str, list[Piece]]:
    """Return the pieces of each changed file, by path."""
    reasons = {path: _why_left_out(diff, change) for path, change in diff.changes.items()}
    hunks = _hunks({p: _texts(diff, diff.changes[p]) for p, reason in reasons.items() if not reason})
    pieces: dict[str, list[Piece]] = {}
    for path, change in diff.changes.items():
        if reason := reasons[path]:
            pieces[path] = [Piece(path, f"=== {describe(change)}: not shown, since {reason}\n", reason)]
            continue
        parts = _cut(hunks.get(path, ""))
        labels = [f", piece {at} of {len(parts)}" * (len(parts) > 1) for at in range(1, len(parts) + 1)]
        texts = (f"=== {describe(change)}{label}\n{part}" for label, part in zip(labels, parts, strict=True))
        pieces[path] = [Piece(path, text) for text in texts]
    return pieces


def packed(groups: Iterable[list[Piece]]) -> list[list[Piece]]:
    """Fill requests with the groups, in order. A group is split only if no request could hold it."""
    requests: list[list[Piece]] = [[]]
    free = ROOM
    for group in groups:
        for unit in [group] if size_of(group) <= ROOM else ([piece] for piece in group):
            if size_of(unit) > free:
                requests.append([])
                free = ROOM
            requests[-1] += unit
            free -= size_of(unit)
    return requests


def size_of(pieces: Iterable[Piece]) -> int:
    return sum(len(piece.text) for piece in pieces)


def describe(change: Change) -> str:
    facts = [change.status + f" from {change.old_path}" * bool(change.old_path)]
    if change.before and change.after and change.before.mode != change.after.mode:
        facts.append(f"mode {change.before.mode} to {change.after.mode}")
    facts += ["a symbolic link"] * (change.mode == LINK)
    return one_line(f"{change.path} ({', '.join(facts)}, +{change.added} -{change.removed})", 2000)


def _why_left_out(diff: Diff, change: Change) -> str:
    if reason := diff.withheld.get(change.path):
        return reason
    if change.is_binary or change.has_gitlink:
        return "it is binary, a submodule or very large"
    contents = [diff.read(entry.blob) for entry in (change.before, change.after) if entry]
    if any(holds_credentials(change.path, data or b"") for data in contents):
        return HOLDS_CREDENTIALS
    if None in contents:
        return "it is very large"
    is_noise = role_of(change.path) == "generated" or is_lock_file(change.path)
    return "it is generated" if is_noise and change.lines > _MOST_GENERATED_LINES else ""


def _texts(diff: Diff, change: Change) -> list[str]:
    """Return the file before and after. Each is masked whole, since a hunk may show only part of a key."""
    contents = (entry and diff.read(entry.blob) for entry in (change.before, change.after))
    return [mask_secrets((data or b"").decode("utf-8-sig", "replace"), keep_lines=True) for data in contents]


def _hunks(texts: Mapping[str, list[str]]) -> dict[str, str]:
    """Compare all the pairs in one process."""
    if not (paths := list(texts)):
        return {}
    with tempfile.TemporaryDirectory(prefix="loopctl-diff-") as scratch:
        for at, side in enumerate(("old", "new")):
            (folder := Path(scratch, side)).mkdir()
            for number, path in enumerate(paths):
                (folder / str(number)).write_bytes(texts[path][at].encode(errors="replace"))
        options = (
            "--no-index",
            "--no-prefix",
            "--no-renames",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
        )
        compared = try_git(Path(scratch), "diff", *options, "--text", "--unified=8", "old", "new")
    if compared.returncode not in (0, 1):
        raise LoopctlError(f"git could not compare the files: {compared.stderr.decode(errors='replace')}")
    _, *parts = _FILE.split(compared.stdout.decode(errors="replace"))
    return {paths[int(number)]: body for number, body in zip(parts[::2], parts[1::2], strict=True)}


def _cut(hunks: str) -> list[str]:
    parts: list[list[str]] = [[]]
    size = 0
    for line in _lines(hunks):
        # Room is left for the heading.
        if (size := size + len(line)) > ROOM - 3000:
            parts.append([])
            size = len(line)
        parts[-1].append(line)
    return ["".join(part) for part in parts]


def _lines(hunks: str) -> Iterator[str]:
    for line in filter(None, hunks.split("\n")):
        for start in range(0, len(line), _LONGEST_LINE):
            yield "\\ the line goes on: " * bool(start) + line[start : start + _LONGEST_LINE] + "\n"
