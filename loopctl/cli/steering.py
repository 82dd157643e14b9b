"""`loopctl note` and `loopctl pause`."""

import re

import click

from loopctl.cli import options
from loopctl.cli.current_loop import current_store, say_loop, users_store
from loopctl.errors import UsageError


# A note may begin with a dash, as a list does.
@click.command(
    params=[options.JSON], context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
def note(words: tuple[str, ...], as_json: bool) -> None:
    """Tell every later agent and reviewer of this project's loop something.

    The text is passed on as it is, and may have 10,000 characters. An agent that is at work does not get it.
    """
    from loopctl.cli.actions import typed_text
    from loopctl.cli.callers import refuse_the_loops_agent
    from loopctl.loop.steering import add_note
    from loopctl.messages.steering import noted_text

    if flag := next((word for word in words if re.fullmatch(r"--?[a-z][a-z-]*", word)), None):
        raise UsageError(f"there is no option {flag}. If it is part of the note, put all of that in quotes.")
    refuse_the_loops_agent(store := users_store(current_store()))
    loop = add_note(store, typed_text(" ".join(words)))
    say_loop(store, loop, as_json, noted_text(loop))


@click.command(params=[options.JSON])
def pause(as_json: bool) -> None:
    """Stop this project's loop once the work in hand has been judged and committed.

    It returns at once. The loop then ends as interrupted, and `loopctl resume` goes on.
    """
    from loopctl.cli.callers import refuse_the_loops_agent
    from loopctl.loop import steering
    from loopctl.messages.steering import paused_text

    refuse_the_loops_agent(store := users_store(current_store()))
    loop = steering.pause(store)
    say_loop(store, loop, as_json, paused_text(loop))
