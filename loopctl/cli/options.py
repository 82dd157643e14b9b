"""The flags that the commands and the slash commands share. `Settings` validates their values."""

import contextlib
from collections.abc import Generator, Sequence
from typing import Any

import click

from loopctl.cli import completions
from loopctl.cli.completions import complete_loop_ids
from loopctl.errors import UsageError
from loopctl.tools.index import CHECKERS

PROVIDERS = ("deepseek", "anthropic", "openai", "gemini")
# By a flag's name, or else by what its value is called.
_COMPLETERS = {
    "--agent": completions.complete_agents,
    "--reviewer": completions.complete_agents,
    "AGENT[:MODEL]": completions.complete_agents,
    "--provider": completions.one_of(*PROVIDERS),
    "--checker": completions.complete_checkers,
    "--allow": completions.complete_shortcut_kinds,
    "FOLDER": completions.complete_folders,
    **dict.fromkeys(("FILE", "PATH", "GLOB", "FILE=SCHEMA"), completions.complete_files),
}


def switch(names: str, text: str) -> click.Option:
    """Make an option that takes no value. `names` are as click takes them, with spaces between."""
    return click.Option(names.split(), is_flag=True, help=text)


def value(names: str, metavar: str, text: str, *, repeatable: bool = False, **more: Any) -> click.Option:
    """Make an option that takes a value. `more` goes to click."""
    more.setdefault("shell_complete", _COMPLETERS.get(names) or _COMPLETERS.get(metavar))
    text += " Repeatable." * repeatable
    return click.Option(names.split(), metavar=metavar, multiple=repeatable, help=text, **more)


def select(options: Sequence[click.Option], *names: str) -> list[click.Option]:
    return [option for name in names for option in options if option.name == name]


