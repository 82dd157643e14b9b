"""Which changed files a file imports, directly or by way of unchanged ones."""

import posixpath
from dataclasses import dataclass
from functools import cache

from loopctl.review.diffs import Diff
from loopctl.review.roles import role_of
from loopctl.review.sources import Sources
from loopctl.source.imports.outline import Import
from loopctl.source.multimap import multimap

_MOST_BETWEEN = 2


@dataclass(frozen=True)
class Link:
    through: tuple[str, ...] = ()
    """The unchanged files in between."""
    is_used: bool = True
    """False for a re-export: whoever imports an index does not thereby reach all that it lists."""
    is_deferred: bool = False


class Linker:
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


def drop_back_references(links: dict[str, dict[str, Link]]) -> None:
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
