"""Cuts what a command printed down to what is worth reading."""

import re

from loopctl.printing import without_escapes
from loopctl.secrets.tokens import mask_secrets

# What a wrapper adds after the program that it ran has said what went wrong.
_EPILOGUE = re.compile(r"npm (notice|(ERR!|error) (A complete log|code |path |errno ))|info Visit https")
_LINE_WIDTH = 240
_LONGEST_KEY_LINES = 200


def encodable(text: str) -> str:
    """Escape lone surrogates, which JSON and file names can hold and the journal cannot."""
    return text.encode(errors="backslashreplace").decode()


def plain_text(text: str) -> str:
    """Return the text as a terminal would leave it, without colour or overwritten progress lines."""
    lines = (line.rstrip().rpartition("\r")[2] for line in without_escapes(text).split("\n"))
    return encodable("\n".join(lines))


def shorten(line: str, width: int = _LINE_WIDTH) -> str:
    """Mask a line's credentials, and then cut out its middle if it is too long."""
    line = mask_secrets(line)
    return line if len(line) <= width else f"{line[: width // 2]}…{line[-(width // 2 - 1) :]}"


def last_lines(output: str, count: int = 20) -> list[str]:
    """Return the end of a command's output, masked and shortened, without blank lines."""
    lines = [line for line in plain_text(output).split("\n") if line.strip() and not _EPILOGUE.match(line)]
    # A private key is recognised by its first line, which may be among those that are left out.
    masked = mask_secrets("\n".join(lines[-count - _LONGEST_KEY_LINES :]))
    return [shorten(line) for line in masked.split("\n")[-count:] if line]
