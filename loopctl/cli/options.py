"""The flags that the commands and the slash commands share. `Settings` validates their values."""

import contextlib
from collections.abc import Generator, Sequence
from typing import Any

import click

from loopctl.cli import completing
from loopctl.cli.completing import complete_loop_ids
from loopctl.errors import UsageError
from loopctl.tools.index import CHECKERS

PROVIDERS = ("deepseek", "anthropic", "openai", "gemini")
# By a flag's name, or else by what its value is called.
_COMPLETERS = {
    "--agent": completing.complete_agents,
    "--provider": completing.one_of(*PROVIDERS),
    "--checker": completing.complete_checkers,
    "--allow": completing.complete_shortcut_kinds,
    "FOLDER": completing.complete_folders,
    **dict.fromkeys(("FILE", "PATH", "GLOB", "FILE=SCHEMA"), completing.complete_files),
}


def _switch(name: str, text: str) -> click.Option:
    return click.Option([name], is_flag=True, help=text)


def _value(names: str, metavar: str, text: str, *, repeatable: bool = False) -> click.Option:
    return click.Option(
        names.split(),
        metavar=metavar,
        multiple=repeatable,
        help=text + " Repeatable." * repeatable,
        shell_complete=_COMPLETERS.get(names) or _COMPLETERS.get(metavar),
    )


def select(options: Sequence[click.Option], *names: str) -> list[click.Option]:
    return [option for name in names for option in options if option.name == name]


JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object.")
LOOP_NAME = click.Argument(["name"], metavar="[LOOP]", required=False, shell_complete=complete_loop_ids)
TASK = [
    _value("--task -t", "TEXT", "What the agent is to do."),
    _value("--task-file", "FILE", "Read the task from a file, or from standard input with -."),
]
NO_NEW_ERRORS = _switch("--no-new-errors", "Errors that were there at the start may stay.")
CRITERIA = [
    _switch("--zero-errors", "The checkers report no error."),
    _switch("--zero-warnings", "The checkers report no warning."),
    _switch("--zero-security", "No security rule matches."),
    _switch("--tests-pass", "The tests run, and none fails."),
    _value("--test-command", "CMD", "Run the tests with this, not with what is detected."),
    _value("--junit", "PATH", "The JUnit report that the test command writes."),
    _value("--check", "CMD", "The command exits 0.", repeatable=True),
    _value("--schema", "FILE=SCHEMA", "The JSON file satisfies the JSON Schema.", repeatable=True),
]
MARKERS = [
    _value("--completion-promise", "TEXT", "Also require <promise>TEXT</promise> from the agent."),
    _switch("--trust-marker", "Let the agent's done marker end the loop, unverified."),
]
SAFETY = [
    _value("--allow", "KIND", "Accept shortcuts: suppressions, config, deletions or tests.", repeatable=True),
    _value("--protect", "GLOB", "These files must not change, as in .gitignore.", repeatable=True),
    _value("--block", "COMMAND", "Deny the agent commands that begin like this.", repeatable=True),
    _value("--checkpoint", "NAME", "Name the checkpoint of the start."),
    _switch("--keep-best", "If the loop stops worse than its best iteration, restore that."),
]
BUDGETS = [
    _value("--max-iterations -m", "N", "Stop after this many responses; 0 for no limit (default 10)."),
    _value("--max-time", "DURATION", "Stop after this long; 0 for no limit (default 12h)."),
]
PACING = [
    _value("--stagnation-limit", "N", "Stop after this many in a row without progress (default 3)."),
    _value("--edit-timeout", "DURATION", "How long an edit waits for its findings (default 3s)."),
]
SCOPE = [
    _value("--path", "PATH", "Measure only this file, folder or glob.", repeatable=True),
    _value("--exclude", "GLOB", "Leave these files out, as in .gitignore.", repeatable=True),
    _value(
        "--checker", "NAME", f"Use only {', '.join(CHECKERS)} or a server from the settings.", repeatable=True
    ),
    _value("--python", "PATH", "The project's interpreter or virtual environment."),
    _value("--command-timeout", "DURATION", "The deadline of each test run, check or checker (default 10m)."),
]
PLAN = _value("--plan", "FILE", "No task is open in this checklist or prd.json, or in beads.")
LOOP = [*TASK, CRITERIA[0], NO_NEW_ERRORS, *CRITERIA[1:], PLAN, *MARKERS, *SAFETY, *BUDGETS, *PACING, *SCOPE]
CAPS = [
    _value("--max-cost", "USD", "Stop when the agent has reported this cost."),
    _value("--max-tokens", "N", "Stop when the agent has reported this many tokens, such as 5m."),
]
ALLOW_TOOL = _value(
    "--allow-tool", "TOOL", "Also allow this, such as 'Bash(npm install:*)'.", repeatable=True
)
OUTPUT = click.Option(
    ["--output"], type=click.Choice(["text", "json"]), default="text", help="json gives one event a line."
)
PROVIDER = [
    _value("--provider", "NAME", "The built-in agent's: deepseek, anthropic, openai or gemini."),
    *(_switch(f"--{name}", f"--provider {name}") for name in PROVIDERS),
    _value(
        "--base-url", "URL", "Its server. With no provider: one that speaks OpenAI's API and needs no key."
    ),
]
AGENT = [
    *PROVIDER,
    _value("--model", "NAME", "The model, in place of the provider's default."),
    _value("--workspace", "FOLDER", "Work here, and not in the present folder."),
    _value("--context", "FILE", "Show the model this file first.", repeatable=True),
    _value("--max-turns", "N", "Stop after this many responses; 0 for no limit (default 50)."),
    click.Option(["--max-tokens", "--token-budget"], metavar="N", help="The session's budget, such as 2m."),
    _value("--allow-command", "WORDS", "Run commands that begin like this without asking.", repeatable=True),
    _value("--allow-env", "NAME", "Pass this variable on to commands.", repeatable=True),
    _switch("--no-confirm", "Ask nothing. What the guard blocks stays blocked."),
    *select(LOOP, "protect", "block", "checkpoint", "command_timeout", "test_command"),
    _switch("--auto-checkpoint", "Take a checkpoint before every write or deletion."),
    click.Option(
        ["--resume"],
        is_flag=False,
        flag_value="",
        metavar="[ID]",
        help="Go on with the last session, or this one.",
    ),
    _switch("--new-session", "Do not offer to resume."),
    _switch("--dry-run", "Show the calls, and touch nothing."),
    _switch("--check", "Validate the settings and the key, and run nothing."),
    _switch("--verbose", "Also show results, reasoning and usage."),
    click.Option(["--loop-session"], hidden=True),
]
RUN = [
    *TASK,
    _value("--prompt-file", "FILE", "Read the prompt from this file, again for every iteration."),
    _value("--agent", "NAME", "claude (the default), codex, gemini, opencode or builtin."),
    *PROVIDER,
    _value("--agent-command", "CMD", "Any other agent: prompt on standard input, answer on standard output."),
    _value("--model", "NAME", "The agent's model."),
    _value("--agent-arg", "ARG", "Pass this on to the agent.", repeatable=True),
    ALLOW_TOOL,
    _switch("--skip-permissions", "Let the agent use any tool. Only for a container."),
    *(option for option in LOOP[len(TASK) :] if option not in BUDGETS),
    _switch("--no-plan", "Do not take up the usual plan file."),
    _value("--max-iterations -m", "N", "Stop after this many agents; 0 for no limit."),
    BUDGETS[1],
    *CAPS,
    _value("--idle-timeout", "DURATION", "End an agent that is silent this long (default 15m)."),
    _value("--iteration-timeout", "DURATION", "End an agent that runs this long (default 1h)."),
    _switch("--no-commit", "Leave accepted work uncommitted."),
    _value("--commit-subject", "TEMPLATE", "The form of each subject, with {task} and {type}."),
    _switch("--push", "Push after each commit."),
    _switch("--wait", "When no task is ready, wait for new tasks or answers."),
    _value("--notify", "CMD", "Run this at each parked task, and at the end."),
    _switch("--worktree", "Work on a new branch, in a new folder beside the project."),
    _switch("--continue", "If a run was started here, go on with it, or repeat its ending. For restarts."),
    _switch("--dry-run", "Measure, print the first prompt and command, and stop."),
]


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Only the flags that were on the command line, so that the others fall to the settings files."""
    return {name: it for name, it in values.items() if it is not None and it is not False and it != ()}


def with_provider(flags: dict[str, Any]) -> dict[str, Any]:
    """`--deepseek` as `--provider deepseek`."""
    named = {name for name in PROVIDERS if name in flags} | set(filter(None, [flags.get("provider")]))
    if len(named) > 1:
        raise UsageError(f"there are several providers: {', '.join(sorted(named))}. Give one of them.")
    others = {name: value for name, value in flags.items() if name not in PROVIDERS}
    return others | ({"provider": named.pop()} if named else {})


def parse(options: Sequence[click.Option], words: list[str]) -> dict[str, Any]:
    command = click.Command("loopctl", params=list(options), add_help_option=False)
    with usage_errors("If that is part of the task, put it in backticks."):
        return given(command.make_context("loopctl start-loop", words).params)


@contextlib.contextmanager
def usage_errors(remedy: str | None = None) -> Generator[None]:
    try:
        yield
    except click.UsageError as error:
        cause = error.format_message()
        if not (remedy and isinstance(error, click.NoSuchOption)):
            remedy = f"See `{error.ctx.command_path if error.ctx else 'loopctl'} --help`."
        raise UsageError(f"{cause}{'' if cause.endswith(('.', '?', '?)')) else '.'} {remedy}") from error
