"""Durations as people write them: 30s, 5m, 2h, 1h30m."""

import re

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d+)?)\s*([dhms])\s*"


def parse_duration(text: str) -> float:
    text = text.strip().lower()
    if text == "0":
        return 0
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise ValueError("write a duration such as 30s, 5m or 2h")
    return sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_PART, text))


def seconds_running(earlier_seconds: float, running_since: float | None, now: float) -> float:
    return earlier_seconds + (0 if running_since is None else max(0, now - running_since))


def format_duration(seconds: float) -> str:
    if seconds < 1:
        return f"{round(seconds, 2):g}s"
    hours, rest = divmod(round(seconds), 3600)
    parts = zip((hours, *divmod(rest, 60)), "hms", strict=True)
    return "".join(f"{amount}{unit}" for amount, unit in parts if amount)
