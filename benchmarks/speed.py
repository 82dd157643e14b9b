"""Times the hooks beside their alternatives, and prints the medians.

python -m benchmarks.speed [idle | pace | rich | mypy | rxjs5 | rxjs7 | django | many | memory ...]
"""

import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.hooks import CHECKOUT, Project, project
from loopctl.checks.cold import find_checkers
from loopctl.model.scope import Scope
from loopctl.toolkit.checker import node, package_folder
from loopctl.workspace.tree import Changes, in_scope, scan

_TOOLS = CHECKOUT / ".tools"
_DJANGO = "django==5.2.20"
_WARM_UP = 5
_EDIT_SECONDS, _STOP_SECONDS = 0.5, 2
# Functions in files around rich's median length, each with a line of its body. Most of rich imports them.
_BODIES = {
    "rich/padding.py": "        return Padding(renderable, pad=(0, 0, 0, level), expand=False)\n",
    "rich/measure.py": "        minimum, maximum = self\n",
    "rich/rule.py": "        width = options.max_width\n",
    "rich/containers.py": "        return iter(self._renderables)\n",
    "rich/control.py": "        return cls(ControlType.BELL)\n",
}
_numbers = itertools.count()
Timer = Callable[[], float]


def medians(rounds: int, *timers: Timer, warm_up: int = _WARM_UP) -> list[float]:
    rows = [[timer() for timer in timers] for _ in range(warm_up + rounds)][warm_up:]
    return [statistics.median(column) * 1000 for column in zip(*rows, strict=True)]


def row(case: str, ours: float, theirs: float, result: str, target: str, is_met: bool | None) -> None:
    verdict = {True: "met", False: "MISSED", None: ""}[is_met]
    print(f"| {case} | {ours:,.1f} | {theirs:,.1f} | {result} | {target} | {verdict} |", flush=True)


def at_most(case: str, ours: float, theirs: float, times: float | None) -> None:
    target, is_met = (f"at most {times:g}", ours <= times * theirs) if times else ("", None)
    row(case, ours, theirs, f"{ours / theirs:.2f} times", target, is_met)


def faster(case: str, ours: float, theirs: float, times: float | None) -> None:
    target, is_met = (f"at least {times:g}", theirs >= times * ours) if times else ("", None)
    row(case, ours, theirs, f"{theirs / ours:.1f} times faster", target, is_met)


def above(case: str, ours: float, theirs: float) -> None:
    row(case, ours, theirs, f"{ours - theirs:+.1f} ms", "at most +20", ours - theirs <= 20)


class Editor:
    """Each edit uses a new undefined name, which the answer must have in it."""

    def __init__(self, place: Project, path: str, old: str = "", new: str = "{}\n") -> None:
        """Without `old`, the new text goes at the end."""
        self._place, self.path, self._old, self._new = place, path, old, new
        self._text = (place.root / path).read_text()
        assert old in self._text

    def write(self) -> str:
        new = self._new.format(name := f"undefined_{next(_numbers)}")
        (self._place.root / self.path).write_text(
            self._text.replace(self._old, new, 1) if self._old else self._text + new
        )
        return name

    def hook(self) -> float:
        return self._place.hook("PostToolUse", rf"{self.write()}\b", tool_name="Edit")

    def stop(self) -> float:
        """The time of a Stop that begins two seconds after an edit did."""
        began, name = time.monotonic(), self.write()
        self._place.hook("PostToolUse", rf"{name}\b", tool_name="Edit")
        sleep_until(began + _STOP_SECONDS)
        seconds = self._place.hook("Stop", "CONTINUE", last_assistant_message="Changed a file.")
        assert re.findall(r"undefined_\d+", self._place.judged(self.path)) == [name]
        return seconds


def sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic()))


def paced(rounds: int, *edits: Timer, warm_up: int = 1) -> float:
    """The median time of edits that begin half a second apart, whatever the daemon is still doing."""
    times: list[float] = []
    for edit in edits * (warm_up + rounds):
        began = time.monotonic()
        times.append(edit())
        sleep_until(began + _EDIT_SECONDS)
    return statistics.median(times[warm_up * len(edits) :]) * 1000


def in_body(place: Project, path: str, line: str) -> Editor:
    return Editor(place, path, line, "        {}\n" + line)


