"""The commands. Each imports what it needs when it runs, so that --help and --version are instant."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loopctl import __version__
from loopctl.cli import options
from loopctl.cli.agent import agent
from loopctl.cli.checkpoint import checkpoint
from loopctl.cli.completions import complete_allowable, complete_approvals
from loopctl.cli.current_loop import current_store, say_loop, users_store
from loopctl.cli.doctor import completion, doctor
from loopctl.cli.history import history
from loopctl.cli.merge import merge
from loopctl.cli.report import report
from loopctl.cli.review import review
from loopctl.cli.run import drive_run, init
from loopctl.cli.run import run as run_command
from loopctl.cli.sessions import sessions
from loopctl.cli.steering import note, pause
from loopctl.cli.tasks import tasks
from loopctl.cli.verify import verify
from loopctl.cli.watch import watch
from loopctl.errors import UsageError
from loopctl.secrets.local import learn_secrets_around
from loopctl.views.console import for_this_terminal, progress, say, say_json, say_result

if TYPE_CHECKING:
    from loopctl.model.loop import Loop
    from loopctl.workspace.store import Store

_NEXT_IN_TERMINAL = (
    'Next: run `claude` in this folder and say "go". The first session to take a prompt gets the loop.\n'
    "It needs the plugin (`loopctl install`). Follow it with `loopctl watch`; end with `loopctl cancel-loop`."
)


@click.group(
    commands=[
        *(agent, checkpoint, completion, doctor, init, review, run_command, sessions, tasks),
        *(history, merge, report, verify, watch),
        *(note, pause),
    ],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="loopctl %(version)s")
@click.pass_context
def loopctl(context: click.Context) -> None:
    """The referee for coding agents in a loop: measures the work, then re-prompts or halts."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())
    # The folder may have been deleted, and some commands need none.
    with contextlib.suppress(OSError):
        learn_secrets_around(Path.cwd())


@loopctl.command("start-loop", params=[*options.LOOP, options.JSON])
def start_loop(as_json: bool, **flags: Any) -> None:
    """Measure the baseline, and start a loop in this folder.

    All the criteria that are given apply. With none, --zero-errors and the standing checks do: the work adds
    no linter finding, security match or failing test.
    """
    from loopctl.cli import actions
    from loopctl.views import summaries

    with progress() as step:
        store, loop = actions.start_loop(Path.cwd(), options.given(flags), actions.calling_session(), step)
    say_loop(store, loop, as_json, summaries.start_text(loop), then=_next_step(store, loop))


@loopctl.command("cancel-loop", params=[options.JSON])
def cancel_loop(as_json: bool) -> None:
    """End this project's loop. Its history is kept."""
    from loopctl.cli import actions
    from loopctl.cli.callers import refuse_a_runs_agent
    from loopctl.messages.status import status_text
    from loopctl.views import summaries

    refuse_a_runs_agent(store := users_store(current_store()))
    cancelled = actions.cancel_loop(store)
    loop = cancelled or store.load()
    say_loop(store, loop, as_json, status_text(cancelled) if cancelled else summaries.nothing_to_cancel(loop))


@loopctl.command(
    params=[
        *options.BUDGETS,
        *options.CAPS,
        *options.REVIEWER,
        *options.STAND_INS,
        options.JOBS,
        options.ALLOW_TOOL,
        options.OUTPUT,
        options.JSON,
    ]
)
def resume(as_json: bool, output: str, **flags: Any) -> int:
    """Go on with a loop that was interrupted or stopped short. One of `loopctl run` runs in this terminal."""
    from loopctl.cli import actions
    from loopctl.cli.callers import refuse_a_runs_agent
    from loopctl.landing.merge.setbacks import take_up_setback
    from loopctl.messages.status import status_text

    store, as_json = current_store(), as_json or output == "json"
    refuse_a_runs_agent(store)
    take_up_setback(store)
    if (loop := store.load()) and (run := loop.host.run):
        return drive_run(store, actions.resume_run(store, run, options.given(flags)), as_json, "resumed")
    loop = actions.resume_loop(store, options.given(flags), actions.calling_session())
    then = _next_step(store, loop) if loop.status.state == "running" else ""
    say_loop(store, loop, as_json, status_text(loop), then=then)
    return int(loop.status.state == "error")


