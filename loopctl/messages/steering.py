"""What agents and the user are told of notes, a pause and a last attempt."""

from loopctl.messages.status import status_text
from loopctl.model.loop import Loop
from loopctl.printing import shorten

NOTES_FILE = "notes.md"
_REASON_ROOM = 3000


def notes_to_agent(loop: Loop) -> str:
    """Return the user's notes as they were written, or nothing if there are none."""
    if not (notes := loop.host.steering.notes):
        return ""
    lead = "The user has added these notes to the task. Follow them. A later one overrules an earlier one."
    return "\n\n".join([lead, *(f"Note {number}:\n{note}" for number, note in enumerate(notes, 1))])


def noted_text(loop: Loop) -> str:
    who = (
        "Every agent that starts from now on gets it"
        if loop.host.run
        else "The agent gets it with its next prompt"
    )
    return f"Noted. {who}" + ("." if loop.is_watched else ", once the loop is resumed.")


def paused_text(loop: Loop) -> str:
    if loop.status.state != "running":
        return status_text(loop)
    return "The loop stops once the work in hand has been judged. `loopctl resume` then goes on."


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
