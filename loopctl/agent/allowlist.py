"""The commands that the agent may run without asking, and the environment that they get."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from loopctl.guard.policy import is_within
from loopctl.guard.shell_state import Shell
from loopctl.shell.parsing import parse
from loopctl.shell.syntax import Command
from loopctl.shell.wrappers import is_python
from loopctl.tools import index

_READERS = ("ls", "cat", "head", "tail", "wc", "grep", "diff", "stat")
_SCRIPTS = ("build", "test", "lint", "typecheck")
_BUILT_IN = (
    *_READERS,
    *("cd", "pwd", "echo", "true", "which", "compileall", "loopctl check", "loopctl status"),
    *(command for tool in index.by_program().values() for command in tool.safe_commands),
    *(f"git {verb}" for verb in ("status", "diff", "log", "show", "blame", "ls-files")),
    *(f"{tool} {verb}" for tool in ("make", "pnpm", "yarn") for verb in ("build", "test", "check", "lint")),
    *(f"{tool} run {script}" for tool in ("npm", "pnpm", "yarn") for script in _SCRIPTS),
    "npm test",
)
# Options with which a listed program writes, deletes, or follows links.
_WIDENING = re.compile(
    r"\S+ --(output|basetemp|dereference)[\w-]*(=.*)?|grep -\w*R\w*|diff (-\w*r\w*|--recursive)"
)
_PLAIN_WRAPPERS = {"python -m", "uv run", "poetry run", "npx", "pnpm exec", "npm exec", "timeout", "time"}
_ENVIRONMENT = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LC_*", "TMPDIR", "CI", "XDG_*_HOME"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYENV_*", "NODE_PATH", "NVM_DIR", "JAVA_HOME"),
    *("GOPATH", "GOROOT", "GOCACHE", "GOFLAGS", "CARGO_HOME", "RUSTUP_HOME", "LOOPCTL_HOME", "LOOPCTL_RUN_*"),
    *("LOOPCTL_TASK", "LOOPCTL_SLOT", "LOOPCTL_ORIGIN", "UV_PROJECT_ENVIRONMENT"),
)


def unlisted(line: str, added: Sequence[str]) -> list[str]:
    """Return the line's unlisted commands. Each of `added` allows its own commands, with more arguments."""
    if "*" in added:
        return []
    script = parse(line)
    if not script.understood:
        return [line]
    allowed = [command for entry in added for command in parse(entry).commands]
    prefixes = [*(tuple(entry.split()) for entry in _BUILT_IN), *map(_words, allowed)]
    extras = _PLAIN_WRAPPERS.union(*map(_extras, allowed))
    return [
        " ".join(_words(command)) or line
        for command in script.commands
        if not _is_plain(command, extras) or not any(p and _words(command)[: len(p)] == p for p in prefixes)
    ]


def outside(line: str, cwd: Path, root: Path) -> Iterator[tuple[str, bool]]:
    """Yield the line's paths outside the workspace, and for each whether it is sure to print that."""
    shell = Shell(str(cwd), {"HOME": [str(Path.home())]})
    for command in parse(line).commands:
        words = shell.arguments(command) if command.name != "echo" else []
        inputs = [shell.text(each.target) for each in command.redirections if each.operator == "<"]
        operands = [word for word in words if not word.startswith("-")]
        # What grep is to look for may well read like a path.
        if command.name == "grep" and not any(re.match(r"-\w*[ef]|--(file|regexp)", word) for word in words):
            operands = operands[1:]
        values = [word.partition("=")[2] for word in words if word.startswith("-")]
        for word in filter(None, [*operands, *values, *inputs]):
            path = os.path.realpath(shell.path(word))
            if path != os.devnull and not is_within(path, str(root)):
                yield path, os.path.exists(path) and (command.name in (*_READERS, "git") or word in inputs)
        shell.follow(command)


def environment(added: Iterable[str]) -> dict[str, str]:
    patterns = (*_ENVIRONMENT, *added)
    return {name: value for name, value in os.environ.items() if any(fnmatchcase(name, p) for p in patterns)}


def _words(command: Command) -> tuple[str, ...]:
    return ("python", *command.argv[1:]) if is_python(command.name) else command.argv


def _is_plain(command: Command, extras: set[str]) -> bool:
    """Tell whether it is what its first words say: it writes no file, and has only the allowed `extras`."""
    writes = any(each.writes and each.target.text != os.devnull for each in command.redirections)
    is_known = all(word.known for word in command.words)
    has_output = any(_WIDENING.fullmatch(f"{command.name} {word}") for word in command.argv[1:])
    return is_known and not writes and not has_output and _extras(command) <= extras


def _extras(command: Command) -> set[str]:
    program = command.words[0].text if command.words else ""
    names = {each.name for each in (*command.wrappers, *command.assignments)}
    # `./ls` is not ls.
    is_elsewhere = "/" in program and not re.search(r"(venv/|node_modules/\.)bin/[^/]+$", program)
    return names | {program} if is_elsewhere else names
