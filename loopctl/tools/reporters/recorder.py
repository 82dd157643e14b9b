"""Stands in for `go` or `cargo`: runs the tests so that each is reported, and keeps a log of the run.

It runs as a script, so it imports only the standard library. Its arguments are the folder that holds the
stand-ins, the tool's name, the real program, and then the tool's own.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, Any

_LONGEST_LINE = 1 << 20
_MOST_OUTPUT = 32 << 20
"""Past this, only results are kept."""
_RESULT = re.compile(
    rb'\{(?!.*"Action":"(?:build-)?output")|test |running \d|failures:|\s+(?:Running|Doc-tests) '
)
_CARGO_VALUED = ("--color", "--config", "-Z", "-C")
_PACKAGE = '{{.ImportPath}}\t{{.Dir}}\t{{join .IgnoredGoFiles "/"}}'


def main(stand_ins: str, tool: str, program: str, *arguments: str) -> int:
    # A test that runs the tool itself must get the real one.
    path = os.pathsep.join(each for each in os.get_exec_path() if each != stand_ins)
    command = (_go_command if tool == "go" else _cargo_command)(list(arguments))
    if command is None:
        os.execv(program, [program, *arguments])
    os.environ["PATH"] = path
    with tempfile.NamedTemporaryFile(dir=stand_ins, suffix=f".{tool}-log", delete=False) as log:
        code, facts = (_go if tool == "go" else _cargo)(program, command, list(arguments), log)
    with open(f"{log.name}.end", "w") as end:
        json.dump({"code": code, **facts}, end)
    return code if code >= 0 else 128 - code


def _go_command(arguments: list[str]) -> list[str] | None:
    at = len(_chdir(arguments))
    if arguments[at : at + 1] != ["test"] or _go_flags(arguments) & {"c", "n", "h", "help", "list", "fuzz"}:
        return None
    at += 1 + len(_chdir(arguments[at + 1 :]))
    rest = [word for word in arguments[at:] if not re.fullmatch(r"--?(?:test\.)?failfast(?:=.*)?", word)]
    # The cache does not see all that a test depends on, such as a program that it starts.
    return [*arguments[:at], "-json", "-count=1", "-failfast=false", *rest]


def _chdir(arguments: list[str]) -> list[str]:
    """Go takes -C only as the first flag."""
    first = "".join(arguments[:1])
    return arguments[: 2 if first == "-C" else int(first.startswith("-C="))]


def _go_flags(arguments: list[str]) -> set[str]:
    return {word.lstrip("-").partition("=")[0] for word in arguments if word.startswith("-")}


def _go(program: str, command: list[str], given: list[str], log: IO[bytes]) -> tuple[int, dict[str, Any]]:
    flags = _go_flags([*given, *os.environ.get("GOFLAGS", "").split()])
    printer = _GoPrinter(is_verbose=bool(flags & {"v", "bench"}))
    process = _start(program, command)
    for line, is_kept in _lines(process, log):
        event = _event(line)
        text = printer.text(event, is_kept=is_kept) if event else ""
        _show(
            sys.stderr if not event else sys.stdout, text.encode() if event and "json" not in flags else line
        )
    chdir = _chdir(given) or _chdir(given[1:])
    files = [word for word in given if word.endswith(".go")]
    names = files or sorted(printer.packages)
    listed = _ask(program, "list", *chdir, "-e", "-find", "-f", _PACKAGE, *names) if names else ""
    return process.wait(), {"packages": [line.split("\t") for line in listed.splitlines()]}


class _GoPrinter:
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


def _cargo_command(arguments: list[str]) -> list[str] | None:
    words = zip(["", *arguments], arguments, strict=False)
    at = next(
        (at for at, (last, w) in enumerate(words) if w[:1] not in "-+" and last not in _CARGO_VALUED), 0
    )
    idle = r"--no-run|--list|--help|-h|--message-format.*"
    if arguments[at] not in ("test", "t") or any(re.fullmatch(idle, word) for word in arguments):
        return None
    # Each of these leaves out the names of the tests, or mixes their output with the results.
    unwanted = r"\0(?:-q|--quiet|--no-?capture|--no-fail-fast|--format[=\0]terse)(?=\0|$)"
    before, after = (
        re.sub(unwanted, "", "".join(f"\0{word}" for word in part)).split("\0")[1:]
        for part in (arguments[: at + 1], arguments[at + 1 :])
    )
    return [*before, "--no-fail-fast", "--message-format=json-render-diagnostics", *after]


def _cargo(program: str, command: list[str], given: list[str], log: IO[bytes]) -> tuple[int, dict[str, Any]]:
    os.environ.update(CARGO_TERM_QUIET="false", RUST_TEST_NOCAPTURE="0")
    process = _start(program, command)
    for line, _ in _lines(process, log):
        if not line.startswith(b'{"reason":'):
            _show(sys.stdout, line)
    manifest = re.search(r"--manifest-path[=\0]([^\0]+)", "\0".join(given))
    toolchain = [word for word in given[:1] if word.startswith("+")]
    options = [
        "--workspace",
        "--message-format=plain",
        *([f"--manifest-path={manifest[1]}"] if manifest else []),
    ]
    workspace = os.path.dirname(_ask(program, *toolchain, "locate-project", *options).rstrip("\n"))
    return process.wait(), {"workspace": workspace or os.getcwd()}


def _start(program: str, command: list[str]) -> subprocess.Popen[bytes]:
    # One pipe keeps the order of cargo's own lines and those of the tests.
    return subprocess.Popen([program, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def _lines(process: subprocess.Popen[bytes], log: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Each with whether it went into the log."""
    size = 0
    while process.stdout and (line := process.stdout.readline(_LONGEST_LINE)):
        is_kept = size < _MOST_OUTPUT or (size < 4 * _MOST_OUTPUT and bool(_RESULT.match(line)))
        size += log.write(line) if is_kept else 0
        yield line, is_kept


def _event(line: bytes) -> dict[str, Any] | None:
    try:
        return json.loads(line) if line.startswith(b"{") else None
    except ValueError:
        return None


def _show(stream: Any, data: bytes) -> None:
    if data:
        stream.buffer.write(data)
        stream.buffer.flush()


def _ask(*command: str) -> str:
    return os.fsdecode(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
