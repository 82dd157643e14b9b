"""What every view does to other people's text before it escapes that for its own format."""

from loopctl.guard.secrets import mask_secrets
from loopctl.printing import printable, shorten

# A secret that straddles the cut must still be seen whole.
_LONGEST_SECRET = 4000


def shown(text: str) -> str:
    """With secrets masked and control characters spelled out."""
    return printable(mask_secrets(text))


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(shown(text[: 2 * limit + _LONGEST_SECRET]).split()), limit)
