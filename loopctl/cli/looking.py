"""`loopctl watch`, `history`, `report` and `verify`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loopctl.cli import options
from loopctl.cli.completing import complete_files, complete_loop_ids
from loopctl.cli.reporting import current_store
from loopctl.errors import UsageError
from loopctl.views.console import for_this_terminal, progress, say, say_json

if TYPE_CHECKING:
    from loopctl.views.report.content import Report

_LOOP = click.Argument(["name"], metavar="[LOOP]", required=False, shell_complete=complete_loop_ids)


@click.command()
@click.option("--all", "everywhere", is_flag=True, help="The latest loop of every project.")
@click.option("--once", is_flag=True, help="Print the screen once, and leave.")
def watch(everywhere: bool, once: bool) -> None:
    """Show this project's loop as it runs. Leaving does not stop it.

    Into a pipe it prints a line for each thing that happens, until no loop is running.
    """
    from loopctl.history.following import Following
    from loopctl.views.styled import terminal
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


@click.command(params=[options.JSON])
@click.option("--all", "everywhere", is_flag=True, help="The loops of every project.")
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(0),
    default=20,
    metavar="N",
    help="The newest N; 0 for all (default 20).",
)
def history(everywhere: bool, limit: int, as_json: bool) -> None:
    """List this project's loops, newest first."""
    from loopctl.history.loops import loop_folders, read_loops
    from loopctl.views.documents import history_document
    from loopctl.views.listing import history_lines
    from loopctl.views.styled import show, terminal
    from loopctl.views.summaries import NO_LOOP

    project = current_store().project
    folders = loop_folders(project.home, None if everywhere else project)
    loops = list(read_loops(folders[: limit or None]))
    if as_json:
        return say_json(history_document(loops, len(folders)))
    if not loops:
        return say("No loop has run yet." if everywhere else NO_LOOP)
    console = terminal()
    show(console, history_lines([loop for _, loop in loops], console.width, everywhere=everywhere))
    return say(f"and {len(folders) - limit} more: --limit 0") if len(loops) < len(folders) else None


@click.command(params=[_LOOP, options.JSON])
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown that fits in a pull request.")
@click.option(
    "--html", metavar="FILE", shell_complete=complete_files, help="Write one page, or print it with -."
)
@click.option(
    "--iteration", type=click.IntRange(1), metavar="N", help="Show one, with its findings and diff."
)
@click.option("--full", is_flag=True, help="Show every iteration like that.")
def report(
    name: str | None, as_markdown: bool, html: str | None, as_json: bool, iteration: int | None, full: bool
) -> None:
    """Tell how a loop ended, what needs you, and what to review first.

    LOOP is an id from `loopctl history --all`, or its last four characters. By default it is this
    project's latest.
    """
    from loopctl.history.loops import find_loop
    from loopctl.views.report.content import make_report

    printed = {"--markdown": as_markdown, "--json": as_json, "--html -": html == "-"}
    if (
        len(
            given := [
                flag for flag, on in (printed | {"--iteration": iteration, "--full": full}).items() if on
            ]
        )
        > 1
    ):
        raise UsageError(f"there is both {given[0]} and {given[1]}. Give one of them.")
    content = make_report(*find_loop(current_store(), name))
    if html is not None:
        _write_page(content, html)
    if as_markdown:
        from loopctl.views.report.markdown import markdown

        click.echo(markdown(content).encode())
    elif as_json:
        from loopctl.views.report.document import report_document

        say_json(report_document(content))
    elif html is None or iteration or full:
        _show(content, iteration, full)


@click.command(params=[_LOOP, options.JSON])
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
    if as_json:
        say_json(documents.verification_document(loop, result))
    else:
        say(summaries.verified(loop, result))
    return 0 if result.holds else 1


def _write_page(content: "Report", name: str) -> None:
    from loopctl.views.report.html import html

    page = html(content).encode()
    if name == "-":
        return click.echo(page)
    file = Path(os.path.expanduser(name))
    if not name or file.is_dir() or not file.parent.is_dir():
        raise UsageError(f"--html {name!r:.200} names no file in a folder. Give one such as report.html.")
    file.write_bytes(page)
    return say(f"Wrote {name}", as_error=True)


def _show(content: "Report", number: int | None, is_full: bool) -> None:
    from loopctl.views.report.terminal import Page
    from loopctl.views.styled import show, terminal

    console = terminal()
    page = Page(content, console, is_full=is_full)
    chosen = [each for each in content.iterations if each.number == number]
    if number and not chosen:
        raise UsageError(f"this loop has no judged iteration {number}. It has {len(content.iterations)}.")
    show(console, list(page.in_detail(chosen))[1:] if number else page.whole())
