"""Loads what is known about a language: its file in `languages`, and the comments of its tools."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict

from loopctl.toolkit.directives import Audience, Directive, Form
from loopctl.tools import index

Rule = dict[str, Any]
"""An ast-grep rule."""
_NOTHING = re.compile(r"\A(?!)")


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


@dataclass(frozen=True, eq=False, kw_only=True)
class Expression(Form):
    """A cast or a decorator. The rule captures $VALUE, and may capture $TYPE and $CALLEE."""

    label: str
    rule: Rule
    covers: Literal["value", "block"] = "value"
    callee: re.Pattern[str] | None = None
    type: re.Pattern[str] | None = None
    """What $TYPE must be, if not the any-type."""
    in_comment: re.Pattern[str] | None = None
    """Where $TYPE is a comment, the first group of this is the type."""


class Declaration(_Data):
    """The rule captures $NAME if there is one, $TYPE if it is annotated, and maybe its $VALUE."""

    role: str
    rule: Rule
    suffixes: tuple[str, ...] = ()
    in_comment: str | None = None
    """As for an expression, with NAME for the declared name."""
    inferred: tuple[Audience, ...] = ()
    """Those who check more, or complain, while it has no annotation."""
    rebinds: bool = False
    """One annotation holds for every declaration of the name."""


class AnyType(_Data):
    tools: frozenset[str]
    hint: re.Pattern[str]
    """Is in the lower-case text of every file that names it."""
    name: re.Pattern[str]
    wrappers: tuple[re.Pattern[str], ...]
    """Types that are as loose as what is in their first group."""
    aliases: Rule
    """Captures $NAME, and the $TYPE or function that it stands for."""
    index: str = ""
    """The name, less its suffix, of the file that stands for its folder."""
    namesakes: Rule | None = None
    """Captures a $NAME that only looks like the any-type."""
    identity: re.Pattern[str]
    """A function that returns its argument. The groups are its `name`, and what it `takes` and `gives`."""
    open_record: re.Pattern[str] | None = None
    """A type on which every member exists, and has the any-type. It is written without spaces."""
    named_shape: re.Pattern[str] | None = None
    """A type that lists its members, or the name of one."""
    catch_all: re.Pattern[str] | None = None
    """A declaration that gives the any-type to whatever is imported."""


_NO_ANY_TYPE = AnyType(
    tools=frozenset(), hint=_NOTHING, name=_NOTHING, wrappers=(), aliases={"kind": "ERROR"}, identity=_NOTHING
)


class Unreachable(_Data):
    """Code that type checkers pass over."""

    blocks: Rule
    after: Rule
    """Statements that end their block."""


class Language(_Data):
    grammars: dict[str, str]
    """From a file's suffix to ast-grep's name for its language. Empty if there is no parser."""
    settings: re.Pattern[str] = _NOTHING
    """The names of the files that `when` and `unless` read."""
    sight: tuple[Audience, ...] = ()
    """Tools that look at some files only under a condition."""
    comment_kinds: frozenset[str] = frozenset()
    comment_text: re.Pattern[str]
    """Finds comments with no parser. What its first group matches is a string, and is kept."""
    containers: frozenset[str] = frozenset()
    """The kinds of node whose children are statements."""
    cast_words: frozenset[str] = frozenset()
    """Left out when code is compared, so that a line is the same with a cast and without."""
    scopes: Rule = {}
    """Captures the $NAME of what may hold declarations."""
    directives: tuple[Directive, ...]
    expressions: tuple[Expression, ...] = ()
    any_type: AnyType = _NO_ANY_TYPE
    declarations: tuple[Declaration, ...] = ()
    stubs: dict[str, str] = {}
    """From the suffix of a stub to that of the source beside it, which it stands in for."""
    unreachable: Unreachable | None = None

    @property
    def tools(self) -> frozenset[str]:
        return self.any_type.tools.union(*(form.tools for form in (*self.directives, *self.expressions)))


def suffix_of(path: str) -> str:
    return path.rpartition(".")[2] if "." in path else ""


def languages(suffixes: Set[str] | None = None) -> dict[str, Language]:
    """Return the languages by suffix. Loading one takes a while, so a hook asks only for those it needs."""
    wanted = (file for file, own in _files().items() if suffixes is None or not suffixes.isdisjoint(own))
    known = {suffix: language for language in map(_load, wanted) for suffix in language.grammars}
    others = _comment_marks().keys() - known.keys()
    return known | {suffix: _unparsed(suffix) for suffix in others if suffixes is None or suffix in suffixes}


@cache
def _files() -> dict[Path, list[str]]:
    files = sorted((Path(__file__).parent / "languages").glob("*.yml"))
    grammars = ((file, file.read_text().partition("\ngrammars: {")[2].partition("}")[0]) for file in files)
    return {file: re.findall(r"(\w+):", text) for file, text in grammars}


@cache
def _load(file: Path) -> Language:
    document = yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    document.pop("anchors", None)
    document["directives"] += _directives_of_tools(document["grammars"].keys())
    return Language.model_validate(document)


@cache
def _unparsed(suffix: str) -> Language:
    """Describe a kind of file that only a tool's row knows: lines, each of which may end in a comment."""
    strings = r'"(?:[^"\\\n]|\\.)*"' + r"|'[^'\n]*'"
    return Language(
        grammars={suffix: ""},
        comment_text=re.compile(rf"({strings})|(?<!\S){re.escape(_comment_marks()[suffix])}.*"),
        directives=tuple(_directives_of_tools({suffix})),
    )


@cache
def _comment_marks() -> dict[str, str]:
    return {suffix[1:]: tool.comment_mark for tool in index.by_program().values() for suffix in tool.suffixes}


def _directives_of_tools(suffixes: Set[str]) -> list[Directive]:
    return [
        replace(directive, tools=directive.tools | {tool.runs_as or program}, suffixes=own)
        for program, tool in index.by_program().items()
        if (own := tuple(suffix[1:] for suffix in tool.suffixes if suffix[1:] in suffixes))
        for directive in tool.suppressions
    ]
