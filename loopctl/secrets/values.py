"""Picks the secret values out of a file of credentials, and leaves the settings that stand beside them."""

import functools
import re
from collections.abc import Iterator
from urllib.parse import unquote

from loopctl.secrets.passwords import has_letters_and_digits, passwords_in_urls

_NAME = r"(?<![\w.-])([\w.-]++)"
# As in .env, INI and JSON files. After a quoted name, what is not quoted is a number or more JSON.
_SETTING = re.compile(
    rf"""{_NAME}["']?[ \t]*+[=:][ \t]*+(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)')"""
    rf"|{_NAME}[ \t]*+[=:][ \t]*+(\S++(?:[ \t]++[^\s#]\S*+)*+)"
)
# Within a value that is a URL or a connection string.
_PARAMETER = re.compile(rf"[;?& ]{_NAME}=([^;&\s]+)")
# .netrc, .pgpass, and a file that is nothing but one key.
_UNNAMED = re.compile(
    r"(?:^[ \t]*|login \S+ +)password +([^\s=:]\S*)|^(?:[^\s:=]++:){4}(\S+)$|\A\s*([\w+/-]{16,}+=*)\s*\Z",
    re.MULTILINE,
)

# These match a name's words, in lower case and joined by spaces.
_SECRET_NAME = re.compile(
    r"(?:pass(?:w(?:or)?d|phrase)|secret|\bp(?:ass|wd?)|pgpass|(?:api|access|private) ?key)\b"
)
_MAYBE_SECRET_NAME = re.compile(r"(?:token|key|auth|salt|pepper|credentials?)\b")
_ABOUT_A_SECRET = re.compile(
    r"\bpublic\b|\bpublishable\b"
    r"|\b(?:url|uri|endpoint|host|domain|file|path|dir|id|name|user|username|email|header|prefix|type|provider"
    r"|backend|algorithm|alg|hasher|policy|length|timeout|ttl|expiry|expires|in|enabled|required|region)$"
)
_IDENTITY_NAME = re.compile(r"\b(?:user|username|login|name|db|database|host)$")

_EVERYDAY_WORDS = """
    password passwd pass secret token key api jwt auth access admin root user guest default
    true false none null undefined disabled enabled required optional
    localhost local development dev testing test staging production prod
    example sample dummy fake placeholder changeit change replace todo insecure secure
    this me my your here goes super very some not so a in x
    postgresql postgres mysql mariadb mongodb mongo redis rabbitmq minio elastic docker django app database db
"""
_LONGEST_FIRST = "|".join(sorted(_EVERYDAY_WORDS.split(), key=len, reverse=True))
# A value that is made of nothing else, such as `change-me` or `Password123`.
_EVERYDAY = re.compile(rf"(?:{_LONGEST_FIRST}|[\W_]|\d{{1,4}}(?!\d)|12345\d*)*+", re.IGNORECASE)
# A path, a variable or a template's slot says where the secret is.
_REFERENCE = re.compile(r"[.~]{0,2}/[a-z\d_./-]+|\$[A-Z_][A-Z\d_]*|\$?\{.*\}|\$\(.*\)|<.*>")


@functools.lru_cache(maxsize=64)
def secret_values(text: str) -> frozenset[str]:
    """Return the values that are secret by their name or their place, but for short and everyday ones."""
    settings = list(_settings(text))
    found = {value for name, value in settings if _is_secret(name, value)}
    found.update(match[match.lastindex or 0] for match in _UNNAMED.finditer(text))
    for start, end in passwords_in_urls(text):
        found.update((text[start:end], unquote(text[start:end])))
    # A password that repeats the user's or the database's name is in every other path and message.
    found.difference_update(value for name, value in settings if _IDENTITY_NAME.search(name))
    return frozenset(filter(_is_distinctive, found))


def _settings(text: str) -> Iterator[tuple[str, str]]:
    """Yield each name, as words, with its value. A value of several lines comes a line at a time."""
    for name_of_quoted, double_quoted, single_quoted, name_of_bare, bare in _SETTING.findall(text):
        name = _words(name_of_quoted or name_of_bare)
        value = re.sub(r'\\(["\\$])', r"\1", double_quoted) or single_quoted or bare
        # A private key is recognised by its shape, and its first line is no secret.
        if "-----BEGIN " not in value:
            yield from ((name, line.strip()) for line in value.split("\n"))
            yield from ((_words(inner), part) for inner, part in _PARAMETER.findall(value))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()


def _is_secret(name: str, value: str) -> bool:
    if _ABOUT_A_SECRET.search(name):
        return False
    # SORT_KEY and AUTH_MODE are settings, so there the value must look the part too.
    looks_generated = has_letters_and_digits(value) or len(value) >= 24
    return bool(_SECRET_NAME.search(name) or (looks_generated and _MAYBE_SECRET_NAME.search(name)))


def _is_distinctive(value: str) -> bool:
    """Tell whether the value is unlikely to turn up in other text by chance."""
    if len(value) < (6 if has_letters_and_digits(value) else 8):
        return False
    return not (_EVERYDAY.fullmatch(value) or _REFERENCE.fullmatch(value))
