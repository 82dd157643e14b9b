"""All that a report says."""

import contextlib
import time
from dataclasses import dataclass

from loopctl.errors import LoopctlError
from loopctl.history.activity import commits_by_iteration
from loopctl.history.chronicle import Chronicle, read_chronicle
from loopctl.judge.decision import counted
from loopctl.loop.verifying import drifted
from loopctl.model.loop import Loop
from loopctl.printing import counting, printable
from loopctl.review.model import Review
from loopctl.review.order import review_loop
from loopctl.secrets.local import learn_values
from loopctl.views import phrases
from loopctl.views.report.concerns import Concern, concerns_of
from loopctl.views.report.verdict import Verdict, verdict_of
from loopctl.views.report.work import Iteration, Remark, TaskWork, iterations_of, remark, tasks_of
from loopctl.views.safety import one_line
from loopctl.workspace.ignored_files import secret_values_of
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

PRUNED = "The diffs are gone: this loop's snapshots were pruned."
_OPEN_LISTED = 200
_LONGEST_TASK = 20_000


@dataclass(frozen=True)
class Report:
    id: str
    project: str
    title: str
    task: str
    began: str
    agent: str
    verdict: Verdict
    figures: dict[str, str]
    concerns: list[Concern]
    scores: list[int | None]
    open_count: int
    open: list[Remark]
    """The first of the counted findings, less the tasks."""
    review: Review | None
    """None if the snapshots were pruned."""
    tasks: list[TaskWork]
    iterations: list[Iteration]
    chronicle: Chronicle
    snapshots: Snapshots


def make_report(store: Store, loop: Loop) -> Report:
    # The agent may have moved a value out of `.env`. After pruning there are no diffs to show it.
    with contextlib.suppress(LoopctlError):
        learn_values(secret_values_of(store.project, loop))
    chronicle = read_chronicle(store, loop)
    still_open = [f for f in counted(loop.terms.criteria, loop.results.standing.ledger) if f.kind != "task"]
    agent = loop.host.run and loop.host.run.agent
    review = None if chronicle.net_change is None else review_loop(store.project, chronicle)
    return Report(
        id=loop.id,
        project=phrases.project_name(loop),
        title=phrases.task_of(loop, 140),
        task=printable(loop.terms.task).strip()[:_LONGEST_TASK],
        began=phrases.clock(loop.status.started_at, "%Y-%m-%d %H:%M %Z"),
        agent=one_line(" ".join(filter(None, [agent.command or agent.name, agent.model])), 80)
        if agent
        else "Claude Code",
        verdict=verdict_of(loop, drifted(store, loop), is_pruned=review is None),
        figures=_figures(chronicle),
        concerns=concerns_of(loop, review),
        scores=phrases.scores_of(loop, chronicle.steps),
        open_count=len(still_open),
        open=[remark("open", finding) for finding in still_open[:_OPEN_LISTED]],
        review=review,
        tasks=tasks_of(chronicle),
        iterations=iterations_of(chronicle, commits_by_iteration(store.folder(loop.id))),
        chronicle=chronicle,
        snapshots=Snapshots(store.project),
    )


def _figures(chronicle: Chronicle) -> dict[str, str]:
    loop, files = chronicle.loop, chronicle.net_change
    limits, spent, books = loop.terms.limits, loop.status.spent, phrases.books_of(loop)
    figures = {
        "Iterations": f"{loop.results.standing.iteration:,}"
        + f" of {limits.max_iterations:,}" * bool(limits.max_iterations),
        "Time": phrases.duration(loop.status.elapsed(time.time())),
        "Cost": phrases.money(spent.cost) + f" of {phrases.money(limits.max_cost)}" * bool(limits.max_cost)
        if spent.cost
        else "not reported",
        "Tokens": phrases.amount(spent.tokens) * bool(spent.tokens),
        "Findings": f"{len(books.fixed):,} fixed, {len(books.new):,} new"
        + f", {len(books.returned):,} returned" * bool(books.returned),
    }
    if files is not None:
        added, removed = sum(file.added for file in files), sum(file.removed for file in files)
        figures["Changed"] = f"{counting(len(files), 'file')}, +{added:,} -{removed:,}"
    return {name: value for name, value in figures.items() if value}
