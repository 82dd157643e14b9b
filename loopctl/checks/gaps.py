"""Finds the source files that no checker covers, and that "zero errors" will say nothing about."""

import os
from collections import Counter
from collections.abc import Sequence

from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.model.scope import Scope
from loopctl.toolkit.checker import Checker
from loopctl.toolkit.folders import is_aside
from loopctl.toolkit.package_checker import PackageChecker
from loopctl.tools import index

# By language, the checker that applies to it once its marker is there.
_EXPECTED = {spec.title: spec for spec in index.checker_specs("by default") if spec.expects}
_LANGUAGE_OF = {".java": "Java", ".rb": "Ruby", ".cs": "C#", ".vue": "Vue", ".svelte": "Svelte"} | {
    suffix: language for language, spec in _EXPECTED.items() for suffix in spec.expects
}


def unchecked_sources(
    scope: Scope,
    paths: Sequence[str],
    checkers: Sequence[Checker],
    faults: Sequence[Unavailable],
    outcomes: Sequence[Outcome],
) -> list[str]:
    """Return caveats about the files that no checker covers, and the settings that were passed over."""
    packages = [checker for checker in checkers if isinstance(checker, PackageChecker)]
    servers = {checker.source for checker in packages if not checker.spec.has_command}
    # What is missing or broken has a message of its own, and a checker with no packages has the project.
    excused = {*scope.skipped, *(each.source for each in (*faults, *checkers) if each not in packages)}
    measured = [outcome for outcome in outcomes if isinstance(outcome, Measured)]
    covered = {path for o in measured for path in o.checked or ()}
    for outcome in (outcome for outcome in measured if outcome.source in servers):
        # Out of sight with no finding to say why: the build leaves it out.
        covered -= set(outcome.blind).difference(finding.path for finding in outcome.findings)
    covered.update(path for c in packages if c.spec.has_command for path in c.sources(paths))
    named = tuple(ending for server in scope.servers for ending in server.languages)
    counts: Counter[str] = Counter()
    for path in paths:
        language = _LANGUAGE_OF.get(os.path.splitext(path)[1])
        if not language or path in covered or path.endswith(named) or is_aside(scope, os.path.dirname(path)):
            continue
        if language not in _EXPECTED or _EXPECTED[language].name not in excused:
            counts[language] += 1
    return [*([] if scope.checkers else _uncovered(counts)), *_left_aside(scope, paths)]


def _uncovered(counts: Counter[str]) -> list[str]:
    if not counts:
        return []
    listed = ", ".join(f"{amount} {language}" for language, amount in counts.most_common())
    files = " or ".join(_EXPECTED[language].markers[0] for language in counts if language in _EXPECTED)
    remedy = f"Add a {files} that takes them in" if files else "Name a language server in the settings"
    return [f"No checker covers {listed} file(s). {remedy}, or judge them with --check COMMAND."]


def _left_aside(scope: Scope, paths: Sequence[str]) -> list[str]:
    # Where a marker is not always a package, one there is often a member of a workspace, and checked with it.
    specs = (spec for spec in _EXPECTED.values() if not spec.packages)
    markers = {spec.markers[0] for spec in specs if not scope.checkers or spec.name in scope.checkers}
    found = [p for p in paths if os.path.basename(p) in markers and is_aside(scope, os.path.dirname(p))]
    if not found:
        return []
    more = f" and {len(found) - 1} more" * (len(found) > 1)
    return [
        f"Taken for a fixture or an example, and not used: {found[0]}{more}. "
        "To check it, give its folder with --path, or start the loop there."
    ]
