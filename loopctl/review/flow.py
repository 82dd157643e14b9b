"""Orders files as the data flows: an importer comes before what it imports."""

import heapq
from collections.abc import Collection, Iterator

from loopctl.review.graph import Graph
from loopctl.review.roles import stage_of


def flow_order(graph: Graph, files: Collection[str]) -> list[str]:
    """Order the files. A cycle is entered at its entry point or outermost layer, and cut where it closes."""
    inside = set(files)

    def precedence(path: str) -> tuple[int, int, str]:
        if graph.roles[path] == "entry":
            return 0, graph.entries[path][0].kind != "startup", path
        return (1, stage_of(path), path) if graph.roles[path] == "code" else (2, 0, path)

    imports = {path: sorted(inside.intersection(graph.links[path]), key=precedence) for path in inside}
    waiting = {path: len(inside.intersection(graph.importers[path])) for path in inside}
    starts = sorted(inside, key=lambda path: (graph.roles[path] != "entry", waiting[path], precedence(path)))
    for importer, imported in list(_closing_links(imports, starts)):
        imports[importer].remove(imported)
        waiting[imported] -= 1

    ready = sorted(precedence(path) for path in inside if not waiting[path])
    order: list[str] = []
    while ready:
        order.append(heapq.heappop(ready)[-1])
        for imported in imports[order[-1]]:
            waiting[imported] -= 1
            if not waiting[imported]:
                heapq.heappush(ready, precedence(imported))
    return order


def _closing_links(imports: dict[str, list[str]], starts: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the imports that close a cycle. The search has its own stack, as a chain may be long."""
    seen: set[str] = set()
    for start in starts:
        trail = {} if start in seen else {start: iter(imports[start])}
        seen.add(start)
        while trail:
            path = next(reversed(trail))
            if (imported := next(trail[path], None)) is None:
                del trail[path]
            elif imported in trail:
                yield path, imported
            elif imported not in seen:
                seen.add(imported)
                trail[imported] = iter(imports[imported])
