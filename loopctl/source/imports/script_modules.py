"""The files that TypeScript's and JavaScript's module names stand for."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property, partial

from loopctl.source import tsconfig
from loopctl.source.languages import MODULE_SUFFIXES
from loopctl.workspace import jsonc
from loopctl.workspace.json_values import Table, items, strings, table
from loopctl.workspace.paths import join, upwards

_SUFFIXES = (*MODULE_SUFFIXES, ".vue", ".svelte", ".json")
_COMPILED = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_OUTPUT = re.compile(r"(?:^|(?<=/))(?:dist|build|lib|out)/(?:(?:esm|cjs|types)/)?(?!.*(?:dist|build|lib)/)")
_PACKAGE = re.compile(r"((?:@[^/]+/)?[^/]+)(.*)", re.S)
# What the frameworks' generated settings, which are seldom committed, make of these.
_USUAL_ALIASES: Table = {"@/*": ["src/*", "*"], "~/*": ["src/*", "app/*", "*"], "$lib/*": ["src/lib/*"]}
_LONGEST_CHAIN = 8


class ScriptModules:
    """Resolves a module's name by relative path, tsconfig.json, package.json or workspace package."""

    def __init__(self, paths: Collection[str], text: Callable[[str], str | None]) -> None:
        self._paths = paths
        self._text = text
        self.settings = cache(self._settings)
        self._find = cache(self._search)

    def locate(self, importer: str, module: str, name: str) -> tuple[str, str] | None:
        file = self._find(posixpath.dirname(importer), module.partition("?")[0])
        return (file, name) if file else None

    def source_of(self, folder: str, target: str) -> str | None:
        """Return the source file for a path in a package.json, which often names the compiler's output."""
        stems = (_OUTPUT.sub("src/", target), target, _OUTPUT.sub("", target))
        return next(filter(None, (self._file(join(folder, stem)) for stem in stems)), None)

    def _search(self, folder: str, module: str) -> str | None:
        if module.startswith("."):
            return self._file(join(folder, module))
        return next(filter(None, self._candidates(folder, module)), None)

    def _candidates(self, folder: str, module: str) -> Iterator[str | None]:
        if config := self._nearest(folder, "tsconfig.json", "jsconfig.json"):
            chain = self._chain(config)
            urls = (join(at, url) for at, options in chain for url in strings(options.get("baseUrl")))
            base = next(urls, None)
            for at, options in chain:
                for target in _mapped(table(options, "paths"), module):
                    yield self._file(join(at if base is None else base, target))
            if base is not None:
                yield self._file(join(base, module))
        manifest = self._nearest(folder, "package.json")
        home = posixpath.dirname(manifest)
        for aliases in (table(self.settings(manifest), "imports"), _USUAL_ALIASES):
            yield from (self.source_of(home, target) for target in _mapped(aliases, module))
        if (parts := _PACKAGE.fullmatch(module)) and (manifest := self._workspace.get(parts[1])):
            targets = _exported(self.settings(manifest), parts[2])
            yield from (self.source_of(posixpath.dirname(manifest), target) for target in targets)

    def _chain(self, config: str) -> list[tuple[str, Table]]:
        """Return the compiler's options, each with its folder: the file's own, and those that it draws on."""
        files, exists = [config], self._paths.__contains__
        for file in files:
            settings = self.settings(file)
            bases = tsconfig.bases(file, settings, partial(self._in_package, file), exists)
            named = [*reversed(bases), *filter(exists, tsconfig.references(file, settings))]
            fresh = [each for each in dict.fromkeys(named) if each not in files]
            files += fresh[: _LONGEST_CHAIN - len(files)]
        return [(posixpath.dirname(file), table(self.settings(file), "compilerOptions")) for file in files]

    def _in_package(self, config: str, name: str) -> list[str]:
        if (parts := _PACKAGE.fullmatch(name)) and (manifest := self._workspace.get(parts[1])):
            return [join(posixpath.dirname(manifest), parts[2][1:] or tsconfig.NAME)]
        return [join(posixpath.dirname(config), name)]

    @cached_property
    def _workspace(self) -> dict[str, str]:
        """Map each package's name to its manifest. Of two with one name, that nearer the root counts."""
        manifests = [p for p in self._paths if f"/{p}".endswith("/package.json") and "node_modules/" not in p]
        manifests.sort(key=lambda path: (-path.count("/"), path))
        return {name: path for path in manifests for name in strings(self.settings(path).get("name"))}

    def _file(self, path: str) -> str | None:
        # The source comes before a compiled file of the same name.
        stems = (_COMPILED.sub("", path), posixpath.join(path, "index"))
        first = [] if path.endswith((".js", ".jsx")) else [path]
        files = (*first, *(stem + suffix for stem in stems for suffix in _SUFFIXES))
        return next((file for file in files if file in self._paths), None)

    def _nearest(self, folder: str, *names: str) -> str:
        files = (posixpath.join(above, name) for above in upwards(folder) for name in names)
        return next((file for file in files if file in self._paths), "")

    def _settings(self, path: str) -> Table:
        return jsonc.parse_leniently(self._text(path) or "")


def _exported(manifest: Table, subpath: str) -> Iterator[str]:
    exports = manifest.get("exports")
    by_subpath = table(exports) if any(key.startswith(".") for key in table(exports)) else {".": exports}
    yield from _mapped(by_subpath, f".{subpath}")
    if not subpath:
        yield from strings([manifest.get(key) for key in ("source", "module", "main", "types")])
    yield from (f"src{subpath}", f".{subpath}")


def _mapped(patterns: Table, module: str) -> Iterator[str]:
    """Yield the targets of the keys that match: an exact key first, then the longest start before a star."""
    for key in sorted(patterns, key=lambda key: ("*" in key, -key.find("*"))):
        start, star, end = key.partition("*")
        if key == module or (star and module.startswith(start) and module[len(start) :].endswith(end)):
            middle = module[len(start) : len(module) - len(end)]
            yield from (target.replace("*", middle) for target in _leaves(patterns[key]))


def _leaves(value: object) -> Iterator[str]:
    waiting = [value]
    for each in waiting:
        for item in items(each):
            if isinstance(item, str):
                yield item
            else:
                waiting += table(item).values()
