"""Chooses which of a group's imports a picture shows."""

from loopctl.review.model import Edge, Group


def choose_edges(group: Group, most_files: int) -> list[tuple[int, int, Edge]]:
    """Return the imports among the first files, by their places, less those that a chain implies."""
    places = {file.path: place for place, file in enumerate(group.files[:most_files])}
    among = [edge for edge in group.edges if edge.importer in places and edge.imported in places]
    edges = [(places[edge.importer], places[edge.imported], edge) for edge in among]
    edges.sort(key=lambda edge: (abs(edge[0] - edge[1]), edge[:2]))
    # Short arrows are taken first, and one is dropped only for a chain that is kept, so no link is lost.
    onward: dict[int, list[int]] = {place: [] for place in places.values()}
    kept: list[tuple[int, int, Edge]] = []
    for start, end, edge in edges:
        if not _leads(onward, start, end):
            onward[start].append(end)
            kept.append((start, end, edge))
    for start, end, edge in kept[::-1]:
        onward[start].remove(end)
        if _leads(onward, start, end) and not _leads(onward, end, start):
            kept.remove((start, end, edge))
        else:
            onward[start].append(end)
    return sorted(kept, key=lambda edge: edge[:2])


def _leads(onward: dict[int, list[int]], start: int, end: int) -> bool:
    reached = [start]
    for place in reached:
        reached += [each for each in onward[place] if each not in reached]
    return end in reached
