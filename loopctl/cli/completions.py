"""What the shell offers for a value.

A key press waits for this, so it reads the state folder directly: loading the models would double the time.
"""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from loopctl.tools.index import CHECKERS

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Completer = Callable[[click.Context, click.Parameter, str], "list[str] | list[CompletionItem]"]


def one_of(*values: str) -> Completer:
    return lambda _context, _parameter, incomplete: _matching(values, incomplete)


complete_files: Completer = click.Path().shell_complete
complete_folders: Completer = click.Path(file_okay=False).shell_complete
complete_agents = one_of("claude", "codex", "gemini", "opencode", "builtin")
complete_checkers = one_of(*CHECKERS)
_SHORTCUT_KINDS = ("suppressions", "config", "deletions", "tests", "stubs", "protected")
complete_shortcut_kinds = one_of(*_SHORTCUT_KINDS)


def _from_state(read: Callable[[Path, click.Context], Iterable[str]]) -> Completer:
    """Offer what `read` finds in the state folder. An error would be printed into the line being typed."""

    def complete(context: click.Context, _parameter: click.Parameter, incomplete: str) -> list[str]:
        from loopctl.workspace.project import find_project

        try:
            return _matching(read(find_project(Path.cwd()).state, context), incomplete)
        except Exception:
            return []

    return complete


@_from_state
def complete_loop_ids(state: Path, _context: click.Context) -> list[str]:
    """Offer this project's loops, newest first."""
    return sorted((journal.parent.name for journal in state.glob("loops/*/journal.jsonl")), reverse=True)


@_from_state
def complete_checkpoints(state: Path, context: click.Context) -> Iterable[str]:
    latest = state / "latest"
    loop_id = context.params.get("loop_id") or (latest.read_text().strip() if latest.exists() else "")
    for file in sorted(state.glob("checkpoints/*.json"), reverse=True):
        try:
            checkpoint = json.loads(file.read_bytes())
        except ValueError:
            continue
        if checkpoint["loop"] == loop_id or checkpoint["iteration"] is None or checkpoint["is_named"]:
            yield checkpoint["name"]
        if checkpoint["loop"] == loop_id and checkpoint["iteration"] == 0:
            yield from ("start", "best")


@_from_state
def complete_approvals(state: Path, _context: click.Context) -> list[str]:
    """Offer the ids of the exceptions that wait for a decision."""
    latest = (state / "latest").read_text().strip()
    approvals = json.loads((state / "loops" / latest / "state.json").read_bytes())["loop"]["standing"][
        "approvals"
    ]
    return [approval["id"] for approval in approvals if approval.get("state") not in ("allowed", "denied")]


def complete_allowable(context: click.Context, parameter: click.Parameter, incomplete: str) -> list[str]:
    ids = cast("list[str]", complete_approvals(context, parameter, incomplete))
    return [*ids, *_matching(_SHORTCUT_KINDS, incomplete)]


def _matching(values: Iterable[str], incomplete: str) -> list[str]:
    return [value for value in dict.fromkeys(values) if value.startswith(incomplete) and value.isprintable()]
