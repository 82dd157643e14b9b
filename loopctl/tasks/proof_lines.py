"""Reads and writes the lines that give a task its own proof: Proof: `COMMAND`."""

import re
from collections.abc import Iterator, Sequence

from loopctl.errors import UsageError

_LABEL = r"[*_]{0,3}proofs?[*_]{0,3} ?:[*_]{0,3}"
_LINE = re.compile(
    rf"[ \t>]*+(?:(?:[-*+\u2022\u2013]|\d+[.)])[ \t]+)?{_LABEL}[ \t]*(?:run )?[*_]{{0,3}}", re.I
)
_MENTION = re.compile(rf"(?<![\w-]){_LABEL}", re.I)
_CODE = re.compile(r"(`++)(.+?)(?<!`)\1(?!`)")
# Any other word ends the list: in "`ls` prints `a.txt`", the second is no command.
_JOINT = re.compile(r"(?:[ \t,;&*_]|and\b|then\b)*+")
_FENCE = re.compile(r"[ \t>]*+(?:[-*+] +)?(`{3,}(?=[^`]*$)|~{3,})(.*)")


def proofs_in(detail: str) -> tuple[str, ...]:
    """Return the commands of a detail's proof lines, without repeats."""
    return tuple(dict.fromkeys(command for line in _outside_fences(detail) for command in _commands(line)))


def is_proof_line(line: str) -> bool:
    return any(_commands(line))


def mentions_a_proof(text: str) -> bool:
    return any(map(_MENTION.search, _outside_fences(text)))


def proof_lines(commands: Sequence[str]) -> str:
    """Write a line for each command, which reads back as that command. Raise UsageError if none can."""
    lines: list[str] = []
    for command in commands:
        ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", command))])
        space = " " * ("`" in command)
        lines.append(f"Proof: {ticks}{space}{command}{space}{ticks}\n")
        if proofs_in(lines[-1]) != (command,):
            raise UsageError(
                "in this plan a proof must fit on one line. Join its commands with &&, or use a script."
            )
    return "".join(lines)


def bare_command(text: str) -> str:
    """Return the command without backticks around the whole of it, which a shell would run twice."""
    code = _CODE.fullmatch(text := text.strip())
    return code[2].strip() if code and code[1] not in code[2] else text


def _commands(line: str) -> Iterator[str]:
    before = _LINE.match(line)
    while before and (code := _CODE.match(line, before.end())):
        yield from filter(None, [code[2].strip()])
        before = _JOINT.match(line, code.end())


def _outside_fences(text: str) -> Iterator[str]:
    opener = ""
    for line in re.split(r"\r\n|\r|\n", text):
        fence = _FENCE.match(line)
        if fence and not opener:
            opener = fence[1]
        elif fence and fence[1].startswith(opener) and not fence[2].strip():
            opener = ""
        elif not opener:
            yield line
