"""`loopctl review`."""

from typing import TYPE_CHECKING

import click

from loopctl.cli import options
from loopctl.cli.reporting import current_store
from loopctl.errors import LoopctlError, UsageError
from loopctl.views.console import say, say_json

if TYPE_CHECKING:
    from loopctl.model.loop import Loop
    from loopctl.review.model import Review
    from loopctl.workspace.store import Store


@click.command(params=[options.JSON])
@click.argument("revisions", metavar="[BASE..HEAD]", required=False)
@click.option("--loop", "loop_id", metavar="ID", help="Review this loop, not the latest.")
@click.option("--mermaid", "as_mermaid", is_flag=True, help="Print a Mermaid flowchart.")
def review(revisions: str | None, loop_id: str | None, as_json: bool, as_mermaid: bool) -> None:
    """Say in what order to read a diff, and why.

    With no range, it reviews the latest loop, or the uncommitted work if none has run. BASE...HEAD starts at
    the merge base, and BASE alone is compared with the working tree.
    """
    from loopctl.views.review.document import review_document
    from loopctl.views.review.mermaid import mermaid
    from loopctl.views.review.text import review_lines

    if as_json and as_mermaid:
        raise UsageError("--json and --mermaid are two formats. Choose one.")
    if revisions is not None and loop_id is not None:
        raise UsageError("a range and --loop are two things to review. Choose one.")
    made = _made(revisions, loop_id)
    if as_json:
        say_json(review_document(made))
    else:
        say(mermaid(made).rstrip() if as_mermaid else "\n".join(review_lines(made)))


def _made(revisions: str | None, loop_id: str | None) -> "Review":
    from loopctl.history.chronicle import read_chronicle
    from loopctl.review.order import review_loop, review_range
    from loopctl.workspace.project import git_root

    store = current_store()
    if revisions is None and (loop := store.load() if loop_id is None else store.load_by_id(loop_id)):
        made = review_loop(store.project, read_chronicle(store, loop))
        return made.but(notes=(*_unmeasured(store, loop), *made.notes))
    if not git_root(store.project.root):
        if revisions is None:
            raise LoopctlError("no loop has run here, and this is no git repository. Start a loop first.")
        raise LoopctlError("this is in no git working tree. Run it in a clone, or leave the range out.")
    return review_range(store.project.root, revisions)


def _unmeasured(store: "Store", loop: "Loop") -> list[str]:
    from loopctl.history.loops import as_it_stands
    from loopctl.loop.verifying import drifted
    from loopctl.review.wording import listed

    remedy = "`loopctl review HEAD` has the uncommitted work."
    loop = as_it_stands(loop, store.folder(loop.id))
    if loop.status.state == "running":
        return [f"The loop is running, and this is as it last measured the files. {remedy}"]
    paths = drifted(store, loop)
    return [f"Changed since the loop last measured, and left out: {listed(paths)}. {remedy}"] * bool(paths)
