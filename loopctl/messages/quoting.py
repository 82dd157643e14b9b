"""What an agent said, as it is kept for the next agent and for the report."""

import re

from loopctl.printing import shorten
from loopctl.secrets.tokens import LONGEST_SECRET, mask_secrets

_QUOTED = 600


def last_words(words: str) -> str:
    """Return the end of what it said, less any markers: the next agent might repeat those."""
    said = mask_secrets(words[-4 * _QUOTED - LONGEST_SECRET :])[-4 * _QUOTED :]
    said = re.sub(
        r"(?is)<(promise|loopctl|jikime)(:task)?>.*?</\1(:task)?>|<(loopctl|jikime):[^>]*>", "", said
    )
    words = " ".join(said.split())
    return shorten(words if len(words) <= _QUOTED else f"…{words[-_QUOTED:]}", 2 * _QUOTED)
