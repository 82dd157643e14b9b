"""`loopctl review`."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loopctl.cli import options
from loopctl.cli.current_loop import current_store
from loopctl.errors import UsageError
from loopctl.views.console import progress, say, say_json

if TYPE_CHECKING:
    from loopctl.review.order import Explain
    from loopctl.workspace.store import Store


@click.command(
    params=[options.JSON, *options.REVIEWER[:3], *options.select(options.SCOPE, "command_timeout")]
)
@click.argument("revisions", metavar="[BASE..HEAD]", required=False)
@click.option("--loop", "loop_id", metavar="ID", help="Review this loop, not the latest.")
@click.option("--mermaid", "as_mermaid", is_flag=True, help="Print a Mermaid flowchart.")
@click.option("--explain", is_flag=True, help="Have the read-only reviewer say what each group does.")
def review(
    revisions: str | None, loop_id: str | None, as_json: bool, as_mermaid: bool, explain: bool, **values: Any
) -> int:
    """Say in what order to read a diff, and why.

    With no range, it reviews the latest loop, or the uncommitted work if none has run. BASE...HEAD starts at
    the merge base, and BASE alone is compared with the working tree.
    """
    from loopctl.views.review.content import make_review, review_document
    from loopctl.views.review.mermaid import mermaid
    from loopctl.views.review.text import review_lines

    if as_json and as_mermaid:
        raise UsageError("--json and --mermaid are two formats. Choose one.")
    if revisions is not None and loop_id is not None:
        raise UsageError("a range and --loop are two things to review. Choose one.")
    if (flags := options.given(values)) and not explain:
        raise UsageError(f"--{min(flags).replace('_', '-')} is for --explain. Add that, or leave it out.")
    store = current_store()
    with progress() if explain else contextlib.nullcontext() as step:
        made = make_review(store, revisions, loop_id, step and _explainer(store, flags, step))
    if as_json:
        say_json(review_document(made))
    else:
        say(mermaid(made).rstrip() if as_mermaid else "\n".join(review_lines(made)))
    return int(explain and not all(group.explanation for group in made.groups[:1]))


def _explainer(store: "Store", flags: dict[str, Any], step: Callable[[str], None]) -> "Explain":
    """Choose the agent. The code may be a stranger's, so no tracked file names a command or a login."""
    from loopctl.runner.reviewer.asking import project_settings
    from loopctl.runner.reviewer.choice import choose_explainer, refuse_unless_it_can_start
    from loopctl.runner.reviewer.explaining import explained
    from loopctl.settings.loading import load_settings, project_file, users_own
    from loopctl.workspace.git import try_git

    root, folder, loop = store.project.root, Path.cwd().resolve(), store.load()
    settings = load_settings(root, folder, flags)
    if settings.reviewer_command not in (None, flags.get("reviewer_command"), users_own("reviewer_command")):
        raise UsageError(
            f"--explain runs no command from {project_file(root, folder)}. Give --reviewer-command."
        )
    agent = choose_explainer(settings, loop)
    refuse_unless_it_can_start(agent, folder)
    files = project_settings(agent, root, folder)
    untracked = [file for file in files if not try_git(root, "ls-files", "--", str(file)).stdout]
    return lambda made, diff: explained(made, diff, agent, untracked, settings.command_timeout, step)
