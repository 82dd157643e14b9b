"""Pairs tests with the code that they test."""

import posixpath
from collections.abc import Iterable
from typing import Literal

from loopctl.review.clusters import family_of
from loopctl.review.diffs import Diff
from loopctl.review.graph import Graph
from loopctl.review.roles import name_of, path_words, role_of, topic_of

Cover = Literal["changed", "nearby", "none"]


def subjects_of(graph: Graph) -> dict[str, str]:
    """For each changed test, the changed file that it is most about, if there is one."""
    code = [path for path, role in graph.roles.items() if role in ("entry", "code")]
    by_name: dict[tuple[str, ...], list[str]] = {}
    for path in code:
        for name in {name_of(path), tuple(sorted(topic_of(path)))} - {()}:
            by_name.setdefault(name, []).append(path)
    found: dict[str, str] = {}
    for test in (path for path, role in graph.roles.items() if role == "test"):
        namesakes = [*by_name.get(name_of(test), ()), *by_name.get(tuple(sorted(topic_of(test))), ())]
        imported = [path for path in graph.links[test] if graph.roles[path] in ("entry", "code")]
        candidates = [
            *(path for path in namesakes if family_of(test) in ("", family_of(path))),
            *(path for path in imported if not graph.links[test][path].through or _akin(test, path)),
        ]
        if candidates:
            found[test] = min(candidates, key=lambda path, test=test: _remoteness(graph, test, path))
    return found


def cover_of(diff: Diff, graph: Graph, subjects: dict[str, str]) -> dict[str, Cover]:
    """For each changed file of code: a test of it changed too, or one is near it, or neither."""
    tests = [p for p, role in graph.roles.items() if role == "test" and diff.changes[p].status != "deleted"]
    direct = {path for test in tests for path, link in graph.links[test].items() if not link.through}
    direct.update(subjects[test] for test in tests if test in subjects)
    reached = set(graph.reach([*tests, *direct], graph.roles))
    names = _test_names(p for p in diff.files if p not in diff.changes or diff.changes[p].after)
    found: dict[str, Cover] = {}
    for path, role in graph.roles.items():
        if role in ("entry", "code") and diff.changes[path].after:
            is_near = path in reached or not names.isdisjoint({name_of(path), tuple(sorted(topic_of(path)))})
            found[path] = "changed" if path in direct else "nearby" if is_near else "none"
    return found


def _test_names(paths: Iterable[str]) -> set[tuple[str, ...]]:
    hints = ("test", "spec", "e2e", "cy")
    tests = [p for p in paths if any(map(p.lower().__contains__, hints)) and role_of(p) == "test"]
    return {name for test in tests for name in (name_of(test), tuple(sorted(topic_of(test))))} - {()}


def _akin(test: str, path: str) -> bool:
    return not topic_of(test).isdisjoint(topic_of(path))


def _remoteness(graph: Graph, test: str, path: str) -> tuple[object, ...]:
    link = graph.links[test].get(path)
    return (
        name_of(test) != name_of(path),
        not _akin(test, path),
        link is None or bool(link.through),
        -len(path_words(test) & path_words(path)),
        posixpath.dirname(test) != posixpath.dirname(path),
        graph.roles[path] != "entry",
        # What many files import says little about any one of them.
        len(graph.importers[path]),
        path,
    )
