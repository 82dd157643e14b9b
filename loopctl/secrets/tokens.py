"""Finds credentials in text, by their shape."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from loopctl.secrets.local import known_secrets
from loopctl.secrets.passwords import possible_passwords

MASK = "[masked]"
LONGEST_SECRET = 4000
"""How far past a cut a text must be masked, so that a secret which straddles the cut is seen whole."""
# In each, the one group is the part that is random.
_TOKENS = {
    "an AWS access key": r"A[KS]IA([A-Z0-9]{16})\b",
    "a GitHub token": r"(?:gh[pousr]_(?=[A-Za-z0-9]{36})|github_pat_)(\w{36,})",
    "a GitLab token": r"glpat-([\w-]{20,})",
    "a Stripe live key": r"[sr]k_live_([A-Za-z0-9]{20,})",
    "a Slack token": r"xox[abprs]-(\d{6}[\w-]{14,})",
    "a Slack webhook": r"hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})",
    "an Anthropic key": r"sk-ant-([\w-]{32,})",
    "an OpenAI key": r"sk-(?:proj-|svcacct-|admin-|(?=[A-Za-z0-9]{40}))([\w-]{32,})",
    "a Google API key": r"AIza([\w-]{35})(?![\w-])",
    "an npm token": r"npm_([A-Za-z0-9]{36})\b",
    "a PyPI token": r"pypi-AgE([\w-]{50,})",
    "a Hugging Face token": r"hf_([A-Za-z0-9]{34})\b",
    "a SendGrid key": r"SG\.([\w-]{22}\.[\w-]{43})",
}
_SHAPES = {kind: re.compile(pattern, re.ASCII) for kind, pattern in _TOKENS.items()}
# Between the lines of a key there may be escapes, quotes and the operators that join strings.
_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[\s\"'`+,]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+){0,200}+"
    r"([A-Za-z0-9+/]{40,})(?:(?:[\s\"'`,]|\\[rn])++[A-Za-z0-9+/=]{40,})*+"
    r"(?:[\w\s\"'`+,/=\\]{0,200}-----END [A-Z ]+-----)?"
)
_NAMED = re.compile(
    r"""(?:secret|passw(?:or)?d|(?:api|access|secret|private)[_-]?key|(?:api|access|auth)[_-]?token)"""
    r"""["']?(?:: ?\w+)?[ \t]*[:=][ \t]*["']?([A-Za-z0-9+/_-]{32,}+)=*(?![.(])""",
    re.IGNORECASE | re.ASCII,
)
_IN_URL = re.compile(r"://[\w.-]{1,64}:([A-Za-z0-9_-]{16,128})@(?!localhost|127\.|[\w.-]*example)")
# What ends in a letter or a digit and is none: a colour code, or an escaped character.
_NO_LETTER = re.compile(r"(?:\[[\d;]*[mK]|\\[nrt]|\\(?:x|u00)[\da-f]{2}|%[\dA-F]{2})\Z", re.IGNORECASE)
_MADE_UP = re.compile(
    r"example|fake|dummy|test|sample|mock|placeholder|redacted|your|change.?me|not.?(a.?)?real|invalid",
    re.IGNORECASE,
)
_PATTERNED = re.compile(r"(.)\1{7}|(.{2,8})\2{3}|abcdefgh|12345678", re.IGNORECASE)


@dataclass(frozen=True)
class Secret:
    kind: str
    start: int
    end: int
    value: str
    is_made_up: bool


def find_secrets(text: str) -> list[Secret]:
    """Return the credentials that could be real: no placeholder, and no key that says it is fake."""
    return [secret for secret in _candidates(text) if not secret.is_made_up]


def mask_secrets(text: str, *, keep_lines: bool = False) -> str:
    """Replace each credential with a mask, whether it is known by its shape, its name or its value.

    What only looks like one is masked too, since that costs little.
    """
    spans = [(secret.start, secret.end) for secret in _candidates(text)]
    pieces: list[str] = []
    position = 0
    for start, end in sorted([*spans, *possible_passwords(text), *known_secrets(text)]):
        if start >= position:
            pieces += [text[position:start], MASK]
        if keep_lines:
            pieces.append(f"\n{MASK}" * text.count("\n", max(start, position), end))
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _candidates(text: str) -> Iterator[Secret]:
    for found in _KEY.finditer(text):
        # Real keys have runs of one letter, and somewhere in a long one there is any short word.
        is_made_up = bool(_MADE_UP.search(found[1][:64])) or len(set(found[1])) < 12
        yield Secret("a private key", *found.span(), found[0], is_made_up)
    for kind, shape in _SHAPES.items():
        for found in shape.finditer(text):
            # Checked here, because a pattern that opens with \b is searched for far more slowly.
            if _begins_a_word(text, found.start()):
                is_prose = len(found[1]) >= 32 and _jumpiness(found[1]) < 0.15
                yield Secret(kind, *found.span(), found[0], is_prose or _is_made_up(found[1]))
    for kind, shape in (("a secret", _NAMED), ("a password in a URL", _IN_URL)):
        for found in shape.finditer(text):
            if _looks_random(found[1]):
                yield Secret(kind, *found.span(1), found[1], _is_made_up(found[1]))


def _begins_a_word(text: str, at: int) -> bool:
    return not text[at - 1 : at].isalnum() or bool(_NO_LETTER.search(text, max(0, at - 40), at))


def _is_made_up(value: str) -> bool:
    return bool(_MADE_UP.search(value[:200]) or _PATTERNED.search(value[:200]))


def _looks_random(value: str) -> bool:
    """Tell whether the value looks random, as names, paths and hashes do not."""
    has_all = all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    return has_all and _jumpiness(value) > 0.45


def _jumpiness(value: str) -> float:
    """Measure how often it changes between small letters, capitals and digits. Random text has 0.6 or so."""
    kinds = [(letter.isupper(), letter.isdigit()) for letter in value[:200] if letter.isalnum()]
    return sum(one != other for one, other in itertools.pairwise(kinds)) / max(1, len(kinds))
