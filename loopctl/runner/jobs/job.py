"""One iteration of one job: its agent works in the worktree, and what is accepted there lands."""

import json
import time
from collections.abc import Sequence
from typing import Any

from loopctl.delivery.contents import records_of
from loopctl.delivery.step import deliver
from loopctl.errors import LoopctlError
from loopctl.judge.verdict import Verdict
from loopctl.landing.branch import in_the_way
from loopctl.landing.entering import enter_attempt, land
from loopctl.landing.moving import put_on_tip
from loopctl.landing.plans import await_readable_plan
from loopctl.landing.tip import Tip, read_tip
from loopctl.landing.worktrees import give_up
from loopctl.loop import copy_transitions, job_transitions, transitions
from loopctl.loop.abandon import Abandoned
from loopctl.loop.advance import Response, advance, details_of
from loopctl.loop.events import Events
from loopctl.loop.recording import record
from loopctl.loop.reviewing import Submission
from loopctl.messages.landing import dropped_in_conflict, landing_remarks, why_it_cannot_land
from loopctl.model.jobs import Assignment, Job, Landing, Outcome, Stage
from loopctl.model.loop import Loop
from loopctl.model.plan_state import Entry
from loopctl.model.proof import Refusal
from loopctl.model.run import Agent
from loopctl.printing import shorten, some_of
from loopctl.runner.drivers.catalogue import DRIVERS
from loopctl.runner.iteration import Iteration, Result, report_verdict
from loopctl.runner.jobs.shared_servers import SharedServers
from loopctl.runner.jobs.turns import Turns
from loopctl.runner.reviewer.reviewing import review
from loopctl.secrets.files import holds_credentials
from loopctl.secrets.tokens import mask_secrets
from loopctl.shortcuts.versions import read_disk
from loopctl.workspace.head import head_of
from loopctl.workspace.journal import plain
from loopctl.workspace.merging import BOTH_CHANGED, drops_the_branch
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_MOST_ROUNDS = 10


