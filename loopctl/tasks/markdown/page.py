"""Separates what a Markdown page says from what it only quotes: fences, comments and front matter."""

import re
from dataclasses import dataclass, field
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from loopctl.tasks.files import LINE_END
from loopctl.tasks.wording import INVISIBLE, with_plain_spaces
from loopctl.workspace.limits import DEEPEST, PastLimit

_CODE_OR_COMMENT = re.compile(r"\\.|(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)|<!--")
_PROSE_FENCES = ("", "markdown", "md", "mdx", "text", "txt")


@dataclass(frozen=True)
class Unclosed:
    kind: str
    lines: range
    closer: str


@dataclass
class Page:
    """Lines are counted from 0."""

    raw: list[str]
    starts: list[int]
    """The offset of each line in the text."""
    lines: list[str]
    """With comments and front matter blanked, so that columns stay."""
    fenced: set[int] = field(default_factory=set[int])
    underlined: dict[int, int] = field(default_factory=dict[int, int])
    """The level of each heading that is made by the line below it."""
    tables: dict[int, int] = field(default_factory=dict[int, int])
    """For each row, the line of its table's header."""
    unclosed: list[Unclosed] = field(default_factory=list[Unclosed])

    def offset(self, text: str, line: int, column: int) -> int:
        """Return where a column is in the text, which may have invisible characters that the lines lack."""
        end = self.starts[line + 1] if line + 1 < len(self.starts) else len(text)
        for hidden in INVISIBLE.finditer(text[self.starts[line] : end]):
            column += len(hidden[0]) * (hidden.start() <= column)
        return self.starts[line] + column


def read_page(text: str) -> Page:
    raw = [with_plain_spaces(line) for line in LINE_END.split(text)]
    page = Page(raw, [0, *(end.end() for end in LINE_END.finditer(text))], list(raw))
    for number in range(_front_matter(raw)):
        page.lines[number] = ""
    for token in _parser().parse("\n".join(page.lines) + "\n"):
        first, end = token.map or (0, 0)
        # The parser passes over all that follows, and so would not find the fences there.
        if token.nesting > 0 and token.level >= DEEPEST - 1:
            raise PastLimit("", f"is nested more than {DEEPEST // 2 - 1} levels deep, which is the limit")
        if token.type == "fence":
            _note_fence(page, token, range(first, end))
        elif token.type == "heading_open" and token.markup in ("=", "-"):
            page.underlined[end - 2] = int(token.tag[1])
        elif token.type == "table_open":
            page.tables.update(dict.fromkeys(range(first, end), first))
    for number in range(len(raw)):
        if number not in page.fenced and "<!--" in page.lines[number]:
            _blank_comments(page, number)
    return page


@cache
def _parser() -> MarkdownIt:
    # Without indented code an over-indented list is a list, and without HTML <details> hides no fence.
    parser = MarkdownIt("commonmark", {"maxNesting": DEEPEST}).enable("table")
    parser.disable(["code", "html_block", "reference", "inline", "text_join"])
    parser.block.ruler.before("fence", "comment", _skip_comment, {"alt": ["paragraph", "blockquote"]})
    return parser


def _skip_comment(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Pass over an HTML comment, so that a fence within it opens nothing."""
    start = state.bMarks[first] + state.tShift[first]
    if not state.src.startswith("<!--", start):
        return False
    if not silent:
        close = state.src.find("-->", start + 2)
        state.line = end if close < 0 else min(end, first + state.src.count("\n", start, close) + 1)
    return True


def _front_matter(lines: list[str]) -> int:
    """Count the lines of front matter. A page may also begin with a rule, which no `key:` follows."""
    if (opener := lines[0].strip()) not in ("---", "+++"):
        return 0
    end = next((n for n, line in enumerate(lines) if n and line.rstrip() in (opener, "...")), 0)
    said = [line for line in lines[1:end] if line.strip()]
    first = next((line for line in said if not line.startswith("#")), "")
    has_key = re.match(r"""["']?[\w.-]+["']? *[:=]""", first)
    return end + 1 if has_key and (first is said[0] or first[0].islower()) else 0


def _note_fence(page: Page, token: Token, lines: range) -> None:
    page.fenced.update(lines)
    inside = token.content.split("\n")[:-1]
    closer = " " * page.raw[lines.start].find(token.markup) + token.markup
    if len(inside) + 1 == len(lines):
        page.unclosed.append(Unclosed("code fence", lines, closer))
    elif token.info.strip().lower() not in _PROSE_FENCES:
        # Code that runs into the opening of another block has borrowed that block's end.
        opening = re.compile(re.escape(token.markup) + r"\w+\s*")
        if count := next((n for n, line in enumerate(inside, 1) if opening.fullmatch(line)), 0):
            page.unclosed.append(Unclosed("code fence", lines[:count], closer))


def _blank_comments(page: Page, number: int) -> None:
    lines, position = page.lines, 0
    while found := _CODE_OR_COMMENT.search(lines[number], position):
        start, position = found.span()
        if found[0] != "<!--":
            continue
        if (close := lines[number].find("-->", start + 2)) >= 0:
            lines[number] = lines[number][:start].ljust(close + 3) + lines[number][close + 3 :]
            continue
        begins_line = not lines[number][:start].strip(" \t>")
        last = number + 1
        while last < len(lines) and "-->" not in lines[last]:
            if not begins_line and ("<!--" in lines[last] or not lines[last].strip()):
                break
            last += 1
        before, closer, after = (lines[last] if last < len(lines) else "").partition("-->")
        if not begins_line and (not closer or after.strip() or "<!--" in before):
            continue  # As in "Handle <!-- in the lexer", which a browser shows as it is.
        reopened = next((n for n in range(number + 1, last) if "<!--" in lines[n]), last)
        if not closer or reopened < last or "<!--" in before:
            page.unclosed.append(Unclosed("HTML comment", range(number, reopened), "-->"))
        lines[number] = lines[number][:start]
        lines[number + 1 : last] = [""] * (last - number - 1)
        if closer:
            lines[last] = " " * len(before + closer) + after
        return
