"""`loopctl report`."""

import os
from pathlib import Path

import click

from loopctl.cli import options
from loopctl.cli.current_loop import current_store
from loopctl.errors import UsageError
from loopctl.views.console import say, say_json

_FLAGS = (
    options.switch("--markdown as_markdown", "Print Markdown that fits in a pull request."),
    options.value("--html", "FILE", "Write one page, or print it with -."),
    options.value("--iteration", "N", "Show one, with its findings and diff.", type=click.IntRange(1)),
    options.switch("--full", "Show every iteration like that."),
)


@click.command(params=[options.LOOP_NAME, options.JSON, *_FLAGS])
def report(
    name: str | None, as_markdown: bool, html: str | None, as_json: bool, iteration: int | None, full: bool
) -> None:
    """Tell how a loop ended, what needs you, and what to review first.

    LOOP is an id from `loopctl history --all`, or its last four characters. By default it is this
    project's latest.
    """
    from loopctl.history.loops import find_loop
    from loopctl.views.report.content import Report

    printed = {"--markdown": as_markdown, "--json": as_json, "--html -": html == "-"}
    given = [flag for flag, on in (printed | {"--iteration": iteration, "--full": full}).items() if on]
    if len(given) > 1:
        raise UsageError(f"there is both {given[0]} and {given[1]}. Give one of them.")
    content = Report(*find_loop(current_store(), name))
    if html is not None:
        from loopctl.views.report.html import html as render_html

        _write_page(render_html(content).encode(), html)
    if as_markdown:
        from loopctl.views.report.markdown import markdown

        click.echo(markdown(content).encode())
    elif as_json:
        from loopctl.views.report.document import report_document

        say_json(report_document(content))
    elif html is None or iteration or full:
        from loopctl.views.report.terminal import Page

        Page(content, is_full=full).print(iteration)


def _write_page(page: bytes, name: str) -> None:
    if name == "-":
        return click.echo(page)
    file = Path(os.path.expanduser(name))
    if not name or file.is_dir() or not file.parent.is_dir():
        raise UsageError(f"--html {name!r:.200} names no file in a folder. Give one such as report.html.")
    file.write_bytes(page)
    return say(f"Wrote {name}", as_error=True)
