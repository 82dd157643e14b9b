"""Lists the programs that a loop's commands come down to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from posixpath import basename, dirname

from loopctl.shell.parsing import parse
from loopctl.shell.syntax import Command, Word
from loopctl.shell.wrappers import SHELLS, is_python
from loopctl.shortcuts.comparison import ShortcutContext
from loopctl.shortcuts.config.steps import flow, make, packages, programs
from loopctl.source.config.reading import Reader
from loopctl.tools import index
from loopctl.workspace.paths import join

_DEEPEST = 8
_MOST_COMMANDS = 3000
_INTERPRETERS = ("node", "tsx", "ts-node", "bun")
_ALIASES = {alias: name for name, tool in index.by_program().items() for alias in tool.also_called}
_LAUNCHERS = ("nyc", "c8", "dotenv")
_parse = lru_cache(maxsize=256)(parse)


@dataclass(frozen=True)
class Step:
    folder: str
    argv: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    """The files that lead to it, outermost first."""
    hindrance: str = ""
    """Why its failure may not fail the loop's command."""
    hindered_in: str = ""
    file: str = ""
    """The Python or JavaScript file that it runs, if it is one of the project's."""

    @property
    def path(self) -> str:
        return self.scripts[-1] if self.scripts else ""

    def hindered(self, hindrance: str) -> "Step":
        if not hindrance or self.hindrance not in ("", flow.OPTIONAL):
            return self
        return replace(self, hindrance=hindrance, hindered_in=self.path)

    def inside(self, path: str) -> "Step":
        return replace(self, scripts=(*self.scripts, path), file="")


def steps_of(reader: Reader, context: ShortcutContext) -> list[Step]:
    follower = _Follower(reader)
    start = Step(join("", context.folder))
    return [step for text in context.commands for step in follower.shell(text, start)]


