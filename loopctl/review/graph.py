"""The graph of imports among the changed files, and the entry points that lead into it."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from loopctl.review.diffs import Diff
from loopctl.review.entry_forms import LIKELY_ENTRY
from loopctl.review.model import Role
from loopctl.review.roles import is_named_as_a_test, role_of
from loopctl.review.sources import Sources, grammar_of
from loopctl.source.entry_points import EntryPoint
from loopctl.source.imports.outline import Import
from loopctl.source.multimap import multimap
from loopctl.workspace.paths import folders_above

_MOST_BETWEEN = 2
_MOST_UNCHANGED_ENTRIES = 200
_CHARACTERS_FOR_LINKS = 2_500_000
_CHARACTERS_FOR_ENTRIES = 1_000_000
_EXERCISES = re.compile(r"(?:^|/)(?:benchmarks?|scripts|examples?)/|\.stories\.")


@dataclass(frozen=True)
class Link:
    through: tuple[str, ...] = ()
    """The unchanged files in between."""
    is_used: bool = True
    """False for a re-export: whoever imports an index does not thereby reach all that it lists."""
    is_deferred: bool = False


class _Linker:
    """Finds the changed files that a file imports, directly or by way of unchanged ones."""

    def __init__(self, diff: Diff, sources: Sources) -> None:
        self._changes = diff.changes
        self._sources = sources
        self._direct = cache(self._imported)
        self._deleted = {path for path, change in diff.changes.items() if change.status == "deleted"}
        resources = (path for path in diff.changes if role_of(path) in ("asset", "data", "code", "test"))
        self._resources = multimap((posixpath.basename(path), path) for path in sorted(resources))
        # Direct imports matter most, so they are followed before the allowance can run out.
        for path in sorted(diff.changes):
            if role_of(path) != "generated":
                self._direct(path)

    def links(self, path: str) -> dict[str, Link]:
        found: dict[str, Link] = {}
        seen = {path}
        waiting = [(path, Link())]
        for importer, way in waiting:
            for file, step in self._direct(importer).items():
                if file in seen or (way.through and not step.is_used):
                    continue
                seen.add(file)
                is_deferred = way.is_deferred or step.is_deferred
                if file in self._changes:
                    found[file] = Link(way.through, step.is_used, is_deferred)
                elif step.is_used and len(way.through) < _MOST_BETWEEN:
                    waiting.append((file, Link((*way.through, file), is_deferred=is_deferred)))
        return found

    def _imported(self, path: str) -> dict[str, Link]:
        ways: dict[str, list[Import]] = {}
        if outline := self._sources.outline(path):
            for each in outline.imports:
                for file in self._sources.targets(path, each):
                    ways.setdefault(file, []).append(each)
            for name in outline.mentions:
                namesakes = self._resources.get(posixpath.basename(name), ())
                if len(files := [file for file in namesakes if f"/{file}".endswith(f"/{name}")]) == 1:
                    ways.setdefault(files[0], []).append(Import(name))
        # A deleted file is read with the code that used to import it.
        if self._deleted and path in self._changes and (earlier := self._sources.earlier_outline(path)):
            for each in earlier.imports:
                for file in filter(self._deleted.__contains__, self._sources.earlier_targets(path, each)):
                    ways.setdefault(file, []).append(each)
        return {
            file: Link((), any(each.is_used for each in imports), all(each.is_deferred for each in imports))
            for file, imports in ways.items()
        }


def _drop_back_references(links: dict[str, dict[str, Link]]) -> None:
    """Remove each deferred import that closes a cycle. It points back, against the flow of the data."""
    deferred = [(path, file) for path in links for file, link in links[path].items() if link.is_deferred]
    # Where both ways are deferred, the one from the file with fewer imports goes.
    for path, file in sorted(deferred, key=lambda pair: (len(links[pair[0]]), pair)):
        reached, waiting = {file}, [file]
        while waiting and path not in reached:
            onward = links[waiting.pop()]
            fresh = [each for each in onward.keys() - reached if onward[each].is_used]
            reached.update(fresh)
            waiting += fresh
        if path in reached:
            del links[path][file]


@dataclass(frozen=True)
class Graph:
    roles: Mapping[str, Role]
    """Of every changed file, in the order of their paths."""
    links: Mapping[str, Mapping[str, Link]]
    """From each changed file and each entry point's file, to the changed files that it imports."""
    entries: Mapping[str, Sequence[EntryPoint]]
    packages: frozenset[str] = frozenset()
    """The folders that have a manifest."""

    def paths_with(self, *roles: Role) -> list[str]:
        return [path for path, role in self.roles.items() if role in roles]

    def package_of(self, path: str) -> str:
        return next((folder for folder in folders_above(path) if folder in self.packages), "")

    def users(self, path: str) -> list[str]:
        """Return the changed files, other than tests, that use it."""
        return [p for p in self.importers[path] if self.roles[p] != "test" and self.links[p][path].is_used]

    def used_by(self, path: str) -> list[str]:
        return [target for target, link in self.links[path].items() if link.is_used]

    @cached_property
    def importers(self) -> dict[str, list[str]]:
        """For each changed file, the changed files that import it or pass it on."""
        found: dict[str, list[str]] = {path: [] for path in self.roles}
        for path in self.roles:
            for target in self.links[path]:
                found[target].append(path)
        return found

    def reach(self, starts: Iterable[str], within: Iterable[str]) -> list[str]:
        """Return the files that the starts use, however indirectly, by way of those given. Nearest first."""
        queue, unseen, found = list(starts), set(within), list[str]()
        for path in queue:
            fresh = [target for target in self.used_by(path) if target in unseen]
            unseen.difference_update(fresh)
            queue += fresh
            found += fresh
        return found


