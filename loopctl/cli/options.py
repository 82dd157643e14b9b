"""The flags that the commands and the slash commands share. `Settings` validates their values."""

import contextlib
from collections.abc import Generator, Sequence
from typing import Any

import click

from loopctl.errors import UsageError


def _switch(name: str, text: str) -> click.Option:
    return click.Option([name], is_flag=True, help=text)


def _value(names: str, metavar: str, text: str, *, repeatable: bool = False) -> click.Option:
    return click.Option(
        names.split(), metavar=metavar, multiple=repeatable, help=text + " Repeatable." * repeatable
    )


JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object.")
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
    _value("--checker", "NAME", "Use only pyright, typescript or ast-grep.", repeatable=True),
    _value("--python", "PATH", "The project's interpreter or virtual environment."),
    _value("--command-timeout", "DURATION", "The deadline of each test run, check or checker (default 10m)."),
]
LOOP = [*TASK, CRITERIA[0], NO_NEW_ERRORS, *CRITERIA[1:], *MARKERS, *SAFETY, *BUDGETS, *PACING, *SCOPE]


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Only the flags that were on the command line, so that the others fall to the settings files."""
    return {
        name: value
        for name, value in values.items()
        if value is not None and value is not False and value != ()
    }


def parse(options: Sequence[click.Option], words: list[str]) -> dict[str, Any]:
    with usage_errors("If that is part of the task, put it in backticks."):
        return given(
            click.Command("loopctl", params=list(options), add_help_option=False)
            .make_context("loopctl start-loop", words)
            .params
        )


@contextlib.contextmanager
def usage_errors(remedy: str | None = None) -> Generator[None]:
    try:
        yield
    except click.UsageError as error:
        cause = error.format_message()
        if not (remedy and isinstance(error, click.NoSuchOption)):
            remedy = f"See `{error.ctx.command_path if error.ctx else 'loopctl'} --help`."
        raise UsageError(f"{cause}{'' if cause.endswith(('.', '?', '?)')) else '.'} {remedy}") from error
