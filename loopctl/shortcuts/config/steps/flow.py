"""Works out, for each command of a shell script, whether its failure fails the script."""

import re
from collections.abc import Iterator, Sequence

from loopctl.shell.syntax import Command

IGNORED = "its failure is ignored"
UNREACHED = "the script exits before it"
OPTIONAL = "it runs only under a condition"
_QUIET = ("echo", "printf", "true", ":", "cat")
_ARGUMENT = re.compile(r"\$\{?[\d#@*]")


def hindrances(commands: Sequence[Command], options: str) -> Iterator[str]:
    """Yield for each command why it may not decide the result, or nothing. `options` are the shell's."""
    errexit, pipefail = bool(re.search(r"(?:^|\s)-[a-z]*e", options)), "pipefail" in options
    is_trapped = any(_succeeds(each) and _in_trap(each) for each in commands)
    # A script that looks at its arguments has several modes, and its branches are those.
    has_modes = False
    blocked = ""
    for at, command in enumerate(commands):
        if command.name == "set":
            for word in command.argv[1:]:
                if re.fullmatch(r"[-+][a-z]*e[a-z]*", word):
                    errexit = word[0] == "-"
                elif word in ("errexit", "pipefail"):
                    is_on = command.argv[command.argv.index(word) - 1][0] == "-"
                    errexit, pipefail = (is_on, pipefail) if word == "errexit" else (errexit, is_on)
        if "condition" in command.within or command.name in ("[", "test"):
            has_modes = bool(_ARGUMENT.search(" ".join(command.argv)))
        in_branch = command.within.count("branch") > command.within.count("condition")
        is_optional = command.before == "||" or (in_branch and not has_modes)
        if blocked == UNREACHED and "function" not in command.within:
            yield UNREACHED
        elif is_trapped or not _is_heeded(commands, at, errexit, pipefail):
            yield IGNORED
        else:
            yield OPTIONAL if is_optional or blocked == OPTIONAL else ""
        if _succeeds(command) and not {"function", "subshell", "script"} & set(command.within):
            if not command.within and command.before not in ("&&", "||"):
                blocked = UNREACHED
            elif not has_modes:
                blocked = blocked or OPTIONAL


def _in_trap(command: Command) -> bool:
    return any(wrapper.name == "trap" for wrapper in command.wrappers)


def _succeeds(command: Command) -> bool:
    return command.argv == ("exit", "0") or (command.argv == ("exit",) and command.before != "||")


def _fails(command: Command) -> bool:
    """Tell whether the command fails, or is an assignment, which may note the failure for later."""
    if command.name in ("exit", "return"):
        return command.argv[1:] != ("0",)
    return command.name in ("false", "die", "fail") or (not command.words and bool(command.assignments))


def _is_heeded(commands: Sequence[Command], at: int, errexit: bool, pipefail: bool) -> bool:
    command = commands[at]
    if "substitution" in command.within:
        return True
    if "condition" in command.within:
        return any(map(_fails, _branches(commands[at:])))
    end = at
    while end + 1 < len(commands) and commands[end].after in ("&&", "|"):
        if commands[end].after == "|" and end == at and not pipefail:
            return commands[end + 1].name in ("grep", "diff", "cmp")
        end += 1
    chain, rest = commands[at : end + 1], commands[end + 1 :]
    if any(each.name in ("exit", "return") and _fails(each) for each in chain[1:]):
        return True
    if chain[-1].after == "||" and rest:
        handler = next((each for each in rest if each.name not in _QUIET), None)
        is_program = handler is rest[0] and rest[0].name not in ("exit", "return")
        return is_program or (handler is not None and rest[0].name not in ("true", ":") and _fails(handler))
    if chain[-1].after == "&":
        return any(each.name == "wait" for each in rest)
    if errexit and not command.negated and all(each.after != "&&" for each in chain):
        return True
    if any(wrapper.name == "exec" for wrapper in command.wrappers):
        return True
    return not rest or _passes_on(command, rest)


def _passes_on(command: Command, rest: Sequence[Command]) -> bool:
    """Tell whether its status is read next, or is the last of a function or of a closing branch."""
    words = [*rest[0].words, *(value for each in rest[0].assignments for value in each.values)]
    if any("$?" in word.text for word in words) or rest[0].argv in (("exit",), ("return",)):
        return True
    if "function" in command.within:
        return rest[0].shells[:1] != command.shells[:1]
    return "branch" in command.within and all("branch" in each.within for each in rest)


def _branches(commands: Sequence[Command]) -> Iterator[Command]:
    """Yield the commands that depend on the condition that comes first."""
    has_begun = False
    for command in commands:
        is_condition = "condition" in command.within
        if not {"branch", "loop"} & set(command.within) or (has_begun and is_condition):
            return
        if not is_condition:
            has_begun = True
            yield command
