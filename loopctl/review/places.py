"""Finds entry points by where their files are."""

import posixpath
import re
from collections.abc import Iterator

from loopctl.review.entry_forms import COMPANIONS, PLACES, Place
from loopctl.source.entry_points import EntryPoint
from loopctl.source.imports.outline import Import
from loopctl.source.imports.script_modules import ScriptModules
from loopctl.workspace.json_values import table
from loopctl.workspace.paths import upwards

_HANDLER = re.compile(r"^export (?:async function|function|const) (GET|POST|PUT|PATCH|DELETE)\b", re.M)
_PATTERNS = [(place, re.compile(rf"(?:^|/){place.path}\Z")) for place in PLACES]
# Below these, a folder called pages or routes is only named after what it serves.
_HELPERS = re.compile(r"(?:^|/)(?:components?|lib|features|views|styles|utils|tests?|e2e|__\w+__)(?:/|$)")


def entries(path: str, text: str, scripts: ScriptModules) -> Iterator[EntryPoint]:
    for place, pattern in _PATTERNS:
        if not (match := pattern.search(path)) or not re.search(place.needs, text):
            continue
        if place.frameworks and not _is_served(place, path[: match.start()], scripts):
            continue
        if place.unless_beside and scripts.locate(path, place.unless_beside, ""):
            return
        name, verb = (match.groupdict().get(group) or "" for group in ("name", "verb"))
        if place.kind in ("route", "page"):
            name = _address(place, name)
        name = name or posixpath.splitext(posixpath.basename(path))[0]
        for each in (place.kind == "route" and _HANDLER.findall(text)) or [verb.upper()]:
            yield EntryPoint(kind=place.kind, name=f"{each} {name}".strip(), path=path)
        return


def implied_imports(path: str) -> list[Import]:
    return [Import(module) for module in COMPANIONS.get(posixpath.basename(path), ())]


def _is_served(place: Place, folder: str, scripts: ScriptModules) -> bool:
    for above in upwards(folder):
        manifest = scripts.settings(posixpath.join(above, "package.json"))
        used = table(manifest, "dependencies") | table(manifest, "devDependencies")
        if not used.keys().isdisjoint(place.frameworks):
            return not _HELPERS.search(folder[len(above) :])
    return False


def _address(place: Place, name: str) -> str:
    if place.is_flat:
        parts = (part.rstrip("_").replace("$", ":") for part in name.split(".") if not part.startswith("_"))
        return "/" + "/".join(parts)
    # Folders in brackets only organise the files.
    return "/" + re.sub(r"\([^/]*\)/|(?:^|/)index$", "", name).strip("/")
