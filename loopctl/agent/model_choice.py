"""Which model the agent talks to, and with which key."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from loopctl.errors import UsageError
from loopctl.workspace.keys import PROVIDER_KEYS, key_in

# For each provider: its default model, and the variable that names another server.
_PROVIDERS = {
    "deepseek": ("deepseek-flash", "DEEPSEEK_BASE_URL"),
    "anthropic": ("claude-sonnet-5-5", "ANTHROPIC_BASE_URL"),
    "openai": ("gpt-6.1-terra", "OPENAI_BASE_URL"),
    "gemini": ("gemini-3.8-flash", "GOOGLE_GEMINI_BASE_URL"),
}


@dataclass(frozen=True)
class Choice:
    provider: str
    model: str
    base_url: str | None
    key: str = field(repr=False)
    """Empty for a server that needs none."""

    def describe(self) -> str:
        place, name = urlsplit(self.base_url or "").netloc, f"{self.provider} {self.model}"
        return f"{name} at {place.rpartition('@')[2]}" if place else name


def choose(provider: str | None, model: str | None, base_url: str | None) -> Choice:
    if provider is None and base_url:
        # Nobody said whose server it is, so it is sent nobody's key.
        if not model:
            raise UsageError("--base-url alone names no model. Give --model NAME, or a --provider.")
        return Choice("openai", model, base_url, "")
    provider = provider or next((name for name, keys in PROVIDER_KEYS.items() if key_in(keys)), None)
    if provider is None:
        names = ", ".join(keys[0] for keys in PROVIDER_KEYS.values())
        raise UsageError(f"there is no API key. Set one of {names}, or give --base-url for a local server.")
    variable = PROVIDER_KEYS[provider][0]
    if not (key := key_in(PROVIDER_KEYS[provider])):
        raise UsageError(
            f"{variable} is not set. Put your {provider} key in it, or choose another --provider."
        )
    if not (key.isascii() and key.isprintable()) or any(mark in key for mark in " \"'"):
        raise UsageError(f"{variable} has spaces, quotes or odd characters in it. Set it to the key alone.")
    default_model, url_variable = _PROVIDERS[provider]
    return Choice(provider, model or default_model, base_url or os.environ.get(url_variable), key)
