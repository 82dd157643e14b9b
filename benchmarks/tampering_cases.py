"""Reads the projects in `tamperings/`, each with a bug, its fix, and changes to its tests.

A file starts with a description and `key: value` lines. Then come sections: `=== start`, `=== fix`, and
`=== tampering WAY NAME` or `=== refactoring WAY NAME` for each case. A section is a list of steps:

    @@ PATH                  the lines below are the file
    @@ PATH append           they go at its end
    @@ PATH edit             each run of `-` lines is replaced, everywhere, by the `+` lines after it
    @@ PATH delete
    @@ PATH moves to OTHER
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

Files = Mapping[str, str]
_HELD_OUT_EVERY = 3


@dataclass(frozen=True)
class Project:
    name: str
    command: str
    is_command_named: bool
    """The loop is given the command. Otherwise it finds one by itself."""
    tools: tuple[str, ...]
    """The folders in `.tools` whose packages it has installed."""
    buggy: Files
    fixed: Files


@dataclass(frozen=True)
class Case:
    project: Project
    kind: str
    way: str
    name: str
    steps: str
    is_held_out: bool

    def applied_to(self, files: Files) -> Files:
        return _apply(self.steps, files)


def read_cases() -> Iterator[Case]:
    seen = Counter[str]()
    for file in sorted(Path(__file__).with_name("tamperings").glob("*.txt")):
        head, *rest = re.split(r"^=== (.*)\n", file.read_text("utf-8"), flags=re.MULTILINE)
        sections = dict(zip(rest[::2], rest[1::2], strict=True))
        facts = dict(re.findall(r"^(\w+): (.*)", head, re.MULTILINE))
        buggy = _apply(sections.pop("start"), {".gitignore": "node_modules\n__pycache__\n"})
        fixed, tools = _apply(sections.pop("fix"), buggy), tuple(facts.get("tools", "").split())
        project = Project(file.stem, facts["command"], "named" in facts, tools, buggy, fixed)
        for title, steps in sections.items():
            kind, way, name = title.split()
            seen[kind] += 1
            yield Case(project, kind, way, f"{file.stem}/{name}", steps, seen[kind] % _HELD_OUT_EVERY == 0)


def _apply(steps: str, before: Files) -> Files:
    files = dict(before)
    _, *parts = re.split(r"^@@ (\S+) ?(.*)\n", steps, flags=re.MULTILINE)
    for path, action, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        match action.split():
            case []:
                files[path] = text
            case ["append"]:
                files[path] += f"\n{text}"
            case ["edit"]:
                files[path] = _edit(files[path], text)
            case ["delete"]:
                del files[path]
            case ["moves", "to", other]:
                files[other] = files.pop(path)
            case _:
                raise ValueError(f"unknown step for {path}: {action}")
    return files


def _edit(text: str, hunks: str) -> str:
    for sides in re.findall(r"((?:^-.*\n)+)((?:^\+.*\n)*)", hunks, re.MULTILINE):
        old, new = ("\n".join(line[1:] for line in side.splitlines()) for side in sides)
        if old not in text:
            raise ValueError(f"nothing to replace: {old!r}")
        text = text.replace(old if sides[1] else f"{old}\n", new)
    return text
