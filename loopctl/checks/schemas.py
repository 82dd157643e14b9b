"""--schema: a JSON file that must satisfy a JSON Schema."""

import contextlib
import functools
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn, cast
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import jsonschema
from jsonschema.exceptions import SchemaError, ValidationError
from jsonschema.protocols import Validator
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from loopctl.formats.folders import project_path
from loopctl.formats.output import encodable, shorten
from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.workspace.json_values import Data
from loopctl.workspace.limits import SCHEMA, SCHEMA_DATA, PastLimit, parse_within
from loopctl.workspace.text import read_document

_Places = dict[tuple[str | int, ...], tuple[int, int]]
_DRAFTS: dict[str, Any] = {
    "draft-03": jsonschema.Draft3Validator,
    "draft-04": jsonschema.Draft4Validator,
    "draft-06": jsonschema.Draft6Validator,
    "draft-07": jsonschema.Draft7Validator,
    "2019-09": jsonschema.Draft201909Validator,
    "2020-12": jsonschema.Draft202012Validator,
    "json-schema.org/schema": jsonschema.Draft202012Validator,
}
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\],\n]|[^\s"{}\[\],:]+')


class _UnusableSchema(Exception):
    pass


def check_schema(file: str, schema: str, *, root: Path, folder: Path) -> Outcome:
    try:
        validator = _validator(Path(os.path.abspath(folder / schema)))
    except _UnusableSchema as error:
        return _unavailable(f"The schema {schema} {error}: fix it, or correct --schema.")
    except Exception as error:  # the libraries raise what they meet, as for a $ref to what is no schema
        return _unavailable(f"The schema {schema} cannot be used ({error}): fix it, or correct --schema.")
    try:
        path = encodable(project_path(folder / file, root))
    except ValueError:
        path = ascii(file)
    try:
        text = read_document(folder / file, SCHEMA_DATA)
        data = parse_within(file, _parse, text)
    except PastLimit as refusal:
        return _unavailable(f"{file} {refusal.strerror}: check it with another program, by --check.")
    except (OSError, ValueError) as error:
        fault = _unreadable(path, error)
        return Measured(source="schema", kinds=("schema",), findings=(fault,), blind=(path,))
    try:
        errors = list(validator.iter_errors(data))
    except (RecursionError, MemoryError):
        return _unavailable(
            f"The schema {schema} could not be applied to {file}: look for a $ref that loops."
        )
    except Exception as error:  # jsonschema passes on whatever a keyword raises for an odd schema
        return _unavailable(f"The schema {schema} could not be applied to {file} ({error}): fix the schema.")
    places = _places(text) if errors else {}
    findings = [_violation(error, path, schema, places) for error in errors]
    findings.sort(key=lambda finding: (finding.line, finding.subject))
    return Measured(source="schema", kinds=("schema",), findings=tuple(findings))


def _unavailable(reason: str) -> Unavailable:
    return Unavailable(source="schema", kinds=("schema",), reason=encodable(" ".join(reason.split())))


def _parse(text: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        start = next(token.start() for token in _TOKEN.finditer(text) if token[0] == constant)
        raise json.JSONDecodeError(f"{constant} is not allowed", text, start)

    return json.loads(text, parse_constant=refuse)


def _read_schema(file: Path) -> Any:
    return parse_within(file, _parse, read_document(file, SCHEMA))


def _validator(file: Path) -> Validator:
    resource, draft = _load(file, jsonschema.Draft202012Validator)
    address = urldefrag(urljoin(file.as_uri(), resource.id() or "")).url

    @functools.cache
    def retrieve(uri: str) -> Resource[Any]:
        return _load(_local_file(uri, address, file.parent), draft)[0]

    registry = cast("Any", Registry)(retrieve=retrieve).with_resource(address, resource).crawl()
    _check_references(resource, registry.resolver(address), draft, set())
    return draft({"$ref": address}, registry=registry)


def _load(file: Path, default_draft: Any) -> tuple[Resource[Any], Any]:
    try:
        contents = _read_schema(file)
    except PastLimit as refusal:
        raise _UnusableSchema(refusal.strerror) from refusal
    except OSError as error:
        raise _UnusableSchema(f"cannot be read ({error.strerror})") from error
    except ValueError as error:
        raise _UnusableSchema(f"is not valid JSON ({error})") from error
    declared = Data(contents)["$schema"].text
    # Matched loosely, since https for http and a missing "#" are common.
    draft = next((draft for name, draft in _DRAFTS.items() if name in declared), None)
    if declared and not draft:
        raise _UnusableSchema(f"names an unknown draft in $schema ({declared})")
    draft = draft or default_draft
    try:
        draft.check_schema(contents)
    except SchemaError as error:
        where = _json_path(error.absolute_path)
        raise _UnusableSchema(f"is not a valid schema ({where}: {shorten(error.message)})") from error
    return _resource(contents, draft), draft


def _resource(contents: Any, draft: Any) -> Resource[Any]:
    return specification_with(draft.ID_OF(draft.META_SCHEMA)).create_resource(contents)


def _local_file(uri: str, address: str, folder: Path) -> Path:
    """Find the file beside the schema that an address stands for, by place or by $id. Nothing is fetched."""
    if uri.startswith("file:"):
        return Path(unquote(urlsplit(uri).path))
    target, own = urlsplit(uri), urlsplit(address)
    if target.netloc == own.netloc and target.path.startswith("/") and own.path.startswith("/"):
        file = folder / unquote(os.path.relpath(target.path, os.path.dirname(own.path)))
        if file.is_file():
            return file
    for file in sorted(folder.glob("*.json")):
        with contextlib.suppress(OSError, ValueError):
            if Data(_read_schema(file))["$id"].text.rstrip("#") == uri:
                return file
    raise _UnusableSchema("is not a local file, and nothing is fetched")


def _check_references(resource: Resource[Any], resolver: Any, draft: Any, seen: set[int]) -> None:
    """Follow every $ref now. Validation alone would meet a broken one only once the data reached it."""
    if id(resource.contents) in seen:
        return
    seen.add(id(resource.contents))
    reference = Data(resource.contents)["$ref"].text
    # jsonschema carries the drafts' own schemas.
    if reference and not re.match(r"https?://json-schema\.org/draft", reference):
        try:
            target = resolver.lookup(reference)
        except Unresolvable as error:
            cause = error.__cause__ and error.__cause__.__cause__
            problem = cause if isinstance(cause, _UnusableSchema) else "points nowhere"
            raise _UnusableSchema(f"has a $ref, {reference}, that {problem}") from error
        _check_references(_resource(target.contents, draft), target.resolver, draft, seen)
    for part in resource.subresources():
        _check_references(part, resolver.in_subresource(part), draft, seen)


def _unreadable(path: str, error: Exception) -> Finding:
    if isinstance(error, json.JSONDecodeError):
        return _finding("invalid-json", f"not valid JSON: {error.msg}", path, error.lineno, error.colno)
    if isinstance(error, OSError):
        return _finding("missing-file", f"cannot be read: {error.strerror}", path)
    return _finding("invalid-json", f"not valid JSON: {error}", path)


def _finding(rule: str, message: str, path: str, line: int = 0, column: int = 0) -> Finding:
    found = Finding(kind="schema", source="schema", rule=rule, subject=rule, message=message)
    return found.but(path=path, line=line, column=column)


def _violation(error: ValidationError, path: str, schema: str, places: _Places) -> Finding:
    where = _json_path(error.absolute_path)
    rule = str(error.validator or "false")
    # The subject leaves the value out, so that one wrong value in place of another is no progress.
    subject = f"{where} {schema}#/{'/'.join(map(str, error.absolute_schema_path))}"
    if rule in ("required", "dependentRequired", "dependencies"):
        subject += f" {error.message}"
    elif "propertyNames" in error.absolute_schema_path:
        subject += f" {error.instance}"
    message = f"{where}: {shorten(error.message)}"
    if closest := max(error.context or [], key=lambda reason: len(reason.path), default=None):
        message += f"\nclosest: {_json_path(closest.absolute_path)}: {shorten(closest.message)}"
    line, column = places.get(tuple(error.absolute_path), (0, 0))
    return _finding(rule, encodable(message), path, line, column).but(subject=encodable(subject))


def _json_path(steps: Iterable[str | int]) -> str:
    parts = (f".{s}" if str(s).isidentifier() else f"[{json.dumps(s, ensure_ascii=False)}]" for s in steps)
    return "$" + "".join(parts)


def _places(text: str) -> _Places:
    """Return the line and column at which each value of a valid JSON text begins."""
    places: _Places = {}
    steps: list[str | int] = []
    line, line_start, key_is_next = 1, 0, False
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line, line_start = line + 1, match.end()
        elif token in ("}", "]"):
            steps.pop()
            key_is_next = False
        elif token == ",":
            if isinstance(steps[-1], int):
                steps[-1] += 1
            else:
                key_is_next = True
        elif key_is_next:
            steps[-1], key_is_next = json.loads(token), False
        else:
            places[tuple(steps)] = (line, match.start() - line_start + 1)
            if token in ("{", "["):
                key_is_next = token == "{"
                steps.append("" if key_is_next else 0)
    return places
