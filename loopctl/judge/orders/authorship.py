"""Keeps apart the orders that the user gave and those that an agent wrote into the plan."""

import functools
import hashlib
from collections.abc import Collection, Mapping

from loopctl.judge.orders.reading import read_orders
from loopctl.model.judge_state import JudgeState
from loopctl.model.orders import Order, Orders
from loopctl.model.plan_state import PlanState
from loopctl.model.tasks import Task


def with_filed(orders: Orders, task: Task) -> Orders:
    """Note a task that the user has added by command while an agent may be at work."""
    return orders.but(filed=(*orders.filed, *(order.words for order in _orders_in({"": task}))))


def after_an_agent(orders: Orders, reading: Mapping[str, Task]) -> Orders:
    """Follow a plan that an agent may have changed. What it wrote orders nothing, and takes nothing back."""
    found = _orders_in(reading)
    filed = (order for order in found if order.words in orders.filed and order not in orders.given)
    return Orders(given=(*orders.given, *filed), seen=tuple(map(_key, found)))


def after_the_user(orders: Orders, agenda: PlanState, reading: Mapping[str, Task]) -> Orders:
    """Follow a plan that only the user can have changed since it was last read."""
    found, seen = _orders_in(reading), set(orders.seen)
    keys = tuple(map(_key, found))
    withdrawn = seen.difference(keys)
    done = {number for number, entry in agenda.entries.items() if entry.task.done}
    kept = (order for order in orders.given if order.task in done or _key(order) not in withdrawn)
    new = (order for order in found if _key(order) not in seen and not reading[order.task].done)
    return Orders(given=tuple(dict.fromkeys([*kept, *new])), seen=keys)


def in_force(standing: JudgeState, ticked: Collection[str] = ()) -> list[Order]:
    """Return the orders that cover the work so far. `ticked` are the tasks that are claimed just now.

    Until some task is claimed, the agent may be at work on any that is ready.
    """
    given, agenda = standing.orders.given, standing.agenda
    if not (given and agenda):
        return list(given)
    in_hand = ticked or agenda.ready
    waiting = {n for n, entry in agenda.entries.items() if not entry.task.done and n not in in_hand}
    return [order for order in given if order.task not in waiting]


def _orders_in(reading: Mapping[str, Task]) -> list[Order]:
    texts = {number: f"{task.title}\n\n{task.detail}" for number, task in reading.items()}
    return [order for number, text in texts.items() for order in _orders_of(number, text)]


# The whole plan is read several times in each iteration, and few of its tasks ever change.
@functools.lru_cache(maxsize=4096)
def _orders_of(number: str, text: str) -> tuple[Order, ...]:
    return tuple(order.but(task=number) for order in read_orders(text))


def _key(order: Order) -> str:
    """Identify an order by what it says to do, so that to correct the agent's words does not adopt them."""
    said = ascii((order.task, order.name, order.deeds, order.forbids))
    return hashlib.sha256(said.encode()).hexdigest()[:12]
