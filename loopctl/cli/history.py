"""`loopctl history`."""

import click

from loopctl.cli import options
from loopctl.cli.current_loop import current_store
from loopctl.views.console import say, say_json

_ALL = options.switch("--all everywhere", "The loops of every project.")
_LIMIT = options.value(
    "--limit -n", "N", "The newest N; 0 for all (default 20).", type=click.IntRange(0), default=20
)


@click.command(params=[options.JSON, _ALL, _LIMIT])
def history(everywhere: bool, limit: int, as_json: bool) -> None:
    """List this project's loops, newest first."""
    from loopctl.history.loops import folders_with_worktrees, loop_folders, read_loops
    from loopctl.views.documents import history_document
    from loopctl.views.loop_table import history_lines
    from loopctl.views.styles import show, terminal
    from loopctl.views.summaries import NO_LOOP

    project = current_store().project
    folders = loop_folders(project.home) if everywhere else folders_with_worktrees(project)
    loops = list(read_loops(folders[: limit or None]))
    if as_json:
        return say_json(history_document(loops, len(folders)))
    if not loops:
        return say("No loop has run yet." if everywhere else NO_LOOP)
    console = terminal()
    show(console, history_lines([loop for _, loop in loops], console.width, everywhere=everywhere))
    return say(f"and {len(folders) - limit} more: --limit 0") if len(loops) < len(folders) else None
