"""Finds the files that a tsconfig.json draws on: those that it extends, and the projects it references."""

from collections.abc import Callable, Iterable
from posixpath import dirname

from loopctl.workspace.json_values import Table, strings, tables
from loopctl.workspace.paths import join

NAME = "tsconfig.json"


def bases(
    path: str, values: Table, in_package: Callable[[str], Iterable[str]], exists: Callable[[str], bool]
) -> list[str]:
    """Return the files that `extends` names, as far as they exist. A later one overrules an earlier one.

    `in_package` gives the places that a name such as `@tsconfig/node20` may stand for.
    """
    found: list[str] = []
    for name in strings(values.get("extends")):
        places = [join(dirname(path), name)] if name.startswith(".") else in_package(name)
        spellings = (each for place in places for each in (place, f"{place}.json", join(place, NAME)))
        found += filter(None, [next(filter(exists, spellings), None)])
    return found


def references(path: str, values: Table) -> list[str]:
    """Return the files and folders that `references` names."""
    names = [each.get("path") for each in tables(values.get("references"))]
    return [join(dirname(path), name) for name in strings(names)]


def file_of(project: str) -> str:
    """Return the settings file of a project, which is named by that file or by its folder."""
    return project if project.endswith(".json") else join(project, NAME)
