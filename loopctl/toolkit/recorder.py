"""Stands in for a test runner: runs its tests so that each is reported, and keeps a log of the run.

It runs as a script, so it imports only the standard library. Its arguments are the runner's own recorder,
the shim that started it, the real program, and then the program's arguments. The runner's recorder, which
keeps to the standard library too, defines:

- `rewrite(arguments)`, which returns the arguments to run instead, or None if these run no tests;
- `RESULT`, a pattern for the lines that must be logged however long the output is;
- `record(recording, arguments)`, which shows the output, and returns facts for the log's reader.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import IO

_LONGEST_LINE = 1 << 20
_MOST_OUTPUT = 32 << 20
"""Past this, only results are kept."""


class Recording:
    """One run of the real program."""

    process: subprocess.Popen[bytes]

    def __init__(self, program: str, command: list[str], log: IO[bytes], result: re.Pattern[bytes]) -> None:
        self._program, self._command, self._log, self._result = program, command, log, result

    def lines(self) -> Iterator[tuple[bytes, bool]]:
        """Start the tests, and yield each line that they print with whether it went into the log."""
        # One pipe keeps the order of the runner's own lines and those of the tests.
        argv, size = [self._program, *self._command], 0
        self.process = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        while self.process.stdout and (line := self.process.stdout.readline(_LONGEST_LINE)):
            is_kept = size < _MOST_OUTPUT or (size < 4 * _MOST_OUTPUT and bool(self._result.match(line)))
            size += self._log.write(line) if is_kept else 0
            yield line, is_kept

    def show(self, data: bytes, *, as_error: bool = False) -> None:
        stream = sys.stderr if as_error else sys.stdout
        stream.buffer.write(data)
        stream.buffer.flush()

    def ask(self, *arguments: str) -> str:
        """Run the real program with other arguments, and return what it prints."""
        argv = [self._program, *arguments]
        return os.fsdecode(subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True).stdout)


def main(recorder: str, shim: str, program: str, *arguments: str) -> int:
    runner = ModuleType("runner")
    SourceFileLoader("runner", recorder).exec_module(runner)
    if (command := runner.rewrite(list(arguments))) is None:
        os.execv(program, [program, *arguments])
    # A test that runs the program itself must get the real one, and no other runner may report.
    shims, name = os.path.split(shim)
    os.environ["PATH"] = os.pathsep.join(each for each in os.get_exec_path() if each != shims)
    del os.environ["LOOPCTL_REPORTS"]
    plugins = os.environ.get("PYTEST_PLUGINS", "").split(",")
    os.environ["PYTEST_PLUGINS"] = ",".join(each for each in plugins if not each.startswith("loopctl_"))
    with tempfile.NamedTemporaryFile(dir=shims, suffix=f".{name}-log", delete=False) as log:
        recording = Recording(program, command, log, runner.RESULT)
        facts = runner.record(recording, list(arguments))
    code = recording.process.wait()
    with open(f"{log.name}.end", "w") as end:
        json.dump({"code": code, **facts}, end)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
