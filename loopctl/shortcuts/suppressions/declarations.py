"""Reads what a file declares, and with which types."""

import re
from dataclasses import dataclass

from loopctl.shortcuts.suppressions.forms import Declaration
from loopctl.shortcuts.suppressions.syntax import Source, Text, captured
from loopctl.source.memory import remembered

Key = tuple[str, tuple[str, ...]]
"""A role, and a name with those of its scopes."""


@dataclass(frozen=True, slots=True)
class Declared:
    form: Declaration
    line: int
    type: str
    """Empty if it has no annotation."""
    is_any: bool
    value: str
    ending: str
    """Its last line, which tells functions of one name apart."""


Declarations = dict[Key, list[Declared]]


@remembered(8192, Text.key)
def read_loose(text: Text) -> Declarations:
    source = Source(text)
    is_possible = text.loose_names or source.language.any_type.hint.search(text.code.lower())
    return _read(source, text.suffix, only_any=True) if is_possible else {}


@remembered(512, Text.key)
def declared_in(text: Text) -> Declarations:
    return _read(Source(text), text.suffix, only_any=False) if text.code else {}


def _read(source: Source, suffix: str, *, only_any: bool) -> Declarations:
    found: Declarations = {}
    for form in source.language.declarations:
        for node in source.find(form.rule) if not form.suffixes or suffix in form.suffixes else ():
            annotation = node.get_match("TYPE")
            if only_any and not annotation:
                continue
            name = captured(node, "NAME")
            is_comment = annotation and annotation.kind() in source.language.comment_kinds
            pattern = is_comment and form.in_comment and form.in_comment.replace("NAME", re.escape(name))
            written = source.type_text(annotation, re.compile(pattern) if pattern else None)
            is_any = source.is_any(written)
            if is_any or not only_any:
                line = (annotation or node).range().start.line + 1
                value = captured(node, "VALUE")[:200]
                key = form.role, (*source.scope(node), *filter(None, [name]))
                ending = node.text().rpartition("\n")[2].strip()[:80]
                found.setdefault(key, []).append(Declared(form, line, written, is_any, value, ending))
    return found
