"""The review order as JSON. Fields may be added; none is renamed or removed."""

from loopctl.printing import printable, with_each_text
from loopctl.review.model import Review
from loopctl.views.console import FORMAT_VERSION, Document


def review_document(review: Review) -> Document:
    return {"version": FORMAT_VERSION, **with_each_text(review.model_dump(), printable)}
