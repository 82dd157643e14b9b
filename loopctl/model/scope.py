"""Which files a loop measures, and with which programs."""

from typing import Any

from loopctl.model.record import Record


class IgnoreRules(Record):
    """What git ignored at the start. Later changes to ignore files hide nothing."""

    patterns: dict[str, tuple[str, ...]] = {}
    """By folder: empty for the project's root, and otherwise ending in a slash."""
    tracked: tuple[str, ...] = ()
    """Files that git tracks although a pattern matches them."""
    outputs: tuple[str, ...] = ()
    """Files that loopctl's own output goes to. They are left out, tracked or not."""
    ignores_case: bool = False
    """Git's core.ignoreCase."""
    hides_finder_files: bool = False
    """`.DS_Store` and `._*` count as ignored. If not, `tracked` does not list those that git tracks."""


class LanguageServer(Record):
    """One that the settings or .lsp.json name."""

    name: str
    command: tuple[str, ...]
    languages: dict[str, str]
    """The protocol's name for the language, by the ending of a file's name."""
    env: dict[str, str] = {}
    initialization_options: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    settle: float = 0.5
    """Seconds of silence after which a server that only pushes is taken to have finished."""


class Scope(Record):
    """What is measured, and with what."""

    root: str
    folder: str = ""
    """Where the loop was started, relative to the root."""
    paths: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    checkers: tuple[str, ...] = ()
    """The only checkers to use; empty for all that apply."""
    required: tuple[str, ...] = ()
    """Checkers that measured the start. If one no longer applies, its findings are hidden, not fixed."""
    skipped: tuple[str, ...] = ()
    """Checkers that were not installed at the start."""
    set_up: dict[str, dict[str, str]] = {}
    """By checker and folder, the file with which the project chose it. Removing that takes no choice back."""
    uninstalled: dict[str, tuple[str, ...]] = {}
    """By checker, those of these folders that have not installed it, where others have."""
    replaced: dict[str, tuple[str, ...]] = {}
    """By checker, the folders in which a tool of the project's own takes its place."""
    targets: dict[str, dict[str, tuple[str, ...]]] = {}
    """By checker and folder, the only paths in it that the project's scripts give the checker."""
    commands: tuple[str, ...] = ()
    """The checkers' commands, as they are typed in the loop's folder."""
    python: str | None = None
    """The interpreter that the user chose, over any that is found."""
    shell_python: str | None = None
    shell_python_path: str = ""
    """The starting shell's interpreter and PYTHONPATH, so that every process resolves imports alike."""
    shell_path: str = ""
    """Its PATH, so that every process finds the same compilers and servers."""
    shell_variables: dict[str, str] = {}
    """Those of its variables that tell where Python's environments are kept."""
    servers: tuple[LanguageServer, ...] = ()
    packages: dict[str, tuple[str, ...]] | None = None
    """By checker, the folders that had settings of their own at the start. None until that is settled."""
    ignore: IgnoreRules = IgnoreRules()
