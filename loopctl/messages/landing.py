"""What a job's agent is told about the other work that has landed under its own."""

from loopctl.model.jobs import Assignment
from loopctl.printing import shorten, some_of

GIVEN_UP = "The work on "
"""Begins the note about a job that ended with its work in a checkpoint."""
DROPPED = "To settle a conflict, "
_MOST_NAMED = 20


def why_it_cannot_land(assignment: Assignment, *, with_remedy: bool = True) -> str:
    """Say what keeps a job's work from landing whatever the checks find, or nothing."""
    if not assignment.conflicts:
        return assignment.refusal
    lines = [f"{path}: {how}." for path, how in sorted(assignment.conflicts.items())[:_MOST_NAMED]]
    lines += ["Settle each conflict so that both changes hold, and then tick the task again."] * with_remedy
    return "\n".join(["The work is in conflict with what has landed on the branch.", *lines])


def dropped_in_conflict(task: str, paths: list[str]) -> str:
    return (
        f'{DROPPED}"{shorten(task, 100)}" kept its own lines, and not the branch\'s, in {some_of(paths, 10)}.'
    )


def landing_remarks(assignment: Assignment) -> list[str]:
    """Tell the next agent what happened to the last one's work after it had ended."""
    remarks = [why_it_cannot_land(assignment)]
    if assignment.arrivals:
        subjects = some_of([f'"{shorten(subject, 80)}"' for subject in assignment.arrivals], 5)
        remarks.insert(
            0,
            f"Other work landed meanwhile: {subjects}. This work was put on that new tip and measured there, "
            "so a new finding may come from the combination.",
        )
    return list(filter(None, remarks))
