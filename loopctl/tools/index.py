"""Every tool that loopctl knows, one to a line. `docs/adding-a-tool.md` shows how to add one.

`--help` and every Stop hook read this, so it imports a tool's own file only when that is asked for.
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from loopctl.toolkit.runner import TestRunner
    from loopctl.toolkit.tool import CheckerSpec, Tool

Runs = Literal["by default", "if chosen", "never"]


class Entry(NamedTuple):
    name: str
    """For --checker, and the source of its findings. Its file has this name, with `_` for `-`."""
    runs: Runs = "never"
    """When loopctl runs it. One that it never runs is still guarded where a loop's commands run it."""
    agent_may_run: tuple[str, ...] = ()
    """The commands that an agent is allowed in a loop that this tool judges."""
    program: str = ""
    """What scripts call it, if not by its name."""
    aliases: tuple[str, ...] = ()
    """Other names that --checker takes."""


ENTRIES = (
    Entry("pyright", "by default", ("pyright",)),
    Entry("ty", "if chosen", ("ty check",)),
    Entry("ruff", "if chosen", ("ruff check",)),
    Entry("typescript", "by default", ("tsc", "npx tsc"), program="tsc", aliases=("tsc",)),
    Entry("go", "by default", ("go build", "go vet"), aliases=("gopls",)),
    Entry("rust", "by default", ("cargo check", "cargo build"), "cargo", ("cargo", "rust-analyzer")),
    Entry("clangd", "by default"),
    Entry("ast-grep", "by default"),
    Entry("bandit"),
    Entry("basedpyright"),
    Entry("biome"),
    Entry("black"),
    Entry("coverage"),
    Entry("eslint"),
    Entry("flake8"),
    Entry("golangci-lint"),
    Entry("isort"),
    Entry("jest"),
    Entry("mocha"),
    Entry("mypy"),
    Entry("prettier"),
    Entry("pylint"),
    Entry("pytest"),
    Entry("unittest"),
    Entry("vitest"),
)
CHECKERS = {entry.name: entry for entry in ENTRIES if entry.runs != "never"}
# The modules with a test runner's row. The first that detects a command gives it.
RUNNERS = ("pytest.runner", "node.runner", "rust.runner", "go.runner", "other_runners")


def load(name: str) -> "Tool":
    """Import a tool's row."""
    return _module(name).TOOL


@cache
def by_program() -> dict[str, "Tool"]:
    """Import every row, and return them by the names that scripts call them."""
    return {entry.program or entry.name: load(entry.name) for entry in ENTRIES}


def checker_specs(*when: Runs) -> Iterator["CheckerSpec"]:
    """Import how to run each checker, or those that run at such times. The defaults come first."""
    for runs in when or ("by default", "if chosen"):
        for module in (_module(entry.name) for entry in ENTRIES if entry.runs == runs):
            # A folder keeps this part in a file of its own, which a Stop hook need not import.
            if hasattr(module, "__path__"):
                yield import_module(f"{module.__name__}.checker").CHECKER
            elif module.TOOL.checker:
                yield module.TOOL.checker


@cache
def runners() -> tuple["TestRunner", ...]:
    """Import the test runners' rows, in the order of detection."""
    return tuple(_module(name).RUNNER for name in RUNNERS)


def programs_that_test() -> Iterator[str]:
    """Yield the programs with which a script runs tests, each with its subcommand if it needs one."""
    for program, tool in by_program().items():
        if tool.test_family:
            yield program
        elif any("test" in rules.serves for rules in tool.config):
            yield f"{program} test"


def _module(name: str) -> ModuleType:
    return import_module(f"loopctl.tools.{name.replace('-', '_')}")