def beside_a_bare_server(place: Project, editor: Editor) -> list[float]:
    """A second server of the same kind and settings is only told of the edit, and asked about the file."""
    scope = Scope(root=str(place.root), shell_python=sys.executable)
    [checker], _ = find_checkers(scope, in_scope(scope, tree := scan(scope)))
    server = checker.serve(tree, 600)

    def bare() -> float:
        name, began = editor.write(), time.perf_counter()
        server.sync(Changes(modified=frozenset([editor.path])))
        findings = server.diagnose(editor.path).findings
        seconds = time.perf_counter() - began
        assert any(name in finding.message for finding in findings)
        return seconds

    try:
        # The loop's server has had the same questions, or one would be warmer than the other.
        for path in server.files():
            server.diagnose(path)
        ours = paced(15, editor.hook, warm_up=_WARM_UP)
        place.settle()
        return [ours, paced(15, bare, warm_up=_WARM_UP)]
    finally:
        server.close()


def pyright(place: Project, *paths: str) -> float:
    script = str(package_folder("pyright") / "dist/index.js")
    return place.timed([node(), script, "--pythonpath", ".venv/bin/python", *paths])[0]


def install(place: Project, package: str, *dependencies: str) -> None:
    """The package's source, with an environment of its own."""
    shutil.copytree(_TOOLS / package / package, place.root / package)
    venv.create(place.root / ".venv", symlinks=True)
    (place.root / ".gitignore").write_text(".venv\n")
    [packages] = place.root.glob(".venv/lib/*/site-packages")
    for name in dependencies:
        shutil.copytree(package_folder(name), packages / name)


def idle(place: Project) -> None:
    empty = partial(place.timed, ["/bin/sh", "-c", ""], "{}")
    events = ("PreToolUse", "PostToolUse", "Stop", "UserPromptSubmit", "SessionStart", "SessionEnd")
    floor, *hooks = medians(200, lambda: empty()[0], *(partial(place.hook, event) for event in events))
    at_most("Slowest hook with no loop, against an empty shell", max(hooks), floor, 2)
    (place.root / "a.py").write_text("count: int = 1\n")
    place.start()
    command = {"command": "cd src && python -m pytest -q 2>&1 | tail -20; git status --short"}
    guard = partial(place.hook, "PreToolUse", tool_name="Bash", tool_input=command)
    bare = partial(place.timed, [sys.executable, "-I", "-S", "-c", ""], "{}")
    ours, theirs = medians(200, guard, lambda: bare()[0])
    at_most("Guard, against `python -I -S`", ours, theirs, 2)


def pace(place: Project) -> None:
    install(place, "rich", "pygments", "markdown_it", "mdurl")
    place.start()
    editors = [in_body(place, path, line) for path, line in _BODIES.items()]
    in_turn = paced(5, *(editor.hook for editor in editors))
    in_one = paced(25, editors[0].hook)
    stop = statistics.median([editor.stop() for editor in editors * 3]) * 1000
    place.settle()
    [theirs] = medians(5, partial(pyright, place, editors[0].path), warm_up=0)
    faster("Edit in rich every 0.5 s, against `pyright FILE`", in_one, theirs, 20)
    theirs = statistics.median(pyright(place, editor.path) for editor in editors) * 1000
    faster("The same, going round five files", in_turn, theirs, None)
    [theirs] = medians(5, partial(pyright, place), warm_up=0)
    faster("Stop 2 s after an edit in rich, against `pyright`", stop, theirs, 20)


def rich(place: Project) -> None:
    install(place, "rich", "pygments", "markdown_it", "mdurl")
    place.start()
    editor = in_body(place, "rich/padding.py", _BODIES["rich/padding.py"])
    signature = Editor(place, editor.path, "def indent(cls,", "def indent(cls, *, n: {} = 0,")
    ours, bare = beside_a_bare_server(place, editor)
    above("Edit in rich, against a bare request", ours, bare)
    long = in_body(place, "rich/table.py", "        return len(self.rows)\n")
    for case, each in (("of 1,015 lines", long), ("of a signature that other files use", signature)):
        ours = paced(7, each.hook)
        place.settle()
        [theirs] = medians(3, partial(pyright, place, each.path), warm_up=0)
        faster(f"Edit {case} in rich, against `pyright FILE`", ours, theirs, None)
    place.settle()
    [theirs] = medians(3, partial(pyright, place), warm_up=0)
    for case, each in (
        ("a module that nothing imports", Editor(place, "rich/diagnose.py")),
        ("that signature", signature),
    ):
        [ours] = medians(5, each.stop, warm_up=0)
        faster(f"Stop after an edit of {case}, against `pyright`", ours, theirs, None)


