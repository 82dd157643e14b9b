"""Reading and changing the workspace's files. The caller has had the paths approved."""

import os
import stat
from pathlib import Path

from loopctl.workspace import processes
from loopctl.workspace.keys import without_keys
from loopctl.workspace.text import decode_document, encoding_of

MOST_OUTPUT = 30_000
_LARGEST_FILE = 20 << 20
_MOST_LINES = 300
_SEARCH_SECONDS = 60
_GREP = ("git", "-c", "core.quotePath=false", "grep", "--no-index", "--exclude-standard", "--no-color", "-nI")


class ToolError(Exception):
    """Goes back to the model, which can try something else."""


def bounded(text: str) -> str:
    """Cut a long text to its start and its end, which is where commands say what matters."""
    if len(text) <= MOST_OUTPUT:
        return text
    head, tail = text[: MOST_OUTPUT // 3], text[-2 * MOST_OUTPUT // 3 :]
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters left out]\n{tail}"


def read_bytes(file: Path) -> bytes:
    info = file.stat()
    if not stat.S_ISREG(info.st_mode):
        raise ToolError("That is not a file. Use list_dir for a folder.")
    if info.st_size > _LARGEST_FILE:
        raise ToolError(f"That file has over {_LARGEST_FILE >> 20} MB. Use search_codebase on it.")
    return file.read_bytes()


def text_of(data: bytes) -> str:
    if "\0" in (text := decode_document(data)):
        raise ToolError("That is a binary file.")
    return text


def read_part(file: Path, start_line: int = 1) -> str:
    lines = without_keys(text_of(read_bytes(file))).replace("\r\n", "\n").split("\n")
    text = "\n".join(lines[start_line - 1 :])
    if len(text) <= MOST_OUTPUT:
        return text or f"[nothing: the file has {len(lines) - (not lines[-1])} line(s)]"
    part = text[:MOST_OUTPUT].rpartition("\n")[0] or text[:MOST_OUTPUT]
    following = start_line + part.count("\n") + 1
    return f"{part}\n[cut: read on with start_line={following}, of {len(lines)} lines]"


def edited(data: bytes, old: str, new: str) -> bytes:
    """Return the file with `old` replaced by `new`, in its own encoding and line ends."""
    text = text_of(data)
    if "\r\n" in text and "\r" not in old + new:
        crlf = old.replace("\n", "\r\n")
        old, new = (crlf, new.replace("\n", "\r\n")) if crlf in text else (old, new)
    if (first := text.find(old)) < 0:
        raise ToolError("old_string is not in the file. Read the file, and copy the text exactly.")
    if text.find(old, first + 1) >= 0:
        raise ToolError(
            f"old_string is there {max(2, text.count(old))} times. Add lines around it, to make it unique."
        )
    encoding = encoding_of(data, text)
    if (whole := data.decode(encoding, "replace")).encode(encoding, "replace") == data:
        try:
            return (whole.removesuffix(text) + text.replace(old, new)).encode(encoding)
        except UnicodeEncodeError as error:
            raise ToolError(f"The file is in {encoding}, which lacks a character of new_string.") from error
    if data.count(old.encode()) != 1:
        raise ToolError("The file's encoding is damaged there. Replace it with write_file.")
    return data.replace(old.encode(), new.encode())


def write(file: Path, data: bytes) -> None:
    """Write the file atomically, through a link, and with the permissions that it had."""
    file = Path(os.path.realpath(file))
    file.parent.mkdir(parents=True, exist_ok=True)
    scratch = file.with_name(f".loopctl-{os.getpid()}")
    try:
        with scratch.open("xb") as stream:
            stream.write(data)
        if file.exists():
            scratch.chmod(stat.S_IMODE(file.stat().st_mode))
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)


def list_folder(folder: Path) -> str:
    with os.scandir(folder) as entries:
        names = sorted(e.name + ("@" if e.is_symlink() else "/" if e.is_dir() else "") for e in entries)
    return _some(names, "entries") or "[empty]"


def search(root: Path, pattern: str, path: Path) -> str:
    """Search with git's grep: it needs no repository, heeds ignore files and follows no link."""
    if not path.exists():
        raise ToolError("There is no such file or folder.")
    skipped = [f":(exclude,glob)**/{name}/**" for name in ("node_modules", ".venv", "__pycache__")]
    where = ["--", f":(literal){os.path.relpath(os.path.realpath(path), root)}", *skipped]
    for syntax in ("-P", "-E"):
        ran = processes.run([*_GREP, syntax, "-e", pattern, *where], root, _SEARCH_SECONDS)
        if ran.code in (0, 1):
            matches = [line[:300] for line in without_keys(ran.output).splitlines()]
            return _some(matches, "matches") or "No line matches."
        if ran.code is None or "USE_LIBPCRE" not in ran.output:
            raise ToolError(f"The search failed: {ran.output.strip()[:300] or 'it took too long'}")
    raise ToolError("The search failed.")


def _some(lines: list[str], what: str) -> str:
    rest = [f"[and {len(lines) - _MOST_LINES:,} more {what}]"] * (len(lines) > _MOST_LINES)
    return bounded("\n".join([*lines[:_MOST_LINES], *rest]))
