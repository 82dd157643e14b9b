"""What agents and the user are told of notes, a pause and a last attempt."""

from loopctl.model.loop import Loop
from loopctl.printing import shorten

_REASON_ROOM = 3000


def last_attempt(loop: Loop) -> str:
    """Tell the agent of --escalate why it is here. The text is empty for any other."""
    standing = loop.results.standing
    if not (why := standing.why_next_is_last):
        return ""
    entry = standing.agenda and standing.agenda.entries.get(standing.agenda.next_number)
    opening = "This is the last attempt before the loop gives up."
    if entry:
        name = shorten(entry.task.name, 300)
        opening = (
            f'This is the last attempt at "{name}" before it is parked. Work on that task, and no other.'
        )
    return (
        f"{opening} The earlier agents' work is still in the files: keep what is right, and replace "
        f"the rest. They stopped at this:\n{shorten(why, _REASON_ROOM)}\n"
        "If only a person can settle that, do not guess. Say that you are blocked."
    )
