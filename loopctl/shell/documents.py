"""Lifts here-documents out of a script, since the grammar misreads what follows one on its line."""

import re
from dataclasses import dataclass

from ast_grep_py import SgNode, SgRoot

# What is left in their place is an ordinary redirection, from a descriptor that nobody uses.
DOCUMENT, STRING = "9871", "9872"
_OPENING = re.compile(r"""<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\`])+)""")
_REST_OF_LINE = re.compile(r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[ \t]\#[^\n]*|[^\n])*\n?""", re.DOTALL)
_DASH = re.compile(r"(?<=[ \t])-(?=[ \t]+\d+[<>])")
_MOST = 200


@dataclass(frozen=True)
class Document:
    text: str
    expands: bool


def lift(source: str) -> tuple[SgNode, str, list[Document]]:
    """Return the script's tree and text without its documents, and those, which redirections number."""
    documents: list[Document] = []
    root = SgRoot(source, "bash").root()
    for _ in range(_MOST):
        if "<<" not in source or (start := _first_opening(root, source)) is None:
            break
        head = source[:start].rstrip("0123456789") if re.search(r"\s\d$", source[:start]) else source[:start]
        if opening := _OPENING.match(source, start):
            rest, document = _cut(source, opening)
            source = f"{head} {DOCUMENT}<d{len(documents)}{rest}"
            documents.append(document)
        else:
            source = f"{head} {STRING}<{source[start + 3 :]}"
        root = SgRoot(source, "bash").root()
    # The grammar drops a lone dash that comes before a descriptor, as in `cd - 2>/dev/null`.
    for dash in reversed(list(_DASH.finditer(source))[:_MOST]):
        if not _is_quoted(root, dash.start()):
            source = f"{source[: dash.start()]}'-'{source[dash.end() :]}"
    return SgRoot(source, "bash").root(), source, documents


def _is_quoted(root: SgNode, index: int) -> bool:
    spans = [node.range() for node in root.find_all(any=[{"kind": "string_content"}, {"kind": "raw_string"}])]
    return any(span.start.index <= index < span.end.index for span in spans)


def _first_opening(root: SgNode, source: str) -> int | None:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.kind() in ("<<", "<<-", "<<<"):
            start = node.range().start.index
            if source.startswith("<<<", start) or _OPENING.match(source, start):
                return start
        elif "<<" in (text := node.text()) and not text.startswith(("((", "$((")):
            waiting += reversed(node.children())
    return None


def _cut(source: str, opening: re.Match[str]) -> tuple[str, Document]:
    line = _REST_OF_LINE.match(source, opening.end())
    assert line is not None
    delimiter = re.sub(r"""['"\\]""", "", opening[2])
    indent = "\t*" if opening[1] else ""
    closing = re.compile(rf"^{indent}{re.escape(delimiter)}(?:$\n?|(?=\)))", re.MULTILINE)
    end = closing.search(source, line.end())
    text = source[line.end() : end.start() if end else None]
    if indent:
        text = re.sub(r"(?m)^\t+", "", text)
    return line[0] + (source[end.end() :] if end else ""), Document(text, delimiter == opening[2])
