"""What every view does to other people's text before it escapes that for its own format."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from loopctl.printing import printable, shorten
from loopctl.secrets.tokens import mask_secrets

# A secret that straddles the cut must still be seen whole.
_LONGEST_SECRET = 4000


def shown(text: str) -> str:
    """With secrets masked and control characters spelled out."""
    return printable(mask_secrets(text))


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(shown(text[: 2 * limit + _LONGEST_SECRET]).split()), limit)


def with_each_text(value: object, change: Callable[[str], str]) -> Any:
    """A JSON document, with the change made to every text in it but the keys."""
    if isinstance(value, dict):
        return {key: with_each_text(item, change) for key, item in cast("dict[str, object]", value).items()}
    if isinstance(value, list | tuple):
        return [with_each_text(item, change) for item in cast("Sequence[object]", value)]
    return change(value) if isinstance(value, str) else value
