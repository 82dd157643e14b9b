"""Git's ignore rules, captured once and applied without git."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec

from loopctl.model.scope import IgnoreRules
from loopctl.workspace.file_names import composed, folded, is_finder_file, is_switched_on
from loopctl.workspace.git import split_names, try_git
from loopctl.workspace.git_files import from_ignore_rules, from_settings, personal_ignore_file, tracked
from loopctl.workspace.text import read_text


class Patterns:
    """Compiled lines of a .gitignore. They match a name whether its accents are composed or not."""

    def __init__(self, spec: GitIgnoreSpec, spell: Callable[[str], str]) -> None:
        self._spec, self._spell = spec, spell

    def __bool__(self) -> bool:
        return bool(self._spec)

    def verdict(self, path: str) -> bool | None:
        """Return True if the path matches, False if a negated pattern spares it, and otherwise None."""
        return self._spec.check_file(self._spell(path)).include

    def match_file(self, path: str) -> bool:
        return self._spec.match_file(self._spell(path))


def compile_patterns(lines: Iterable[str], *, any_case: bool = False) -> Patterns:
    spell = folded if any_case else composed
    return Patterns(_compile(tuple(map(spell, lines))), spell)


@functools.lru_cache(maxsize=256)
def _compile(lines: tuple[str, ...]) -> GitIgnoreSpec:
    """Compile the lines. Like git, pass over a pattern that makes no sense."""
    spec = GitIgnoreSpec([])
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:
        for line in lines:
            with contextlib.suppress(ValueError):
                spec += GitIgnoreSpec.from_lines([line])
    return spec


class Ignores:
    def __init__(self, rules: IgnoreRules) -> None:
        self._given, self._patterns = rules, dict(rules.patterns)
        self._any_case, self._hides_finder_files = rules.ignores_case, rules.hides_finder_files
        self._specs = {
            folder: compile_patterns(lines, any_case=self._any_case)
            for folder, lines in rules.patterns.items()
        }
        self.tracked, self.outputs = rules.tracked, rules.outputs

    @property
    def rules(self) -> IgnoreRules:
        return self._given.but(patterns=self._patterns, tracked=self.tracked, outputs=self.outputs)

    def learn(self, folder: str, file: Path) -> None:
        """Add an ignore file's patterns, over those that the folder has already."""
        with contextlib.suppress(OSError):
            lines = [line for line in read_text(file).split("\n") if line.strip() and line[0] != "#"]
            self._patterns[folder] = (*self._patterns.get(folder, ()), *lines)
            self._specs[folder] = compile_patterns(self._patterns[folder], any_case=self._any_case)

    def covers(self, path: str) -> bool:
        """Tell whether a path, or a folder above it, is ignored. A folder's ends in a slash."""
        if path in self.outputs or not (self._specs or is_finder_file(path)) or path in self.tracked:
            return path in self.outputs
        folders = (path[: end + 1] for end, character in enumerate(path[:-1]) if character == "/")
        return any(map(self.matches, (*folders, path)))

    def matches(self, path: str) -> bool:
        """Tell whether a path whose parent is not ignored is. A folder's ends in a slash."""
        if path in self.outputs or (self._hides_finder_files and is_finder_file(path)):
            return True
        cut = len(path) - 1
        while cut >= 0:
            cut = path.rfind("/", 0, cut)
            spec = self._specs.get(path[: cut + 1])
            if spec and (verdict := spec.verdict(path[cut + 1 :])) is not None:
                return verdict
        return False


def is_doubtful(path: str) -> bool:
    """Tell whether these rules may cover the path although git's own do not."""
    return is_finder_file(path) or not path.isascii()


def keep_tracked_files(root: Path, ignores: Ignores) -> None:
    """Exempt the doubtful files that git tracks, which it does not list as ignored."""
    listed = split_names(try_git(root, "ls-files", "-z", "--recurse-submodules").stdout)
    ignores.tracked += tuple(path for path in listed if is_doubtful(path) and ignores.covers(path))


def repository_ignores(root: Path) -> Ignores:
    """Read the rules that lie outside the working tree. A scan adds the .gitignore files."""
    rules = IgnoreRules(hides_finder_files=True)
    places = from_settings(
        root, "rev-parse", "--is-inside-work-tree", "--show-cdup", "--git-path", "info/exclude"
    )
    at_the_top = b"true\n\n"
    if not places.stdout.startswith(at_the_top):
        return Ignores(rules)
    ignores = Ignores(rules.but(ignores_case=is_switched_on(root, "core.ignoreCase")))
    local = places.stdout.removeprefix(at_the_top).strip()
    ignores.learn("", Path(personal_ignore_file(root)))
    ignores.learn("", root / os.fsdecode(local))
    question = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    ignores.tracked = tuple(from_ignore_rules(root, tracked(root), *question))
    return ignores
