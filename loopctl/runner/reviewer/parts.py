"""The change as the reviewer is shown it: in one request, or in several along the review order."""

from dataclasses import dataclass

from loopctl.history.changes import changes_between
from loopctl.history.withheld import KEPT_PRIVATE, withheld_files
from loopctl.loop.planning import plan_path
from loopctl.loop.work_files import is_work
from loopctl.messages.plan import DECISIONS
from loopctl.model.loop import Loop
from loopctl.review.diffs import Diff, diff_of
from loopctl.review.evidence import from_rules
from loopctl.review.order import review_diff
from loopctl.review.patch_text import ROOM, Piece, describe, packed, pieces_of, size_of
from loopctl.runner.reviewer.asking import quoted
from loopctl.runner.reviewer.brief import section
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots

MOST_PARTS = 10
_ONE_OF_SEVERAL = """\
It is too large for one request, so others review its other parts. Judge this part. Before you object that
something is missing, look for it in your folder."""


@dataclass(frozen=True)
class Parts:
    texts: list[str]
    named_only: list[str]
    """Files that are binary, generated or private."""
    beyond_the_limit: list[str]
    """Files for whose diff, or a part of it, the requests had no room."""


def is_authors_record(loop: Loop, path: str) -> bool:
    """Tell whether a file is kept from the reviewer, as the plan and the author's notes are."""
    return not is_work(loop, path) or path == plan_path(loop.terms.scope, DECISIONS)


def work_between(project: Project, loop: Loop, base: str, tree: str) -> Diff | None:
    """Return the diff of two snapshots without the author's notes, or None if one has been pruned."""
    snapshots = Snapshots(project)
    if (changes := changes_between(snapshots, [(base, tree)]).get((base, tree))) is None:
        return None
    entries = {p: e for p, e in snapshots.entries(tree).items() if not is_authors_record(loop, p)}
    changes = [change for change in changes if not is_authors_record(loop, change.path)]
    known = dict.fromkeys(loop.results.private_paths, KEPT_PRIVATE)
    return diff_of(changes, entries, snapshots.read, withheld_files(project.root, changes, known, entries))


def in_parts(diff: Diff) -> Parts:
    by_path = pieces_of(diff)
    pieces = [piece for each in by_path.values() for piece in each]
    named_only = [piece.path for piece in pieces if piece.left_out]
    if size_of(pieces) <= ROOM:
        return Parts([f"# The change\n\n{_shown(pieces) or 'No file has changed.'}"], named_only, [])
    groups = review_diff(diff, from_rules(diff), "").groups
    requests = packed([piece for file in group.files for piece in by_path[file.path]] for group in groups)
    sent = requests[:MOST_PARTS]
    unsent = list(dict.fromkeys(piece.path for request in requests[MOST_PARTS:] for piece in request))
    overview = section("All the changed files", map(describe, diff.changes.values()))
    texts = [
        f"{overview}\n\n# The change, part {number} of {len(sent)}\n\n{_ONE_OF_SEVERAL}\n\n{_shown(request)}"
        for number, request in enumerate(sent, 1)
    ]
    if unsent:
        texts[-1] += "\n\n" + section(
            "Not shown in full", unsent, "No part had room. Read them in your folder."
        )
    return Parts(texts, named_only, unsent)


def fixes(diff: Diff | None) -> str:
    """Show what has changed since the objections, or name the files if that is much."""
    if diff is None:
        return ""
    pieces = [piece for each in pieces_of(diff).values() for piece in each]
    if size_of(pieces) > ROOM // 5:
        return section("Files that have changed since the objections", map(describe, diff.changes.values()))
    return f"# What has changed since the objections\n\n{_shown(pieces) or 'Nothing.'}"


def _shown(pieces: list[Piece]) -> str:
    return quoted("".join(piece.text for piece in pieces))
