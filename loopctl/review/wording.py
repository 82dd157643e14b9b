"""Lists and paths, in words."""

from collections.abc import Sequence

from loopctl.secrets.tokens import mask_secrets


def listed(items: Sequence[str], most: int = 3) -> str:
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most} more"
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def short_name(path: str) -> str:
    """Return a file's name with its folder, since many files are called index or models."""
    return "/".join(mask_secrets(path).split("/")[-2:])
