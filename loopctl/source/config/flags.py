"""Splits a command's arguments into flags and paths."""

from collections.abc import Callable, Sequence

from loopctl.workspace.json_values import Table, strings


def split(
    arguments: Sequence[str], valued: str, is_path: Callable[[str], bool]
) -> tuple[Table, tuple[str, ...]]:
    """Return the flags and the paths. `valued` names the flags that are known to take a value.

    A word after any other long flag is that flag's value too, unless it is a path.
    """
    flags: Table = {}
    targets: list[str] = []
    takes_value = valued.split()
    waiting = list(reversed(arguments))
    while waiting:
        word = waiting.pop()
        if not word.startswith("-"):
            targets.append(word)
        elif word.strip("-"):
            name, equals, value = word.lstrip("-").partition("=")
            if word[1] != "-" and name not in takes_value and word[1] in takes_value:
                name, equals, value = word[1], "=", word[2:]
            may_follow = not equals and waiting and not waiting[-1].startswith("-")
            if may_follow and (name in takes_value or (word.startswith("--") and not is_path(waiting[-1]))):
                equals, value = "=", waiting.pop()
            flags[name] = [*strings(flags.get(name)), value] if equals else True
    # What a variable holds is unknown, so it may be any file.
    known = tuple(target for target in targets if target not in ("$@", "$*", "${@}", ""))
    return flags, () if any("$" in target or "`" in target for target in known) else known
