"""The user's own list of commands, given with --block."""

import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from loopctl.guard.calls import ALLOW, Decision, deny
from loopctl.guard.options import read_options
from loopctl.shell.syntax import Wrapper
from loopctl.shell.wrappers import is_python


def check_blocklist(entries: Sequence[str], wrappers: Sequence[Wrapper], argv: Sequence[str]) -> Decision:
    for entry in entries:
        if (wanted := _split(entry)) and any(_begins(line, wanted) for line in _lines(wrappers, argv)):
            return deny(
                f"The user has blocked `{entry}` in this loop (--block). "
                "Do without it, or tell them why the task needs it."
            )
    return ALLOW


def _split(entry: str) -> list[str]:
    try:
        return shlex.split(entry)
    except ValueError:
        return entry.split()


def _lines(wrappers: Sequence[Wrapper], argv: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yield the command, and then the same with each wrapper put back, since those may be blocked too."""
    yield argv
    for wrapper in reversed(wrappers):
        yield (argv := [wrapper.name.split()[0], *(word.text for word in wrapper.words), *argv])


def _begins(line: Sequence[str], wanted: Sequence[str]) -> bool:
    """Tell whether the line matches an entry, whose options may come anywhere and other words first."""
    if not fnmatchcase(_program(line[0]), _program(wanted[0])):
        return False
    given, needed = ({name for name, _ in read_options(words[1:]).given} for words in (line, wanted))
    operands = [word for word in wanted[1:] if not word.startswith("-")]
    may_be_value = False
    for word in line[1:]:
        if word.startswith("-"):
            value = word.partition("=")[2]
            operands = operands[1:] if value and operands[:1] == [value] else operands
        elif operands and fnmatchcase(word.removeprefix("./"), operands[0].removeprefix("./")):
            operands = operands[1:]
        elif not may_be_value:
            break
        may_be_value = bool(re.fullmatch(r"-[^=]+", word))
    values = {word for word in wanted[1:] if word.startswith("-") and "=" in word}
    return not operands and needed <= given and values <= set(line)


def _program(path: str) -> str:
    name = path.rpartition("/")[2]
    return "python" if is_python(name) else name
