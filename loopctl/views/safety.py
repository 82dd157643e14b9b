"""What every view does to other people's text before it escapes that for its own format."""

from loopctl.printing import printable, shorten_masked
from loopctl.secrets.tokens import LONGEST_SECRET


def one_line(text: str, limit: int) -> str:
    return shorten_masked(" ".join(printable(text[: 2 * limit + LONGEST_SECRET]).split()), limit)
