"""Runs many rules over one syntax tree in few passes."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

from ast_grep_py import Config, SgNode

from loopctl.checks.rules.rule import Query, Rule, Yaml
from loopctl.source.imports.names import Bindings, read_bindings, spellings


def search(tree: SgNode, text: str, rules: Sequence[Rule]) -> Iterator[tuple[Rule, SgNode]]:
    lowered = text.lower()
    rules = [rule for rule in rules if not rule.literals or any(word in lowered for word in rule.literals)]
    importer = next((rule for rule in rules if rule.query.names), None)
    bindings = read_bindings(tree, importer.language) if importer else {}
    for group in _groups([(rule, configure(rule.query, tree, bindings)) for rule in rules]):
        scope = tree if len(group) == 1 else _scope_of_hits(tree, [config for _, config in group])
        if scope is not None:
            yield from ((rule, node) for rule, config in group for node in find_all(scope, config))


def find_all(node: SgNode, config: Yaml) -> list[SgNode]:
    return node.find_all(cast(Config, config))


def configure(query: Query, tree: SgNode, bindings: Bindings) -> Yaml:
    """Fill in the utilities that depend on the file."""
    utils = dict(query.config["utils"])
    for name, util in query.isolated.items():
        utils[name] = {"any": [_exactly(node) for node in find_all(tree, configure(util, tree, bindings))]}
    for name, qualified in query.names.items():
        utils[name] = {"regex": f"^(?:{'|'.join(map(_spelling_regex, spellings(qualified, bindings)))})$"}
    return {**query.config, "utils": utils}


def _spelling_regex(spelling: str) -> str:
    # A formatter may break the line before a dot, and either quote may surround a module's name.
    # Rust's `::` is written as a dot in the rules.
    return re.escape(spelling).replace(r"\.", r"[[:space:]]*(?:\??\.|::)").replace("'", "['\"]")


def _exactly(node: SgNode) -> Yaml:
    span = node.range()
    start, end = ({"line": place.line, "column": place.column} for place in (span.start, span.end))
    return {"range": {"start": start, "end": end}, **({"kind": node.kind()} if node.is_named() else {})}


def _groups(searches: list[tuple[Rule, Yaml]]) -> list[list[tuple[Rule, Yaml]]]:
    """Group the rules into passes. They share one unless they give one name to different utilities."""
    groups: list[tuple[Yaml, list[tuple[Rule, Yaml]]]] = []
    for rule, config in searches:
        for utils, members in groups:
            if all(utils.get(name, util) == util for name, util in config["utils"].items()):
                utils.update(config["utils"])
                members.append((rule, config))
                break
        else:
            groups.append((dict(config["utils"]), [(rule, config)]))
    return [members for _, members in groups]


def _scope_of_hits(tree: SgNode, configs: list[Yaml]) -> SgNode | None:
    """Return a node that holds every match of any rule. Constraints only narrow a rule, so they can wait."""
    utils = {name: util for config in configs for name, util in config["utils"].items()}
    hits = find_all(tree, {"rule": {"any": [config["rule"] for config in configs]}, "utils": utils})
    if not hits:
        return None
    end = hits[-1].range().end.index
    return next((node for node in hits[0].ancestors() if node.range().end.index > end), tree)
