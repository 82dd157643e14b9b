"""Joins a rule to the utilities in `utilDirs`, of which the library knows nothing."""

from collections.abc import Mapping

from loopctl.checks.rules.rule import Query, Yaml, references, values_of

SEARCH_KEYS = ("rule", "utils", "constraints", "transform")


class NeedsCommand(Exception):
    """The feature that the message names cannot be had in process."""


def link(document: Yaml, utils: Mapping[str, Yaml], within: tuple[str, ...] = ()) -> Query:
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
