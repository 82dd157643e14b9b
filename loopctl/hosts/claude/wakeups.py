"""Decides whether an agent that has scheduled a wake-up may sleep before it is judged."""

from dataclasses import dataclass

from loopctl.hosts.claude.payload import Payload, SessionCron, is_interactive
from loopctl.hosts.claude.transcript import Ending
from loopctl.judge.markers import Claim, read_claim
from loopctl.model.loop import Loop

MOST_SLEEPS = 5
"""In one iteration. With them counted, the loop's limits hold for an agent that only ever sleeps."""
# ScheduleWakeup's own limit is an hour, which it rounds up to a whole minute.
_LONGEST_SECONDS = 61 * 60
# The client shortens a long prompt in the hook's input.
_COMPARED = 200


@dataclass(frozen=True)
class Sleep:
    wakeup: str
    seconds: float


def allowed_sleep(loop: Loop, payload: Payload, ending: Ending, now: float) -> Sleep | None:
    """Return the sleep that this response asked for. None means that the response is to be judged now."""
    sleeps = [
        Sleep(cron.id, max(0, cron.next_fire_at / 1000 - now))
        for cron in payload.session_crons or ()
        if cron.next_fire_at and _ends_a_sleep(cron, ending)
    ]
    if not sleeps or loop.host.owner is None or loop.host.steering.is_pausing:
        return None
    sleep = min(sleeps, key=lambda each: each.seconds)
    is_one_too_many = len({*loop.host.owner.wakeups, sleep.wakeup}) > MOST_SLEEPS
    is_past_the_limit = 0 < loop.terms.limits.max_seconds <= loop.status.elapsed(now) + sleep.seconds
    # A marker is read only in the response that has it.
    has_marker = read_claim(ending.messages, loop.terms.criteria.promise) != Claim()
    is_refused = is_one_too_many or is_past_the_limit or has_marker or sleep.seconds > _LONGEST_SECONDS
    return None if is_refused else sleep


def _ends_a_sleep(cron: SessionCron, ending: Ending) -> bool:
    """Tell whether it is a single wake-up that will come, and this response's own: no older reminder."""
    # `claude -p` stays for ScheduleWakeup, but exits before what CronCreate has scheduled.
    will_come = cron.loop or is_interactive()
    is_own = any(prompt[:_COMPARED] == cron.prompt[:_COMPARED] for prompt in ending.scheduled)
    return will_come and is_own and not cron.recurring
