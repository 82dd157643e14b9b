"""Puts each changed file in exactly one group, and each group's files in reading order."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from loopctl.review.clusters import LARGEST, by_folder, clusters, family_of, partition
from loopctl.review.flow import flow_order
from loopctl.review.graph import Graph
from loopctl.review.model import GroupKind, Role
from loopctl.review.roles import is_lock_file, topic_of

_FEWEST_TO_POOL = 4
_EXAMPLES = re.compile(r"(?:.*/)?(?:examples?|samples?|benchmarks?)/")


@dataclass(eq=False)
class Bundle:
    kind: GroupKind
    files: list[str]
    heads: list[str] = field(default_factory=list[str])
    """The files of its entry points. For shared code, those of the entry points that reach it."""


def group_files(graph: Graph, subjects: Mapping[str, str]) -> list[Bundle]:
    imported = {used for p in graph.links if graph.roles.get(p) != "test" for used in graph.used_by(p)}
    # A style sheet or a table of data is read with the code that imports it.
    free = {*graph.paths_with("code"), *imported.intersection(graph.paths_with("asset", "data"))}
    indexes = {path for path in free if graph.links[path] and not graph.used_by(path)}
    free -= indexes
    heads = [path for path in graph.entries if graph.entries[path][0].kind != "startup"]
    startups = [path for path in graph.entries if path not in heads and path in graph.roles]
    changed, unchanged = [h for h in heads if h in graph.roles], [h for h in heads if h not in graph.roles]
    bundles: list[Bundle] = []
    # Start-up code reaches nearly everything, and so has only what the others leave.
    for tier in (changed, startups, unchanged):
        bundles += _reached(graph, tier, free)
        free.difference_update(path for bundle in bundles for path in bundle.files)
    free -= _add_registrars(graph, free, bundles)
    bundles += [Bundle("code", files) for files in clusters(graph, free)]
    bundles += _add_indexes(graph, indexes, bundles)
    bundles = _pooled(graph, _with_wiring_joined(graph, bundles))
    for bundle in bundles:
        bundle.files = flow_order(graph, bundle.files)
    bundles += _add_tests(graph, subjects, bundles)
    placed = _homes(bundles)
    return bundles + _chores(graph, [path for path in graph.roles if path not in placed])


def _reached(graph: Graph, heads: list[str], free: set[str]) -> list[Bundle]:
    """Make a bundle for each entry point, and others for what several of them share."""
    reachers = _reachers_of(graph, heads, free)
    owners = _owners_of(graph, heads, reachers)
    owned = partition((path for path in owners if path in graph.roles), owners.__getitem__)
    shared = [
        Bundle("shared", files, sorted({head for path in files for head in reachers[path]}))
        for files in clusters(graph, owned.get(None, []))
    ]
    return [Bundle(graph.entries[h][0].kind, owned[h], [h]) for h in heads if h in owned] + shared


def _add_registrars(graph: Graph, free: set[str], bundles: list[Bundle]) -> set[str]:
    """Add the files that import just one entry point, which lies beside them, and return them."""
    homes = _homes(bundles)
    added: set[str] = set()
    for path in sorted(free):
        heads = [target for target in graph.used_by(path) if graph.roles[target] == "entry"]
        is_beside = len(heads) == 1 and posixpath.dirname(heads[0]) == posixpath.dirname(path)
        if is_beside and free.isdisjoint(graph.used_by(path)):
            homes[heads[0]].files.append(path)
            added.add(path)
    return added


def _add_indexes(graph: Graph, indexes: set[str], bundles: list[Bundle]) -> list[Bundle]:
    """Put a file that only re-exports where most of what it lists is. Return bundles for the others."""
    homes = _homes(bundles)
    homeless: list[Bundle] = []
    for path in reversed(flow_order(graph, indexes)):
        hosts = Counter(homes[target] for target in sorted(graph.links[path]) if target in homes)
        if not hosts:
            homeless.append(Bundle("code", []))
        homes[path] = hosts.most_common(1)[0][0] if hosts else homeless[-1]
        homes[path].files.append(path)
    return homeless


def _with_wiring_joined(graph: Graph, bundles: list[Bundle]) -> list[Bundle]:
    """Move code that only mounts, calls or re-exports one other group's files into that group."""
    homes = _homes(bundles)
    for bundle in bundles:
        if bundle.kind == "startup" or (bundle.kind == "code" and len(bundle.files) <= 2):
            used = {homes[t] for path in bundle.files for t in graph.links[path] if t in homes} - {bundle}
            hosts = [each for each in used if each.kind != "shared"]
            if len(hosts) == 1 and (bundle.kind == "startup" or len(hosts[0].files) < LARGEST):
                hosts[0].files += bundle.files
                homes.update(dict.fromkeys(bundle.files, hosts[0]))
                bundle.files = []
    return [bundle for bundle in bundles if bundle.files]


