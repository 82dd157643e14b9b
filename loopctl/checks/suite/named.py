"""Gives each test command that CLAUDE.md or AGENTS.md names to the package and language that it tests."""

import os
import posixpath
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from loopctl.toolkit.folders import is_within
from loopctl.toolkit.survey import Found, Survey
from loopctl.tools import index
from loopctl.workspace.paths import join, upwards

Suites = dict[tuple[str, str], Found]
"""By package and language, in the order in which to run them. `make test` and the like have no language."""
ANY_LANGUAGE = "Tests"

_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".ralph/AGENT.md")
_IMPORT = re.compile(r"(?:^|\s)@([\w.][\w./-]*\.md)\b")
_CD = re.compile(r"""cd (["']?)([^"'&;$]+?)\1\s*(?:&&|;)\s*(.*)""")
_FOLDER_OPTION = re.compile(
    r"((?:p?npm|yarn|bun|uv|poetry|make)\b[^&|;]*?) (?:--(?:prefix|dir|cwd|directory)|-C)[= ]([\w./-]+)(.*)"
)
_OTHER_TESTS = re.compile(r"(?:^|[/._-])(?:[tT]ests?|spec)[/._-]|Tests?\.|\.(?:bats|t)$")
_NOT_OTHER_TESTS = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|md|txt|json|ya?ml|toml|ini|gitkeep)$")


class Named(NamedTuple):
    package: str
    language: str
    command: str
    """For the package's folder."""


def with_named_commands(survey: Survey, detected: Suites) -> Suites:
    """Put the named commands in place of the detected ones, and each before the suites that it may cover."""
    named: Suites = {}
    for each in _named_commands(survey, (package for package, _ in detected)):
        package, language, command = _placed(each, survey, detected)
        # A command for any language counts only if it is the package's likeliest.
        if (package, language) in named or (not language and any(package == at for at, _ in named)):
            continue
        covered = [key for key in detected if is_within(key[0], package) and language in ("", key[1])]
        if covered or (not language and _has_other_tests(survey, package, command)):
            own = [(package, language)] if (package, language) in detected else covered
            files = [path for key in own for path in detected[key].files]
            named[package, language] = Found(package, _with_own_program(command, survey, package), files)
    suites = detected | named
    for package, language in named:
        inner = [key for key in detected if is_within(key[0], package)]
        # It may run them where no reporter reaches, as in a container.
        if not language and len(inner) == 1:
            suites.pop(inner[0], None)
    return dict(sorted(suites.items(), key=lambda it: (it[0][0], it[0] not in named, bool(it[0][1]))))


def first_named_command(survey: Survey, guesses: Suites) -> Found | None:
    """Return the likeliest command for a project with no tests yet, if possible in a language that it has."""
    languages = {"", *(language for _, language in guesses)}
    # Templates list a command for each language, and people leave them all in.
    for package, _, command in sorted(
        _named_commands(survey, ()), key=lambda it: it.language not in languages
    ):
        return Found(package, _with_own_program(command, survey, package), ())
    return None


def _named_commands(survey: Survey, packages: Iterable[str]) -> Iterator[Named]:
    """Yield the commands named in these packages and the folders around the loop, the likeliest first."""
    for folder in sorted({*packages, *upwards(survey.scope.folder)}, key=lambda each: (-len(each), each)):
        if not (text := _instructions(survey, folder)):
            continue
        from loopctl.checks.suite.agents_file import language_of, named_test_commands  # slow to import

        for command in named_test_commands(text, survey.root / folder):
            package = folder
            while step := _CD.fullmatch(command):
                package, command = join(package, step[2]), step[3]
            if option := _FOLDER_OPTION.fullmatch(command):
                package, command = join(package, option[2]), option[1] + option[3]
            is_inside = is_within(package, survey.top) and not package.startswith(("/", ".."))
            if is_inside and os.path.isdir(survey.root / package):
                yield Named(package, language_of(command), command)


def _instructions(survey: Survey, folder: str) -> str:
    """Return the text of the folder's files for agents, with the files that they import as `@path`."""
    paths = [posixpath.join(folder, name) for name in _FILES]
    texts: list[str] = []
    for path in paths:
        texts.append(survey.text(path))
        imported = {join(posixpath.dirname(path), name) for name in _IMPORT.findall(texts[-1])}
        paths += sorted(imported.intersection(survey.paths).difference(paths))
    return "\n\n#\n\n".join(filter(None, texts))


def _placed(named: Named, survey: Survey, detected: Suites) -> Named:
    """Move a command such as a bare `npm test` to the only package in which it can have been meant."""
    package, language, command = named
    manifests = [
        name for runner in index.runners() if runner.language == language for name in runner.manifests
    ]
    if not language or (package, language) in detected or survey.holds(package, *manifests):
        return named
    words = re.split(r"[\s=]+", command)
    if any(
        word and not word.startswith("./...") and os.path.exists(survey.root / package / word)
        for word in words
    ):
        return named
    inner = [at for at, its in detected if its == language and is_within(at, package)]
    # With several, the file does not say which, and each keeps its own command.
    return Named(inner[0], language, command) if len(inner) == 1 else Named("/", language, command)


def _has_other_tests(survey: Survey, package: str, command: str) -> bool:
    """Tell whether there is anything for it to run, in a language whose suites are not detected."""
    files = (path for path in survey.named(_OTHER_TESTS) if not _NOT_OTHER_TESTS.search(path))
    scripts = (join(package, word) for word in command.split())
    return any(is_within(path, package) for path in files) or not survey.paths.isdisjoint(scripts)


def _with_own_program(command: str, survey: Survey, package: str) -> str:
    """Give the path of the project's own copy of a bare program, which a hook's PATH may not have."""
    if not (match := re.fullmatch(r"((?:\w+=\S* +)*)([\w.-]+)( .*|)", command)):
        return command
    variables, program, rest = match.groups()
    python = Path(survey.python(package))
    is_own = python.is_relative_to(survey.root) or str(python) not in (
        survey.scope.shell_python,
        sys.executable,
    )
    places = [python.parent] if is_own or not shutil.which(program) else []
    places += [survey.root / folder / "node_modules" / ".bin" for folder in upwards(package)]
    own = next((place / program for place in places if os.path.isfile(place / program)), None)
    return f"{variables}{survey.spell(own, package)}{rest}" if own else command
