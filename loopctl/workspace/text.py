"""Reads text files as people really save them."""

import codecs
from pathlib import Path

# The UTF-32 marks come first because one of them begins with a UTF-16 mark.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """Never fails, drops a byte order mark, and leaves line ends alone."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    if len(data) % 2 == 0 and (zeros := data.count(0)) > len(data) // 4:
        # UTF-16 without a mark: in Latin text, every other byte is zero.
        for high_bytes, encoding in ((data[1::2], "utf-16-le"), (data[::2], "utf-16-be")):
            if high_bytes.count(0) == zeros:
                return data.decode(encoding, errors="replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Text with any valid multi-byte character is UTF-8 with damage; the rest is Windows' default.
        is_legacy = data.decode(errors="ignore").isascii()
        return data.decode("cp1252" if is_legacy else "utf-8", errors="replace")


def as_text(data: bytes) -> str:
    """Decoded, with every kind of line end as a newline."""
    return decode(data).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return as_text(path.read_bytes())


def append_text(path: Path, text: str) -> None:
    """In the file's own encoding and line ends, as far as that encoding can hold the text."""
    data = path.read_bytes() if path.exists() else b""
    present = decode(data)
    text = "\n" * bool(present and not present.endswith(("\n", "\r"))) + text
    text = text.replace("\n", "\r\n") if "\r\n" in present else text
    encodings = ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
    fits = (name for name in encodings if data.endswith(present.encode(name, errors="replace")))
    with path.open("ab") as file:
        file.write(text.encode(next(fits, "utf-8"), errors="backslashreplace"))
