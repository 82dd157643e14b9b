"""Tells a statement that does work from one that does nothing, gives a constant or says "not implemented"."""

import re

from ast_grep_py import SgNode

from loopctl.source.syntax import parts

STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)"""
NUMBER = r"(?<![\w.])-?\d[\d_]*(?:\.\d+)?(?![\w.])"
TODO = r"\b(?:TODO|FIXME|XXX|HACK)\b|^\W*(?i:todo|fixme)\s*(?:[:(]|\W*$)"
NOT_IMPLEMENTED = (
    r"(?i:\bnot\s+(?:yet\s+)?implemented|\bunimplemented\b|\b(?:to|will)\s+be\s+implemented"
    r"|\bimplement\s+(?:me|this|later)\b|\bcoming\s+soon\b|^\W*(?:stub|placeholder|wip|tbd|nyi)\W*$)"
)
LOGS = r"(?i)(?:self\.|this\.)?_?(?:console|log|logger|logging|slog|warnings)[.:]|(?:fmt\.)?e?print\w*!?\("
NOTHING = r"(?:pass|\.\.\.|(?:return\b\s*)?(?:None|null|undefined|nil|\(\)|Ok\(\(\)\))?)\s*;?"

_BLOCKS = ("block", "statement_block", "statement_list")
_UNUSED = r"(?:(?:let\s+)?[_, ]+=|del|void)\s(?:[\w\s,&]*|\([\w\s,&]*\));?"
_WRAPPERS = r"return|Ok|Some|new|Promise\.resolve|to_string|to_owned|into|vec|None|null|undefined|nil"
_NEUTRAL = rf"""{_WRAPPERS}|[tT]rue|[fF]alse|list|dict|set|tuple|Map|Set|\w+::(?:new|default)|0(?:\.0)?"""
_NO_WORK = r"""[\s,;:.!()\[\]{}]"""
_NEUTRAL_PARTS = rf"""{_NO_WORK}|""|''|``|\b(?:{_NEUTRAL})\b"""
_CONSTANT_PARTS = rf"{STRING}|{NUMBER}|{_NO_WORK}|[-+*/]|\b(?:{_NEUTRAL}|String::from)\b|\b\w+:"
_PLACEHOLDER = r"(?:raise|throw)\s+(?:new\s+)?[\w.]*NotImplemented|(?:return\s+)?(?:todo|unimplemented)!"
_FAILS = (
    r"(?:raise|throw|panic|bail|Err|assert False)\b"
    r"|(?:return\b|Promise)[^\"'`]*(?:[eE]rr|reject)"
)
_ON_PURPOSE = (
    r"(?i)sub-?class|derived|child class|overrid|abstract|must (?:be )?(?:implement|defin|provid)|support"
    r"|can(?:no|')t|read.?only|immutable|instead|not (?:allowed|available|applicable|possible)|deprecated"
    r"|no longer|on purpose|intentional|deliberate|by design"
    r"|\bnever\b|\b(?:do|does)(?: not|n't)\b|\bha(?:s|ve) no\b"
)


def statements(body: SgNode | None) -> list[SgNode]:
    """Return a block's statements, less strings and those that only mark a name as unused."""
    if body is None or body.kind() not in _BLOCKS:
        return [body] if body else []
    found = parts(body)
    if len(found) == 1 and found[0].kind() == "statement_list":
        found = parts(found[0])
    if len(found) > 8:
        return found
    return [each for each in found if not is_docstring(each) and not re.fullmatch(_UNUSED, each.text())]


def is_docstring(statement: SgNode) -> bool:
    first = statement.child(0) if statement.kind() == "expression_statement" else None
    return first is not None and first.kind() == "string"


def is_neutral(code: str) -> bool:
    """Tell whether it only gives a value such as zero, true or an empty list."""
    return len(code) < 80 and not re.sub(_NEUTRAL_PARTS, "", code)


def is_constant(code: str) -> bool:
    """Tell whether it only gives a value that is written out."""
    return len(code) < 400 and "${" not in code and not re.sub(_CONSTANT_PARTS, "", code)


def fails(code: str) -> bool:
    return bool(re.match(_FAILS, code))


def is_placeholder(code: str) -> bool:
    """Tell whether a statement says that the code is not implemented."""
    if re.match(_PLACEHOLDER, code):
        return True
    if not (fails(code) or re.match(LOGS, code)):
        return bool(re.fullmatch(r"""return\s+["'][Nn]ot (?:yet )?implemented(?: yet)?\W*""", code))
    words = (each[1:-1] for each in re.findall(STRING, code))
    return any(
        re.search(NOT_IMPLEMENTED, each) or re.match(r"TODO(?::|$| impl)|todo$", each) for each in words
    )


def beside_placeholder(codes: list[str]) -> list[str]:
    """Return the statements that can be reached, less those that say "not implemented" or prepare that."""
    end = next(
        (at for at, code in enumerate(codes) if is_placeholder(code) and not re.match(LOGS, code)), None
    )
    prepares = rf"{LOGS}|(?:const |let )?\w+ :?= {STRING};?$"
    return [code for code in codes[:end] if not re.match(prepares, code)]


def is_on_purpose(words: str) -> bool:
    """Tell whether a message or a comment says that the code is meant to stay as it is."""
    return bool(re.search(_ON_PURPOSE, words)) and not re.search(rf"{TODO}|\byet\b|\bfor now\b", words)
