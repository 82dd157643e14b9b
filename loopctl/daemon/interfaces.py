"""Guesses which names an edit changed for other files. That sets what is waited for, never a result."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ast_grep_py import SgNode, SgRoot

from loopctl.source.grammars import GRAMMARS
from loopctl.source.languages import language_of

_WORD = re.compile(r"[^\W\d]\w*")
_ATTRIBUTE = re.compile(r"\b(?:self|cls)\.\w+ *(?::|=(?!=)).*")
_LARGEST = 300_000
_Declaration = tuple[frozenset[str], str]


def changed_names(path: str, before: str | None, after: str | None) -> set[str] | None:
    """Return the names whose declarations differ, or None if there is no telling."""
    language = language_of(path, ())
    if before is None or after is None or language not in GRAMMARS or len(before) + len(after) > _LARGEST:
        return None
    old, new = _declarations(language, before), _declarations(language, after)
    changed = {name for names, _ in old ^ new for name in names}
    if "default" in changed or "*" in changed:
        return None
    # A declaration that mentions a changed name may have changed with it.
    while more := {n for names, text in new if not changed.isdisjoint(_words(text)) for n in names} - changed:
        changed |= more
    return changed


@lru_cache(maxsize=32)
def _declarations(language: str, text: str) -> frozenset[_Declaration]:
    statements = SgRoot(text, language).root().children()
    declared = ((frozenset(_names(statement)), statement) for statement in statements)
    return frozenset((names, _outline(language, statement)) for names, statement in declared if names)


def _names(statement: SgNode) -> Iterator[str]:
    kind = statement.kind()
    if kind == "export_statement" and re.match(r"export\s+(default|\*|=)", statement.text()):
        yield "default"
    elif inner := statement.field("declaration") or statement.field("definition"):
        yield from _names(inner)
    elif kind in ("expression_statement", "lexical_declaration", "variable_declaration"):
        for part in statement.children():
            target = part.field("left") if "assignment" in part.kind() else None
            target = part.field("name") if part.kind() == "variable_declarator" else target
            yield from _words(target.text()) if target else ()
    elif "import" not in kind and (name := statement.field("name")):
        yield name.text()
    elif "comment" not in kind:
        yield from _words(statement.text()) - {"from", "import", "export", "as", "type", "if"}
        yield from ["*"] * ("import *" in statement.text())


def _outline(language: str, statement: SgNode) -> str:
    """Return its text without the bodies that other files cannot tell anything from."""
    grammar, text = GRAMMARS[language], statement.text()
    for function in statement.find_all(any=[{"kind": kind} for kind in grammar.functions]):
        if (body := function.field("body")) and (not grammar.infers_types or function.field("return_type")):
            text = text.replace(body.text(), " ".join(_ATTRIBUTE.findall(body.text())), 1)
    return text


@lru_cache(maxsize=512)
def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text))
