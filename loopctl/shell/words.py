"""Takes the quotes and escapes off a word, and marks the parts whose value cannot be known."""

import re
from collections.abc import Callable

from ast_grep_py import SgNode

from loopctl.shell.syntax import Command, Part

Substitute = Callable[[SgNode], tuple[Command, ...]]
_DEFAULT = r"(?:[^}$`']|\$(?=\w)|\$\{\w+\})*"
_VARIABLE = re.compile(rf"\$(\w+)|\$\{{(\w+)(?:\[[@*]\]|:?\?[^}}]*|:?[-=]({_DEFAULT}))?\}}")
_EXPANSIONS = {
    "simple_expansion",
    "expansion",
    "command_substitution",
    "process_substitution",
    "arithmetic_expansion",
}
_C_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|[0-7]{1,3}|.)", re.DOTALL)
_C_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "e": "\x1b", "\\": "\\", "'": "'", '"': '"'}


def parts_of(node: SgNode, substitute: Substitute, *, quoted: bool = False) -> list[Part]:
    kind, text = node.kind(), node.text()
    if kind in _EXPANSIONS:
        # Within quotes, the grammar gives an expansion the white space before it.
        space, text = text[: len(text) - len(text.lstrip())], text.lstrip()
        lead = [Part("text", space, True)] if space and quoted else []
        if found := _VARIABLE.fullmatch(text):
            default = found[3] and found[3].replace('"', "")
            return [*lead, Part("variable", text, quoted, found[1] or found[2], default)]
        return [*lead, Part("unknown", text, quoted, commands=substitute(node))]
    if kind == "raw_string":
        return [Part("text", text[1:-1], True)]
    if kind == "ansi_c_string":
        return [Part("text", unescape(text[2:-1]), True)]
    if kind == "string":
        return _double_quoted(node, substitute)
    if kind in ("concatenation", "command_name", "translated_string"):
        return [part for child in node.children() for part in parts_of(child, substitute)]
    pieces = re.split(r"\\(.)", text.replace("\\\n", ""), flags=re.DOTALL)
    return [Part("text", piece, number % 2 == 1) for number, piece in enumerate(pieces) if piece]


def unescape(text: str) -> str:
    """Replace backslash escapes, as in `$'...'` and printf."""

    def character(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "xu" and len(code) > 1:
            return chr(int(code[1:], 16))
        return chr(int(code, 8)) if code[0] in "01234567" else _C_LETTERS.get(code, found[0])

    return _C_ESCAPE.sub(character, text)


def _double_quoted(node: SgNode, substitute: Substitute) -> list[Part]:
    # The text is cut from the source, because the grammar drops line breaks between a string's children.
    text, origin = node.text(), node.range().start.index
    parts: list[Part] = []
    position = text.find('"') + 1
    for child in node.children():
        if child.kind() in _EXPANSIONS:
            span = child.range()
            parts += _plain(text[position : span.start.index - origin])
            parts += parts_of(child, substitute, quoted=True)
            position = span.end.index - origin
    return [*parts, *_plain(text[position:-1])] or [Part("text", "", True)]


def _plain(text: str) -> list[Part]:
    return [Part("text", re.sub(r'\\\n|\\([$`"\\])', r"\1", text), True)] if text else []
