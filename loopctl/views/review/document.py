"""The review order as JSON. Fields may be added; none is renamed or removed."""

from typing import Any, cast

from loopctl.review.model import Review
from loopctl.views.documents import FORMAT_VERSION, Document
from loopctl.views.safety import shown


def review_document(review: Review) -> Document:
    return {"version": FORMAT_VERSION, **_safe(review.model_dump())}


def _safe(value: object) -> Any:
    if isinstance(value, dict):
        return {key: _safe(item) for key, item in cast(Document, value).items()}
    if isinstance(value, tuple):
        return [_safe(item) for item in cast("tuple[object, ...]", value)]
    return shown(value) if isinstance(value, str) else value
