"""Measures the processor time that loopctl itself takes: for an iteration of a run, and for the status line.

`python -m benchmarks.own_cost [REVISION]` compares the first with that commit's. README.md has the method.
"""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.hooks import CHECKOUT, Project, project
from benchmarks.speed import at_most, medians

_EARLIER = "87d1e2f"
_WARM_UP, _MEASURED, _ROUNDS = 2, 10, 3
_LOOPCTL = str(Path(sys.executable).with_name("loopctl"))
# The benchmark reads the clocks and does the agent's work while this waits, so little of it is counted.
_AGENT = ': > "$HOME/ready"; read line < "$HOME/go"; echo Added.'


@contextlib.contextmanager
def _run(place: Project, copies: int, iterations: int, *more: str) -> Generator[subprocess.Popen[bytes]]:
    """Keep a run on so many copies of rich. Its first agent is waiting when the block begins."""
    for number in range(copies):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / ".tools/rich/rich", place.root / f"rich{number}", ignore=ignored)
    (place.root / ".gitignore").write_text("__pycache__/\n*.log\n.env\nbuild/\ndist/\n")
    (place.root / "build").mkdir()
    (place.root / "build/rich.whl").write_text("Built.\n")
    (place.root / ".env").write_text("PORT=8000\n")
    (place.root / "PLAN.md").write_text("".join(f"- [ ] Add N{number}\n" for number in range(20)))
    user = "git config user.name a && git config user.email a@example.com"
    start = f'git init -q && {user} && git add -A && git commit -qm start && mkfifo "$HOME/go"'
    subprocess.run(start, shell=True, cwd=place.root, env=place.env, check=True)
    # The checks are given next to nothing to do, so that what is left is loopctl's own work.
    flags = [
        "--plan",
        "PLAN.md",
        "--check",
        "true",
        "--checker",
        "ast-grep",
        "--path",
        "rich0/errors.py",
        "--agent-command",
        _AGENT,
    ]
    command = [sys.executable, "-m", "loopctl", "run", str(iterations), *flags, *more]
    with (place.root.parent / "output").open("w") as output:
        runner = subprocess.Popen(command, cwd=place.root, env=place.env, stdout=output, stderr=output)
    try:
        _wait_for_agent(place, runner)
        yield runner
    finally:
        runner.terminate()
        runner.wait()


def _wait_for_agent(place: Project, runner: subprocess.Popen[bytes]) -> None:
    while not (ready := place.root.parent / "ready").exists():
        if runner.poll() is not None:
            raise SystemExit(f"The run ended early:\n{ready.with_name('output').read_text()}")
        time.sleep(0.02)
    ready.unlink()


def _do_task(place: Project, number: int) -> None:
    with (place.root / "rich0/errors.py").open("a") as module:
        module.write(f"N{number} = 1\n")
    plan = place.root / "PLAN.md"
    plan.write_text(plan.read_text().replace("[ ]", "[x]", 1))
    (place.root.parent / "go").write_text("\n")


def _spent(place: Project) -> float:
    """Return the processor time of the loop's processes, with that of the children that they have reaped."""
    return sum(sum(process.cpu_times()[:4]) for process in place.processes())


def iteration_seconds(source: Path, copies: int) -> float:
    """Return what an iteration costs the loopctl in that folder, once it is under way."""
    with project() as place:
        place.env["PYTHONPATH"] = str(source)
        count, readings = _WARM_UP + _MEASURED, list[float]()
        with _run(place, copies, count + 1) as runner:
            for number in range(count):
                if number == _WARM_UP:
                    readings.append(_spent(place))
                _do_task(place, number)
                _wait_for_agent(place, runner)
            readings.append(_spent(place))
        if int(place.timed(["git", "rev-list", "--count", "HEAD"])[1]) != count + 1:
            raise SystemExit(f"The loopctl in {source} did not make one commit for each iteration.")
    return (readings[1] - readings[0]) / _MEASURED


def _processor_seconds(place: Project, folder: Path, command: Sequence[str], expected: str) -> float:
    with subprocess.Popen(command, cwd=folder, env=place.env, stdout=subprocess.PIPE, text=True) as process:
        said = process.stdout.read() if process.stdout else ""
        usage = os.wait4(process.pid, 0)[2]
    if " ".join(said.split()[:2]) != expected:
        raise SystemExit(f"{command} should have said {expected!r}, and said: {said}")
    return usage.ru_utime + usage.ru_stime


def _compare_line(place: Project, case: str, expected: str, folder: str = ".") -> None:
    timer = partial(_processor_seconds, place, place.root / folder)
    line, bare = [_LOOPCTL, "status", "--line"], [sys.executable, "-c", "pass"]
    ours, theirs = medians(21, partial(timer, line, expected), partial(timer, bare, ""))
    at_most(f"`status --line` {case}, against a bare Python", ours, theirs, 3)


def status_lines() -> None:
    with project() as place:
        _compare_line(place, "with no loop", "")
        with _run(place, 1, 1) as runner:
            _compare_line(place, "in a run", "loop running")
            _compare_line(place, "in a subfolder", "loop running", "rich0")
            runner.kill()
        _compare_line(place, "after the runner was killed", "loop interrupted")
        place.timed([_LOOPCTL, "cancel-loop"])
        _compare_line(place, "after the end", "loop cancelled")
    with project() as place, _run(place, 1, 1, "--jobs", "2"):
        _compare_line(place, "in a job's worktree", "loop running", "../project.loopctl/job-1")


def iterations(revision: str) -> None:
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", revision, "loopctl"], cwd=CHECKOUT)
        subprocess.run(["tar", "-x"], input=archive, cwd=earlier, check=True)
        ours: list[float] = []
        for copies, name, target in ((1, "rich", 0.5), (10, "ten copies of rich", None)):
            sources = [CHECKOUT, Path(earlier)] * _ROUNDS
            seconds = [iteration_seconds(source, copies) for source in sources]
            ours.append(1000 * statistics.mean(seconds[::2]))
            at_most(
                f"An iteration in {name}, against {revision}",
                ours[-1],
                1000 * statistics.mean(seconds[1::2]),
                target,
            )
    at_most("An iteration in ten copies of rich, against one", ours[1], ours[0], 10)


if __name__ == "__main__":
    print("| Case | loopctl, ms | Alternative, ms | Result | Target | |\n|---|--:|--:|---|---|---|")
    status_lines()
    iterations(sys.argv[1] if sys.argv[1:] else _EARLIER)
