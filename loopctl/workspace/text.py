"""Turns bytes into text. Source files have their language's rule, and documents are as people save them."""

import json
from pathlib import Path

from loopctl.workspace.limits import Limit, read_within

_DOCUMENT_ENCODINGS = ("utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WRITTEN_ENCODINGS = ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def decode(data: bytes) -> str:
    """Read source code or a tool's file, which is UTF-8, -16 or -32. Any other byte becomes U+FFFD."""
    return data.decode(json.detect_encoding(data), "replace")


def decode_document(data: bytes) -> str:
    """Read what a person saved, such as a prompt or settings, which may also be in Windows' cp1252."""
    import chardet  # Its first call takes a tenth of a second.

    found = chardet.detect(data, include_encodings=_DOCUMENT_ENCODINGS, max_bytes=len(data) + 1)
    return data.decode(found["encoding"] or "utf-8", "replace")


def encoding_of(data: bytes, text: str) -> str:
    """Return the codec that writes a document's text back as it was. It adds no byte order mark."""
    same = (e for e in _WRITTEN_ENCODINGS if data.decode(e, "replace").removeprefix("\ufeff") == text)
    return next(same, "utf-8")


def as_text(data: bytes) -> str:
    """Decode source code, with every kind of line end as a newline."""
    return _with_newlines(decode(data))


def read_text(path: Path, limit: Limit | None = None) -> str:
    return as_text(read_within(path, limit) if limit else path.read_bytes())


def read_document(path: Path, limit: Limit | None = None) -> str:
    return _with_newlines(decode_document(read_within(path, limit) if limit else path.read_bytes()))


def append_text(path: Path, text: str) -> None:
    """Add to a document in its own encoding and line ends, as far as that encoding can hold the text."""
    data = path.read_bytes() if path.exists() else b""
    present = decode_document(data)
    text = "\n" * bool(present and not present.endswith(("\n", "\r"))) + text
    text = text.replace("\n", "\r\n") if "\r\n" in present else text
    with path.open("ab") as file:
        file.write(text.encode(encoding_of(data, present), errors="backslashreplace"))


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
