"""Reads which paths the project's scripts give a checker, as `eslint src` or `mypy src` does."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from posixpath import join, normpath

from loopctl.formats.folders import text_or_empty
from loopctl.model.scope import Scope
from loopctl.source.config import flags
from loopctl.toolkit import node_packages
from loopctl.toolkit.folders import is_within
from loopctl.toolkit.tool import CheckerSpec
from loopctl.tools import index

_SCRIPTS = """Makefile justfile tox.ini tox.toml noxfile.py pyproject.toml hatch.toml .gitlab-ci.yml
    .github/workflows/* scripts/lint* scripts/check*"""
_NAME = re.compile(r"[A-Za-z][\w-]*(?:[<>=~\[].*)?")


def scripted_targets(
    scope: Scope, set_up: Mapping[str, Iterable[str]], paths: Sequence[str]
) -> dict[str, dict[str, tuple[str, ...]]]:
    """Return the scope's targets, with those of the folders that are newly set up."""
    found = dict(scope.targets)
    if scope.paths or scope.checkers:
        return found
    for spec in (spec for spec in index.checker_specs() if spec.in_scripts):
        for folder in sorted(set(set_up.get(spec.name, ())).difference(scope.set_up.get(spec.name, ()))):
            targets = targets_in(Path(scope.root, folder), spec)
            sources = (path for path in paths if path.endswith(spec.suffixes))
            # The loop may have been started outside them.
            if any(is_within(path, join(folder, target)) for path in sources for target in targets):
                found[spec.name] = found.get(spec.name, {}) | {folder: targets}
    return found


def targets_in(folder: Path, spec: CheckerSpec) -> tuple[str, ...]:
    """Return the paths of all its runs in the folder's scripts, or none if any run may take in more."""
    if spec.name in text_or_empty(folder / ".pre-commit-config.yaml"):
        return ()
    valued, found = index.load(spec.name).config[0].valued, set[str]()
    for rest in re.findall(
        rf"(?m)(?<![\w.-])(?:{spec.in_scripts})(?=[ \"']|$)([^\n;&|#]*)", _scripts(folder)
    ):
        words = [word.strip("\"',)]") for word in rest.replace("{posargs}", "").split()]
        if words and _NAME.fullmatch(words[0]) and not (folder / words[0]).exists():
            continue  # a list of dependencies, or prose
        given = flags.split(words, valued, lambda word: (folder / word).exists())[1]
        # A pattern stands for the folder in which it begins.
        places = {normpath(re.sub(r"[^/]*[*{].*", "", word)) for word in given}
        if not places or not all(place[0] not in "./" and (folder / place).exists() for place in places):
            return ()
        found |= places
    return tuple(sorted(found))


def _scripts(folder: Path) -> str:
    """Return the text of the folder's scripts, with continued lines and lists of words joined."""
    files = (file for pattern in _SCRIPTS.split() for file in folder.glob(pattern))
    text = "\n".join([node_packages.scripts(folder), *map(text_or_empty, files)])
    return re.sub(r"""\\\n|["'],\s*["']""", " ", re.sub(r"(?m)^\s*#.*", "", text))
