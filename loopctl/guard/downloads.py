"""Code that comes from the network and runs unread."""

import os
from collections.abc import Sequence, Set

from loopctl.guard.options import read_options
from loopctl.guard.programs import written_by
from loopctl.guard.shell_state import DOWNLOADED, DOWNLOADERS, Shell, upstream
from loopctl.shell.syntax import Command
from loopctl.shell.wrappers import SHELLS, is_python

RUNS_DOWNLOAD = (
    "That runs a download without anyone having read it. Install it with a package manager, "
    "or save it to a file and read that first."
)
_INTERPRETERS = frozenset({"node", "perl", "ruby", "php", "pwsh"})
_STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")


def is_interpreter(name: str) -> bool:
    return name in _INTERPRETERS or is_python(name)


def program_of(name: str, words: Sequence[str]) -> str | None:
    """Return the code or file that a shell or interpreter is given, or `-` for its standard input."""
    if name in ("eval", "source", "."):
        program = " ".join(words if name == "eval" else words[:1])
    elif name in SHELLS:
        options = read_options(words, "-o -O --rcfile", stop=True)
        if options.has("-n --version"):
            return None
        program = "-" if options.has("-s") else [*options.operands, "-"][0]
    elif is_interpreter(name):
        inline = "-c -m -e -E --eval" + {"node": " -p --print", "php": " -r"}.get(name, "")
        inline = "-c -m" if is_python(name) else inline
        options = read_options(words, f"{inline} -W -X", stop=True)
        program = [*options.values(inline), *options.operands, "-"][0]
    else:
        return None
    return "-" if program in _STANDARD_INPUT else program


def saved_by(shell: Shell, command: Command, words: Sequence[str]) -> set[str]:
    """Return the files that the command fills with a download."""
    if not any(each.name in DOWNLOADERS for each in (command, *upstream(command))):
        return set()
    files = written_by(command.name, words)
    files += [shell.text(each.target) for each in command.redirections if each.writes]
    if command.name == "wget" or (command.name == "curl" and read_options(words).has("-O --remote-name")):
        files += [word.rpartition("/")[2] for word in words if "://" in word]
    return {os.path.normpath(shell.path(file)) for file in files if file and not file.startswith("/dev/")}


def runs_download(shell: Shell, command: Command, words: Sequence[str], saved: Set[str]) -> bool:
    """Tell whether the command runs a download, such as one that its line `saved` earlier."""

    def is_download(text: str) -> bool:
        return text.lstrip().startswith(DOWNLOADED) or os.path.normpath(shell.path(text)) in saved

    first = shell.text(command.words[0])
    if first.startswith(DOWNLOADED):
        return True
    if (program := program_of(command.name, words)) is None:
        return "/" in first and first.endswith(".sh") and is_download(first)
    if program != "-":
        return is_download(program)
    inputs = [shell.text(each.target) for each in command.redirections if each.operator.startswith("<")]
    if inputs:
        return any(map(is_download, inputs))
    return any(
        each.name in DOWNLOADERS
        or (each.name in ("cat", "echo") and any(map(is_download, shell.arguments(each))))
        for each in upstream(command)
    )
