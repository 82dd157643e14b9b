"""Times the report of a long loop, to make and to open, against git's own output and a short loop's page.

python -m benchmarks.report [FOLDER]   # with a folder, the loops and pages are kept there, and used again
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import sync_playwright

_SIZES = ((50, 30), (500, 300))
_RUNS = 5
# Each turn writes one module of 120 lines anew, which imports another. Every tenth is a route.
_AGENT = """
import pathlib, sys
counter = pathlib.Path("../turn")
turn = int(counter.read_text()) if counter.exists() else 0
counter.write_text(str(turn + 1))
n = turn % int(sys.argv[1])
head = f"from app import part{n + 1}\\n\\n" * (n % 10 < 9) + f'@web.get("/{n}")\\n' * (n % 10 == 0)
terms = [k * (turn if k % 3 else 1) for k in range(40)]
body = "".join(f"def step{k}(text):\\n    return int(text) + {term}\\n\\n" for k, term in enumerate(terms))
pathlib.Path(f"app/part{n}.py").write_text(head + body + "eval(head)\\n" * (turn % 7 == 0))
print(f"Rewrote part {n}.")
"""


def run_loop(base: Path, iterations: int, files: int) -> Callable[[str], object]:
    """Returns a way to run commands in its project."""
    project = base / "project"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {"PATH": path, "HOME": str(base), "LOOPCTL_HOME": str(base / "state")}

    def shell(command: str) -> object:
        return subprocess.run(
            command, shell=True, cwd=project, env=env, check=True, stdout=subprocess.DEVNULL
        )

    if not project.exists():
        (project / "app").mkdir(parents=True)
        (project / "app/__init__.py").write_text("")
        (base / "agent.py").write_text(_AGENT)
        (base / ".gitconfig").write_text("[user]\nname = a\nemail = a@example.com\n")
        flags = "--task Rewrite. --zero-security --checker ast-grep --stagnation-limit 0"
        shell("git init -q && git add . && git commit -qm start")
        # The agent commits too, so that git has every iteration to show.
        agent = f"python ../agent.py {files} && git add . && git commit -qm turn"
        shell(f"loopctl run {iterations} {flags} --no-commit --agent-command '{agent}'; test $? = 4")
    return shell


def median_seconds(action: Callable[[], object]) -> float:
    times: list[float] = []
    for _ in range(_RUNS):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def measure(base: Path, iterations: int, files: int) -> dict[str, float]:
    shell, page_file = run_loop(base, iterations, files), base / "report.html"
    commands = ("git log --patch", "loopctl status", "loopctl report", "loopctl report --markdown")
    figures = {command: median_seconds(lambda command=command: shell(command)) for command in commands}
    figures["loopctl report --html"] = median_seconds(
        lambda: shell("loopctl report --html - >../report.html")
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        figures["open and paint"] = median_seconds(lambda: (page.goto(page_file.as_uri()), page.screenshot()))
    return figures | {"page, MB": page_file.stat().st_size / 1e6}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()
        short, long = (measure(folder / str(iterations), iterations, files) for iterations, files in _SIZES)
    print(f"{'median seconds':28}{'short':>8}{'long':>8}{'long/short':>12}{'long/status':>13}")
    for name, value in long.items():
        against = "" if "MB" in name else f"{value / long['loopctl status']:.1f}"
        print(f"{name:28}{short[name]:8.2f}{value:8.2f}{value / short[name]:12.1f}{against:>13}")


if __name__ == "__main__":
    main()
