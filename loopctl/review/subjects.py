"""Pairs tests with the code that they test."""

import posixpath
import re
from typing import Literal

from loopctl.review.clusters import family_of
from loopctl.review.diffs import Diff
from loopctl.review.graph import Graph
from loopctl.review.roles import name_of, path_words, role_of, topic_of
from loopctl.review.sources import Sources, grammar_of
from loopctl.source.multimap import multimap

Cover = Literal["changed", "nearby", "none"]
# Far quicker than asking for the role of every file in a large repository.
_TEST_HINT = re.compile(r"[tT]est|spec|e2e|cy")
_MOST_TESTS_READ = 200
_CHARACTERS_FOR_TESTS = 750_000


def subjects_of(graph: Graph) -> dict[str, str]:
    """Return, for each changed test, the changed file that it is most about, if there is one."""
    code = graph.paths_with("entry", "code")
    by_name = multimap((name, path) for path in code for name in _names(path))
    found: dict[str, str] = {}
    for test in graph.paths_with("test"):
        namesakes = [path for name in _names(test) for path in by_name.get(name, ())]
        imported = [path for path in graph.links[test] if graph.roles[path] in ("entry", "code")]
        candidates = [
            *(path for path in namesakes if family_of(test) in ("", family_of(path))),
            *(path for path in imported if not graph.links[test][path].through or _akin(test, path)),
        ]
        if candidates:
            found[test] = min(candidates, key=lambda path, test=test: _remoteness(graph, test, path))
    return found


def cover_of(diff: Diff, sources: Sources, graph: Graph, subjects: dict[str, str]) -> dict[str, Cover]:
    """Say for each changed file of code if a test of it changed too, or one is near it, or neither."""
    code = [path for path in graph.paths_with("entry", "code") if diff.changes[path].after]
    changed = [path for path in graph.paths_with("test") if diff.changes[path].after]
    hinted = (path for path in diff.files if path not in diff.changes and _TEST_HINT.search(path))
    unchanged = [path for path in hinted if role_of(path) == "test"]
    direct = {path for test in changed for path, link in graph.links[test].items() if not link.through}
    direct.update(subjects[test] for test in changed if test in subjects)
    names = {name for test in (*changed, *unchanged) for name in _names(test)}
    near = {*graph.reach([*changed, *direct], graph.roles), *(path for path in code if names & _names(path))}
    near |= _imported_by(unchanged, set(code) - direct - near, diff, sources)
    return {path: "changed" if path in direct else "nearby" if path in near else "none" for path in code}


def _imported_by(tests: list[str], files: set[str], diff: Diff, sources: Sources) -> set[str]:
    """Return those of the files that these tests import. Only tests with paths most like theirs are read."""
    words = {word for path in files for word in path_words(path)}
    stems = {_module_name(path) for path in files if grammar_of(path)}
    readable = filter(grammar_of, tests if stems else ())
    likely = sorted(readable, key=lambda test: (-len(words & path_words(test)), test))
    sources.allow(_CHARACTERS_FOR_TESTS)
    found: set[str] = set()
    for test in likely[:_MOST_TESTS_READ]:
        text = diff.text(test) or ""
        if any(stem in text for stem in stems) and (outline := sources.outline(test)):
            found.update(file for each in outline.imports for file in sources.targets(test, each))
    return found & files


def _names(path: str) -> set[tuple[str, ...]]:
    return {name_of(path), tuple(sorted(topic_of(path)))} - {()}


def _module_name(path: str) -> str:
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name in ("__init__", "index") else name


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
