"""Runs `go test` with `-json`, and prints what it would have printed. `toolkit/recorder.py` loads this."""

import json
import os
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from loopctl.toolkit.recorder import Recording

RESULT = re.compile(rb'\{(?!.*"Action":"(?:build-)?output")')
_PACKAGE = '{{.ImportPath}}\t{{.Dir}}\t{{join .IgnoredGoFiles "/"}}'


def rewrite(arguments: list[str]) -> list[str] | None:
    """Return the arguments with which every test runs and is reported."""
    at = len(_chdir(arguments))
    if arguments[at : at + 1] != ["test"] or _flags(arguments) & {"c", "n", "h", "help", "list", "fuzz"}:
        return None
    at += 1 + len(_chdir(arguments[at + 1 :]))
    rest = [word for word in arguments[at:] if not re.fullmatch(r"--?(?:test\.)?failfast(?:=.*)?", word)]
    # The cache does not see all that a test depends on, such as a program that it starts.
    return [*arguments[:at], "-json", "-count=1", "-failfast=false", *rest]


def _chdir(arguments: list[str]) -> list[str]:
    """Return the -C flag and its folder. Go takes that only as the first flag."""
    first = "".join(arguments[:1])
    return arguments[: 2 if first == "-C" else int(first.startswith("-C="))]


def _flags(arguments: list[str]) -> set[str]:
    return {word.lstrip("-").partition("=")[0] for word in arguments if word.startswith("-")}


def record(recording: "Recording", given: list[str]) -> dict[str, Any]:
    """Show the run, and return the folder and the ignored files of each package that was tested."""
    flags = _flags([*given, *os.environ.get("GOFLAGS", "").split()])
    printer = _Printer(is_verbose=bool(flags & {"v", "bench"}))
    for line, is_kept in recording.lines():
        event = _event(line)
        text = printer.text(event, is_kept=is_kept) if event else ""
        recording.show(text.encode() if event and "json" not in flags else line, as_error=not event)
    chdir = _chdir(given) or _chdir(given[1:])
    files = [word for word in given if word.endswith(".go")]
    names = files or sorted(printer.packages)
    listed = recording.ask("list", *chdir, "-e", "-find", "-f", _PACKAGE, *names) if names else ""
    return {"packages": [line.split("\t") for line in listed.splitlines()]}


class _Printer:
    """Turns the events back into what `go test` prints, for a script that reads it."""

    def __init__(self, *, is_verbose: bool) -> None:
        self.packages: set[str] = set()
        self._is_verbose = is_verbose
        self._held: dict[str, dict[str, list[str]]] = {}

    def text(self, event: dict[str, Any], *, is_kept: bool) -> str:
        package, test, output = (event.get(key, "") for key in ("Package", "Test", "Output"))
        self.packages.update(filter(None, [package]))
        if self._is_verbose or not package or (output and not is_kept):
            return output
        held, action = self._held.setdefault(package, {}), event.get("Action")
        if output and not output.startswith("=== "):
            held.setdefault(test, []).append(output)
        elif test and action in ("pass", "skip"):
            held.pop(test, None)
        elif not test and action in ("pass", "skip", "fail"):
            own = self._held.pop(package).pop("", [])
            rest = [line for lines in held.values() for line in lines]
            return "".join([*rest, *own] if action == "fail" else own[-1:])
        return ""


def _event(line: bytes) -> dict[str, Any] | None:
    try:
        return json.loads(line) if line.startswith(b"{") else None
    except ValueError:
        return None
