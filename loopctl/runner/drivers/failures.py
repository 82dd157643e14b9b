"""Sorts the failures that agent programs report."""

import re
import signal
from typing import Literal

from loopctl.runner.drivers.driver import Failed
from loopctl.secrets.tokens import mask_secrets

Kind = Literal["limit", "account", "other"]

_BILLING = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit balance is too low|payment required", re.I
)
_LOGIN = re.compile(
    r"(invalid|incorrect|missing) api[ _-]?key|api[ _-]?key (is )?(not valid|invalid|missing|expired)"
    r"|not logged in|(log|sign) in again",
    re.I,
)
_PASSING = re.compile(
    r"(rate|usage)[ _]limit|too many requests|overloaded|high demand|at capacity|resource[ _]exhausted"
    r"|connection (error|failed|refused|reset|closed)|(unable to|cannot|could not) connect|fetch failed"
    r"|stream disconnected|error sending request|timed out|\bE(CONN[A-Z]+|NOTFOUND|AI_AGAIN|TIMEDOUT)\b",
    re.I,
)


def classify(status: float, message: str) -> Kind:
    """Sort a failure by its HTTP status, or by its error event's message where that does not decide."""
    # OpenAI answers 429 to an empty account, and Google 400 to a wrong key.
    if status in (401, 402, 403) or _BILLING.search(message):
        return "account"
    if status in (408, 429) or status >= 500:
        return "limit"
    if _LOGIN.search(message):
        return "account"
    return "limit" if not status and _PASSING.search(message) else "other"


def exited(program: str, code: int, errors: str) -> Failed:
    how = f"exited with code {code}"
    if -code in set(signal.Signals):
        how = f"was ended by {signal.Signals(-code).name}"
    return Failed("other", with_errors(f"{program} {how}", errors))


def with_errors(sentence: str, errors: str) -> str:
    end = "\n".join(mask_secrets(errors).strip().splitlines()[-10:])[-1000:]
    return f"{sentence}: {end}" if end else f"{sentence}."
