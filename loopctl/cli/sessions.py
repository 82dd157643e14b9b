"""`loopctl sessions`."""

from pathlib import Path

import click

from loopctl.cli import options
from loopctl.errors import LoopctlError
from loopctl.views.console import say, say_json, say_result


@click.group()
def sessions() -> None:
    """The built-in agent's saved sessions."""


@sessions.command("list", params=[options.JSON])
@click.option("--all", "everything", is_flag=True, help="Those of other folders and of loops too.")
def list_sessions(everything: bool, as_json: bool) -> None:
    """List the sessions in this folder and below it, the latest first."""
    from loopctl.agent.sessions import Sessions
    from loopctl.views import sessions as view
    from loopctl.workspace.project import state_home

    stored, here = Sessions(state_home()), Path.cwd().resolve()
    rows: list[dict[str, object]] = []
    for name in stored.names():
        try:
            session = stored.load(name)
        except LoopctlError as error:
            say(f"loopctl: {error}", as_error=True)
            continue
        if everything or (Path(session.workspace).is_relative_to(here) and not session.loop):
            rows.append(view.session_document(stored, session))
    say_result(as_json, {"sessions": rows}, view.listing(rows))


@sessions.command(params=[options.JSON])
@click.argument("name", metavar="ID")
def show(name: str, as_json: bool) -> None:
    """Show a session and its conversation. The end of its id is enough."""
    from loopctl.agent.sessions import Sessions
    from loopctl.views import sessions as view
    from loopctl.workspace.project import state_home

    stored = Sessions(state_home())
    session = stored.load(stored.named(name))
    document = view.session_document(stored, session)
    if as_json:
        return say_json(document | {"messages": session.messages})
    return say(view.transcript(document, session))


@sessions.command(params=[options.JSON])
@click.option("--days", type=click.FloatRange(0), metavar="N", help="Not used for this long (default 30).")
@click.option("--all", "everything", is_flag=True, help="Unfinished ones too.")
def clean(days: float | None, everything: bool, as_json: bool) -> None:
    """Delete old sessions, with their logs. Checkpoints that you named stay."""
    from loopctl.agent import session_checkpoints
    from loopctl.agent.sessions import Sessions
    from loopctl.settings.loading import load_settings
    from loopctl.workspace.project import find_project, state_home

    stored, here = Sessions(state_home()), Path.cwd().resolve()
    if days is None:
        days = load_settings(find_project(here, past_loops=False).root, here, {}).session.clean_after_days
    places = {name: Path(each.workspace) for name in stored.names() if (each := stored.find(name))}
    removed = stored.clean(days, unfinished_too=everything)
    for place in {places[name] for name in removed if name in places and places[name].is_dir()}:
        session_checkpoints.forget(find_project(place, past_loops=False), removed)
    text = f"Removed {len(removed)} session(s) that were not used for {days:g} day(s)."
    say_result(as_json, {"removed": removed}, text)
