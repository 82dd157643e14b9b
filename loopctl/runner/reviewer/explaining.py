"""`loopctl review --explain`: a model's few sentences on each group of a review order."""

from collections.abc import Callable, Sequence
from pathlib import Path

from loopctl.model.run import Agent
from loopctl.printing import one_line
from loopctl.review.diffs import Diff
from loopctl.review.model import Explanation, Group, Review
from loopctl.review.patch_text import Piece, packed, pieces_of
from loopctl.runner.reviewer.asking import ABOUT_THE_FOLDER, DATA_RULE, Reader, quoted, why_silent
from loopctl.runner.reviewer.brief import section
from loopctl.runner.reviewer.reading_copy import reading_copy
from loopctl.runner.supervising import Bounds

MOST_GROUPS = 30
_LONGEST = 1200
_ROLE = f"""\
A person is about to read a large diff, one group of files at a time. In two to four plain sentences, say
what the group below does and where its risk lies. Give no verdict, no list and no Markdown.

{ABOUT_THE_FOLDER}

{DATA_RULE}"""


def explained(
    review: Review,
    diff: Diff,
    agent: Agent,
    settings: Sequence[Path],
    seconds: float,
    progress: Callable[[str], None],
) -> Review:
    """Return the review with its groups explained, highest first. A note says which are not, and why."""
    groups, notes, pieces = list(review.groups), list(review.notes), pieces_of(diff)
    bounds = Bounds(0, seconds, lambda: "", lambda: 0, "--command-timeout")
    with reading_copy(diff) as copy:
        for at, group in enumerate(groups):
            rest = f"From group {at + 1} on, there is no explanation"
            if at == MOST_GROUPS:
                notes.append(f"{rest}: a model is asked about {MOST_GROUPS} groups at most.")
                break
            progress(f"Asking about group {at + 1} of {len(groups)}")
            shown, *others = packed([[piece for file in group.files for piece in pieces[file.path]]])
            unshown = tuple(dict.fromkeys(piece.path for request in others for piece in request))
            attempt = Reader(agent, copy, settings).ask(
                _prompt(group, shown, unshown), bounds, lambda _: None
            )
            if attempt.failure or attempt.cut_short or not attempt.messages:
                notes.append(f"{rest}. The model gave none: {why_silent(attempt)}")
                break
            words = one_line(attempt.messages[-1], _LONGEST)
            groups[at] = group.but(
                explanation=Explanation(by=agent.describe(), text=words, not_shown=unshown)
            )
    return review.but(groups=tuple(groups), notes=tuple(notes))


def _prompt(group: Group, shown: Sequence[Piece], unshown: Sequence[str]) -> str:
    parts = [
        _ROLE,
        section("The group", [group.title, *(f"{factor.name}: {factor.why}" for factor in group.factors)]),
        f"# Its diff\n\n{quoted(''.join(piece.text for piece in shown))}",
        section("Not shown in full", unshown, "There was no room. Read them in your folder."),
        "Answer with those few sentences alone.\n",
    ]
    return "\n\n".join(filter(None, parts))
