"""Divides code that no single entry point owns into sets that can be read in one sitting."""

import posixpath
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from loopctl.review.graph import Graph
from loopctl.review.roles import language_name
from loopctl.source.multimap import multimap

LARGEST = 12
_SCRAP = 2
_Key = TypeVar("_Key")


def clusters(graph: Graph, files: Collection[str]) -> list[list[str]]:
    """Divide the files. Those that import each other stay together while few, and folders part the rest."""
    found: list[list[str]] = []
    for whole in _joined(graph, [[path] for path in files], len(files)):
        parts: list[list[str]] = []
        for folder in [whole] if len(whole) <= LARGEST else partition(whole, posixpath.dirname).values():
            parts += [folder] if len(folder) <= LARGEST else _joined(graph, [[p] for p in folder], LARGEST)
        # A file on its own is better read with its neighbour, even if that is full.
        found += _joined(graph, parts, LARGEST + _SCRAP, smaller=1)
    return found


def by_folder(files: Iterable[str]) -> list[list[str]]:
    """Divide many files by folder, but never a folder's own. Folders with only a file or two are pooled."""
    found: list[list[str]] = []
    waiting = [sorted(files)]
    for some in waiting:
        depth = len(common_folder(some).split("/")) if common_folder(some) else 0
        parts = partition(some, lambda path, depth=depth: "/".join(path.split("/")[:-1][: depth + 1]))
        if len(some) <= LARGEST or len(parts) == 1:
            found.append(some)
            continue
        waiting += [part for part in parts.values() if len(part) > _SCRAP]
        found.append([])
        for scrap in (part for part in parts.values() if len(part) <= _SCRAP):
            if len(found[-1]) >= LARGEST:
                found.append([])
            found[-1] += scrap
    return [each for each in found if each]


def family_of(path: str) -> str:
    language = language_name(path)
    return "TypeScript" if language in ("JavaScript", "Vue", "Svelte", "Astro") else language


def partition(files: Iterable[str], key: Callable[[str], _Key]) -> dict[_Key, list[str]]:
    return multimap((key(path), path) for path in sorted(files))


def common_folder(files: Iterable[str]) -> str:
    return posixpath.commonpath([posixpath.dirname(path) for path in files] or [""])


def _joined(graph: Graph, parts: list[list[str]], limit: int, smaller: int | None = None) -> list[list[str]]:
    """Join the parts along their imports, the most telling first: one of a module that few others use.

    Two are joined if together they are within the limit, and one of them is within `smaller`.
    """
    sets = {path: part for part in map(list, parts) for path in part}
    pairs = [(path, target) for path in sets for target in graph.used_by(path) if target in sets]
    pairs.sort(key=lambda p: (len(graph.links[p[0]][p[1]].through), len(graph.importers[p[1]]), p))
    for importer, imported in pairs:
        one, other = sets[importer], sets[imported]
        fits = len(one) + len(other) <= limit and min(len(one), len(other)) <= (smaller or limit)
        if one is not other and fits:
            one += other
            sets.update(dict.fromkeys(other, one))
    return sorted(sorted(members) for path, members in sets.items() if members[0] == path)
