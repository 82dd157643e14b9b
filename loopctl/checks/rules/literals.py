"""Words that a file must hold for a rule to match, so that most rules need not run on most files."""

import re

from loopctl.checks.rules.rule import Yaml

_METAVARIABLE = re.compile(r"\$+\w*")
# A comment in a pattern may go unmatched, and so may the keywords that follow `$$$`.
_UNSURE_FROM = re.compile(r"\$\$\$|#|//|/\*|--|\{-")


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
