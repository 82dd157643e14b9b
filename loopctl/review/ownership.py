"""Decides which entry point a changed file is read with."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from loopctl.review.flow import flow_order
from loopctl.review.graph import Graph
from loopctl.review.roles import topic_of

_EXAMPLES = re.compile(r"(?:.*/)?(?:examples?|samples?|benchmarks?)/")


def reachers_of(graph: Graph, heads: Sequence[str], free: set[str]) -> dict[str, list[str]]:
    """Return, for each of the free files that these entry points reach, those that do."""
    reached = _reachers(graph, heads, free).keys()
    # A library's helper is not its command's, if most of its users have nothing to do with that command.
    others = free - reached
    foreign = {p for p in reached if 2 * len(others.intersection(graph.users(p))) > len(graph.users(p)) + 1}
    return _reachers(graph, heads, reached - foreign)


def owners_of(graph: Graph, heads: Sequence[str], reachers: Mapping[str, list[str]]) -> dict[str, str | None]:
    """Give each file to the one entry point that reaches it, has all its users or its name. Else None."""
    owners: dict[str, str | None] = {head: head for head in heads}
    for path in flow_order(graph, reachers):
        users = [head for head in reachers[path] if path in graph.links[head]]
        users += [user for user in graph.users(path) if user in reachers]
        claims = {*reachers[path]} if len(reachers[path]) == 1 else {owners.get(user) for user in users}
        owners[path] = claims.pop() if len(claims) == 1 else _namesake(graph, path, reachers[path])
    return owners


def _reachers(graph: Graph, heads: Sequence[str], files: set[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for head in heads:
        # An example has no claim to the code that it shows off.
        folder = match[0] if (match := _EXAMPLES.match(head)) else ""
        for path in graph.reach([head], (path for path in files if path.startswith(folder))):
            found.setdefault(path, []).append(head)
    return found


def _namesake(graph: Graph, path: str, reachers: list[str]) -> str | None:
    heads = [head for head in reachers if topic_of(path) and topic_of(head) == topic_of(path)]
    if len(heads) != 1 or graph.package_of(heads[0]) != graph.package_of(path):
        return None
    # What many use is common ground whatever its name, unless it lies in the feature's own folder.
    is_own = len(reachers) == 2 or path.startswith(f"{posixpath.dirname(heads[0])}/")
    return heads[0] if is_own else None
