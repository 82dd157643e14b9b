"""Git's ignore rules, captured once and applied without git."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec

from loopctl.model.scope import IgnoreRules
from loopctl.workspace.git import split_names, try_git
from loopctl.workspace.project import git_root
from loopctl.workspace.text import read_text


def compile_patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Compile lines of a .gitignore. Like git, pass over a pattern that makes no sense."""
    spec = GitIgnoreSpec([])
    lines = list(lines)
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:
        for line in lines:
            with contextlib.suppress(ValueError):
                spec += GitIgnoreSpec.from_lines([line])
    return spec


class Ignores:
    def __init__(self, rules: IgnoreRules) -> None:
        self._patterns = dict(rules.patterns)
        self._specs = {folder: compile_patterns(lines) for folder, lines in rules.patterns.items()}
        self.tracked, self.outputs = rules.tracked, rules.outputs

    @property
    def rules(self) -> IgnoreRules:
        return IgnoreRules(patterns=self._patterns, tracked=self.tracked, outputs=self.outputs)

    def learn(self, folder: str, file: Path) -> None:
        """Add an ignore file's patterns, over those that the folder has already."""
        with contextlib.suppress(OSError):
            lines = [line for line in read_text(file).split("\n") if line.strip() and line[0] != "#"]
            self._patterns[folder] = (*self._patterns.get(folder, ()), *lines)
            self._specs[folder] = compile_patterns(self._patterns[folder])

    def covers(self, path: str) -> bool:
        """Tell whether a path, or a folder above it, is ignored. A folder's ends in a slash."""
        if path in self.outputs or not self._specs or path in self.tracked:
            return path in self.outputs
        folders = (path[: end + 1] for end, character in enumerate(path[:-1]) if character == "/")
        return any(map(self.matches, (*folders, path)))

    def matches(self, path: str) -> bool:
        """Tell whether a path whose parent is not ignored is. A folder's ends in a slash."""
        if path in self.outputs:
            return True
        cut = len(path) - 1
        while cut >= 0:
            cut = path.rfind("/", 0, cut)
            spec = self._specs.get(path[: cut + 1])
            if spec and (verdict := spec.check_file(path[cut + 1 :]).include) is not None:
                return verdict
        return False


def repository_ignores(root: Path) -> Ignores:
    """Read the rules that lie outside the working tree. A scan adds the .gitignore files."""
    ignores = Ignores(IgnoreRules())
    if git_root(root) != root:
        return ignores
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    personal = try_git(root, "config", "--path", "core.excludesFile").stdout.strip()
    local = try_git(root, "rev-parse", "--git-path", "info/exclude").stdout.strip()
    ignores.learn("", root / os.fsdecode(personal) if personal else config_home / "git/ignore")
    ignores.learn("", root / os.fsdecode(local))
    listed = try_git(root, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    ignores.tracked = tuple(split_names(listed.stdout))
    return ignores
