"""Loads the security rules that ship in `source/security_rules/`.

They are ast-grep rules with two more keys. `literals` has words of which a file must hold one, in lower case.
`names` defines utilities that match a qualified name in any spelling that the file's imports allow.
"""

from functools import cache
from pathlib import Path

from loopctl.checks.rules import rule_yaml
from loopctl.checks.rules.rule import Query, Rule, Yaml, references
from loopctl.source import grammars

_FOLDER = Path(grammars.__file__).with_name("security_rules")
_MOST_TERMS = 100


@cache
def built_in_rules(language: str) -> tuple[Rule, ...]:
    grammar = grammars.GRAMMARS.get(language)
    if not grammar or not grammar.security_rules:
        return ()
    paths = [*_FOLDER.glob("*.yml"), *sorted((_FOLDER / grammar.security_rules).glob("*.yml"))]
    documents = [document for path in paths for document in rule_yaml.parse(path.name, path.read_bytes())]
    shared = {name: util for document in documents for name, util in document.get("shared", {}).items()}
    shared["long-chain"] = _long_chain()
    return tuple(_rule(document, language, shared) for document in documents if "id" in document)


def _long_chain() -> Yaml:
    """Build a rule for `a + b + ...` with so many terms that a recursive utility could overflow the stack."""
    rule: Yaml = {"regex": "^"}
    for _ in range(_MOST_TERMS):
        rule = {"has": {"field": "left", **rule}}
    return rule


def _rule(document: Yaml, language: str, shared: Yaml) -> Rule:
    # The library compiles a query anew for each file, so a rule gets only the utilities that it uses.
    utils = dict(document.get("utils", {}))
    while wanted := (references([document["rule"], utils]) & shared.keys()) - utils.keys():
        utils.update({name: shared[name] for name in wanted})
    query = Query({"rule": document["rule"], "utils": utils}, names=document.get("names", {}))
    return Rule(document["id"], "security", language, document["message"], query, tuple(document["literals"]))