class JobIteration:
    """`store` and `loop` are the user's, and `own` and `copy` the worktree's."""

    def __init__(self, store: Store, loop: Loop, own: Store, copy: Loop, job: str, emit: Events) -> None:
        self._store, self._loop, self._own, self._copy, self._emit = store, loop, own, copy, emit
        self._id, self._turns = job, Turns(store.project.state)
        self._servers = SharedServers(store.project, own.project)

    @property
    def _job(self) -> Job:
        return self._loop.jobs[self._id]

    @property
    def _assignment(self) -> Assignment:
        assert self._copy.host.assignment
        return self._copy.host.assignment

    @property
    def _marked_conflicts(self) -> dict[str, str]:
        """Only markers can show that a conflict is not settled. The agent's own merge may leave more."""
        return {path: how for path, how in self._assignment.conflicts.items() if how == BOTH_CHANGED}

    def run(self, agent: Agent | None) -> Result:
        """Let the agent work, unless its work is waiting already. Raises Abandoned or Obstructed."""
        result = Result()
        if self._job.has_answered and self._assignment.job != self._id:
            self._emit(
                "warning", text="The worktree was removed with the work in it, so the task starts again."
            )
            self._reach("waiting", has_answered=False, is_reviewed=False, held="", in_the_way=())
            return result
        if agent and not self._job.has_answered:
            if self._assignment.job != self._id:
                self._copy = put_on_tip(self._own, self._copy, self._read_tip(), self._job)
            self._reach("working", agent=agent.describe())
            if not DRIVERS[agent.name].has_edit_feedback:
                self._servers.warm_up(self._copy)
            root = self._own.project.root
            texts = {path: read_disk(root / path) or "" for path in self._marked_conflicts}
            response, result = Iteration(self._own, self._copy, self._emit).work(agent)
            if response is None:
                return result
            words = tuple(map(mask_secrets, response.messages))
            said = {"words": words, "remarks": tuple(response.remarks), "used_tools": response.used_tools}
            self._copy = self._own.reload(self._copy) or self._copy
            self._assign(**said, conflicts=self._marked_conflicts, refusal="", arrivals=())
            dropped = [p for p, text in texts.items() if drops_the_branch(text, read_disk(root / p) or "")]
            if dropped:
                note = dropped_in_conflict(self._job.name, dropped)
                self._loop = record(self._store, self._loop, transitions.add_notes, note)
        self._reach("queued", has_answered=True, held="", in_the_way=())
        try:
            return self._judge_and_land(result)
        finally:
            self._turns.give_back()

    def _judge_and_land(self, result: Result) -> Result:
        for _ in range(_MOST_ROUNDS):
            is_for_review = bool(self._loop.terms.reviewer and not self._job.is_reviewed)
            self._turns.take(means_to_land=not is_for_review)
            tip = self._read_tip()
            if not self._is_wanted():
                give_up(self._store, self._loop, self._job, "the task is no longer open in the plan")
                return result
            self._reach("landing" if self._job.is_reviewed else "judging")
            self._copy = put_on_tip(self._own, self._copy, tip, self._job)
            self._servers.begin(self._copy)
            said = self._assignment
            response = Response(said.words, said.used_tools, remarks=[*said.remarks, *landing_remarks(said)])
            self._copy, verdict = advance(self._own, self._copy, response, self._servers, self._review)
            if verdict is None:
                return result.but(ending=(self._copy.status.state, self._copy.status.reason))
            if not verdict.settles or why_it_cannot_land(self._assignment):
                return self._send_back(verdict, result)
            if not self._turns.may_land:
                self._reach("queued", is_reviewed=True)
                self._turns.take_for_landing()
            self._reach("landing", is_reviewed=True)
            if landed := self._land(tip, verdict, result):
                return landed
        return self._hold("the branch or the plan changed during every measurement. Let them rest.", result)

    def _land(self, tip: Tip, verdict: Verdict, result: Result) -> Result | None:
        """Commit the accepted work, and put it on the branch. Return None if it must be judged again."""
        if not self._read_tip().is_like(tip):
            return None
        assert self._copy.commits
        work = Snapshots(self._own.project).delta(self._copy.commits.tree, self._copy.commits.work)
        # No commit will hold these, unless they are in git already. That shows once it is made.
        paths = {path for path in work if not (holds_credentials(path) or path in self._loop.secrets)}
        if held := self._hold_for_files(tip, paths, result):
            return held
        self._copy, is_for_agent = deliver(self._own, self._copy, self._servers, self._emit.without("commit"))
        if failures := "\n".join(self._copy.undelivered):
            if self._copy.commits and self._copy.commits.refusal and not is_for_agent:
                return self._hold(self._copy.commits.refusal, result)
            refusal = f"The work could not be committed. Put this right:\n{failures}"
            is_repeated = Refusal(by="landing", reason=refusal) in self._job.memory.refusals
            # Parking would lose a file that is too large for a checkpoint.
            if is_repeated and self._copy.commits and self._copy.commits.missing:
                return self._hold(f"in {self._own.project.root}, {failures}", result)
            self._assign(refusal=refusal)
            return None
        commit, repository = head_of(self._own.project.root), Repository(self._store.project)
        records = {path: tip.steering[path] for path in records_of(self._copy) & tip.steering.keys()}
        report = json.dumps(self._report(verdict, "landed", commit if commit != tip.commit else ""))
        changed = repository.between(tip.commit, commit)
        removed = [path for path, (_, new) in changed.items() if not new]
        untracked = tuple(path for path in removed if (self._own.project.root / path).is_file())
        with self._store.deciding():
            if not read_tip(self._store, self._loop).is_like(tip):
                return None
            if held := self._hold_for_files(tip, changed.keys() - untracked, result):
                return held
            try:
                landing = Landing(
                    job=self._id,
                    tip=tip.commit,
                    commit=commit,
                    records=records,
                    secrets={path: tip.steering[path] for path in tip.steering.keys() & tip.loop.secrets},
                    untracked=untracked,
                    report=report,
                )
                self._loop = land(self._store, self._loop, landing)
            except LoopctlError as error:
                return self._hold(str(error), result) if head_of(repository.root) == tip.commit else None
        self._emit.iteration = self._loop.results.standing.iteration
        report_verdict(self._emit, self._loop, verdict, outcome="landed")
        if commit != tip.commit:
            self._emit("commit", commit=commit, subject=repository.subject_of(commit))
        deliver(self._store, self._loop, self._servers, self._emit)
        is_waiting = verdict.standing.awaits_approval and not (
            self._loop.host.run and self._loop.host.run.wait
        )
        return result.but(ending=(verdict.state, verdict.reason)) if is_waiting else result

    def _hold_for_files(self, tip: Tip, paths: set[str], result: Result) -> Result | None:
        repository = Repository(self._store.project)
        if not (files := sorted(in_the_way(repository, tip.commit, paths - records_of(self._copy)))):
            return None
        why = f"it would overwrite your uncommitted {some_of(files, 10)}. Commit, stash or remove that."
        return self._hold(why, result, files)

    def _hold(self, why: str, result: Result, files: Sequence[str] = ()) -> Result:
        self._reach("held", held=why, in_the_way=tuple(files))
        self._emit("warning", text=f"The landing waits: {why}")
        return result

    def _send_back(self, verdict: Verdict, result: Result) -> Result:
        """Count an iteration that was not accepted. The work stays for the next agent, or is parked."""
        state, parked, assignment = verdict.state, self._parked(verdict), self._assignment
        outcome: Outcome = "failed-on-tip" if assignment.arrivals and verdict.standing.debt else "sent-back"
        outcome = "parked" if parked else "conflict" if assignment.conflicts else outcome
        report = self._report(verdict, outcome, "")
        report["task_parked"] = self._job.task if parked else None
        self._loop = enter_attempt(self._store, self._loop, self._job, self._copy, parked, report)
        self._emit.iteration = self._loop.results.standing.iteration
        is_about_landing = outcome in ("conflict", "failed-on-tip") or assignment.refusal
        for remark in landing_remarks(assignment) if is_about_landing else ():
            self._emit("warning", text=remark)
        report_verdict(self._emit, self._loop, verdict, outcome=outcome)
        if parked:
            return result.but(parked=(parked.task.name, parked.question or ""))
        is_ending = state in ("error", "blocked", "stagnated")
        return result.but(ending=(state, verdict.reason)) if is_ending else result

    def _parked(self, verdict: Verdict) -> Entry | None:
        """Return the job's task with its question, if no further agent is to try it."""
        agenda, known = verdict.standing.agenda, self._loop.results.standing.agenda
        if not (agenda and known and (entry := known.entries.get(self._job.number))):
            return None
        if verdict.ticks and verdict.ticks.parked:
            parked = agenda.entries[verdict.ticks.parked]
            why = shorten(" ".join(why_it_cannot_land(self._assignment, with_remedy=False).split()), 600)
            question = f"{parked.question} {why}".strip()
            return parked.but(task=entry.task, question=question, parked_for=question)
        is_stuck = verdict.state in ("blocked", "stagnated")
        return entry.but(question=verdict.reason, parked_for=verdict.reason) if is_stuck else None

    def _review(self, store: Store, copy: Loop, work: Submission) -> Sequence[Refusal]:
        if self._job.is_reviewed:
            return ()
        self._turns.give_back()
        self._reach("reviewing")
        return review(store, copy, work, self._emit)

    def _report(self, verdict: Verdict, outcome: Outcome, commit: str) -> dict[str, Any]:
        trees = {"tree_before": self._assignment.base.tree, "tree": self._copy.work.tree}
        about = {"outcome": outcome, "commit": commit, **trees}
        return plain(details_of(self._copy, verdict) | {"job": about})

    def _is_wanted(self) -> bool:
        agenda = self._loop.results.standing.agenda
        entry = agenda and agenda.entries.get(self._job.number)
        return not self._job.number or bool(entry and entry.is_open)

    def _read_tip(self) -> Tip:
        await_readable_plan(self._store, self._loop, lambda text: self._emit("warning", text=text))
        with self._store.deciding():
            tip = read_tip(self._store, self._loop)
        self._loop = tip.loop
        if self._id not in tip.loop.jobs:
            raise Abandoned
        return tip

    def _reach(self, stage: Stage, **changes: Any) -> None:
        now = time.time()
        self._loop = record(
            self._store, self._loop, job_transitions.reach_stage, self._id, stage, now, **changes
        )

    def _assign(self, **changes: Any) -> None:
        self._copy = record(self._own, self._copy, copy_transitions.change_assignment, **changes)
