"""The transitions by which the user steers a loop, and by which its agents go to rest and come back."""

from loopctl.loop.transition_parts import event, with_steering
from loopctl.loop.transitions import end
from loopctl.model.loop import Loop
from loopctl.model.steering import PAUSED, Rest

_FIRST_BACKOFF, _LONGEST_BACKOFF = 5, 15 * 60


@event("note")
def add_note(loop: Loop, text: str) -> Loop:
    """Add the user's note. One that is given again becomes the latest."""
    return with_steering(loop, notes=(*(note for note in loop.host.steering.notes if note != text), text))


@event("pause")
def pause(loop: Loop, idle_session: str, now: float) -> Loop | None:
    """Ask whoever drives the loop to stop it. If no session is at work on it, stop it now."""
    host = loop.host
    if not loop.is_watched:
        return None
    if host.run or (host.owner and not host.follows_session and not loop.belongs_to(idle_session)):
        return with_steering(loop, is_pausing=True)
    return end(loop, "interrupted", PAUSED, now)


@event("rest")
def begin_rest(loop: Loop, key: str, began: float, rest: Rest) -> Loop | None:
    """Enter the failure of a process that started at `began`. Without a known end, each rest is longer."""
    last = loop.rest_of(key)
    if last and began < last.since:
        # It is the same outage, met by another job, which may know more about it.
        is_news = rest.kind == "account" or (
            rest.is_known and not (last.is_known and last.until >= rest.until)
        )
        return _with_rest(loop, key, rest.but(in_a_row=last.in_a_row)) if is_news else None
    in_a_row = last.in_a_row + 1 if last and last.kind == rest.kind else rest.in_a_row
    seconds = min(_LONGEST_BACKOFF, _FIRST_BACKOFF << min(in_a_row - 1, 10))
    if rest.kind == "other" and not (loop.host.run and loop.host.run.fallback):
        seconds = in_a_row
    until = rest.until if rest.is_known else rest.since + seconds
    return _with_rest(loop, key, rest.but(in_a_row=in_a_row, until=until))


@event("rest")
def try_again(loop: Loop, key: str, now: float, seconds: float) -> Loop | None:
    """Let one process find out whether the agent is back. If that takes too long, all may start."""
    if not (rest := loop.rest_of(key)):
        return loop
    tried = rest.but(tried_until=now + seconds, is_known=False)
    return None if rest.tried_until else _with_rest(loop, key, tried)


@event("rest")
def end_rest(loop: Loop, key: str, began: float) -> Loop | None:
    """Enter that the agent works. A process that started before the failure shows nothing."""
    rests = loop.host.steering.rests
    if key not in rests or began < rests[key].since:
        return None
    return with_steering(loop, rests={other: rest for other, rest in rests.items() if other != key})


def _with_rest(loop: Loop, key: str, rest: Rest) -> Loop:
    return with_steering(loop, rests=loop.host.steering.rests | {key: rest})
