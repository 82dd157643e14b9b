"""ast-grep's languages, and the files that belong to each."""

import re
from collections.abc import Sequence

_EXTENSIONS = {
    "bash": "bash bats cgi command env fcgi ksh sh tmux tool zsh",
    "c": "c h",
    "cpp": "c++ cc cpp cu cxx hh hpp ino",
    "csharp": "cs",
    "css": "css scss",
    "dart": "dart",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "hcl": "hcl nomad tf tfvars workflow",
    "html": "htm html xhtml",
    "java": "java",
    "javascript": "cjs js jsx mjs",
    "json": "json",
    "kotlin": "kt ktm kts",
    "lua": "lua",
    "markdown": "markdown md",
    "nix": "nix",
    "php": "php",
    "python": "bazel bzl py py3 pyi",
    "ruby": "gemspec rb rbw",
    "rust": "rs",
    "scala": "sbt sc scala",
    "solidity": "sol",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "cts mts ts",
    "yaml": "yaml yml",
    "zig": "zig",
}
BY_EXTENSION = {suffix: language for language, row in _EXTENSIONS.items() for suffix in row.split()}

_SHORT_NAMES = (
    "c++",
    "cc",
    "cs",
    "cxx",
    "ex",
    "hs",
    "js",
    "jsx",
    "kt",
    "md",
    "py",
    "rb",
    "rs",
    "sol",
    "ts",
    "yml",
)
BY_NAME = {
    **{language: language for language in _EXTENSIONS},
    **{name: BY_EXTENSION[name] for name in _SHORT_NAMES},
    "golang": "go",
}

# A rule in one of these makes the command open HTML files too.
EMBEDDED_IN_HTML = frozenset({"css", "javascript", "tsx", "typescript"})

LanguageGlobs = Sequence[tuple[re.Pattern[str], str]]


def named(name: object) -> str | None:
    """Every name must pass through here: the library answers an unknown one with a panic on stderr."""
    return BY_NAME.get(str(name).lower())


def language_of(path: str, globs: LanguageGlobs = ()) -> str | None:
    name = path.rpartition("/")[2]
    for glob, language in globs:
        if glob.fullmatch(name):
            return language
    stem, _, suffix = name.rpartition(".")
    return BY_EXTENSION.get(suffix) if stem else None
