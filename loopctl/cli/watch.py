"""`loopctl watch`."""

import sys

import click

from loopctl.cli.current_loop import current_store
from loopctl.views.console import for_this_terminal, say


@click.command()
@click.option("--all", "everywhere", is_flag=True, help="The latest loop of every project.")
@click.option("--once", is_flag=True, help="Print the screen once, and leave.")
def watch(everywhere: bool, once: bool) -> None:
    """Show this project's loop as it runs. Leaving does not stop it.

    Into a pipe it prints a line for each thing that happens, until no loop is running.
    """
    from loopctl.history.live_loops import Following
    from loopctl.views.styles import terminal
    from loopctl.views.watch.lines import stream
    from loopctl.views.watch.live import Screen

    project, console = current_store().project, terminal()
    following = Following(project.home, None if everywhere else project)
    screen = Screen(console, following, everywhere=everywhere)
    if once:
        screen.print_once()
    elif sys.stdout.isatty() and not console.is_dumb_terminal:
        screen.run()
    else:
        stream(following, lambda line: say(for_this_terminal(line)), everywhere=everywhere)