def build_graph(diff: Diff, sources: Sources) -> Graph:
    roles: dict[str, Role] = {path: _role(diff, sources, path) for path in sorted(diff.changes)}
    sources.allow(_CHARACTERS_FOR_LINKS)
    linker = _Linker(diff, sources)
    links = {path: {} if role == "generated" else linker.links(path) for path, role in roles.items()}
    _drop_back_references(links)
    _recognise_code(roles, links)
    imported = {target for path in roles if roles[path] != "test" for target in links[path]}
    entries: dict[str, Sequence[EntryPoint]] = {}
    for path in roles:
        if roles[path] == "code" and (found := _entry_points(path, sources, is_imported=path in imported)):
            entries[path], roles[path] = found, "entry"
    sources.allow(_CHARACTERS_FOR_ENTRIES)
    for path in _likely_entries(diff, sources):
        if (found := _entry_points(path, sources, is_imported=True)) and (reached := linker.links(path)):
            entries[path], links[path] = found, reached
    manifests = (path for path in diff.files if path.endswith(("package.json", "pyproject.toml")))
    return Graph(roles, links, entries, frozenset(map(posixpath.dirname, manifests)))


def _role(diff: Diff, sources: Sources, path: str) -> Role:
    role = role_of(path)
    # A route's folders are the parts of its address, and say nothing of what the file is.
    if role in ("test", "docs", "migration") and not is_named_as_a_test(path) and sources.is_routed(path):
        return "code"
    return "settings" if role == "data" and not diff.changes[path].is_plain_file else role


def _recognise_code(roles: dict[str, Role], links: Mapping[str, Mapping[str, Link]]) -> None:
    """Mark as code whatever the code imports, even in a folder called tests or docs."""
    code = [path for path, role in roles.items() if role == "code"]
    for path in code:
        for target in links[path]:
            is_mislaid = roles[target] in ("test", "docs", "settings") and grammar_of(target)
            if is_mislaid and not _EXERCISES.search(path):
                roles[target] = "code"
                code.append(target)


def _entry_points(path: str, sources: Sources, *, is_imported: bool) -> list[EntryPoint]:
    outline = sources.outline(path)
    declared = list(outline.entries) if outline else []
    installed = sources.installed.get(path, [])
    if proper := [entry for entry in declared if entry.kind != "startup"]:
        return proper
    if installed:
        return [entry.but(kind="startup") for entry in installed] if declared else installed
    if outline and outline.is_script and not declared and not is_imported:
        return [EntryPoint(kind="command", name=posixpath.basename(path), path=path)]
    return declared[:1]


def _likely_entries(diff: Diff, sources: Sources) -> list[str]:
    """Choose unchanged files to open, by name and by nearness to a change. Opening all would be slow."""
    folders = {above for path in diff.changes if grammar_of(path) for above in folders_above(path)}
    pattern = re.compile(LIKELY_ENTRY)

    def distance(path: str) -> tuple[int, int, str]:
        steps, shared = next((n, f) for n, f in enumerate(folders_above(path)) if f in folders)
        return -len(shared.split("/")) if shared else 0, steps, path

    named = (path for path in diff.files if path in sources.installed or pattern.search(path))
    found = [p for p in named if folders and p not in diff.changes and grammar_of(p) and role_of(p) == "code"]
    return sorted(found, key=distance)[:_MOST_UNCHANGED_ENTRIES]
