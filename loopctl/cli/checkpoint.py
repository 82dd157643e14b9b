"""`loopctl checkpoint`."""

import contextlib
import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loopctl.cli import options
from loopctl.cli.completions import complete_checkpoints, complete_files, complete_loop_ids
from loopctl.cli.current_loop import current_store
from loopctl.errors import LoopctlError
from loopctl.printing import some_of
from loopctl.views.console import say, say_diff, say_json, say_result

if TYPE_CHECKING:
    from loopctl.workspace.checkpoints import Checkpoint

_LOOP = options.value(
    "--loop loop_id", "ID", "Look in this loop, not in the latest.", shell_complete=complete_loop_ids
)
_KEEP = options.value("--keep", "N", "How many loops to keep (default 3).", type=click.IntRange(1), default=3)
_NAME = click.Argument(["name"], shell_complete=complete_checkpoints)


@click.group()
def checkpoint() -> None:
    """Saved states of the project's files.

    A loop takes one at its start and after every iteration. NAME may be an iteration's number, start or best.
    """


@checkpoint.command("list", params=[options.JSON])
@click.option("--all", "everything", is_flag=True, help="Those of earlier loops too.")
def list_checkpoints(as_json: bool, everything: bool) -> None:
    """List the latest loop's checkpoints, and your own."""
    from loopctl.views import checkpoints as view
    from loopctl.workspace.checkpoints import Checkpoints

    store = current_store()
    loop, found = store.load(), Checkpoints(store.project).all()
    if loop and not everything:
        found = [each for each in found if each.loop in (loop.id, "") or each.is_named]
    document = {"checkpoints": [view.checkpoint_document(each, loop) for each in found]}
    say_result(as_json, document, view.listing(found, loop, with_loops=everything))


@checkpoint.command(params=[_LOOP, options.JSON, _NAME])
def show(name: str, loop_id: str | None, as_json: bool) -> None:
    """Show a checkpoint, and what reverting to it would change."""
    from loopctl.loop import checkpoints
    from loopctl.views import checkpoints as view
    from loopctl.workspace.revert import plan_revert

    store = current_store()
    plan = plan_revert(store.project, checkpoints.find(store, name, loop_id))
    if as_json:
        changes = {"would_write": sorted(plan.writes), "would_delete": plan.deletions}
        say_json(view.checkpoint_document(plan.target, store.load()) | changes)
    else:
        say(view.heading(plan.target))
        say_diff(view.preview(plan, whole=True))


@checkpoint.command(params=[options.JSON])
@click.argument("name")
def create(name: str, as_json: bool) -> None:
    """Save the files as they are now. It needs no loop."""
    from loopctl.loop import checkpoints
    from loopctl.views import checkpoints as view

    store = current_store()

    def with_conversation(files: "Checkpoint") -> "Checkpoint":
        from loopctl.agent import session_checkpoints
        from loopctl.agent.sessions import Sessions

        sessions = Sessions(store.project.home)
        latest = next(map(sessions.find, sessions.names(Path.cwd().resolve())), None)
        return session_checkpoints.attach(store.project, files, latest) if latest else files

    made = checkpoints.create(store, name, with_conversation)
    say_result(as_json, view.checkpoint_document(made, None), view.heading(made))


@checkpoint.command(params=[_LOOP, _NAME])
@click.option("--files-only", is_flag=True, help="Leave the built-in agent's conversation as it is.")
def revert(name: str, loop_id: str | None, files_only: bool) -> int:
    """Put the files back as a checkpoint has them.

    It shows the diff and asks on standard input. The present state is saved first, so this can be undone.
    """
    from loopctl.agent import session_checkpoints
    from loopctl.agent.sessions import Sessions
    from loopctl.loop import checkpoints
    from loopctl.views import checkpoints as view
    from loopctl.workspace.revert import plan_revert

    store = current_store()
    shown = plan_revert(store.project, checkpoints.find(store, name, loop_id))
    say(view.heading(shown.target))
    say_diff(view.preview(shown, whole=False))
    sessions = Sessions(store.project.home)
    past = None if files_only else session_checkpoints.attached_to(store.project, shown.target)
    if past and (now := sessions.find(past.id)) and now.messages == past.messages:
        past = None
    if past:
        say(f"Session {past.id} goes back to its turn {past.turns}. --files-only leaves it as it is.")
    elif shown.changes_nothing:
        return 0
    if (loop := store.load()) and loop.status.state == "running":
        say("A loop is running here, and its agent may be changing these files.")
    if not _is_confirmed("Revert?"):
        return 1
    plan = plan_revert(store.project, shown.target)
    if (plan.writes, plan.deletions) != (shown.writes, shown.deletions):
        raise LoopctlError("the files changed while you were asked. Nothing was reverted: run this again.")

    def announce(undo: "Checkpoint") -> None:
        say(f"Saved the present state. To undo: loopctl checkpoint revert {shlex.quote(undo.name)}")

    with session_checkpoints.rewind(sessions, past) if past else contextlib.nullcontext() as present:
        saved = session_checkpoints.attach(store.project, plan.present, present) if present else plan.present
        checkpoints.revert(store, replace(plan, present=saved), on_saved=announce)
    say(f"Reverted to {plan.target.name}.")
    return 0


@checkpoint.command(params=[_LOOP, _NAME])
@click.argument("path", shell_complete=complete_files)
def restore(name: str, path: str, loop_id: str | None) -> int:
    """Bring back one file or folder, even one that git ignores, such as .env.

    It asks on standard input. What it replaces is saved first.
    """
    from loopctl.loop import checkpoints
    from loopctl.workspace.checkpoints import Checkpoints
    from loopctl.workspace.restore import saved_files, with_present_versions, write_back

    store = current_store()
    project, source = store.project, checkpoints.find(store, name, loop_id)
    # Ignored files are saved once for each loop.
    starts = [c for c in Checkpoints(project).all() if (c.loop, c.iteration) == (source.loop, 0)]
    ignored = [start.but(tree="") for start in starts]
    inside = os.path.relpath(Path.cwd().resolve() / path, project.root)
    files = saved_files(project, [source, *ignored], inside)
    if not files:
        say(f"{path} is as checkpoint {source.name} has it.")
        return 0
    say(f"This puts back {some_of(sorted(files), 10)}, as of checkpoint {source.name}.")
    if not _is_confirmed("Restore?"):
        return 1
    present = with_present_versions(project, checkpoints.present(store, store.load()), list(files))
    undo = Checkpoints(project).add(present.but(name=checkpoints.timed(store, "before-restore")))
    if any(os.path.lexists(project.root / each) for each in files):
        say(f"Saved what is there now. To undo: loopctl checkpoint restore {undo.name} {shlex.quote(path)}")
    write_back(project, files)
    say(f"Restored {path}.")
    return 0


def _is_confirmed(question: str) -> bool:
    click.echo(f"{question} [y/N] ", nl=False)
    answer = sys.stdin.buffer.readline() if sys.stdin else b""
    if not (answer.endswith(b"\n") and sys.stdin.isatty()):
        click.echo()
    if not (is_yes := answer.strip().lower() in (b"y", b"yes")):
        say("Nothing was changed.")
    return is_yes


@checkpoint.command(params=[options.JSON, _KEEP])
def prune(keep: int, as_json: bool) -> None:
    """Delete the checkpoints of old loops. Those that you named stay."""
    from loopctl.loop import checkpoints

    removed = checkpoints.prune(current_store(), keep)
    text = f"Removed {len(removed)} checkpoint(s) of {len({each.loop for each in removed})} old loop(s)."
    say_result(as_json, {"removed": len(removed)}, text)