class _Follower:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._budget = reader, _MOST_COMMANDS

    def shell(self, text: str, caller: Step, options: str = "", given: Sequence[str] = ()) -> Iterator[Step]:
        if len(caller.scripts) > _DEEPEST:
            return
        script = _parse(text)
        if not script.understood:
            self._reader.broken.add(caller.path)
        variables = {"@": " ".join(given), "*": " ".join(given)}
        folders = {tuple[int, ...](): caller.folder}
        hindrances = flow.hindrances(script.commands, options)
        for command, hindrance in zip(script.commands, hindrances, strict=True):
            self._budget -= 1
            if self._budget < 0:
                return
            assigned = {
                each.name: " ".join(part for value in each.values for part in _expand(value, variables))
                for each in command.assignments
            }
            argv = [part for word in command.words for part in _expand(word, variables)]
            shells = (command.shells[:depth] for depth in range(len(command.shells), -1, -1))
            folder = next(folders[each] for each in shells if each in folders)
            for place in (each.folder.text for each in command.wrappers if each.folder):
                folder = join(folder, place)
            if not argv or argv[0] in ("export", "readonly", "local", "declare"):
                variables |= assigned
            elif argv[0] in ("cd", "pushd"):
                folders[command.shells] = self._destination(folder, argv[-1], caller.path)
            else:
                if "pytest" in argv or basename(argv[0]) == "pytest":
                    argv += (variables | assigned).get("PYTEST_ADDOPTS", "").split()
                step = replace(caller, folder=folder, argv=_unwrapped(argv, command), file="")
                yield from self._command(step.hindered(hindrance))

    def _destination(self, folder: str, place: str, script: str) -> str:
        """Guess where a `cd` leads. Scripts find their own folder in more ways than can be followed."""
        if "dirname" in place and (tail := re.search(r"\)([^()$]*)$", place)):
            return join(dirname(script), "." + tail[1])
        return join(folder, place) if self._reader.exists(join(folder, place)) else folder

    def _command(self, step: Step) -> Iterator[Step]:
        program, *arguments = step.argv
        name = _ALIASES.get(basename(program), basename(program))
        named = replace(step, argv=(name, *arguments))
        if scripts := packages.scripts_run(self._reader, step.folder, named.argv):
            for path, text in scripts:
                yield from self.shell(text, replace(step.inside(path), folder=dirname(path)))
        elif name in ("yarn", "pnpm") and arguments and not arguments[0].startswith("-"):
            # Where no script has the name, these run an installed program.
            yield from self._command(replace(step, argv=tuple(arguments)))
        elif name in ("make", "gmake"):
            yield from self._make(step)
        elif name in (*SHELLS, "source", ".", *_INTERPRETERS) or is_python(name):
            at = next((at for at, word in enumerate(arguments) if not word.startswith("-")), 0)
            path = self._file(step, "".join(arguments[at : at + 1]))
            if path and "--test" not in arguments:
                yield from self._script(named, path, " ".join(arguments[:at]), arguments[at + 1 :])
            else:
                yield named
        elif "/" in program and (path := self._file(step, program)):
            yield from self._script(named, path, self._reader.text(path).partition("\n")[0], arguments)
        else:
            if name == "coverage" and "-m" in arguments[:-1] and arguments[0] == "run":
                yield replace(step, argv=tuple(arguments[arguments.index("-m") + 1 :]))
                named = replace(step, argv=(name, "run"))
            elif name in _LAUNCHERS and (inner := _launched(arguments)):
                yield from self._command(replace(step, argv=inner))
            yield named

    def _file(self, step: Step, word: str) -> str:
        places = (step.folder, dirname(step.path)) if "$" in word else (step.folder,)
        tail = re.sub(r"^.*(?:\)|\}|\$\w+)/", "", word)
        paths = (join(place, tail) for place in places)
        return next((path for path in paths if path in self._reader.paths), "")

    def _script(self, step: Step, path: str, options: str, given: Sequence[str]) -> Iterator[Step]:
        if not path.endswith(programs.SUFFIXES) and not re.search(r"python|node", options + step.argv[0]):
            yield from self.shell(self._reader.text(path), step.inside(path), options, given)
            return
        yield replace(step, file=path)
        if programs.is_check(path):
            for text, is_discarded in programs.commands_in(self._reader.text(path)):
                yield from self.shell(text, step.inside(path).hindered(flow.IGNORED if is_discarded else ""))

    def _make(self, step: Step) -> Iterator[Step]:
        folder, file, targets = step.folder, "", list[str]()
        words = iter(step.argv[1:])
        for word in words:
            if word == "-C":
                folder = join(folder, next(words, ""))
            elif word == "-f":
                file = next(words, "")
            elif word in ("-i", "--ignore-errors", "-n", "--dry-run"):
                step = step.hindered(flow.IGNORED)
            elif not word.startswith("-") and "=" not in word and not word.isdecimal():
                targets.append(word)
        path = join(folder, file) if file else self._reader.nearest(folder, make.NAMES, climb=False)
        makefile = make.Makefile(self._reader, folder, path)
        for recipe in makefile.recipes(targets):
            inner = replace(step.inside(recipe.path), folder=folder)
            inner = inner.hindered(flow.IGNORED if recipe.is_ignored else "")
            yield from self.shell(recipe.text, inner, makefile.shell_options)


def _expand(word: Word, variables: dict[str, str]) -> list[str]:
    if word.known:
        return [word.text]
    text = "".join(
        variables.get(part.name or part.text.strip("${}"), part.default or part.text)
        if part.kind != "text"
        else part.text
        for part in word.parts
    )
    return [text] if "$" in text else text[:10_000].split()


def _unwrapped(argv: list[str], command: Command) -> tuple[str, ...]:
    """Take off a wrapper that a variable held, as in `$PYTHON -m pytest`."""
    if command.words[0].known:
        return tuple(argv)
    if argv[1:2] == ["-m"] and argv[2:]:
        return tuple(argv[2:])
    inner = _parse(" ".join(argv)).commands if "$" not in argv[0] else ()
    return tuple(word.text for word in inner[0].words) if inner and inner[0].words else tuple(argv)


def _launched(arguments: list[str]) -> tuple[str, ...]:
    runners = ("mocha", "jest", "vitest", "node", *packages.MANAGERS)
    return next((tuple(arguments[at:]) for at, word in enumerate(arguments) if word in runners), ())
