"""One shell's working directory and variables, and the values that words take in it."""

import glob
import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from loopctl.guard.find_command import found_by
from loopctl.guard.options import read_options
from loopctl.guard.places import UNKNOWN
from loopctl.shell.syntax import Command, Part, Word

DOWNLOADED = UNKNOWN + "\ue001"
"""Unknown text that comes from the network."""
UNSET = UNKNOWN + "\ue002"
"""A variable that nothing is known to set, and which may well be empty."""
DOWNLOADERS = frozenset({"curl", "wget", "fetch", "http", "https", "xh", "aria2c"})
_MOST_VALUES = 200
_LONGEST_VALUE = 1 << 20
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_NAMED = re.compile(r"\$(\w+)|\$\{(\w+)\}")
# Quoted characters are hidden as these until braces and globs have been expanded.
_SPECIAL, _HIDDEN = "*?[{},~ \t\n", "".join(map(chr, range(0xE010, 0xE01A)))
_HIDE, _SHOW = str.maketrans(_SPECIAL, _HIDDEN), str.maketrans(_HIDDEN, _SPECIAL)


@dataclass
class Shell:
    cwd: str
    variables: dict[str, list[str]]
    """Each with all the values that it may have, as in a `for` loop."""
    pushed: tuple[str, ...] = ()

    def copy(self) -> "Shell":
        return replace(self, variables=dict(self.variables))

    def path(self, text: str) -> str:
        return text if text.startswith(UNKNOWN) else os.path.join(self.cwd, text)

    def text(self, word: Word) -> str:
        """Return the word's value where the shell neither splits nor globs."""
        return "".join(self._values(part)[0] for part in word.parts)

    def fields(self, word: Word, *, split: bool = True) -> list[str]:
        """Return the arguments that the word becomes, with only the first few hundred of a glob's matches."""
        choices = [
            [value.translate(_HIDE) if part.quoted or not split else value for value in self._values(part)]
            for part in word.parts
        ]
        if word.parts and word.parts[0].kind == "text" and word.text.startswith("~"):
            first = choices[0][0].replace("~".translate(_HIDE), "~", not word.parts[0].quoted)
            choices[0] = [self._tilde(first)]
        found: list[str] = []
        for pieces in itertools.islice(itertools.product(*choices), _MOST_VALUES):
            for text in "".join(pieces)[:_LONGEST_VALUE].split() or [""]:
                for pattern in itertools.islice(_unbrace(text), _MOST_VALUES):
                    found += self._matches(pattern)
        return found

    def arguments(self, command: Command) -> list[str]:
        return [field for word in command.words[1:] for field in self.fields(word)]

    def assign(self, command: Command) -> None:
        for each in command.assignments:
            is_list = len(each.values) > 1 or command.within[-1:] == ("loop",)
            values = [value for word in each.values for value in self.fields(word, split=is_list)]
            self.variables[each.name] = values[:_MOST_VALUES] or [""]

    def follow(self, command: Command) -> None:
        """Take on what the command does to its own shell."""
        name = command.name
        if name in ("", "export", "local", "declare", "readonly", "typeset"):
            self.assign(command)
        elif name in ("read", "mapfile", "readarray", "unset"):
            for variable in read_options(self.arguments(command)).operands:
                self.variables[variable] = [UNSET if name == "unset" else UNKNOWN]
        elif name == "popd" and self.pushed:
            self.cwd, self.pushed = self.pushed[-1], self.pushed[:-1]
        elif name in ("cd", "pushd"):
            target = (read_options(self.arguments(command)).operands or self.variables["HOME"])[0]
            if target == "-":
                target = self.variables.get("OLDPWD", [UNKNOWN])[0]
            self.variables["OLDPWD"] = [self.cwd]
            self.pushed += (self.cwd,) if name == "pushd" else ()
            self.enter(target)

    def enter(self, folder: str) -> None:
        path = self.path(folder)
        self.cwd = UNKNOWN if path.startswith(UNKNOWN) else os.path.normpath(path)

    def output(self, command: Command) -> list[str]:
        """Return the paths or words that a command prints."""
        if any(each.name in DOWNLOADERS for each in (command, *upstream(command))):
            return [DOWNLOADED]
        match [command.name, *self.arguments(command)]:
            case ["pwd", *_]:
                return [self.cwd] if "substitution" not in command.within or not command.before else [UNKNOWN]
            case ["git", "rev-parse", "--show-toplevel"]:
                return [_repository(self.cwd)]
            case ["mktemp", *words]:
                options = read_options(words, "-p --suffix")
                folder = [*options.values("-p"), *self.variables.get("TMPDIR", ["/tmp"])][0]
                is_here = options.operands and not options.has("-p -t --tmpdir")
                return [options.operands[0] if is_here else f"{folder}/tmp.{UNKNOWN}"]
            case ["echo" | "realpath" | "readlink", *words] if operands := read_options(words).operands:
                return operands
            case ["dirname", path] if UNKNOWN not in path:
                return [os.path.dirname(path.rstrip("/")) or "."]
            case ["find", *words]:
                return found_by(words)[0]
            case ["ls", *words] if (options := read_options(words)).has("-d") and options.operands:
                return options.operands
            case ["ls" | "git", *_] if not command.before:
                return [f"./{UNKNOWN}"]
            case ["grep" | "sort" | "uniq" | "head" | "tail" | "tee", *_] if command.piped_from:
                # A filter may let through any part, so the whole of a folder is no longer meant.
                listed = self.output(command.piped_from[-1])
                return [f"{path}/{UNKNOWN}" if os.path.isdir(self.path(path)) else path for path in listed]
            case _:
                return [UNKNOWN]

    def _values(self, part: Part) -> list[str]:
        if part.kind == "text":
            return [part.text]
        if part.kind == "variable":
            if part.name == "PWD":
                return [self.cwd]
            if part.name in self.variables:
                return self.variables[part.name]
            if part.default is not None:
                return [_NAMED.sub(self._named, self._tilde(part.default))]
            return [UNKNOWN if "?" in part.text or part.name.isdecimal() else UNSET]
        if not part.commands:
            return [UNKNOWN]
        printed = self.output(part.commands[-1])
        if part.text.startswith(("<(", ">(")):
            return [DOWNLOADED if printed == [DOWNLOADED] else "/dev/fd/63"]
        return printed

    def _named(self, found: re.Match[str]) -> str:
        return self._values(Part("variable", found[0], name=found[1] or found[2]))[0]

    def _tilde(self, text: str) -> str:
        head, slash, rest = text.partition("/")
        if not head.startswith("~"):
            return text
        folder = {"~": self.variables["HOME"][0], "~+": self.cwd}.get(head) or os.path.expanduser(head)
        return folder.translate(_HIDE) + slash + rest

    def _matches(self, pattern: str) -> list[str]:
        text = pattern.translate(_SHOW)
        if not re.search(r"[*?\[]", pattern) or UNKNOWN in self.path(text):
            return [text]
        escaped = "".join(glob.escape(c.translate(_SHOW)) if c in _HIDDEN else c for c in pattern)
        return sorted(itertools.islice(glob.iglob(escaped, root_dir=self.cwd), _MOST_VALUES)) or [text]


def upstream(command: Command) -> list[Command]:
    """Return the earlier stages of the command's pipeline, nearest first."""
    found = list(command.piped_from)
    for each in found:
        found += [earlier for earlier in each.piped_from if earlier not in found]
    return found


def _unbrace(text: str) -> Iterator[str]:
    if (found := _BRACES.search(text)) is None:
        yield text
        return
    for choice in found[1].split(","):
        yield from _unbrace(text[: found.start()] + choice + text[found.end() :])


def _repository(folder: str) -> str:
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return UNKNOWN
    return folder
