"""`loopctl merge`."""

import os

import click

from loopctl.cli import options
from loopctl.cli.current_loop import current_store
from loopctl.views.console import progress, say_result


@click.command(params=[options.LOOP_NAME, options.JSON])
def merge(name: str | None, as_json: bool) -> int:
    """Land the accepted work of a --worktree loop on the branch that it was made from.

    LOOP is its id or its branch, and is needed only if there are several. The work is put on the present
    tip, and measured there. On a conflict or a failure it exits 1 and lands nothing, and `loopctl resume` in
    the worktree gives the reason to an agent.
    """
    from loopctl.cli.callers import refuse_the_loops_agent
    from loopctl.landing.merge.source import find_source
    from loopctl.messages.merge import merge_text
    from loopctl.runner import merging
    from loopctl.runner.signals import stop_on_signals
    from loopctl.secrets.local import learn_secrets

    refuse_the_loops_agent(here := current_store())
    source = find_source(here.project, name)
    refuse_the_loops_agent(source.store)
    for project in (source.users, source.project):
        learn_secrets(str(project.root), source.loop.terms.scope.folder)
    stop_on_signals()
    # The worktree may go from under this process.
    os.chdir(source.users.root)
    with progress() as step:
        result = merging.merge(source, step)
    is_homeless = result.is_removed and here.project == source.project
    text = merge_text(result) + f"\nThis folder is gone. The project is in {source.users.root}." * is_homeless
    say_result(as_json, result.model_dump(), text)
    return int(result.state != "merged")
