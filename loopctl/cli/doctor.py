"""`loopctl doctor` and `loopctl completion`."""

import shutil
from pathlib import Path
from typing import Any

import click

from loopctl.cli import options
from loopctl.views.console import progress, say_json

_FLAGS = (
    *options.select(options.RUN, "agent", "provider", "base_url", "agent_command", "test_command"),
    *options.select(options.SCOPE, "path", "exclude", "checker", "python"),
)
_WIDEST = 110


@click.command(params=[*_FLAGS, options.JSON])
def doctor(as_json: bool, **values: Any) -> int:
    """Check the installation and this project, and give remedies.

    It starts Claude Code once, with no model request, to see the plugin's hooks run, and it tries each
    checker. Give it the flags that you give a loop. Exits 1 if there is a problem; warnings do not count.
    """
    from loopctl.doctor.examination import examine
    from loopctl.views import doctor as view

    flags = options.given(values)
    if flags.keys() & {"provider", "base_url"}:
        flags.setdefault("agent", "builtin")
    with progress() as step:
        found = list(examine(Path.cwd().resolve(), flags, step))
    if as_json:
        say_json(view.document(found))
    else:
        click.echo(view.listing(found, min(shutil.get_terminal_size().columns, _WIDEST)))
    return 0 if view.is_healthy(found) else 1


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete commands and values.

    \b
    bash, in ~/.bashrc:   eval "$(loopctl completion bash)"
    zsh, after compinit:  eval "$(loopctl completion zsh)"
    fish, once:           loopctl completion fish > ~/.config/fish/completions/loopctl.fish
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "loopctl", "_LOOPCTL_COMPLETE", f"{shell}_source")
