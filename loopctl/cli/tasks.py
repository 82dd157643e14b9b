"""`loopctl tasks`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loopctl.cli import options
from loopctl.cli.completions import complete_files
from loopctl.cli.current_loop import current_store
from loopctl.errors import LoopctlError, UsageError
from loopctl.views.console import say, say_json, say_result

if TYPE_CHECKING:
    from loopctl.model.plan_state import PlanState
    from loopctl.tasks.plan import Plan
    from loopctl.workspace.store import Store

_PLAN = click.Option(["--plan", "name"], metavar="FILE", help="This plan, not the loop's or the usual one.")
_DETAIL = options.value("--detail", "TEXT", "More about it, such as how to tell that it is done.", default="")
_PROOF = options.value(
    "--proof", "CMD", "A command that must exit 0 before its tick stands.", repeatable=True
)


class _ListsByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_named = bool(args) and args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if is_named else ["list", *args])


@click.group(cls=_ListsByDefault)
def tasks() -> None:
    """List a plan's tasks, add one, or answer a parked one. A running loop takes these up safely.

    `loopctl tasks FILE` is `loopctl tasks list FILE`.
    """


@tasks.command("list", params=[_PLAN, options.JSON])
@click.argument("file", required=False, shell_complete=complete_files)
def list_tasks(file: str | None, name: str | None, as_json: bool) -> None:
    """List the tasks in FILE: Markdown, prd.json, or the word beads."""
    from loopctl.loop.planning import agenda_to_come
    from loopctl.views import tasks as view

    chosen = _choose_plan(file or name)
    tasks = chosen.plan.read()
    loop = chosen.store.load() if chosen.agenda else None
    agenda = agenda_to_come(loop, tasks) if loop else None
    document = view.tasks_document(chosen.name, tasks, agenda, loop, chosen.plan.not_understood())
    say_result(as_json, document, view.listing(document))


@tasks.command(params=[_PLAN, options.JSON, _DETAIL, _PROOF])
@click.argument("title")
@click.option("--manual-testing", is_flag=True, help="Leave it for a person.")
def add(
    title: str, detail: str, proof: tuple[str, ...], manual_testing: bool, name: str | None, as_json: bool
) -> None:
    """Add an open task."""
    from loopctl.cli.callers import is_the_loops_agent
    from loopctl.loop.planning import add_task
    from loopctl.model.tasks import MANUAL, Task
    from loopctl.tasks.proof_lines import bare_command, proofs_in

    if not (title := " ".join(title.split())):
        raise UsageError("the task has no title. Say what is to be done.")
    proofs = tuple(dict.fromkeys(bare_command(command) for command in proof))
    if "" in proofs:
        raise UsageError("--proof is empty. Give a command that exits 0 once the task is done.")
    chosen = _choose_plan(name, may_be_new=True)
    task = Task(key="", title=title, detail=detail, labels=(MANUAL,) * manual_testing, proofs=proofs)
    is_by_agent = chosen.agenda is not None and is_the_loops_agent(chosen.store)
    add_task(
        chosen.store, chosen.plan, task, is_loops_plan=chosen.agenda is not None, is_by_agent=is_by_agent
    )
    text = f"Added to {chosen.name}: {title}"
    if is_by_agent and (proofs or proofs_in(detail)):
        text += "\nThe loop's agent wrote its proof, so this loop will not run it."
    say_result(as_json, {"plan": chosen.name, "added": title}, text)


@tasks.command(params=[_PLAN, options.JSON])
@click.argument("task")
def approve(task: str, name: str | None, as_json: bool) -> None:
    """Take a task's proof, as the plan has it now, as your own.

    A loop runs only your proofs. Use this for one that the agent wrote or changed, or that you edited
    while it worked. TASK is as for `answer`.
    """
    from loopctl.cli.callers import refuse_the_loops_agent
    from loopctl.loop.planning import approve_proof

    chosen = _choose_plan(name)
    refuse_the_loops_agent(chosen.store)
    approved = approve_proof(chosen.store, chosen.plan, task, is_loops_plan=chosen.agenda is not None)
    lines = [
        f"Proof of {approved.name}:" + " none" * (not approved.proofs),
        *(f"  {each}" for each in approved.proofs),
    ]
    document = {"plan": chosen.name, "approved": approved.name, "proofs": approved.proofs}
    say_result(as_json, document, "\n".join(lines))


@tasks.command(params=[_PLAN, options.JSON])
@click.argument("task")
@click.argument("text", nargs=-1, required=True)
def answer(task: str, text: tuple[str, ...], name: str | None, as_json: bool) -> None:
    """Answer a task's question, or give the result of its manual test, so that it is ready again.

    TASK is its id, the number that `loopctl tasks` shows, or a part of its title. The answer goes into
    DECISIONS.md, which every later agent reads.
    """
    from loopctl.cli.callers import refuse_the_loops_agent
    from loopctl.loop.planning import answer_task
    from loopctl.messages.plan import DECISIONS

    if not (words := " ".join(text)).strip():
        raise UsageError("the answer is empty. Write it after the task.")
    chosen = _choose_plan(name)
    store, is_loops_plan = chosen.store, chosen.agenda is not None
    # Once its loop has stopped, a session passes on what the user tells it.
    if (loop := store.load()) and loop.status.state == "running":
        refuse_the_loops_agent(store)
    answered = answer_task(store, chosen.folder, chosen.plan, task, words, is_loops_plan=is_loops_plan)
    if as_json:
        return say_json({"plan": chosen.name, "answered": answered.name})
    loop = store.load() if chosen.agenda else None
    has_stopped = loop is not None and loop.status.state not in ("running", "complete", "cancelled")
    return say(f"Answered in {DECISIONS}: {answered.name}" + "\nGo on with `loopctl resume`." * has_stopped)


@dataclass(frozen=True)
class _ChosenPlan:
    store: "Store"
    folder: Path
    name: str
    plan: "Plan"
    agenda: "PlanState | None"
    """Set if this is the latest loop's plan."""


def _choose_plan(name: str | None, *, may_be_new: bool = False) -> _ChosenPlan:
    from loopctl.loop.moved_plan import with_moved_plan
    from loopctl.loop.planning import folder_of, plan_of, plan_path
    from loopctl.settings.loading import load_settings
    from loopctl.tasks.formats import DEFAULT_PLAN, open_plan, usual_plan

    store, folder = current_store(), Path.cwd().resolve()
    loop, root = store.load(), store.project.root
    if loop and not loop.is_over:
        loop = with_moved_plan(store, loop)
    if not name and not (loop and loop.terms.criteria.plan and not loop.is_over):
        name = load_settings(root, folder, {}).plan or usual_plan(folder)
    if loop and loop.terms.criteria.plan and (agenda := loop.results.standing.agenda):
        here = loop.terms.scope.but(folder=folder.relative_to(root).as_posix())
        path = plan_path(here, name) if name else agenda.path
        has_moved = path in agenda.former_paths and not (root / path).exists()
        is_switched = loop.is_over and not has_moved and agenda.tag not in ("", open_plan(root, path).tag)
        if (path == agenda.path or has_moved) and not is_switched:
            name = name if name and not has_moved else loop.terms.criteria.plan
            return _ChosenPlan(store, folder_of(loop.terms.scope), name, plan_of(loop), agenda)
    if not name and not may_be_new:
        raise LoopctlError("there is no plan here. Name its file, or write one with `loopctl run plan`.")
    return _ChosenPlan(store, folder, name or DEFAULT_PLAN, open_plan(folder, name or DEFAULT_PLAN), None)
