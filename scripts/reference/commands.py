"""Every command's --help, on one page."""

from collections.abc import Iterator

import click

from loopctl.cli.commands import loopctl

_HEAD = """\
# Command reference

Generated from `--help` by `python -m scripts.reference`. See also [exit codes and JSON](commands.md).
"""


def page() -> str:
    top = click.Context(loopctl, info_name="loopctl", terminal_width=110, **loopctl.context_settings)
    sections = (f"## {context.command_path}\n\n```\n{context.get_help()}\n```\n" for context in _all(top))
    return "\n".join([_HEAD, *sections])


def _all(context: click.Context) -> Iterator[click.Context]:
    yield context
    if isinstance(context.command, click.Group):
        for name, command in sorted(context.command.commands.items()):
            if not command.hidden:
                yield from _all(click.Context(command, context, name))