JSON = switch("--json as_json", "Print one JSON object.")
LOOP_NAME = click.Argument(["name"], metavar="[LOOP]", required=False, shell_complete=complete_loop_ids)
TASK = [
    value("--task -t", "TEXT", "What the agent is to do."),
    value("--task-file", "FILE", "Read the task from a file, or from standard input with -."),
]
# These need a start to compare with, which `check` does not have.
AGAINST_THE_START = [
    switch("--no-new-errors", "Errors that were there at the start may stay."),
    switch("--no-new-failures", "Tests that failed at the start may go on failing."),
    value("--changed-coverage", "PERCENT", "The tests run this share of the lines added since the start."),
]
NO_DEFAULTS = switch("--no-defaults", "Judge only what is given: no standing checks, and no usual plan.")
CRITERIA = [
    switch("--zero-errors", "The checkers report no error."),
    switch("--zero-warnings", "The checkers report no warning."),
    switch("--zero-security", "No security rule matches."),
    switch("--tests-pass", "The tests run, and none fails."),
    value("--test-command", "CMD", "Run the tests with this, not with what is detected."),
    value("--junit", "PATH", "The JUnit report that the test command writes."),
    value("--check", "CMD", "The command exits 0.", repeatable=True),
    value("--schema", "FILE=SCHEMA", "The JSON file satisfies the JSON Schema.", repeatable=True),
]
MARKERS = [
    value("--completion-promise", "TEXT", "Also require <promise>TEXT</promise> from the agent."),
    switch("--trust-marker", "Let the agent's done marker end the loop, unverified."),
]
SAFETY = [
    value(
        "--allow",
        "KIND",
        "Accept shortcuts: suppressions, config, deletions, tests, stubs or protected.",
        repeatable=True,
    ),
    value("--protect", "GLOB", "These files must not change, as in .gitignore.", repeatable=True),
    value("--block", "COMMAND", "Deny the agent commands that begin like this.", repeatable=True),
    value("--checkpoint", "NAME", "Name the checkpoint of the start."),
    switch("--keep-best", "If the loop stops worse than its best iteration, restore that."),
]
BUDGETS = [
    value("--max-iterations -m", "N", "Stop after this many responses; 0 for no limit (default 10)."),
    value("--max-time", "DURATION", "Stop after this long; 0 for no limit (default 12h)."),
]
PACING = [
    value("--stagnation-limit", "N", "Stop after this many in a row without progress (default 3)."),
    value("--edit-timeout", "DURATION", "How long an edit waits for its findings (default 3s)."),
]
SCOPE = [
    value("--path", "PATH", "Measure only this file, folder or glob.", repeatable=True),
    value("--exclude", "GLOB", "Leave these files out, as in .gitignore.", repeatable=True),
    value(
        "--checker", "NAME", f"Use only {', '.join(CHECKERS)} or a server from the settings.", repeatable=True
    ),
    value("--python", "PATH", "The project's interpreter or virtual environment."),
    value("--command-timeout", "DURATION", "The deadline of each test run, check or checker (default 10m)."),
]
PLAN = value("--plan", "FILE", "No task is open in this checklist or prd.json, or in beads.")
REVIEWER = [
    value("--reviewer", "AGENT", "Who reviews, read-only: claude, codex, gemini, opencode or builtin."),
    value("--reviewer-model", "MODEL", "The reviewer's model."),
    value(
        "--reviewer-command",
        "CMD",
        "Any other reviewer: prompt on standard input, answer on standard output.",
    ),
    switch("--no-reviewer", "Accept claims without a review."),
]
LOOP = [
    *TASK,
    *CRITERIA,
    *AGAINST_THE_START,
    PLAN,
    NO_DEFAULTS,
    *MARKERS,
    *REVIEWER,
    *SAFETY,
    *BUDGETS,
    *PACING,
    *SCOPE,
]
CAPS = [
    value("--max-cost", "USD", "Stop when the agent has reported this cost."),
    value("--max-tokens", "N", "Stop when the agent has reported this many tokens, such as 5m."),
]
ALLOW_TOOL = value("--allow-tool", "TOOL", "Also allow this, such as 'Bash(npm install:*)'.", repeatable=True)
STAND_INS = [
    value(
        "--fallback",
        "AGENT[:MODEL]",
        "Takes over during a usage limit or an outage, until the first is back.",
    ),
    value("--escalate", "AGENT[:MODEL]", "Gets one last attempt at a task before it is parked."),
]
OUTPUT = click.Option(
    ["--output"], type=click.Choice(["text", "json"]), default="text", help="json gives one event a line."
)
PROVIDER = [
    value("--provider", "NAME", "The built-in agent's: deepseek, anthropic, openai or gemini."),
    *(switch(f"--{name}", f"--provider {name}") for name in PROVIDERS),
    value(
        "--base-url", "URL", "Its server. With no provider: one that speaks OpenAI's API and needs no key."
    ),
]
AGENT = [
    *PROVIDER,
    value("--model", "NAME", "The model, in place of the provider's default."),
    value("--workspace", "FOLDER", "Work here, and not in the present folder."),
    value("--context", "FILE", "Show the model this file first.", repeatable=True),
    value("--max-turns", "N", "Stop after this many responses; 0 for no limit (default 50)."),
    value("--max-tokens --token-budget", "N", "The session's budget, such as 2m."),
    value("--allow-command", "WORDS", "Run commands that begin like this without asking.", repeatable=True),
    value("--allow-env", "NAME", "Pass this variable on to commands.", repeatable=True),
    switch("--no-confirm", "Ask nothing. What the guard blocks stays blocked."),
    *select(LOOP, "protect", "block", "checkpoint", "command_timeout", "test_command"),
    switch("--auto-checkpoint", "Take a checkpoint before every write or deletion."),
    value("--resume", "[ID]", "Go on with the last session, or this one.", is_flag=False, flag_value=""),
    switch("--new-session", "Do not offer to resume."),
    switch("--dry-run", "Show the calls, and touch nothing."),
    switch("--read-only", "Let it read and search the workspace, and nothing else. No session is saved."),
    switch("--check", "Validate the settings and the key, and run nothing."),
    switch("--verbose", "Also show results, reasoning and usage."),
    click.Option(["--loop-session"], hidden=True),
]
JOBS = value("--jobs -j", "N", "Work on up to N tasks of the plan at once, each in a worktree.")
RUN = [
    *TASK,
    value("--prompt-file", "FILE", "Read the prompt from this file, again for every iteration."),
    value("--agent", "NAME", "claude (the default), codex, gemini, opencode or builtin."),
    *PROVIDER,
    value("--agent-command", "CMD", "Any other agent: prompt on standard input, answer on standard output."),
    value("--model", "NAME", "The agent's model."),
    value("--agent-arg", "ARG", "Pass this on to the agent.", repeatable=True),
    *STAND_INS,
    ALLOW_TOOL,
    switch("--skip-permissions", "Let the agent use any tool. Only for a container."),
    *(option for option in LOOP[len(TASK) :] if option not in BUDGETS),
    switch("--no-plan", "Do not take up the usual plan file."),
    value("--max-iterations -m", "N", "Stop after this many agents; 0 for no limit."),
    BUDGETS[1],
    *CAPS,
    value("--idle-timeout", "DURATION", "End an agent that is silent this long (default 15m)."),
    value("--iteration-timeout", "DURATION", "End an agent that runs this long (default 1h)."),
    switch("--no-commit", "Leave accepted work uncommitted."),
    value("--commit-subject", "TEMPLATE", "The form of each subject, with {task} and {type}."),
    switch("--push", "Push after each commit."),
    switch("--wait", "When no task is ready, wait for new tasks or answers."),
    value("--notify", "CMD", "Run this at each parked task, and at the end."),
    switch("--worktree", "Work on a new branch, in a new folder beside the project."),
    JOBS,
    value("--setup", "CMD", "Run this in each new worktree before its first agent, such as 'npm ci'."),
    switch("--continue", "If a run was started here, go on with it, or repeat its ending. For restarts."),
    switch("--dry-run", "Measure, print the first prompt and command, and stop."),
]


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Keep only the flags that were on the command line, so that the others fall to the settings files."""
    return {name: it for name, it in values.items() if it is not None and it is not False and it != ()}


def with_provider(flags: dict[str, Any]) -> dict[str, Any]:
    """Turn a flag such as `--deepseek` into `--provider deepseek`."""
    named = {name for name in PROVIDERS if name in flags} | set(filter(None, [flags.get("provider")]))
    if len(named) > 1:
        raise UsageError(f"there are several providers: {', '.join(sorted(named))}. Give one of them.")
    others = {name: it for name, it in flags.items() if name not in PROVIDERS}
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
