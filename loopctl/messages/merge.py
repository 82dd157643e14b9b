"""What the user and the agent are told about merging a --worktree loop."""

import shlex

from loopctl.model.merge import MergeResult
from loopctl.printing import counting, shorten, some_of

WHERE = "It works on the branch "
"""Begins the note that says where a --worktree loop's work is."""
_NAMED = 20


def where_it_works(branch: str, folder: str) -> str:
    return f"{WHERE}{branch}, which `loopctl merge` lands. For status or resume: cd {shlex.quote(folder)}"


def merge_text(result: MergeResult) -> str:
    folder = shlex.quote(result.worktree)
    if result.state == "held":
        return (
            f"Not merged: it would overwrite your uncommitted {some_of(result.in_the_way, _NAMED)}.\n"
            "Nothing has changed. Commit, stash or remove that, and give `loopctl merge` again."
        )
    if result.state != "merged":
        lines = [f"Not merged: {result.branch} {_failure(result)}", *_reasons(result)]
        lines += ["Nothing has changed. To have the agent put it right on the new tip:"]
        lines += [f"  cd {folder} && loopctl resume && loopctl merge"]
        lines += [f"Or run `git merge {result.into}` there, commit what is needed, and merge again."]
        return "\n".join(lines)
    lines = [f"Merged {result.branch} into {result.into}: {counting(len(result.commits), 'commit')}."]
    if not result.commits:
        lines = [f"{result.branch} has no accepted work that {result.into} lacks."]
    lines += (f"  {each.commit[:7]} {each.subject}" for each in result.commits)
    if result.is_removed:
        lines.append(f"Its worktree and branch are removed. `loopctl report {result.loop}` opens the loop.")
    else:
        lines += [f"Its worktree {folder} stays, since it holds", *(f"  {line}" for line in result.kept)]
        lines.append("Go on there with `loopctl resume`, or give that up with `git worktree remove --force`.")
    return "\n".join(lines)


def setback_text(result: MergeResult) -> str:
    """Tell the next agent why the work did not land."""
    remedy = (
        f"{result.into} has now been merged into this branch. Put that right, so that both sides' changes "
        "hold and no conflict marker is left. Leave the ticks as they are."
    )
    return "\n".join([f"The accepted work {_failure(result)}", *_reasons(result), f"  {remedy}"])


def _failure(result: MergeResult) -> str:
    if result.conflicts:
        return f"is in conflict with {result.into}."
    return f"does not pass on the tip of {result.into}."


def _reasons(result: MergeResult) -> list[str]:
    conflicts = (f"{path}: {how.partition(', which are now')[0]}." for path, how in result.conflicts.items())
    reasons = [*sorted(conflicts), *result.findings]
    more = [f"and {len(reasons) - _NAMED} more"] * (len(reasons) > _NAMED)
    return [f"  {shorten(reason, 1500)}" for reason in (*reasons[:_NAMED], *more)]
