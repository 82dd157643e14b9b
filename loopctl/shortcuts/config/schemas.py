"""Finds where a JSON Schema came to accept what it refused."""

from collections.abc import Iterator, Sequence
from posixpath import dirname
from typing import Any

from loopctl.shortcuts.config.change import Change, Weakening
from loopctl.source.config.forms import listed
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import number
from loopctl.workspace.json_values import Table, items, strings, table
from loopctl.workspace.paths import join

_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties", "minContains")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties", "maxContains")
_EXACT = ("pattern", "format", "multipleOf", "uniqueItems", "dependentRequired")
_SUBSCHEMAS = """items additionalItems additionalProperties unevaluatedProperties unevaluatedItems
    propertyNames contains then else"""
_MAPS = ("properties", "patternProperties", "dependentSchemas")
_MOST_VISITS = 5000
_DEEPEST = 40
_Place = tuple[str, Any]
"""A schema, with the file that its references start from."""


def looser_schemas(change: Change, paths: Sequence[str]) -> Iterator[Weakening]:
    for path in paths:
        change.begin()
        old, new = (path, change.before.value(path)), (path, change.after.value(path))
        found = list(_Comparer(change).compare(old, new, "#"))
        # The check itself reports a schema that is missing or cannot be read.
        if path in change.after.paths and not change.is_unreadable:
            for file, where, how in found:
                what = f"the schema accepts more at `{where}`: {how}"
                yield Weakening(change.blame(file, path), f"schema {where}", what)


def _resolved(reader: Reader, place: _Place) -> tuple[str, Table]:
    """Merge in what `$ref` and `allOf` bring, so that moving a part there changes nothing."""
    waiting, home, whole = [place], place[0], Table()
    for file, schema in waiting:
        values = table(schema)
        for key, value in values.items():
            if key == "required":
                whole[key] = [*whole.get(key, []), *strings(value)]
            elif key in _MAPS:
                whole[key] = table(value) | whole.get(key, {})
            else:
                whole.setdefault(key, value)
        if len(waiting) < _DEEPEST:
            waiting += [(file, part) for part in items(values.get("allOf"))]
            for name, _, pointer in (each.partition("#") for each in strings(values.get("$ref"))):
                home = join(dirname(file), name) if name else file
                keys = (key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:])
                waiting.append((home, table(reader.value(home), *keys)))
    return home, whole


class _Comparer:
    def __init__(self, change: Change) -> None:
        self._change, self._budget = change, _MOST_VISITS
        self._open: set[tuple[int, int]] = set()

    def compare(self, before: _Place, after: _Place, where: str) -> list[tuple[str, str, str]]:
        """Return each loosening as a file, a place in the schema and what happened there."""
        pair = id(before[1]), id(after[1])
        self._budget -= 1
        if before[1] is None or after[1] is False or pair in self._open:
            return []
        if self._budget < 0 or len(self._open) > _DEEPEST:
            return []
        if before[1] is False:
            return [(after[0], where, "it is no longer forbidden")]
        source, old = _resolved(self._change.before, before)
        file, new = _resolved(self._change.after, after)
        self._open.add(pair)
        found = [(file, where, how) for how in _loosened(old, new)]
        for name, one, other in _parts(old, new):
            found += self.compare((source, one), (file, other), f"{where}/{name}")
        offered, choices = _choices(old), _choices(new)
        if choices and (found or offered):
            # Each alternative has to be as strict as one that there was.
            earlier = [_choice(old, each) for each in offered] or [old]
            is_wider = any(
                all(self.compare((source, one), (file, _choice(new, other)), where) for one in earlier)
                for other in choices
            )
            found = [(file, where, "an alternative was added or loosened")] if is_wider else []
        elif offered and all(self.compare((source, each), (file, new), where) for each in offered):
            found.append((file, where, "its alternatives were removed"))
        self._open.discard(pair)
        return found


def _choices(schema: Table) -> list[Any]:
    return items(schema.get("anyOf") or schema.get("oneOf"))


def _choice(schema: Table, alternative: object) -> Table:
    shared = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf", "$ref", "allOf")}
    return {"allOf": [alternative, shared]}


def _parts(old: Table, new: Table) -> Iterator[tuple[str, Any, Any]]:
    for key in _SUBSCHEMAS.split():
        yield key, old.get(key), new.get(key)
    later = items(new.get("prefixItems"))
    for at, part in enumerate(items(old.get("prefixItems"))):
        yield f"prefixItems/{at}", part, later[at] if at < len(later) else None
    for key in _MAPS:
        for name, part in table(old, key).items():
            yield f"{key}/{name}", part, table(new, key).get(name, new.get("additionalProperties"))
    for name, part in table(new, "properties").items():
        if name not in table(old, "properties") and "patternProperties" not in old:
            yield f"properties/{name}", old.get("additionalProperties"), part


def _loosened(old: Table, new: Table) -> Iterator[str]:
    if lost := [name for name in old.get("required", []) if name not in new.get("required", [])]:
        yield f"`required` lost {listed(lost)}"
    allowed, values = _values(old), _values(new)
    if allowed is not None and (values is None or any(each not in allowed for each in values)):
        yield "more values are allowed"
    if types := strings(old.get("type")):
        types += ["integer"] if "number" in types else []
        later = strings(new.get("type"))
        if any(each not in types for each in later) or (not later and values is None):
            yield "`type` was widened"
    for key in (*_FLOORS, *_CEILINGS):
        exclusive = f"exclusive{key.capitalize()}"
        one, other = number(old.get(key)), number(new.get(key, new.get(exclusive)))
        if one is None or (one == 0 and key in _FLOORS[2:]):
            continue
        if other is None or (other < one if key in _FLOORS else other > one):
            yield f"`{key}` of {one:g} was relaxed"
    for key in (*_EXACT, "not"):
        if old.get(key) and old[key] != new.get(key):
            yield f"`{key}` was {'changed' if key in new else 'removed'}"


def _values(schema: Table) -> list[Any] | None:
    if "const" in schema:
        return [schema["const"]]
    return items(schema["enum"]) if "enum" in schema else None
