"""Runs a loop over a trivial agent, and compares its last iterations with its first.

python -m benchmarks.long_run [ITERATIONS]
"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import psutil

_AGENT = 'echo "count = $(git rev-list --count HEAD)" > count.py; echo Counted.'
_WARM_UP = 10


def processes_of(home: str) -> list[psutil.Process]:
    found: list[psutil.Process] = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            found += [process] * (process.environ().get("LOOPCTL_HOME") == home)
    return found


def megabytes(process: psutil.Process) -> float:
    return process.memory_info().rss / 1e6


def compare(name: str, values: Sequence[float]) -> None:
    tenth = max(1, len(values) // 10)
    first, last = statistics.median(values[_WARM_UP:][:tenth]), statistics.median(values[-tenth:])
    print(f"{name:24}{first:10.2f}{last:10.2f}{last / first:10.2f}")


def main() -> None:
    iterations = sys.argv[1] if sys.argv[1:] else "500"
    with tempfile.TemporaryDirectory() as scratch:
        project, home = Path(scratch, "project"), f"{scratch}/state"
        project.mkdir()
        (project / "count.py").write_text("count = 0\n")
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "LOOPCTL_HOME": home}
        first = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm start"
        subprocess.run(first, shell=True, cwd=project, env=env, check=True)
        flags = ["--task", "Count.", "--no-new-errors", "--agent-command", _AGENT, "--output", "json"]
        command = [sys.executable, "-m", "loopctl", "run", iterations, *flags]
        moments: list[float] = []
        sizes: list[tuple[float, float]] = []
        daemon = None
        with subprocess.Popen(command, cwd=project, env=env, stdout=subprocess.PIPE) as runner:
            for event in map(json.loads, runner.stdout or ()):
                if event["event"] == "iteration":
                    daemon = daemon or next(
                        p for p in processes_of(home) if "loopctl.cli.daemon" in p.cmdline()
                    )
                    moments.append(event["at"])
                    sizes.append((megabytes(psutil.Process(runner.pid)), megabytes(daemon)))
        time.sleep(5)
        left = len(processes_of(home))
    print(f"{len(moments)} iterations, exit code {runner.returncode}, {left} processes left")
    print(f"{'median of a tenth':24}{'first':>10}{'last':>10}{'ratio':>10}")
    compare("seconds an iteration", [later - earlier for earlier, later in pairwise(moments)])
    compare("runner, MB", [size for size, _ in sizes])
    compare("daemon, MB", [size for _, size in sizes])


if __name__ == "__main__":
    main()
