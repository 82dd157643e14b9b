"""Refuses the queries that the command refuses. The library would let some of them match nothing."""

import json
import re
from typing import Any, cast

from ast_grep_py import SgRoot

from loopctl.checks.rules.rule import Query, Yaml
from loopctl.checks.rules.search import configure, find_all

# Each grammar takes one of these in place of the `$` of a metavariable.
_SIGILS = ("$", "µ", "_", "z")
# The library answers these with a panic on stderr. A transform may be a mapping or a string.
_UNNAMED_SOURCE = re.compile(
    r'("source": "|"\s*(substring|replace|convert|rewrite)\s*\(\s*)(\$+_|\$\$\$(?![A-Z]))'
)


def validate(query: Query, language: str, *, needs_kind: bool = True) -> None:
    """Raises ValueError with the cause."""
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
