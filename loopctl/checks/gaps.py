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
_COMPONENTS = {"Vue": "vue-tsc", "Svelte": "svelte-check"}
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
    broken = {*scope.skipped, *(o.source for o in (*faults, *outcomes) if isinstance(o, Unavailable))}
    excused = {*broken, *(checker.source for checker in checkers if checker not in packages)}
    # One that takes TypeScript's place leaves out the files that its settings do.
    excused.update(scope.replaced)
    linters = {checker.source for checker in packages if checker.spec.is_linter}
    measured = [o for o in outcomes if isinstance(o, Measured) and o.source not in linters]
    covered = {path for o in measured for path in o.checked or ()}
    for outcome in (outcome for outcome in measured if outcome.source in servers):
        # Out of sight with no finding to say why: the build leaves it out.
        covered -= set(outcome.blind).difference(finding.path for finding in outcome.findings)
    commands = (c for c in packages if c.spec.has_command and c.source not in linters)
    covered.update(path for checker in commands for path in checker.sources(paths))
    named = tuple(ending for server in scope.servers for ending in server.languages)
    counts: Counter[str] = Counter()
    for path in paths:
        language = _LANGUAGE_OF.get(os.path.splitext(path)[1])
        if not language or path in covered or path.endswith(named) or is_aside(scope, os.path.dirname(path)):
            continue
        if _COMPONENTS.get(language) in broken:
            continue
        if language not in _EXPECTED or _EXPECTED[language].name not in excused:
            counts[language] += 1
    read = (path for c in packages if c.source in linters for path in c.sources(paths))
    linted = {_LANGUAGE_OF.get(os.path.splitext(path)[1], "") for path in read}
    return [*([] if scope.checkers else _uncovered(counts, linted)), *_left_aside(scope, paths)]


def _uncovered(counts: Counter[str], linted: set[str]) -> list[str]:
    """Word the gaps. `linted` are the languages whose files a linter reads all the same."""
    notes = [
        f"No {'type ' * (language in linted)}checker covers {amount} {language} file(s). Add {tool} to "
        f"package.json, with a tsconfig.json that takes them in, or judge them with --check COMMAND."
        for language, tool in _COMPONENTS.items()
        if (amount := counts.pop(language, 0))
    ]
    if not counts:
        return notes
    listed = ", ".join(f"{amount} {language}" for language, amount in counts.most_common())
    files = " or ".join(_EXPECTED[language].markers[0] for language in counts if language in _EXPECTED)
    remedy = f"Add a {files} that takes them in" if files else "Name a language server in the settings"
    what = "type checker" if linted.issuperset(counts) else "checker"
    return [f"No {what} covers {listed} file(s). {remedy}, or judge them with --check COMMAND.", *notes]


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
