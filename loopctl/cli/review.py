"""`loopctl review`."""

import click

from loopctl.cli import options
from loopctl.cli.current_loop import current_store
from loopctl.errors import UsageError
from loopctl.views.console import say, say_json


@click.command(params=[options.JSON])
@click.argument("revisions", metavar="[BASE..HEAD]", required=False)
@click.option("--loop", "loop_id", metavar="ID", help="Review this loop, not the latest.")
@click.option("--mermaid", "as_mermaid", is_flag=True, help="Print a Mermaid flowchart.")
def review(revisions: str | None, loop_id: str | None, as_json: bool, as_mermaid: bool) -> None:
    """Say in what order to read a diff, and why.

    With no range, it reviews the latest loop, or the uncommitted work if none has run. BASE...HEAD starts at
    the merge base, and BASE alone is compared with the working tree.
    """
    from loopctl.views.review.content import make_review, review_document
    from loopctl.views.review.mermaid import mermaid
    from loopctl.views.review.text import review_lines

    if as_json and as_mermaid:
        raise UsageError("--json and --mermaid are two formats. Choose one.")
    if revisions is not None and loop_id is not None:
        raise UsageError("a range and --loop are two things to review. Choose one.")
    made = make_review(current_store(), revisions, loop_id)
    if as_json:
        say_json(review_document(made))
    else:
        say(mermaid(made).rstrip() if as_mermaid else "\n".join(review_lines(made)))