def mypy(place: Project) -> None:
    install(place, "rich", "pygments", "markdown_it", "mdurl")
    (place.root / "mypy.ini").write_text("[mypy]\nstrict = True\n")
    place.start("--no-new-errors")
    editor = in_body(place, "rich/padding.py", _BODIES["rich/padding.py"])
    signature = Editor(place, editor.path, "def indent(cls,", "def indent(cls, *, n: {} = 0,")

    def command(cache: str) -> float:
        seconds, said = place.timed(
            ["mypy", f"--cache-dir={cache}", "--python-executable=.venv/bin/python", "."]
        )
        assert "undefined_" in said
        return seconds

    cache = str(place.root.with_name("cache"))
    ours, wider = paced(7, editor.hook), paced(5, signature.hook)
    place.settle()

    def after_edit(cache: str) -> float:
        editor.write()
        return command(cache)

    cold, cached = medians(5, partial(after_edit, os.devnull), partial(after_edit, cache), warm_up=1)
    faster("Edit in rich, against a cold `mypy`", ours, cold, 5)
    faster("The same, against `mypy` with its cache", ours, cached, None)
    faster("Edit of a signature that other files use, against a cold `mypy`", wider, cold, None)


def django(place: Project) -> None:
    if not (_TOOLS / "django/django").is_dir():
        options = ["--quiet", "--no-deps", "--no-compile", "--target", str(_TOOLS / "django")]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, _DJANGO], check=True)
    install(place, "django")
    place.start()
    leaf = Editor(place, "django/core/management/commands/sendtestemail.py")
    [ours] = medians(5, leaf.stop, warm_up=1)
    faster("Stop in django, against `pyright`", ours, pyright(place) * 1000, 15)


def rxjs(major: int, times: int, place: Project) -> None:
    shutil.copytree(
        _TOOLS / "rxjs/node_modules/rxjs/src", place.root / "src", ignore=shutil.ignore_patterns("*.json")
    )
    (place.root / "node_modules").mkdir()
    (place.root / "node_modules/typescript").symlink_to(_TOOLS / f"typescript{major}/node_modules/typescript")
    options = {"strict": True, "noUncheckedIndexedAccess": True, "target": "es2022", "module": "preserve"}
    settings = {"compilerOptions": options | {"lib": ["esnext", "dom"]}, "include": ["src"]}
    (place.root / "tsconfig.json").write_text(json.dumps(settings))
    place.start()
    line = "    let index = 0;\n"
    editor = Editor(place, "src/internal/operators/map.ts", line, line + "    {};\n")
    tsc = partial(place.timed, [node(), "node_modules/typescript/bin/tsc", "--noEmit"])
    ours = paced(15, editor.hook, warm_up=_WARM_UP)
    place.settle()
    [theirs] = medians(7, lambda: tsc()[0], warm_up=0)
    faster(f"Edit in rxjs, against `tsc --noEmit` {major}", ours, theirs, times)
    if major >= 7:
        above(
            f"Edit in rxjs, against a bare request to TypeScript {major}",
            *beside_a_bare_server(place, editor),
        )


def many(place: Project) -> None:
    for number in range(10_000):
        file = Path(
            place.root,
            f"part{number // 400}/folder{number // 20}/file{number}.{'txt' if number % 20 else 'py'}",
        )
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"count = {number}\n")
    # Git reads a file again for as long as it is no older than the index.
    time.sleep(2)
    place.start()
    hook = partial(place.hook, "PostToolUse", tool_name="Bash")
    ours, theirs = medians(50, hook, lambda: place.timed(["git", "status"])[0])
    at_most("Idle shell command in 10,000 files, against `git status`", ours, theirs, 2)


def memory(place: Project) -> None:
    install(place, "rich", "pygments", "markdown_it", "mdurl")
    place.start()
    editors = [Editor(place, f"rich/{name}.py") for name in ("_loop", "_pick", "_stack", "region", "errors")]
    sizes: list[float] = []
    for number in range(2000):
        editors[number % len(editors)].hook()
        sizes += [place.daemon().memory_info().rss / 1e6] * (number in (999, 1999))
    first, last = sizes
    is_met = last < 150 and last < 1.05 * first
    row(
        "Daemon in MB after 2,000 edits, against 1,000",
        last,
        first,
        f"{last / first:.2f} times",
        "under 150, flat",
        is_met,
    )


CASES: dict[str, Callable[[Project], None]] = {
    "idle": idle,
    "pace": pace,
    "rich": rich,
    "mypy": mypy,
    "rxjs5": partial(rxjs, 5, 15),
    "rxjs7": partial(rxjs, 7, 8),
    "django": django,
    "many": many,
    "memory": memory,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - CASES.keys():
        raise SystemExit(f"There is no case {min(unknown)}. Choose from {', '.join(CASES)}.")
    print("| Case | loopctl, ms | Alternative, ms | Result | Target | |\n|---|--:|--:|---|---|---|")
    for name in sys.argv[1:] or CASES:
        with project() as place:
            CASES[name](place)
