"""Times a plan of independent tasks on several jobs, beside the same plan on one.

`python -m benchmarks.jobs`. README.md has the method.
"""

import contextlib
import itertools
import json
import subprocess
import sys
import time
import venv
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.hooks import CHECKOUT, Project, project
from benchmarks.releases import Release
from loopctl.workspace.json_values import table

_AGENT_SECONDS = 30
_AGENT = f"""\
sleep {_AGENT_SECONDS}
name=$LOOPCTL_TASK plan=IMPLEMENTATION_PLAN.md
printf 'def double(number: int) -> int:\\n    return 2 * number\\n' > src/click/$name.py
sed "s/\\[ \\] $name\\$/[x] $name/" $plan > ticked && mv ticked $plan
"""
_ADDING_A_TEST = """\
printf 'from click.%s import double\\n\\n\\n' $name > tests/test_$name.py
printf 'def test_double():\\n    assert double(2) == 4\\n' >> tests/test_$name.py
"""
# Without bytecode, the suite takes as long in a new worktree as in an old one.
_TESTS = "PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=src python -m pytest -q -W ignore"
_NO_TYPE_CHECKER = ("--checker", "ast-grep")
_COMMIT = "git init -q && git add -A && git commit -qm start"
_SAMPLE_SECONDS = 1


class Case(NamedTuple):
    tasks: int
    jobs: int
    adds_tests: bool = False
    has_checkers: bool = True
    target: str = ""


_CASES = (
    Case(8, 4, has_checkers=False, target="3"),
    Case(32, 8, has_checkers=False, target="6"),
    Case(8, 4),
    Case(32, 8, adds_tests=True),
)


@dataclass(frozen=True)
class Night:
    seconds: float
    megabytes: float
    suite_seconds: float
    stages: Counter[str]
    """The jobs' seconds in each stage, added up."""


def click_environment() -> Path:
    """Return an environment with click's own tools. loopctl's would show the checkers this whole checkout."""
    folder = CHECKOUT / ".tools/click-environment"
    if not (folder / "bin/ruff").exists():
        venv.create(folder, with_pip=True, symlinks=True)
        install = ["-m", "pip", "install", "--quiet", "--constraint", CHECKOUT / "constraints.txt"]
        subprocess.run([folder / "bin/python", *install, "pytest", "mypy", "ruff"], check=True)
    return folder


def night(case: Case) -> Night:
    tasks, jobs = case.tasks, case.jobs
    with project() as place:
        _fill(place, tasks, _AGENT + _ADDING_A_TEST * case.adds_tests)
        suite_seconds = min(place.timed(["/bin/sh", "-c", _TESTS])[0] for _ in range(2))
        agent = f"sh {place.root.parent}/agent.sh"
        command = ["loopctl", "run", f"--jobs={jobs}", "--test-command", _TESTS, "--agent-command", agent]
        command += () if case.has_checkers else _NO_TYPE_CHECKER
        began, peak = time.perf_counter(), 0.0
        with subprocess.Popen(command, cwd=place.root, env=place.env, stdout=subprocess.DEVNULL) as runner:
            while runner.poll() is None:
                peak = max(peak, _megabytes(place))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    runner.wait(_SAMPLE_SECONDS)
        seconds = time.perf_counter() - began
        commits = int(place.timed(["git", "rev-list", "--count", "HEAD"])[1]) - 1
        if (runner.returncode, commits) != (0, tasks):
            raise SystemExit(
                f"{tasks} tasks on {jobs} job(s) gave exit {runner.returncode}, {commits} commits."
            )
        print(f"{tasks} tasks on {jobs} job(s): {seconds:.0f} s", file=sys.stderr)
        return Night(seconds, peak, suite_seconds, _stages(place))


def _fill(place: Project, tasks: int, agent: str) -> None:
    plan = "".join(f"- [ ] part_{number}\n" for number in range(tasks))
    own = {"IMPLEMENTATION_PLAN.md": plan, ".gitignore": "__pycache__/\n", "../agent.sh": agent}
    own["../.gitconfig"] = "[user]\nname = Test\nemail = test@example.com\n"
    for path, text in (Release("pip", "click", "8.1.8").texts | own).items():
        (place.root / path).parent.mkdir(parents=True, exist_ok=True)
        (place.root / path).write_text(text)
    del place.env["CLAUDE_CODE_SESSION_ID"]
    environment = click_environment()
    place.env |= {"VIRTUAL_ENV": str(environment), "PATH": f"{environment}/bin:{place.env['PATH']}"}
    subprocess.run(_COMMIT, shell=True, cwd=place.root, env=place.env, check=True)


def _megabytes(place: Project) -> float:
    total = 0
    for process in place.processes():
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


def _stages(place: Project) -> Counter[str]:
    seconds, last = Counter[str](), dict[str, tuple[str, float]]()
    [journal] = place.root.parent.glob("state/projects/*/loops/*/journal.jsonl")
    for event in map(json.loads, journal.read_text().splitlines()):
        for job, patch in table(table(event["patch"].get("crew")).get("jobs")).items():
            if patch is None or "stage" in table(patch):
                stage, since = last.get(job, ("", event["at"]))
                seconds[stage] += event["at"] - since
                last[job] = (str(table(patch).get("stage", "")), event["at"])
    return seconds


def _alone(place_in_line: int, case: Case) -> Night:
    # A lone job is idle most of the time, so these nights share the machine, and begin apart.
    time.sleep(place_in_line * _AGENT_SECONDS / len(_CASES))
    return night(case._replace(jobs=1))


def main() -> None:
    together = [night(case) for case in _CASES]
    with ThreadPoolExecutor() as pool:
        alone = list(pool.map(_alone, itertools.count(), _CASES))
    columns = "Tasks|Each adds|Jobs|Judged by|One job, s|All jobs, s|Sooner|Target|Peak MB|Landing|Queueing"
    print(f"|{columns}|\n|{'---|' * (columns.count('|') + 1)}")
    for case, one, many in zip(_CASES, alone, together, strict=True):
        landing, total = many.stages["judging"] + many.stages["landing"], sum(many.stages.values())
        cells = (
            *(case.tasks, "a module and a test" if case.adds_tests else "a module", case.jobs),
            "tests and checkers" if case.has_checkers else "tests",
            *(f"{one.seconds:.0f}", f"{many.seconds:.0f}", f"{one.seconds / many.seconds:.2f} times"),
            *(case.target, f"{many.megabytes:.0f} (one job: {one.megabytes:.0f})"),
            f"{landing / total:.0%} ({landing / case.tasks:.1f} s each)",
            f"{many.stages['queued'] / total:.0%}",
        )
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print(f"The suite alone took {min(one.suite_seconds for one in alone):.1f} s.")


if __name__ == "__main__":
    main()
