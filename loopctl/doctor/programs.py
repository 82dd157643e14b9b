"""What a command line lacks, found out without running it."""

import itertools
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from loopctl.shell.wrappers import is_python
from loopctl.workspace import jsonc, processes
from loopctl.workspace.text import read_text

Lack = tuple[str, str]
"""The cause and the remedy."""

_SECONDS = 20
_FIND_MODULE = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
_ASSIGNMENT = re.compile(r"(?!PATH=|PYTHONPATH=)\w+=")
_PLAIN = re.compile(r"[\w./@+ -]+")
# After one of these, only running the line tells what a name means.
_CHANGE_THE_SHELL = (".", "source", "export", "eval", "alias", "pushd", "cd")


def lack_of(line: str, folder: Path) -> Lack | None:
    for words, place in _steps(line, folder):
        if not _is_found(words[0], place):
            return f"{words[0]} was not found", "Install it, or name another command."
        match words:
            case [python, "-m", module, *_] if is_python(os.path.basename(python)):
                if _fails([python, "-c", _FIND_MODULE, module], place):
                    return f"that interpreter has no {module}", f"Install {module} in its environment."
            case ["npm" | "pnpm" as manager, "test", *_] if name := _missing_from_test_script(place):
                return f"{name} was not found", f"Run `{manager} install`."
            case _:
                pass
    return None


def _steps(line: str, folder: Path) -> Iterator[tuple[list[str], Path]]:
    """Those of `a && cd b && c`, each with its folder. It stops at what it cannot follow."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        return
    if "\n" in line or not {"||", ";", "&", "("}.isdisjoint(tokens):
        return
    for is_operator, group in itertools.groupby(tokens, lambda token: token in ("&&", "|")):
        words = [] if is_operator else list(itertools.dropwhile(_ASSIGNMENT.match, group))
        if len(words) == 2 and words[0] == "cd" and (folder / words[1]).is_dir():
            folder /= words[1]
        elif words and (words[0] in _CHANGE_THE_SHELL or not _PLAIN.fullmatch(words[0])):
            return
        elif words:
            yield words, folder


def _is_found(name: str, folder: Path, env: Mapping[str, str] | None = None) -> bool:
    if "/" in name:
        return os.access(folder / name, os.X_OK)
    return not _fails(["/bin/sh", "-c", 'command -v "$1"', "sh", name], folder, env)


def _fails(command: list[str], folder: Path, env: Mapping[str, str] | None = None) -> bool:
    try:
        return processes.run(command, folder, _SECONDS, env=env).code != 0
    except OSError:
        return True


def _missing_from_test_script(folder: Path) -> str | None:
    try:
        script = str(jsonc.parse_object(read_text(folder / "package.json"))["scripts"]["test"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    local = [str(place / "node_modules/.bin") for place in (folder, *folder.parents)]
    env = {"PATH": os.pathsep.join([*local, os.environ.get("PATH", os.defpath)])}
    return next((words[0] for words, at in _steps(script, folder) if not _is_found(words[0], at, env)), None)
