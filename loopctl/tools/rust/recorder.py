"""Runs `cargo test` so that it names every test and its program. `toolkit/recorder.py` loads this."""

import os
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from loopctl.toolkit.recorder import Recording

RESULT = re.compile(rb"\{|test |running \d|failures:|\s+(?:Running|Doc-tests) ")
_VALUED = ("--color", "--config", "-Z", "-C")


def rewrite(arguments: list[str]) -> list[str] | None:
    """Return the arguments with which every test runs and is reported."""
    words = zip(["", *arguments], arguments, strict=False)
    at = next((at for at, (last, w) in enumerate(words) if w[:1] not in "-+" and last not in _VALUED), 0)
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


def record(recording: "Recording", given: list[str]) -> dict[str, str]:
    """Show the run, and return the folder of its workspace."""
    os.environ.update(CARGO_TERM_QUIET="false", RUST_TEST_NOCAPTURE="0")
    for line, _ in recording.lines():
        if not line.startswith(b'{"reason":'):
            recording.show(line)
    manifest = re.search(r"--manifest-path[=\0]([^\0]+)", "\0".join(given))
    toolchain = [word for word in given[:1] if word.startswith("+")]
    options = ["--workspace", "--message-format=plain"]
    options += [f"--manifest-path={manifest[1]}"] if manifest else []
    workspace = os.path.dirname(recording.ask(*toolchain, "locate-project", *options).rstrip("\n"))
    return {"workspace": workspace or os.getcwd()}
