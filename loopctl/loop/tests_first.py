"""Tells whether the work in hand is to write tests before the code that they test."""

from loopctl.model.loop import Loop
from loopctl.model.outcomes import Unavailable
from loopctl.tasks.tests_first import says_tests_first


def may_be_tests_first(loop: Loop) -> bool:
    """Tell whether any task that the agent can have chosen asks for that."""
    if (agenda := loop.results.standing.agenda) is None:
        return says_tests_first(loop.terms.task)
    return any(task.tests_first for task in agenda.ready.values())


def was_tests_first(loop: Loop) -> bool:
    """Tell whether a task that has just been ticked asks for that or, with no new tick, the next one does."""
    if (agenda := loop.results.standing.agenda) is None:
        return may_be_tests_first(loop)
    still_open = {number: entry.task for number, entry in agenda.entries.items() if not entry.task.done}
    if not any(task.tests_first for task in still_open.values()):
        return False
    from loopctl.loop.planning import read_tasks  # The daemon reads no plan.

    tasks = read_tasks(loop)
    reading = still_open if isinstance(tasks, Unavailable) else agenda.follow(tasks)
    ticked = [task for number, task in still_open.items() if number not in reading or reading[number].done]
    in_hand = agenda.ready.get(agenda.in_hand) or next(iter(agenda.ready.values()), None)
    return any(task and task.tests_first for task in ticked or [in_hand])
