"""Finds the declarations that were there at the start, and have been given the any-type since."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from loopctl.judge.findings import Finding
from loopctl.judge.shortcuts import shortcut
from loopctl.shortcuts.suppressions.changes import Changes, Version
from loopctl.shortcuts.suppressions.forms import Audience, Declaration
from loopctl.shortcuts.suppressions.memory import remembered
from loopctl.shortcuts.suppressions.syntax import Source, Text, captured

_Key = tuple[str, tuple[str, ...]]
"""A role, and a name with those of its scopes."""


@dataclass(frozen=True, slots=True)
class _Declared:
    form: Declaration
    line: int
    type: str
    """Empty if it has no annotation."""
    is_any: bool
    value: str
    ending: str
    """Its last line, which tells functions of one name apart."""


_Declarations = dict[_Key, list[_Declared]]


def find_retyped(changes: Changes) -> Iterator[Finding]:
    audience = Audience(tools=changes.language.any_type.tools)
    for path in changes.paths:
        before, after = changes.before[path], changes.after[path]
        if not (readers := changes.readers(audience, path)):
            continue
        for key, loose in _read_loose(after.whole).items():
            if len(loose) <= len(_read_loose(before.whole).get(key, ())):
                continue
            olds = _all(before).get(key) or _moved(changes, path, key)
            for old, new in _retyped(olds, _all(after)[key]):
                if _was_inferred_any(before, key, old):
                    continue
                silenced = readers if old.type else _inferring(changes, path, old)
                if silenced and not changes.is_misread(path, new.type):
                    yield _finding(path, key, old, new, min(silenced))


def _was_inferred_any(before: Version, key: _Key, old: _Declared) -> bool:
    """As in `self.value = value`, where that parameter has the any-type."""
    names = (*key[1][:-1], old.value)
    return any((role, names) in _read_loose(before.whole) for role in ("parameter", "variable"))


def _inferring(changes: Changes, path: str, old: _Declared) -> set[str]:
    return {tool for audience in old.form.inferred for tool in changes.readers(audience, path)}


def _retyped(olds: list[_Declared], news: list[_Declared]) -> Iterator[tuple[_Declared, _Declared]]:
    """Overloads and callbacks share a name, so one counts only if a stricter one went as it came."""
    gone, come = list(olds), list[_Declared]()
    for new in news:
        if same := next((old for old in gone if old.type == new.type), None):
            gone.remove(same)
        elif new.is_any:
            come.append(new)
    endings = {old.ending for old in gone if not old.is_any}
    others = [new for new in come if new.ending not in endings]
    come = [new for new in come if new.ending in endings] + others[sum(old.is_any for old in gone) :]
    gone = sorted((old for old in gone if not old.is_any), key=lambda old: not old.type)
    if not gone and not any(old.type for old in olds):
        gone = [old for old in olds if old.form.rebinds][:1]
    return zip(gone, come, strict=False)


def _moved(changes: Changes, path: str, key: _Key) -> list[_Declared]:
    """What the declaration was, if it has come from another file."""
    role, names = key
    for source in changes.paths:
        before = changes.before[source]
        if source == path or not all(name in before.text for name in names):
            continue
        # A bare name such as `data` says too little about where it came from.
        is_distinct = len(names) > 1 or role in ("alias", "return type")
        olds = _all(before).get(key) if is_distinct or changes.came_from(path, source) else None
        if olds and key not in _all(changes.after[source]):
            return olds
    return []


def _finding(path: str, key: _Key, old: _Declared, new: _Declared, tool: str) -> Finding:
    role, names = key
    name = ".".join(names)[-80:] or "a function"
    what = f"{role} of `{name}`" if role == "return type" else f"{role} `{name}`"
    undo = f"Put `{old.type[:80]}` back" if old.type else "Remove it or give the real type"
    message = (
        f"The {what} was changed to `{new.type[:80]}`, which silences {tool}. {undo}, and fix the cause."
    )
    return shortcut("suppressions", path, f"retyped {what}", message, line=new.line, reach="project")


def _all(version: Version) -> _Declarations:
    return _read_all(version.whole)


@remembered(8192)
def _read_loose(text: Text) -> _Declarations:
    source = Source(text)
    is_possible = text.loose_names or source.language.any_type.hint.search(text.code.lower())
    return _read(source, text.suffix, only_any=True) if is_possible else {}


@remembered(512)
def _read_all(text: Text) -> _Declarations:
    return _read(Source(text), text.suffix, only_any=False) if text.code else {}


def _read(source: Source, suffix: str, *, only_any: bool) -> _Declarations:
    found: _Declarations = {}
    for form in source.language.declarations:
        for node in source.find(form.rule) if not form.suffixes or suffix in form.suffixes else ():
            annotation = node.get_match("TYPE")
            if only_any and not annotation:
                continue
            name = captured(node, "NAME")
            is_comment = annotation and annotation.kind() in source.language.comment_kinds
            pattern = form.in_comment if is_comment else None
            written = source.type_text(
                annotation, re.compile(pattern.replace("NAME", re.escape(name))) if pattern else None
            )
            is_any = source.is_any(written)
            if is_any or not only_any:
                line = (annotation or node).range().start.line + 1
                value = "" if written else captured(node, "VALUE")[:80]
                key = form.role, (*source.scope(node), *filter(None, [name]))
                ending = node.text().rpartition("\n")[2].strip()[:80]
                found.setdefault(key, []).append(_Declared(form, line, written, is_any, value, ending))
    return found
