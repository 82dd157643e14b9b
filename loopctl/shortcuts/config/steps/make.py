"""Reads the recipes that `make` would run for some targets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from loopctl.source.config.reading import Reader
from loopctl.workspace.paths import join

NAMES = ("GNUmakefile", "makefile", "Makefile")
_VARIABLE = re.compile(r"(?:export\s+|override\s+)?([\w.-]+)\s*([:+?]*)=\s*(.*)")
_RULE = re.compile(r"([^:=]+?)\s*::?(?!=)([^;=]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$\$|\$[({]([\w.-]+)[)}]")
_IGNORING_FLAG = re.compile(r"(?:^|\s)(?:-[a-z]*[in]\b|--ignore-errors)")
_DEEPEST = 6
_LONGEST = 20_000


@dataclass(frozen=True)
class Recipe:
    path: str
    text: str
    is_ignored: bool = False


class Makefile:
    def __init__(self, reader: Reader, folder: str, path: str) -> None:
        self._reader, self._folder = reader, folder
        self._variables = {"MAKE": "make"}
        self._needs: dict[str, list[str]] = {}
        self._lines: dict[str, list[Recipe]] = {}
        self._files: set[str] = set()
        self._read(path)

    def recipes(self, targets: Sequence[str]) -> Iterator[Recipe]:
        first = [name for name in self._needs if not name.startswith(".") and "%" not in name][:1]
        waiting = list(targets or self._variables.get(".DEFAULT_GOAL", "").split() or first)
        ignoring = _IGNORING_FLAG.search(self._variables.get("MAKEFLAGS", ""))
        ignores_all = self._needs.get(".IGNORE") == [] or bool(ignoring)
        for target in waiting:
            waiting += [name for name in dict.fromkeys(self._needs.get(target, ())) if name not in waiting]
            is_ignored = ignores_all or target in self._needs.get(".IGNORE", ())
            lines = self._lines.get(target, [])
            if ".ONESHELL" in self._needs and lines:
                lines = [Recipe(lines[0].path, "\n".join(line.text.lstrip("@") for line in lines))]
            for line in lines:
                expanded = self._expand(line.text).replace("$$", "$")
                text = expanded.lstrip("@+- \t")
                yield Recipe(line.path, text, is_ignored or "-" in expanded.removesuffix(text))

    @property
    def shell_options(self) -> str:
        return " ".join(self._variables.get(name, "") for name in ("SHELL", ".SHELLFLAGS"))

    def _read(self, path: str) -> None:
        self._files.add(path)
        targets: list[str] = []
        for line in self._reader.text(path).replace("\\\n", " ").splitlines():
            bare = line.partition("#")[0].strip()
            if line.startswith("\t"):
                for target in targets:
                    self._lines.setdefault(target, []).append(Recipe(path, line.strip()))
            elif found := _VARIABLE.fullmatch(bare):
                name, how, value = found.groups()
                earlier = self._variables.get(name, "") if how in ("+", "?") else ""
                value = self._expand(value) if ":" in how else value
                self._variables[name] = (earlier or value) if how == "?" else f"{earlier} {value}".strip()
            elif re.match(r"-?include\s", bare):
                for file in (join(self._folder, name) for name in self._expand(bare).split()[1:]):
                    if file not in self._files:
                        self._read(file)
            elif found := _RULE.fullmatch(self._expand(bare)):
                targets = found[1].split()
                for target in targets:
                    self._needs.setdefault(target, []).extend(found[2].replace("|", " ").split())
                    if found[3]:
                        self._lines[target] = [Recipe(path, found[3].strip())]

    def _expand(self, text: str) -> str:
        for _ in range(_DEEPEST):
            text = _REFERENCE.sub(self._value, text)[:_LONGEST]
        return text

    def _value(self, found: re.Match[str]) -> str:
        return self._variables.get(found[1], "") if found[1] else found[0]
