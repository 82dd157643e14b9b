"""API keys. Once withheld from the environment, they reach no child process."""

import os

PROVIDER_KEYS = {
    "deepseek": ("DEEPSEEK_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}
SEARCH_KEYS = {
    "brave": ("BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"),
    "serpapi": ("SERPAPI_API_KEY", "SERPAPI_KEY"),
}
WITHHELD = "[key withheld]"
# A shorter one is a stand-in for a local server, and may well be a word.
_SHORTEST = 8
_withheld: dict[str, str] = {}


def withhold_keys() -> dict[str, str]:
    """Take the keys out of the environment. Return all that have been withheld, by variable."""
    for names in (*PROVIDER_KEYS.values(), *SEARCH_KEYS.values()):
        _withheld.update({name: key for name in names if (key := os.environ.pop(name, "").strip())})
    return dict(_withheld)


def withheld_keys() -> dict[str, str]:
    """Return the keys that have been taken out of the environment, and take no more."""
    return dict(_withheld)


def key_in(names: tuple[str, ...]) -> str:
    keys = withhold_keys()
    return next((keys[name] for name in names if name in keys), "")


def without_keys(text: str) -> str:
    for key in sorted(_withheld.values(), key=len, reverse=True):
        text = text.replace(key, WITHHELD) if len(key) >= _SHORTEST else text
    return text
