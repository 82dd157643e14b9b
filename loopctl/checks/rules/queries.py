"""Turns a project's rule into a query: links it, validates it, and finds the words that a match needs."""

import json
import re
from collections.abc import Mapping
from typing import Any, cast

from ast_grep_py import SgRoot

from loopctl.checks.rules.rule import Query, Yaml, references, values_of
from loopctl.checks.rules.search import configure, find_all

SEARCH_KEYS = ("rule", "utils", "constraints", "transform")
# Each grammar takes one of these in place of the `$` of a metavariable.
_SIGILS = ("$", "µ", "_", "z")
# The library answers these with a panic on stderr. A transform may be a mapping or a string.
_UNNAMED_SOURCE = re.compile(
    r'("source": "|"\s*(substring|replace|convert|rewrite)\s*\(\s*)(\$+_|\$\$\$(?![A-Z]))'
)
_METAVARIABLE = re.compile(r"\$+\w*")
# A comment in a pattern may go unmatched, and so may the keywords that follow `$$$`.
_UNSURE_FROM = re.compile(r"\$\$\$|#|//|/\*|--|\{-")


class NeedsCommand(Exception):
    """The feature that the message names cannot be had in process."""


def link(document: Yaml, utils: Mapping[str, Yaml], within: tuple[str, ...] = ()) -> Query:
    """Join a rule to the utilities in `utilDirs`, of which the library knows nothing."""
    config = {key: document[key] for key in SEARCH_KEYS if document.get(key)}
    # The keys of `utils` are left out, since a local utility may itself be named `matches`.
    rules = [config["rule"], *dict(config.get("utils", {})).values(), config.get("constraints")]
    if "arguments" in document or any(isinstance(value, dict) for value in values_of("matches", rules)):
        raise NeedsCommand("a utility with arguments")
    local = dict(config.get("utils", {}))
    isolated: dict[str, Query] = {}
    for name in sorted((references(config) - local.keys()) & utils.keys()):
        if _can_be_local(name, utils[name]):
            local[name] = utils[name]["rule"]
        elif name in within:
            raise NeedsCommand("a recursive global utility")
        else:
            isolated[name] = link(utils[name], utils, (*within, name))
    return Query({**config, "utils": local}, isolated)


def _can_be_local(name: str, util: Yaml) -> bool:
    """Tell whether it means the same as a local utility, which is quicker."""
    has_captures = any("$" in str(pattern) for pattern in values_of("pattern", util["rule"]))
    has_parts = any(key in util for key in ("constraints", "utils", "arguments"))
    return not has_captures and not has_parts and references(util["rule"]) <= {name}


def validate(query: Query, language: str, *, needs_kind: bool = True) -> None:
    """Raise ValueError for a query that the command refuses. The library would let some match nothing."""
    if _UNNAMED_SOURCE.search(json.dumps(query.config.get("transform"))):
        raise ValueError("the `source` of a transform must be a named metavariable")
    empty = SgRoot("", language).root()
    try:
        find_all(empty, configure(query, empty, {}))
    except Exception as error:
        raise ValueError(_cause(error)) from None
    if needs_kind and not _has_kind(query.config["rule"], query, language):
        raise ValueError("it needs a `kind`, or a `pattern` that parses as code")


def _cause(error: Exception) -> str:
    """Return the last link of the library's chain of causes, without the Rust backtrace."""
    chain = str(error).partition("\n\nStack backtrace:")[0].rpartition("Caused by:")[2]
    return re.split(r"\n +\d+: ", chain)[-1].strip()


def _has_kind(rule: Yaml, query: Query, language: str) -> bool:
    """Tell whether the rule is limited to some kinds of node. The library has refused any cycle by now."""
    name = rule.get("matches", "")
    if (util := query.isolated.get(name)) and _has_kind(util.config["rule"], util, language):
        return True
    utils = query.config["utils"]
    required = [*(rule.get("all") or ()), *([utils[name]] if name in utils else [])]
    if isinstance(position := rule.get("nthChild"), dict) and (of := cast(Yaml, position).get("ofRule")):
        required.append(of)
    return (
        bool(rule.get("kind"))
        or (rule.get("pattern") is not None and _pattern_has_kind(rule["pattern"], language))
        or any(_has_kind(part, query, language) for part in required)
        or (rule.get("any") is not None and all(_has_kind(part, query, language) for part in rule["any"]))
    )


def _pattern_has_kind(pattern: Any, language: str) -> bool:
    if not isinstance(pattern, str):
        return bool(pattern.get("selector")) or _pattern_has_kind(pattern["context"], language)
    if re.fullmatch(r"\s*\$+[A-Z_][A-Z_0-9]*\s*", pattern):
        return False
    return any(_top_kind(pattern.replace("$", sigil), language) != "ERROR" for sigil in _SIGILS)


def _top_kind(code: str, language: str) -> str:
    node = SgRoot(code, language).root()
    while len(children := [child for child in node.children() if child.text()]) == 1:
        node = children[0]
    return node.kind()


def required_literals(rule: Yaml) -> tuple[str, ...]:
    """Return words of which any match holds one, in some letter case. Empty if that cannot be told."""
    options: list[tuple[str, ...]] = []
    if isinstance(pattern := rule.get("pattern"), str):
        sure = _METAVARIABLE.sub(" ", _UNSURE_FROM.split(pattern)[0])
        options += [(word.lower(),) for word in re.findall(r"[A-Za-z_]+", sure)]
    related = [rule[key] for key in ("has", "inside", "follows", "precedes") if rule.get(key)]
    options += [required_literals(part) for part in (*(rule.get("all") or ()), *related)]
    branches = [required_literals(part) for part in rule.get("any") or ()]
    if all(branches):
        options.append(tuple(word for branch in branches for word in branch))
    return max(filter(None, options), key=lambda words: min(map(len, words)), default=())
