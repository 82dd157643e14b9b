"""The process in which one iteration of a job runs.

It reads its order from standard input. It prints each event as a line of JSON, and last its result.
"""

import contextlib
import json
import os
import sys
from pathlib import Path

from loopctl.delivery.release import release_files
from loopctl.errors import explain
from loopctl.landing.moving import finish_move
from loopctl.landing.stale_locks import unlock_worktree
from loopctl.landing.worktrees import working_copy
from loopctl.loop import copy_transitions, lifecycle, runner_lock
from loopctl.loop.abandon import Abandoned
from loopctl.loop.events import Event, Events
from loopctl.loop.ownership import Obstructed
from loopctl.loop.recording import record
from loopctl.model.loop import Loop
from loopctl.runner import process_cleanup
from loopctl.runner.agents import withhold_keys_for
from loopctl.runner.iteration import Result
from loopctl.runner.jobs.job import JobIteration
from loopctl.runner.jobs.order import Order
from loopctl.runner.signals import ignore_stops, stop_on_signals
from loopctl.secrets.local import learn_secrets
from loopctl.workspace import processes
from loopctl.workspace.project import Project
from loopctl.workspace.store import Store


def main() -> None:
    order = Order.model_validate(json.loads(sys.stdin.read()))
    # The runner's cleanup must spare this job's, which ends what has lost the runner's mark.
    processes.pass_on_limit("")
    stop_on_signals()
    try:
        result = _work(order)
    except (KeyboardInterrupt, Abandoned):
        result = Result()
    except Obstructed as obstacle:
        result = Result(ending=("interrupted", str(obstacle)))
    except Exception as error:
        result = Result(ending=("error", explain(error)))
    ignore_stops()
    with contextlib.suppress(OSError):
        _print({"result": result.model_dump()})


def _work(order: Order) -> Result:
    store = Store(Project(Path(order.root), Path(order.home)))
    if not (loop := store.load()) or not (job := loop.jobs.get(order.job)):
        raise Abandoned
    assert loop.host.run
    withhold_keys_for(*loop.host.run.agents)
    learn_secrets(loop.terms.scope.root, loop.terms.scope.folder)
    own, copy = working_copy(store, loop, job.worktree, job.slot)
    assert copy.host.run
    os.environ.update(copy.host.run.environment, LOOPCTL_TASK=job.title.replace("\0", ""))
    emit = Events(store.folder(loop.id), order.iteration, _print, slot=job.slot, task=job.task)
    with process_cleanup.watching(own.project, copy.id) as dismiss_cleanup:
        try:
            unlock_worktree(own.project.root)
            copy = release_files(own, finish_move(own, own.reload(copy) or copy), copy.status.ended_at)
            runner_lock.announce(own.folder(copy.id))
            copy = record(own, copy, copy_transitions.follow, loop, lifecycle.runner())
            return JobIteration(store, loop, own, copy, job.id, emit).run(order.agent)
        finally:
            ignore_stops()
            # If this fails, the cleanup process tries again.
            with contextlib.suppress(Exception):
                _let_go(own, copy)
                dismiss_cleanup()


def _let_go(own: Store, copy: Loop) -> None:
    release_files(own, own.reload(copy) or copy)
    lifecycle.halt(own, "interrupted", "it waits for its next turn")


def _print(event: Event) -> None:
    print(json.dumps(event), flush=True)


if __name__ == "__main__":
    main()
