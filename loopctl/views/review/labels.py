"""What the views of a review say alike."""

import re

from loopctl.printing import counting, printable, shorten_masked
from loopctl.review.model import Explanation, File, Group, Review
from loopctl.review.wording import listed

_LONGEST = 2000


def plain(text: str, limit: int = _LONGEST) -> str:
    """Return the text safe and on one line. A name keeps its spaces, and its line breaks stay visible."""
    line = re.sub("[\n\t\u2028\u2029]", lambda found: ascii(found[0])[1:-1], printable(text))
    return shorten_masked(line, limit)


def explanation_heading(explanation: Explanation) -> str:
    """Say whose words follow, and what the model was not shown."""
    unseen = f"; not shown all of {listed(list(explanation.not_shown))}" * bool(explanation.not_shown)
    return f"A model's words, unchecked ({plain(explanation.by, 60)}{plain(unseen, 300)}):"


def size_of(part: File | Group) -> str:
    return f"+{part.added} -{part.removed}"


def summary(review: Review) -> str:
    if not review.groups:
        return f"No file changed in {plain(review.subject)}." if review.subject else "No file changed."
    added, removed = (sum(getattr(group, side) for group in review.groups) for side in ("added", "removed"))
    files, groups = counting(len(review.files), "file"), counting(len(review.groups), "group")
    subject = f" for {plain(review.subject)}" if review.subject else ""
    return f"Review order{subject}: {files} in {groups}, +{added} -{removed}."
