"""All that a report says."""

import contextlib
import time

from loopctl.errors import LoopctlError
from loopctl.history.activity import commits_by_iteration
from loopctl.history.chronicle import Chronicle, read_chronicle
from loopctl.judge.decision import counted
from loopctl.loop.verifying import drifted
from loopctl.messages import brief
from loopctl.messages.line import duration
from loopctl.model.loop import Loop
from loopctl.printing import counting, one_line, printable
from loopctl.review.order import review_loop
from loopctl.secrets.local import learn_values
from loopctl.views import phrases
from loopctl.views.report.concerns import concerns_of
from loopctl.views.report.timeline import Timeline
from loopctl.views.report.verdict import verdict_of
from loopctl.views.report.work import agents_of, iterations_of, remark, tasks_of
from loopctl.workspace.ignored_files import secret_values_of
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

PRUNED = "The diffs are gone: this loop's snapshots were pruned."
_OPEN_LISTED = 200
_LONGEST_TASK = 20_000


class Report:
    def __init__(self, store: Store, loop: Loop) -> None:
        # The agent may have moved a value out of `.env`. After pruning there are no diffs to show it.
        with contextlib.suppress(LoopctlError):
            learn_values(secret_values_of(store.project, loop))
        self.chronicle = chronicle = read_chronicle(store, loop)
        self.snapshots = Snapshots(store.project)
        self.review = None if chronicle.net_change is None else review_loop(store.project, chronicle)
        """None if the snapshots were pruned."""
        self.id, self.project = loop.id, phrases.project_name(loop)
        self.title = phrases.task_of(loop, 140)
        self.task = printable(loop.terms.task).strip()[:_LONGEST_TASK]
        self.began = phrases.clock(loop.status.started_at, "%Y-%m-%d %H:%M %Z")
        self.agent = "Claude Code"
        if agent := loop.host.run and loop.host.run.agent:
            self.agent = one_line(agent.describe(), 80)
        self.verdict = verdict_of(loop, drifted(store, loop), is_pruned=self.review is None)
        self.figures = _figures(chronicle)
        self.concerns = concerns_of(loop)
        self.decisions = [concern for concern in self.concerns if concern.is_decision]
        self.other_concerns = [concern for concern in self.concerns if not concern.is_decision]
        self.no_other_concern = f"Nothing {'else ' * bool(self.decisions)}was set aside for you."
        self.scores = phrases.scores_of(loop, chronicle.steps)
        findings = [f for f in counted(loop.terms.criteria, loop.results.standing.ledger) if f.kind != "task"]
        self.open_count = len(findings)
        self.open = [remark("open", finding) for finding in findings[:_OPEN_LISTED]]
        """The first of the counted findings, less the tasks."""
        self.tasks, self.agents, self.timeline = (
            tasks_of(chronicle),
            agents_of(chronicle),
            Timeline(chronicle),
        )
        self.iterations = iterations_of(chronicle, commits_by_iteration(store.folder(loop.id)))


def _figures(chronicle: Chronicle) -> dict[str, str]:
    loop, files = chronicle.loop, chronicle.net_change
    limits, spent, books = loop.terms.limits, loop.status.spent, phrases.books_of(loop)
    cost = brief.money(spent.cost) + f" of {brief.money(limits.max_cost)}" * bool(limits.max_cost)
    most_iterations = f" of {limits.max_iterations:,}" * bool(limits.max_iterations)
    returned = f", {len(books.returned):,} returned" * bool(books.returned)
    figures = {
        "Iterations": f"{loop.results.standing.iteration:,}{most_iterations}",
        "Jobs": str(loop.host.crew.size) if loop.host.crew else "",
        "Time": duration(loop.status.elapsed(time.time())),
        "Cost": cost if spent.cost else "not reported",
        "Tokens": brief.amount(spent.tokens) * bool(spent.tokens),
        "Findings": f"{len(books.fixed):,} fixed, {len(books.new):,} new{returned}",
    }
    if files is not None:
        added, removed = sum(file.added for file in files), sum(file.removed for file in files)
        figures["Changed"] = f"{counting(len(files), 'file')}, +{added:,} -{removed:,}"
    return {name: value for name, value in figures.items() if value}