def _pooled(graph: Graph, bundles: list[Bundle]) -> list[Bundle]:
    """Pool stray neighbours of one kind, since a group for each would be the flat list again."""
    lone = {bundle.files[0]: bundle for bundle in bundles if len(bundle.files) == 1}
    kept = [bundle for bundle in bundles if len(bundle.files) > 1]

    def sort(path: str) -> tuple[GroupKind, str]:
        is_behind = lone[path].kind != "shared" and graph.roles[path] != "entry"
        return "code" if is_behind else lone[path].kind, family_of(path)

    for (kind, _), strays in partition(lone, sort).items():
        for files in by_folder(strays):
            members = [lone[path] for path in files]
            if len(files) < _FEWEST_TO_POOL and kind != "shared":
                kept += [each for each in members if each.heads]
                members = [each for each in members if not each.heads]
            if members:
                heads = [] if kind == "code" else sorted({head for each in members for head in each.heads})
                kept.append(Bundle(kind, [each.files[0] for each in members], heads))
    return kept


def _add_tests(graph: Graph, subjects: Mapping[str, str], bundles: list[Bundle]) -> list[Bundle]:
    """Append tests to the bundles of their subjects, and return bundles for those that have none."""
    homes = _homes(bundles)
    tests = graph.paths_with("test")
    support = {path for path in tests if _is_support(graph, path)}
    placed = [test for test in tests if test in subjects and test not in support]
    for test in sorted(placed, key=lambda test: homes[subjects[test]].files.index(subjects[test])):
        homes[test] = homes[subjects[test]]
        homes[test].files.append(test)
    for path in flow_order(graph, support):
        below = posixpath.join(posixpath.dirname(path), "")
        users = graph.importers[path] or [t for t in tests if t.startswith(below) and t not in support]
        hosts = {homes.get(user) for user in users or [subjects.get(path, "")]}
        if len(hosts) == 1 and (host := hosts.pop()):
            homes[path] = host
            host.files.append(path)
    return [Bundle("test", flow_order(graph, files)) for files in by_folder(set(tests) - homes.keys())]


def _is_support(graph: Graph, path: str) -> bool:
    is_implicit = posixpath.basename(path) in ("conftest.py", "__init__.py")
    return is_implicit or any(graph.roles[importer] == "test" for importer in graph.importers[path])


def _chores(graph: Graph, files: list[str]) -> list[Bundle]:
    by_role: dict[Role, list[str]] = partition(files, graph.roles.__getitem__)
    return [
        Bundle(role, sorted(some, key=lambda path: (is_lock_file(path), "/" in path, path)))
        for role, alike in by_role.items()
        if role != "entry"
        for some in (by_folder(alike) if role in ("asset", "data") else [alike])
    ]


def _homes(bundles: Iterable[Bundle]) -> dict[str, Bundle]:
    return {path: bundle for bundle in bundles for path in bundle.files}


def _reachers_of(graph: Graph, heads: Sequence[str], free: set[str]) -> dict[str, list[str]]:
    """Return, for each of the free files that these entry points reach, those that do."""
    reached = _reachers(graph, heads, free).keys()
    # A library's helper is not its command's, if most of its users have nothing to do with that command.
    others = free - reached
    foreign = {p for p in reached if 2 * len(others.intersection(graph.users(p))) > len(graph.users(p)) + 1}
    return _reachers(graph, heads, reached - foreign)


def _owners_of(
    graph: Graph, heads: Sequence[str], reachers: Mapping[str, list[str]]
) -> dict[str, str | None]:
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
