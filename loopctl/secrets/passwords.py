"""Finds what may be a password by where it stands. That is enough to mask it, but not to deny a write."""

import re
from collections.abc import Iterator

_NAME = (
    r"(?:pass(?:w(?:or)?d|phrase)|secret|(?:api|secret|access|private)[_-]?key|(?P<token>token)"
    r"|(?P<short>pass|pwd?))"
)
_QUOTED = (
    r"""["'\]]{0,2}(?::? [\w&'|\[\] ]{1,30}?)?\s{0,20}(?::=|[!=]?==?|:)[\s(]{0,40}[a-z]{0,2}"""
    r"""(?P<quote>["'`])(?P<quoted>(?:(?!(?P=quote))[!-~]){6,500}+)(?P=quote)"""
)
# As in .env, YAML and INI files, and on a command line.
_BARE = r"""(?P<sign>=|: {1,20}| = )(?P<bare>[^\s"'`()\[\]{}<>,;]{6,500}+)(?![(\[{<,;)])"""
_ASSIGNED = re.compile(f"{_NAME}(?:{_QUOTED}|{_BARE})", re.IGNORECASE | re.ASCII)
_IN_URL = re.compile(r"""://[^\s:/@"']{0,100}+:(?!\d+[?#])([^\s/"']{1,200})@[\w\[$\{]""")
# A variable, a template's slot, or the name of a setting.
_STAND_IN = re.compile(r"\$\(.*|\$[A-Za-z_]\w*|[$#]?\{.*|%[s(].*|<.*>|[A-Z]+(?:_[A-Z]+)+")
_CODE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|(?:[Uu]?[Ii]nt|[Bb]ytes)\d+\w*")
_LABEL = re.compile("passw|secret|key", re.IGNORECASE)


def possible_passwords(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each starts and ends."""
    yield from passwords_in_urls(text)
    for found in _ASSIGNED.finditer(text):
        group = "quoted" if found["quoted"] else "bare"
        if not _STAND_IN.fullmatch(found[group]) and _is_password(found, found[group]):
            yield found.span(group)


def passwords_in_urls(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each starts and ends."""
    return (found.span(1) for found in _IN_URL.finditer(text) if not _STAND_IN.fullmatch(found[1]))


def has_letters_and_digits(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _is_password(found: re.Match[str], value: str) -> bool:
    is_in_environment = found["sign"] == "=" and found[0].partition("=")[0].isupper()
    if found["bare"] and not is_in_environment and _CODE.fullmatch(value):
        return False
    if found["short"]:
        return _abbreviates_password(found, value) and (is_in_environment or has_letters_and_digits(value))
    if has_letters_and_digits(value):
        return True
    if found["token"]:
        return False
    if found["quoted"]:
        return not _LABEL.search(value) or bool(re.fullmatch("[a-z][a-z-]{7,}", value))
    # A bare word is a variable or a type, except in the environment.
    return is_in_environment


def _abbreviates_password(found: re.Match[str], value: str) -> bool:
    """Tell SMTP_PASS and dbPwd from bypass, the shell's PWD=/folder, and a test runner's `PASS: name`."""
    before, name = found.string[max(0, found.start() - 1) : found.start()], found["short"]
    is_own_word = not before.isalpha() or (before.islower() and name.istitle())
    is_verdict = name == "PASS" and before != "_" and (found["sign"] or "").startswith(":")
    return is_own_word and not is_verdict and not value.startswith("/")
