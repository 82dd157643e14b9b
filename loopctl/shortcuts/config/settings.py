"""Compares what a tool's settings come to, file by file, before and after."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from loopctl.model.findings import Kind
from loopctl.shortcuts.config.change import Change, Weakening
from loopctl.source.config.forms import listed, weakened
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup, merged
from loopctl.workspace.json_values import Table
from loopctl.workspace.paths import folders_above

_OUTPUT = r"node_modules|site-packages|dist|build|out|coverage|htmlcov|venv|\.[^/]+"
_BUILT = re.compile(rf"^(?:(?:packages|apps)/[^/]+/)?(?:{_OUTPUT})/|(?:^|/)(?:node_modules|dist)/")
_SCRATCH = re.compile(rf"(?:^|/)(?:{_OUTPUT}|tmp|temp|scratch|_*generated_*|fixtures)/|\.config\.\w+$")


@dataclass(frozen=True)
class _Seen:
    """A file as one setup sees it."""

    index: int
    layers: tuple[int, ...]


def weaker_settings(
    change: Change, tool: ConfigRules, before: Sequence[Run], after: Sequence[Run]
) -> list[Weakening]:
    change.begin()
    old = [setup for run in before for setup in tool.read(change.before, run)]
    new = [setup for run in after for setup in tool.read(change.after, run)]
    if old == new or not old or not after or change.is_unreadable:
        return []
    return list(_Comparer(change, tool, old, new, before[0].kinds).weakenings())


class _Comparer:
    def __init__(
        self, change: Change, tool: ConfigRules, old: list[Setup], new: list[Setup], kinds: frozenset[Kind]
    ) -> None:
        self._change, self._tool, self._old, self._new, self._kinds = change, tool, old, new, kinds

    def weakenings(self) -> Iterator[Weakening]:
        dropped: dict[tuple[str, str], list[str]] = {}
        cases: dict[tuple[_Seen, tuple[_Seen, ...]], str] = {}
        pairs = list(self._change.sources(self._tool.suffixes))
        settled = {posixpath.dirname(path) for origin, path in pairs if origin} - {""}
        for origin, path in pairs:
            if _BUILT.search(origin or path) or (not origin and _SCRATCH.search(path)):
                continue
            if not (earlier := _seen(self._old, origin or path)):
                continue
            if later := _seen(self._new, path):
                for seen in earlier:
                    cases.setdefault((seen, later), path)
                continue
            cause = self._cause(self._old[earlier[0].index], path)
            if cause.spares_new and not origin:
                continue
            is_own = origin or not cause.keeps or not settled.isdisjoint(folders_above(path))
            is_lost = is_own or not any(_seen(self._new, other) for _, other in pairs[:200])
            if is_lost and not self._fled(origin, path):
                dropped.setdefault((cause.path, cause.key), []).append(path)
        for (file, key), paths in dropped.items():
            what = f"{self._tool.name} no longer takes in {listed(paths)}, because of {_quoted(key)}"
            yield Weakening(file, f"{self._tool.name} {key}", what, key)
        for (seen, later), path in cases.items():
            yield from min((self._compare(seen, other, path) for other in later), key=len)

    def _fled(self, origin: str, path: str) -> bool:
        """Tell whether it moved to where the old settings did not look either, which is not their doing."""
        return bool(origin) and origin != path and not _seen(self._old, path)

    def _cause(self, earlier: Setup, path: str) -> Filter:
        files = [layer.path for layer in earlier.layers]
        alike = [setup for setup in self._new if [layer.path for layer in setup.layers] == files]
        causes = [cause for setup in alike or self._new if (cause := setup.dropped_by(path))]
        fresh = [cause for cause in causes if cause not in earlier.filters] or causes
        blamed = self._change.blame(*(each.path for each in fresh), *files[::-1], names=self._tool.names)
        if fresh:
            return replace(fresh[0], path=blamed)
        return Filter(blamed, "its missing settings", earlier.filters[0].files, keeps=True)

    def _compare(self, seen: _Seen, other: _Seen, example: str) -> list[Weakening]:
        old = [self._old[seen.index].layers[index] for index in seen.layers]
        new = [self._new[other.index].layers[index] for index in other.layers]
        found: list[Weakening] = []
        general = self._options([layer for layer in new if layer.only is None or layer in old])
        everywhere = set(weakened(self._tool.forms, self._options(old), general))
        for key, how in weakened(self._tool.forms, self._options(old), self._options(new)):
            where = "" if (key, how) in everywhere else f" for {example}"
            layers = [*(each for each in new[::-1] if each not in old), *old[::-1]]
            stating = [each.path for each in layers if key in each.options or f"+{key}" in each.options]
            path = self._change.blame(*stating, *(each.path for each in layers), names=self._tool.names)
            name = self._tool.name
            found.append(Weakening(path, f"{name} {key}", f"{name}'s `{key}` {how}{where}", key))
        return found

    def _options(self, layers: list[Layer]) -> Table:
        options = merged(layers)
        return self._tool.resolve(options, self._kinds) if self._tool.resolve else options


def _seen(setups: Sequence[Setup], path: str) -> tuple[_Seen, ...]:
    return tuple(
        _Seen(index, tuple(at for at, layer in enumerate(setup.layers) if layer.applies(path)))
        for index, setup in enumerate(setups)
        if not setup.dropped_by(path)
    )


def _quoted(key: str) -> str:
    return key if " " in key else f"`{key}`"
