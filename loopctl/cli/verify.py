"""`loopctl verify`."""

import click

from loopctl.cli import options
from loopctl.cli.current_loop import current_store
from loopctl.views.console import progress, say_result


@click.command(params=[options.LOOP_NAME, options.JSON])
def verify(name: str | None, as_json: bool) -> int:
    """Measure the files as they are now, on the terms of a loop that has stopped.

    It runs the checkers, the tests and the search for shortcuts afresh, against the loop's start. It exits 1
    unless every criterion holds.
    """
    from loopctl.history.loops import find_loop
    from loopctl.loop import verifying
    from loopctl.views import documents, summaries

    store, loop = find_loop(current_store(), name)
    with progress() as step:
        step("Measuring")
        result = verifying.verify(store, loop)
    say_result(as_json, documents.verification_document(loop, result), summaries.verify_text(loop, result))
    return 0 if result.holds else 1
