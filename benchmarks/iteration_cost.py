"""Times the judging of a response beside an earlier loopctl's, and beside one run of the tests.

`python -m benchmarks.iteration_cost CHECKOUT`, which has a `.venv` of its own. README.md has the method.
"""

import itertools
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.hooks import CHECKOUT, project
from benchmarks.releases import Release
from benchmarks.speed import at_most, medians, row

_TESTS = "PYTHONPATH=src python -m pytest -q -W ignore"
_CODE, _TEST = "src/click/_textwrap.py", "tests/test_parser.py"
_ROUNDS = 9


def serve() -> None:
    """Keep a loop on click. For each line of input, change the files that it names and print Stop's time."""
    with project() as place:
        place.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        for path, text in Release("pip", "click", "8.1.8").texts.items():
            (place.root / path).parent.mkdir(parents=True, exist_ok=True)
            (place.root / path).write_text(text)
        place.start("--no-new-failures", "--test-command", _TESTS, "--checker", "ast-grep")
        for number, line in zip(itertools.count(), sys.stdin):
            for path in line.split():
                with (place.root / path).open("a") as file:
                    file.write(
                        f"\n\ndef test_{number}():\n    assert len('a') == 1\n"
                        if path == _TEST
                        else f"N{number} = 1\n"
                    )
            place.hook("PostToolUse", ".*", tool_name="Edit")
            before = _processor_seconds()
            if line.strip():
                place.hook("Stop", "CONTINUE", last_assistant_message="Changed a file.")
            else:
                # Bytecode that was left behind would speed up this loop's tests, and not the other's.
                place.timed(["/bin/sh", "-c", f"PYTHONDONTWRITEBYTECODE=1 {_TESTS}"])
            print(_processor_seconds() - before, flush=True)


def _processor_seconds() -> float:
    """Return the time that the children which have ended took, with all that they waited for."""
    return os.times().children_user + os.times().children_system


def _timed(server: subprocess.Popen[str], *paths: str) -> float:
    assert server.stdin
    assert server.stdout
    print(*paths, file=server.stdin, flush=True)
    return float(server.stdout.readline())


def _server(checkout: Path) -> subprocess.Popen[str]:
    # This file is run with the other checkout's packages, so that its hooks are the ones that are timed.
    program = f"import runpy; runpy.run_path({__file__!r})['serve']()"
    command = [checkout / ".venv/bin/python", "-c", program]
    return subprocess.Popen(command, cwd=checkout, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def main(earlier: Path) -> None:
    with _server(CHECKOUT) as ours, _server(earlier) as theirs:
        changes = itertools.product([(_CODE, _TEST), (_CODE,)], (ours, theirs))
        timers = [partial(_timed, server, *paths) for paths, server in changes]
        test, test_before, code, code_before, suite = medians(
            _ROUNDS, *timers, partial(_timed, ours), warm_up=1
        )
    print("| Case | loopctl, ms | Alternative, ms | Result | Target | |\n|---|--:|--:|---|---|---|")
    at_most("Stop after a change to code, against the earlier loopctl", code, code_before, 1.1)
    added = (test - test_before) / suite
    case = "What Stop has gained after a change to tests, against a run of them"
    row(case, test - test_before, suite, f"{added:.2f} times", "at most 1", added <= 1)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
