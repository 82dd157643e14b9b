"""Every tool that loopctl knows, one to a line. `README.md` shows how to add one.

`--help` and every Stop hook read this, so it imports a tool's own file only when that is asked for.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from loopctl.toolkit.runner import TestRunner
    from loopctl.toolkit.tool import CheckerSpec, Tool

Runs = Literal["by default", "if set up", "never"]


class Entry(NamedTuple):
    name: str
    """For --checker, and the source of its findings. Its file has this name, with `_` for `-`."""
    runs: Runs = "never"
    """When loopctl runs it: wherever its files are, where the project has settings for it, or never.

    --checker runs one without settings. One that is never run is still guarded where a command runs it.
    """
    agent_may_run: tuple[str, ...] = ()
    """The usual ways to type its command, which an agent is allowed in a loop that this tool judges."""
    program: str = ""
    """What scripts call it, if not by its name."""
    aliases: tuple[str, ...] = ()
    """Other names that --checker takes."""


ENTRIES = (
    Entry("pyright", "by default", ("pyright",)),
    Entry("mypy", "if set up", ("mypy",)),
    Entry("basedpyright", "if set up", ("basedpyright",)),
    Entry("ty", "if set up", ("ty check",)),
    Entry("ruff", "if set up", ("ruff check",)),
    Entry("typescript", "by default", ("tsc", "npx tsc"), program="tsc", aliases=("tsc",)),
    Entry("vue-tsc", "if set up", ("vue-tsc", "npx vue-tsc")),
    Entry(
        "svelte-check", "if set up", ("svelte-check", "npx svelte-check", "npx svelte-kit sync", "npx tsc")
    ),
    Entry("eslint", "if set up", ("eslint", "npx eslint")),
    Entry("biome", "if set up", ("biome lint", "npx biome lint")),
    Entry("oxlint", "if set up", ("oxlint", "npx oxlint")),
    Entry("go", "by default", ("go build", "go vet"), aliases=("gopls",)),
    Entry("rust", "by default", ("cargo check", "cargo build"), "cargo", ("cargo", "rust-analyzer")),
    Entry("golangci-lint", "if set up", ("golangci-lint run",)),
    Entry("clippy", "if set up", ("cargo clippy",)),
    Entry("clangd", "by default"),
    Entry("ast-grep", "by default"),
    Entry("bandit"),
    Entry("black"),
    Entry("coverage"),
    Entry("flake8"),
    Entry("isort"),
    Entry("jest"),
    Entry("mocha"),
    Entry("prettier"),
    Entry("pylint"),
    Entry("pytest"),
    Entry("unittest"),
    Entry("vitest"),
)
CHECKERS = {entry.name: entry for entry in ENTRIES if entry.runs != "never"}
# The modules with a test runner's row. Suites of one package are run in this order.
RUNNERS = (
    "pytest.runner",
    "unittest.runner",
    "node.runner",
    "node.bun",
    "rust.runner",
    "go.runner",
    "other_runners",
)


def load(name: str) -> "Tool":
    """Import a tool's row."""
    return _module(name).TOOL


@cache
def by_program() -> dict[str, "Tool"]:
    """Import every row, and return them by the names that scripts call them."""
    return {entry.program or entry.name: load(entry.name) for entry in ENTRIES}


def checker_specs(*when: Runs) -> Iterator["CheckerSpec"]:
    """Import how to run each checker, or those that run at such times. The defaults come first."""
    for runs in when or ("by default", "if set up"):
        for module in (_module(entry.name) for entry in ENTRIES if entry.runs == runs):
            # A folder keeps this part in a file of its own, which a Stop hook need not import.
            if hasattr(module, "__path__"):
                yield import_module(f"{module.__name__}.checker").CHECKER
            elif module.TOOL.checker:
                yield module.TOOL.checker


def chosen_in(set_up: Mapping[str, Iterable[str]], name: str) -> tuple[str, ...]:
    """Return the folders that have settings for this checker, or for one that takes its place."""
    names = [name, *(spec.name for spec in checker_specs("if set up") if name in spec.replaces)]
    return tuple(sorted({folder for each in names for folder in set_up.get(each, ())}))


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
