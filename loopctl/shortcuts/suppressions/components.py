"""Rewrites a Vue or Svelte component as one script, in which every line stays where it was.

Its scripts are kept. In its markup, a comment becomes a script's comment, an expression with a cast becomes
a statement, and the other words become a string, so that a comment has a line of code to be on.
"""

import re
from collections.abc import Iterator

# A value such as generics="T extends Map<A, B>" may hold a closing bracket.
_PART = re.compile(
    r"""(?s)(?P<comment><!--.*?-->)|<script\b(?P<attributes>(?:"[^"]*"|'[^']*'|[^"'>])*)>(?P<script>.*?)</script>"""
    r"|(?P<style><style\b.*?</style>)"
)
_EXPRESSIONS = {
    "vue": re.compile(r"""(?s)\{\{(.*?)\}\}|\s(?:[:@#]|v-)[^\s="'>]*=(?:"([^"]*)"|'([^']*)')"""),
    "svelte": re.compile(r"\{(?:[#:@]\w+(?: if\b)?|\.\.\.)?((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"),
}
_WORTH_PARSING = re.compile(r"\bas\s+(?:any|never|unknown)\b|@ts-|lint-disable|biome-ignore")
_TYPED = re.compile(r"""\blang=["']?(?:tsx?|typescript)\b""")
SUFFIXES = frozenset(_EXPRESSIONS)


def as_script(suffix: str, page: str) -> str:
    """Return the script. Its comments also tell whether the component has TypeScript, or no script at all."""
    pieces: list[str] = []
    end, has_script = 0, False
    for part in _PART.finditer(page):
        pieces += _markup(suffix, page[end : part.start()])
        end = part.end()
        if part["comment"]:
            pieces.append(f"/*{part['comment'].replace('*/', '* ')}*/")
        elif part["style"]:
            pieces.append("\n" * part["style"].count("\n"))
        else:
            has_script, script = True, part["script"]
            pieces += [
                '/*lang="ts"*/' * bool(_TYPED.search(part["attributes"])),
                "\n" * part["attributes"].count("\n"),
            ]
            pieces.append(script if script.rstrip(" \t").endswith("\n") else f"{script};")
    pieces += _markup(suffix, page[end:])
    return "".join(pieces) + ("/*no script*/" if page.strip() and not has_script else "")


def _markup(suffix: str, text: str) -> Iterator[str]:
    end = 0
    for found in _EXPRESSIONS[suffix].finditer(text):
        start, stop = found.span(found.lastindex or 0)
        if _WORTH_PARSING.search(code := text[start:stop]):
            yield from (_words(text[end:start]), f";({code});")
            end = stop
    yield _words(text[end:])


def _words(text: str) -> str:
    lines = (" ".join(re.findall(r"\w+", line)) for line in text.split("\n"))
    return "\n".join(line and f';"{line}";' for line in lines)
