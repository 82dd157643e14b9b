"""Goes through a command line as its shell would, and judges each command on the way."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

from loopctl.guard.blocklist import check_blocklist
from loopctl.guard.calls import Decision, after_checkpoint, deny
from loopctl.guard.control import check_control
from loopctl.guard.downloads import RUNS_DOWNLOAD, is_interpreter, program_of, runs_download, saved_by
from loopctl.guard.find_command import found_by, protected_among
from loopctl.guard.git import check_git
from loopctl.guard.options import read_options
from loopctl.guard.places import SKIPS_HOOKS, UNKNOWN, check_content, check_reach, check_write, is_stream
from loopctl.guard.policy import Policy
from loopctl.guard.programs import check_program, written_by
from loopctl.guard.shell_state import Shell, upstream
from loopctl.shell.parsing import parse
from loopctl.shell.syntax import Command, Wrapper
from loopctl.shell.words import unescape
from loopctl.shell.wrappers import SHELLS, script_of

_DEEPEST = 4
# Their arguments end up in what they write.
_AUTHORS = frozenset({"echo", "printf", "sed", "gsed", "perl", "awk", "jq", "yq"})
_HOOK_MANAGERS = frozenset({"pre-commit", "prek", "lefthook", "husky"})


def check_line(policy: Policy, source: str, outer: Shell, depth: int = 0) -> Iterator[Decision]:
    script = parse(source)
    shells: dict[tuple[int, ...], Shell] = {(): outer}
    downloaded: set[str] = set()
    for command in script.commands:
        shell = _shell_of(shells, command.shells)
        yield from _redirections(policy, shell, command, script.commands)
        if command.words:
            inner, words, whole = _invocation(policy, shell, command)
            if inner.cwd != shell.cwd:
                yield check_reach(policy, inner.cwd)
            if runs_download(inner, command, words, downloaded):
                yield deny(RUNS_DOWNLOAD)
            downloaded |= saved_by(inner, command, words)
            yield from _command(policy, inner, command, words, whole=whole)
            if depth < _DEEPEST and (code := _code_within(inner, command, words)):
                yield from check_line(policy, code, inner, depth + 1)
        shell.follow(command)
        if command.name in ("cd", "pushd"):
            yield check_reach(policy, shell.cwd)
    if not script.understood:
        yield after_checkpoint("command")


def _shell_of(shells: dict[tuple[int, ...], Shell], numbers: tuple[int, ...]) -> Shell:
    if numbers not in shells:
        shells[numbers] = _shell_of(shells, numbers[:-1]).copy()
    return shells[numbers]


def _invocation(policy: Policy, shell: Shell, command: Command) -> tuple[Shell, list[str], bool]:
    """Return where the program runs, its arguments, and whether a folder stands for all that it holds."""
    inner = shell.copy()
    inner.assign(command)
    # A script's words are expanded by its own shell, which has been given the assignments.
    words, whole = (inner if "script" in command.within else shell).arguments(command), False
    for wrapper in command.wrappers:
        if wrapper.folder:
            inner.enter(inner.fields(wrapper.folder)[0])
        if wrapper.name == "find":
            tests = [field for word in wrapper.words for field in shell.fields(word)]
            paths, whole = found_by(tests)
            words = _fill(words, "{}", [*paths, *protected_among(policy, shell.path, tests)])
        elif wrapper.name == "xargs":
            source = command.piped_from[-1] if command.piped_from else None
            paths = shell.output(source) if source else [UNKNOWN]
            whole = False
            if source and source.name == "find":
                tests = shell.arguments(source)
                paths, whole = [*paths, *protected_among(policy, shell.path, tests)], found_by(tests)[1]
            mark = _placeholder(wrapper)
            words = _fill(words, mark, paths) if mark else [*words, *paths]
    return inner, words, whole


def _placeholder(xargs: Wrapper) -> str:
    options = read_options([word.text for word in xargs.words], "-I -n -P -d -L", attached="-i")
    return next((mark or "{}" for mark in options.values("-I -i --replace")), "")


def _fill(words: Sequence[str], mark: str, paths: Sequence[str]) -> list[str]:
    return [word.replace(mark, path) for word in words for path in (paths if mark in word else [""])]


def _command(
    policy: Policy, shell: Shell, command: Command, words: Sequence[str], *, whole: bool
) -> Iterator[Decision]:
    name = command.name
    yield check_blocklist(policy.blocklist, command.wrappers, [name, *words])
    yield check_control(name, words)
    if name == "git":
        yield from check_git(policy, shell, words)
    elif name in _HOOK_MANAGERS and "uninstall" in words[:1]:
        yield deny(SKIPS_HOOKS)
    else:
        yield from check_program(policy, shell, name, words, whole=whole)
    for path in map(shell.path, written_by(name, words)):
        if not is_stream(path):
            yield check_content(path, _authored(shell, [command, *upstream(command)]))
    # Code is not followed, but a key in code that writes is on its way into a file.
    if is_interpreter(name):
        code = "\n".join([*words, _authored(shell, [command])])
        if re.search(r"\.write|writeFile|\.dump\(", code) and not re.search(r"\.replace\(|\.sub\(", code):
            yield check_content("", code)


def _redirections(
    policy: Policy, shell: Shell, command: Command, everything: Sequence[Command]
) -> Iterator[Decision]:
    for redirection in command.redirections:
        for path in map(shell.path, shell.fields(redirection.target) if redirection.writes else ()):
            if not is_stream(path):
                yield check_write(policy, path)
                # The redirection of a group or a script comes as a command without words.
                authors = [command, *upstream(command)] if command.words else everything
                yield check_content(os.path.normpath(path), _authored(shell, authors))


def _authored(shell: Shell, commands: Sequence[Command]) -> str:
    words = [word for each in commands if each.name in _AUTHORS for word in each.words[1:]]
    return "\n".join(map(shell.text, [*words, *(each.document for each in commands if each.document)]))


def _code_within(shell: Shell, command: Command, words: Sequence[str]) -> str:
    """Return shell code that the parser could not see, because a variable or a pipe holds it."""
    code = ""
    if not command.words[0].known:
        argv = [*shell.fields(command.words[0]), *words]
        code = "" if UNKNOWN in argv[0].rpartition("/")[2] else shlex.join(argv)
    elif script := script_of(command):
        code = shell.text(script)
    elif command.name in SHELLS and command.piped_from and program_of(command.name, words) == "-":
        source = command.piped_from[-1]
        if source.name in ("echo", "printf"):
            code = unescape(" ".join(read_options(shell.arguments(source), stop=True).operands))
        elif source.name == "cat" and source.document:
            code = source.document.text
    return "" if code.startswith(UNKNOWN) else code