@loopctl.command(params=[options.JSON])
@click.argument("words", metavar="ID|KIND...", nargs=-1, required=True, shell_complete=complete_allowable)
def allow(words: tuple[str, ...], as_json: bool) -> None:
    """Approve an exception that the agent asked for, or accept a kind of shortcut in this project's loop.

    `loopctl status` shows each exception's ID. KIND is suppressions, config, deletions, tests, stubs or
    protected.
    """
    from loopctl.cli.callers import refuse_all_but_the_user
    from loopctl.loop import approving
    from loopctl.messages.exceptions import decision_text

    refuse_all_but_the_user(store := current_store(), "allow")
    loop = approving.allow(store, words)
    say_loop(store, loop, as_json, decision_text(loop, words, "Allowed"))


@loopctl.command(params=[options.JSON])
@click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=complete_approvals)
def deny(ids: tuple[str, ...], as_json: bool) -> None:
    """Refuse an exception that the agent asked for. It is an open shortcut again, for an agent to undo."""
    from loopctl.cli.callers import refuse_all_but_the_user
    from loopctl.loop import approving
    from loopctl.messages.exceptions import decision_text

    refuse_all_but_the_user(store := current_store(), "deny")
    loop = approving.deny(store, ids)
    say_loop(store, loop, as_json, decision_text(loop, ids, "Denied"))


@loopctl.command(params=[options.JSON])
@click.option("--all", "everything", is_flag=True, help="List every open finding.")
@click.option("--line", is_flag=True, help="One short line for a status bar, or none if no loop has run.")
def status(as_json: bool, everything: bool, line: bool) -> None:
    """Show this project's latest loop, ended or not."""
    if line and (as_json or everything):
        raise UsageError("--line goes with no other flag. Leave one out.")
    if line:
        return _status_line()
    from loopctl.loop import lifecycle
    from loopctl.views import summaries

    store = current_store()
    loop = lifecycle.latest(store)
    return say_loop(store, loop, as_json, summaries.status(loop, everything=everything))


def _status_line() -> None:
    import time

    from loopctl.history.loops import as_it_stands
    from loopctl.messages.brief import status_line

    if loop := (store := current_store()).load():
        say(for_this_terminal(status_line(as_it_stands(loop, store.folder(loop.id)), time.time())))


@loopctl.command(params=[*options.CRITERIA, *options.SCOPE, options.JSON])
def check(as_json: bool, **flags: Any) -> int:
    """Measure this folder once, with no loop.

    Exits 1 if there are findings, or if something could not be measured. With criteria, only theirs count.
    """
    from loopctl.loop.survey import survey
    from loopctl.settings.loading import load_settings
    from loopctl.views import documents, summaries
    from loopctl.workspace.project import find_project

    folder = Path.cwd().resolve()
    root = find_project(folder, past_loops=False).root
    with progress() as step:
        result = survey(root, folder, load_settings(root, folder, options.given(flags)), step)
    say_json(documents.survey_document(result)) if as_json else say(summaries.survey_text(result))
    for problem in result.problems:
        say(f"loopctl: not measured: {problem}", as_error=True)
    return 0 if result.clean else 1


@loopctl.command(params=[options.JSON])
@click.option("--uninstall", is_flag=True, help="Remove the plugin again. Past loops are kept.")
def install(as_json: bool, uninstall: bool) -> None:
    """Add the plugin to Claude Code, for this user."""
    from loopctl.hosts.claude import install as plugin

    with progress() as step:
        step("Asking Claude Code")
        if uninstall:
            was_there = plugin.uninstall()
            text = "Removed the plugin from Claude Code." if was_there else "The plugin was not installed."
        else:
            plugin.install()
            text = (
                f"Installed {plugin.PLUGIN}. Restart Claude Code, and then type:\n"
                "  /loopctl:start-loop Fix all type errors --max-iterations 10"
            )
    folder = None if uninstall else str(plugin.plugin_folder())
    say_result(as_json, {"plugin": plugin.PLUGIN, "installed": not uninstall, "folder": folder}, text)


@loopctl.command(params=[options.JSON])
def demo(as_json: bool) -> int:
    """Watch a recorded agent go through a real loop. It needs no account."""
    from loopctl.demo.replay import replay

    document = replay((lambda _: None) if as_json else say, progress)
    if as_json:
        say_json(document)
    return 0 if document["state"] == "complete" else 1


def run(arguments: list[str]) -> int:
    try:
        with options.usage_errors():
            return loopctl.main(arguments, "loopctl", standalone_mode=False) or 0
    except click.Abort as error:
        raise KeyboardInterrupt from error


def _next_step(store: "Store", loop: "Loop") -> str:
    from loopctl.cli.actions import calling_session
    from loopctl.hosts.claude.events import brief

    if calling_session():
        return brief(store, loop)
    is_taken = loop.host.owner is not None
    return "It is running in its Claude Code session. Type there to go on." if is_taken else _NEXT_IN_TERMINAL
