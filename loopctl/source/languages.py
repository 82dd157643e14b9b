"""The languages, by ast-grep's names for them, and the suffixes of their files."""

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
    "javascript": "js jsx mjs cjs",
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
    "typescript": "ts mts cts",
    "yaml": "yaml yml",
    "zig": "zig",
}
BY_EXTENSION = {suffix: language for language, row in _EXTENSIONS.items() for suffix in row.split()}


def suffixes_of(*languages: str) -> tuple[str, ...]:
    """Return the suffixes of these languages' files, each with its dot."""
    return tuple(f".{suffix}" for language in languages for suffix in _EXTENSIONS[language].split())


SCRIPT_LANGUAGES = ("javascript", "typescript", "tsx")
TYPESCRIPT = suffixes_of("typescript", "tsx")
JAVASCRIPT = suffixes_of("javascript")
# In the order in which tools look for a settings file, and then that in which tsc looks for a module.
SCRIPTS = (*JAVASCRIPT, *TYPESCRIPT)
MODULE_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
# What Python's own tools read. ast-grep also parses Bazel's files as Python.
PYTHON = (".py", ".pyi")
COMPONENTS = (".vue", ".svelte")
# Code that a project's tests can be expected to run, which a shell script or a style sheet is not.
PROGRAMS = (
    ".py",
    *SCRIPTS,
    *suffixes_of("c", "cpp", "csharp", "dart", "elixir", "go", "haskell", "java", "kotlin", "lua"),
    *suffixes_of("php", "ruby", "rust", "scala", "swift", "zig"),
)

_SHORT_NAMES = "c++ cc cs cxx ex hs js jsx kt md py rb rs sol ts yml"
BY_NAME = {
    **{language: language for language in _EXTENSIONS},
    **{name: BY_EXTENSION[name] for name in _SHORT_NAMES.split()},
    "golang": "go",
}

# A rule in one of these makes the command open HTML files too.
EMBEDDED_IN_HTML = frozenset({"css", *SCRIPT_LANGUAGES})

LanguageGlobs = Sequence[tuple[re.Pattern[str], str]]


def named(name: object) -> str | None:
    """Return the language that a name stands for. Given an unknown one, ast-grep would panic on stderr."""
    return BY_NAME.get(str(name).lower())


def language_of(path: str, globs: LanguageGlobs = ()) -> str | None:
    """Return a file's language: that of the first glob that matches its name, or else of its suffix."""
    name = path.rpartition("/")[2]
    for glob, language in globs:
        if glob.fullmatch(name):
            return language
    stem, _, suffix = name.rpartition(".")
    return BY_EXTENSION.get(suffix) if stem else None
