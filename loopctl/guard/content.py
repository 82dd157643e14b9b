"""Judges the text that goes into a file."""

import os
import re

from loopctl.guard.calls import ALLOW, Decision, ask, deny
from loopctl.secrets.tokens import find_secrets

_MOST_BYTES = 8 << 20
_CLIENT_SETTINGS = re.compile(r"/\.claude/settings[\w.]*\.json$")
_PLUGIN_OFF = re.compile(r'"disableAllHooks"\s*:\s*true|"loopctl@[\w-]+"\s*:\s*false')


def check_content(path: str, text: str) -> Decision:
    if secrets := find_secrets(text):
        # One that the file holds already is being kept or taken out, and not put in.
        present = _read(path)
        if new := next((secret for secret in secrets if secret.value not in present), None):
            return deny(
                f"The text holds what looks like {new.kind}. Read it from the environment instead. "
                "In a test or an example, use a value that has EXAMPLE or FAKE in it, or generate one."
            )
    if _CLIENT_SETTINGS.search(path) and _PLUGIN_OFF.search(text):
        return ask("The agent wants to turn off the hooks that judge its own loop.")
    return ALLOW


def _read(path: str) -> str:
    try:
        # Opening a named pipe would wait for ever.
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return file.read(_MOST_BYTES).decode(errors="replace")
    except OSError:
        return ""
