"""Follows settings files that extend each other."""

from collections.abc import Callable, Iterable

from loopctl.workspace.json_values import Table


def chain_of(
    path: str, load: Callable[[str], Table | None], bases: Callable[[str, Table], Iterable[str]]
) -> list[tuple[str, Table]]:
    """Return the file with its settings, after those that it extends. `load` gives None to leave one out."""
    seen: set[str] = set()

    def visit(file: str) -> list[tuple[str, Table]]:
        if file in seen or (values := load(file)) is None:
            return []
        seen.add(file)
        return [*(link for base in bases(file, values) for link in visit(base)), (file, values)]

    return visit(path)
