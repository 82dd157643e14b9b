"""Version 1 of a loop's stored form, in which the fields of its six records stand side by side."""

from typing import Any, TypeVar

from loopctl.model.loop import Host, Loop, Results, Start, Status, Terms, Work
from loopctl.model.record import Record

_RECORDS = {"terms": Terms, "host": Host, "status": Status, "start": Start, "work": Work, "results": Results}
Part = TypeVar("Part", bound=Record)


def stored_fields(loop: Loop) -> dict[str, Any]:
    """Return the loop's values by their stored keys."""
    records: list[Record] = [getattr(loop, name) for name in _RECORDS]
    fields = {_key(type(record), name): value for record in records for name, value in vars(record).items()}
    return {"id": loop.id, "notes": loop.notes, **fields}


def read_loop(document: dict[str, Any]) -> Loop:
    """Build a loop from its JSON. Raises KeyError, TypeError or ValueError if that is damaged."""
    records: dict[str, Any] = {name: _read(kind, document) for name, kind in _RECORDS.items()}
    return Loop(document["id"], tuple(document.get("notes", ())), **records)


def _read(kind: type[Part], document: dict[str, Any]) -> Part:
    keys = {name: _key(kind, name) for name in kind.model_fields}
    return kind.model_validate({name: document[key] for name, key in keys.items() if key in document})


def _key(kind: type[Record], field: str) -> str:
    return f"start_{field}" if kind is Start and field in ("tree", "head") else field
