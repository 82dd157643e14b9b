"""What a command line lacks, found out without running it."""

import itertools
import os
import re
import shlex
import shutil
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
_CHANGE_THE_SHELL = (".", "source", "export", "eval", "alias", "pushd")


def lack_of(line: str, folder: Path) -> Lack | None:
    for words, place in _steps(line, folder):
        if not _is_found(words[0], place):
            return f"{words[0]} was not found", "Install it, or name another command."
        if gone := lost_interpreter(words[0], place):
            return f"{words[0]} starts {gone}, which is gone", "Install it again."
        match words:
            case [python, "-m", module, *_] if is_python(os.path.basename(python)):
                if _fails([python, "-c", _FIND_MODULE, module], place):
                    return f"that interpreter has no {module}", f"Install {module} in its environment."
            case ["npm" | "pnpm" as manager, "test" as name, *_] | ["npm" | "pnpm" as manager, "run", name]:
                if lack := _lack_of_script(manager, name, place):
                    return lack
            case ["cd" | "sh" | "bash", path] if _PLAIN.fullmatch(path) and path[0] != "-":
                if not (place / path).exists():
                    return f"there is no {path}", "Correct the command."
            case ["make", *rest] if not any(word.startswith("-") for word in rest):
                if not any((place / name).exists() for name in ("GNUmakefile", "makefile", "Makefile")):
                    return "there is no Makefile", "Correct the command."
            case _:
                pass
    return None


def lost_interpreter(name: str, folder: Path) -> str | None:
    """Return what a script's first line names, if that is gone, as when an environment was moved."""
    try:
        with open(folder / name if "/" in name else shutil.which(name) or "", "rb") as file:
            first = os.fsdecode(file.readline(500))
    except OSError:
        return None
    named = first[2:].split()[:1] if first.startswith("#!") else []
    return named[0] if named and not (folder / named[0]).exists() else None


def _steps(line: str, folder: Path) -> Iterator[tuple[list[str], Path]]:
    """Yield the commands of `a && cd b && c`, each with its folder, up to one that it cannot follow."""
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
        elif words[:1] == ["cd"]:
            yield words, folder
            return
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


def _lack_of_script(manager: str, name: str, folder: Path) -> Lack | None:
    places = (folder, *folder.parents)
    home = next((place for place in places if (place / "package.json").is_file()), folder)
    try:
        script = str(jsonc.parse_object(read_text(home / "package.json"))["scripts"][name])
    except (OSError, ValueError, KeyError, TypeError):
        return f"no package.json has a script {name}", "Add it, or name another command."
    local = [str(place / "node_modules/.bin") for place in places]
    env = {"PATH": os.pathsep.join([*local, os.environ.get("PATH", os.defpath)])}
    missing = next((words[0] for words, at in _steps(script, home) if not _is_found(words[0], at, env)), None)
    return (f"{missing} was not found", f"Run `{manager} install`.") if missing else None
