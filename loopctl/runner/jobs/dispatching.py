"""Decides which jobs go on, and which tasks get one."""

import itertools
import time
from collections.abc import Callable, Iterator

from loopctl.landing.branch import in_the_way
from loopctl.landing.worktrees import give_up
from loopctl.loop import job_transitions, transitions
from loopctl.loop.events import Event
from loopctl.loop.recording import record
from loopctl.loop.task_claims import claim, release_claims
from loopctl.model.jobs import Crew, Job
from loopctl.model.loop import Loop
from loopctl.model.run import Agent
from loopctl.model.steering import Rest
from loopctl.runner.jobs.order import Order
from loopctl.runner.jobs.processes import JobProcesses
from loopctl.runner.rota import Rota
from loopctl.workspace.head import head_of
from loopctl.workspace.project import job_root, new_id
from loopctl.workspace.repository import Repository
from loopctl.workspace.store import Store


class Dispatcher:
    def __init__(self, store: Store, rota: Rota, show: Callable[[Event], None]) -> None:
        self._store, self._rota = store, rota
        self.processes = JobProcesses(show)
        self._tried: set[str] = set()
        """The jobs that this runner has started. A held one is not tried again without a reason."""

    def dispatch(self, loop: Loop, prompt: Callable[[], str], *, may_start_agents: bool) -> Rest | None:
        """Start all that can be started. Return why a task has to wait for its agent, if one has to."""
        rest = None
        for job in self._idle(loop):
            if not _is_open(loop, job):
                loop = give_up(self._store, loop, job, "the task is no longer open in the plan")
            elif job.has_answered and self._is_free(loop, job.slot) and self._may_land(job):
                loop = self._start(loop, job, None, loop.terms.task)
        loop = release_claims(self._store, loop, keep=[job.number for job in loop.jobs.values()])
        while may_start_agents and self._has_iterations_left(loop):
            for job in self._candidates(loop):
                if isinstance(choice := self._rota.choose(loop, job.number), Agent):
                    loop = claim(self._store, loop, job.number)
                    if not _is_open(loop, job):
                        # Someone else was first. What waits for the task shows when the plan is next read.
                        return rest
                    loop = self._start(loop, job, choice, prompt())
                    break
                rest = choice
            else:
                break
            if loop.status.state != "running":
                break
        return rest

    def _idle(self, loop: Loop) -> list[Job]:
        return [job for job in loop.jobs.values() if job.id not in self.processes.running]

    def _is_free(self, loop: Loop, slot: int) -> bool:
        return all(loop.jobs[job].slot != slot for job in self.processes.running if job in loop.jobs)

    def _may_land(self, job: Job) -> bool:
        if not job.held or job.id not in self._tried:
            return True
        repository = Repository(self._store.project)
        return bool(job.in_the_way) and not in_the_way(repository, head_of(repository.root), job.in_the_way)

    def _has_iterations_left(self, loop: Loop) -> bool:
        return not 0 < loop.terms.limits.max_iterations <= self._begun(loop)

    def _begun(self, loop: Loop) -> int:
        """Count the iterations that have ended, and those that have an agent or wait for their verdict."""
        running = self.processes.running
        return loop.results.standing.iteration + sum(
            job.has_answered or (job.id in running and job.stage in ("preparing", "working"))
            for job in loop.jobs.values()
        )

    def _candidates(self, loop: Loop) -> Iterator[Job]:
        """Yield the jobs that could have an agent now: those that were sent back, and then new ones."""
        crew, standing, agenda = _crew_of(loop), loop.results.standing, loop.results.standing.agenda
        if len(self.processes.running) >= crew.size:
            return
        yield from (job for job in self._idle(loop) if not job.has_answered and self._is_free(loop, job.slot))
        # A process outlasts its job by a moment, and is still in that worktree.
        taken = {job.slot for job in crew.jobs.values() if job.id in self.processes.running or not job.held}
        occupied = {job.worktree for job in crew.jobs.values()}
        free = [slot for slot in range(1, crew.size + 1) if slot not in taken]
        if not free or not agenda or self.processes.running.keys() - crew.jobs.keys():
            return
        worktree = next(number for number in itertools.count(free[0], crew.size) if number not in occupied)
        blank = Job(id="", number="", task="", title="", slot=free[0], worktree=worktree, since=time.time())
        given = {job.number for job in crew.jobs.values()}
        for number, task in agenda.ready.items():
            if number not in given and "" not in given:
                yield blank.but(id=f"{new_id()}-{number}", number=number, task=task.name, title=task.title)
        is_settled = standing.is_stuck or standing.needs_no_agent or transitions.is_out_of_work(loop)
        if not (crew.jobs or agenda.ready or is_settled or (loop.host.run and loop.host.run.completion)):
            yield blank.but(id=new_id())

    def _start(self, loop: Loop, job: Job, agent: Agent | None, prompt: str) -> Loop:
        iteration, project = self._begun(loop) + bool(agent), self._store.project
        folder = str(job_root(project.root, job.worktree))
        job = job.but(stage="preparing" if agent else "queued", since=time.time(), folder=folder)
        loop = record(self._store, loop, job_transitions.start_job, job, prompt)
        if loop.status.state == "running":
            self._tried.add(job.id)
            place = {"root": str(project.root), "home": str(project.home)}
            self.processes.start(Order(**place, job=job.id, iteration=iteration, agent=agent))
        return loop


def _crew_of(loop: Loop) -> Crew:
    assert loop.host.crew
    return loop.host.crew


def _is_open(loop: Loop, job: Job) -> bool:
    agenda = loop.results.standing.agenda
    return not job.number or bool(
        agenda and job.number in agenda.entries and agenda.entries[job.number].is_open
    )
