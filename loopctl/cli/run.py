"""`loopctl run` and `loopctl init`."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loopctl.cli import options
from loopctl.cli.completions import one_of
from loopctl.errors import UsageError
from loopctl.printing import with_each_text
from loopctl.secrets.tokens import mask_secrets
from loopctl.views.console import progress, say, say_json, say_result

if TYPE_CHECKING:
    from loopctl.model.loop import Loop
    from loopctl.runner.drivers.driver import Invocation
    from loopctl.workspace.store import Store


@click.command(params=[*options.RUN, options.OUTPUT, options.JSON])
@click.argument("words", metavar="[build|plan] [N]", nargs=-1, shell_complete=one_of("build", "plan"))
def run(
    words: tuple[str, ...], output: str, as_json: bool, dry_run: bool, skip_permissions: bool, **values: Any
) -> int:
    """Loop with a new agent process for every iteration.

    build does one task of the plan each time, and commits what is accepted. plan compares specs/ with the
    code, and writes IMPLEMENTATION_PLAN.md. N is --max-iterations: by default 50 for build, and 10 for plan.

    The usual plan file and the standing checks apply: the work adds no error, linter finding, security
    match or failing test. With no other criterion, all detected tests must pass by the end.
    """
    from loopctl.cli.actions import commit_subject, raised_limits, read_task, with_jobs
    from loopctl.runner.continuing import job_of, take_up
    from loopctl.runner.launching import Launch, launch, rehearse
    from loopctl.settings.loading import load_settings
    from loopctl.workspace.project import find_project
    from loopctl.workspace.store import Store

    continues = values.pop("continue")
    flags, folder = options.with_provider(options.given(values)), Path.cwd().resolve()
    drafts = _read_words(words, flags)
    for one, other in (("task", "prompt_file"), ("task_file", "prompt_file"), ("agent", "agent_command")):
        if one in flags and other in flags:
            raise UsageError(f"there is both --{one} and --{other}. Give one of them.".replace("_", "-"))
    has_provider = flags.keys() & {"provider", "base_url"}
    if has_provider and "agent_command" not in flags:
        flags.setdefault("agent", "builtin")
    programs = (flags.get(name, "").partition(":")[0] for name in ("agent", "fallback", "escalate"))
    if has_provider and "builtin" not in programs:
        raise UsageError("--provider and --base-url are for --agent builtin. Leave them out.")
    judging = (*options.CRITERIA, *options.AGAINST_THE_START, options.NO_DEFAULTS, *options.MARKERS)
    criteria = [str(option.name) for option in judging]
    if drafts and flags.keys() & {"reviewer", "reviewer_model", "reviewer_command"}:
        raise UsageError("`run plan` has no reviewer. Leave out the flags that choose one.")
    if drafts and "jobs" in flags:
        raise UsageError("`run plan` has no tasks to share out. Leave out --jobs.")
    if drafts and (name := next((name for name in criteria if name in flags), None)):
        raise UsageError(f"`run plan` has no criteria. Leave out --{name.replace('_', '-')}.")
    text, file = flags.pop("task", None), flags.pop("task_file", None)
    goal = {name: flags[name] for name in (*criteria, "plan", "prompt_file") if name in flags}
    job = job_of(text or file or "", goal)
    as_json, store = as_json or output == "json", Store(find_project(folder, past_loops=False))
    if continues:
        _refuse_to_continue({"`run plan`": drafts, "--dry-run": dry_run, "--worktree": "worktree" in flags})
        # Before the settings are read: the loop has its own, and an agent may have broken the file.
        if loop := take_up(store, job, raised_limits(flags), commit_subject(flags)):
            return drive_run(store, with_jobs(store, loop, flags), as_json, "resumed")
    settings = load_settings(store.project.root, folder, flags)
    if continues:
        _refuse_to_continue({"--worktree": settings.worktree})
    task = "" if text is None and file is None else read_task(text, file, folder)
    wish = Launch(folder, task, settings, drafts, skip_permissions, job)
    if dry_run:
        with progress() as step:
            prompt, starts = rehearse(wish, step)
        _show_rehearsal(prompt, starts, as_json)
        return 0
    with progress() as step:
        store, loop = launch(wish, step)
    return drive_run(store, loop, as_json, "started")


def drive_run(store: "Store", loop: "Loop", as_json: bool, how: str) -> int:
    from loopctl.messages.status import status_text
    from loopctl.runner.driving import drive
    from loopctl.runner.endings import exit_code_of
    from loopctl.views import summaries
    from loopctl.views.narration import Narrator

    text = summaries.start_text(loop) if how == "started" else status_text(loop)
    ended = drive(store, loop, _print_event if as_json else Narrator(), how, text)
    try:
        sys.stdout.flush()
    except OSError:
        # Whoever read the output has gone, and the exit code must still be the loop's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return exit_code_of(ended)


@click.command(params=[options.JSON])
def init(as_json: bool) -> None:
    """Write starter prompts, AGENTS.md, specs/ and settings. Nothing is overwritten."""
    from loopctl.runner.scaffold import scaffold
    from loopctl.workspace.project import find_project

    folder = Path.cwd().resolve()
    written, kept = scaffold(find_project(folder, past_loops=False).root, folder)
    lines = [*(f"Wrote {name}" for name in written), *(f"Kept  {name}" for name in kept)]
    then = "Next: describe what you want in specs/, commit, then `loopctl run plan` and `loopctl run`."
    say_result(as_json, {"written": written, "kept": kept}, "\n".join([*lines, "", then]))


def _refuse_to_continue(given: dict[str, bool]) -> None:
    if name := next((name for name, is_given in given.items() if is_given), None):
        raise UsageError(f"--continue does not go with {name}. Leave out one of them.")


def _print_event(event: dict[str, Any]) -> None:
    click.echo(json.dumps(event))


def _read_words(words: tuple[str, ...], flags: dict[str, Any]) -> bool:
    """Return whether the mode is `plan`, and put a number into the flags."""
    rest = list(words)
    mode = rest.pop(0) if rest[:1] in (["build"], ["plan"]) else "build"
    if rest[:1] and rest[0].isdecimal() and "max_iterations" not in flags:
        flags["max_iterations"] = rest.pop(0)
    if rest:
        raise UsageError(f"{rest[0]!r:.80} is neither build, plan nor a count. A task goes in --task TEXT.")
    return mode == "plan"


def _show_rehearsal(prompt: str, starts: "dict[str, Invocation]", as_json: bool) -> None:
    # The prompt is masked already, all but the user's own words.
    commands = {role: with_each_text(start.argv, mask_secrets) for role, start in starts.items()}
    variables = {role: with_each_text(dict(start.env), mask_secrets) for role, start in starts.items()}

    def line(role: str) -> str:
        assignments = [f"{name}={shlex.quote(value)}" for name, value in variables[role].items()]
        return " ".join([*assignments, shlex.join(commands[role])])

    if as_json:
        document = {"prompt": prompt, "command": commands["agent"], "environment": variables["agent"]}
        others = {role: commands.get(role) for role in ("reviewer", "fallback", "escalate")}
        say_json(document | others, is_masked=True)
        return
    say(
        f"Reviewer:\n{shlex.join(commands['reviewer']) if 'reviewer' in starts else 'none'}\n", is_masked=True
    )
    for role in ("fallback", "escalate"):
        if role in starts:
            say(f"{role.title()}:\n{line(role)}\n", is_masked=True)
    say(f"Command:\n{line('agent')}\n\nPrompt, on its standard input:\n{prompt}", is_masked=True)
