"""Caveats for the source files that "zero errors" will say nothing about."""

import os
from collections import Counter
from collections.abc import Sequence

from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.model.scope import Scope
from loopctl.source.languages import TYPESCRIPT
from loopctl.toolkit.checker import Checker
from loopctl.toolkit.folders import is_aside
from loopctl.toolkit.package_checker import PackageChecker

_LANGUAGE_OF = {
    **dict.fromkeys(TYPESCRIPT, "TypeScript"),
    **dict.fromkeys((".c", ".cc", ".cpp", ".cxx"), "C/C++"),
    ".go": "Go",
    ".rs": "Rust",
    ".java": "Java",
    ".rb": "Ruby",
    ".cs": "C#",
    ".vue": "Vue",
    ".svelte": "Svelte",
}
# By language: its checker, and the file that would make it apply.
_BUILT_IN = {
    "TypeScript": ("typescript", "tsconfig.json"),
    "Go": ("go", "go.mod"),
    "Rust": ("rust", "Cargo.toml"),
    "C/C++": ("clangd", "compile_commands.json"),
}


def unchecked_sources(
    scope: Scope,
    paths: Sequence[str],
    checkers: Sequence[Checker],
    faults: Sequence[Unavailable],
    outcomes: Sequence[Outcome],
) -> list[str]:
    # What is missing or broken has a message of its own.
    excused = {*scope.skipped, *(fault.source for fault in faults)}
    measured = [outcome for outcome in outcomes if isinstance(outcome, Measured)]
    covered = {path for o in measured for path in o.checked or ()}
    for outcome in (outcome for outcome in measured if outcome.source == "clangd"):
        # Out of sight with no finding to say why: the build leaves it out.
        covered -= set(outcome.blind).difference(finding.path for finding in outcome.findings)
    named = tuple(ending for server in scope.servers for ending in server.languages)
    packages = [c for c in checkers if isinstance(c, PackageChecker) and c.source in ("go", "rust")]
    has_typescript = any(checker.source == "typescript" for checker in checkers)
    counts: Counter[str] = Counter()
    for path in paths:
        language = _LANGUAGE_OF.get(os.path.splitext(path)[1])
        if not language or path in covered or path.endswith(named) or is_aside(scope, os.path.dirname(path)):
            continue
        source = _BUILT_IN.get(language, ("",))[0]
        is_owned = any(c.source == source and c.package.owns(path) for c in packages)
        if not (source in excused or is_owned or (source == "typescript" and has_typescript)):
            counts[language] += 1
    return [*([] if scope.checkers else _uncovered(counts)), *_left_aside(scope, paths)]


def _uncovered(counts: Counter[str]) -> list[str]:
    if not counts:
        return []
    listed = ", ".join(f"{amount} {language}" for language, amount in counts.most_common())
    files = " or ".join(_BUILT_IN[language][1] for language in counts if language in _BUILT_IN)
    remedy = f"Add a {files} that takes them in" if files else "Name a language server in the settings"
    return [f"No checker covers {listed} file(s). {remedy}, or judge them with --check COMMAND."]


def _left_aside(scope: Scope, paths: Sequence[str]) -> list[str]:
    # A Cargo.toml there is often a member of the workspace, and checked with it.
    markers = {f for source, f in _BUILT_IN.values() if source in (scope.checkers or (source,))} - {
        "Cargo.toml"
    }
    found = [p for p in paths if os.path.basename(p) in markers and is_aside(scope, os.path.dirname(p))]
    if not found:
        return []
    more = f" and {len(found) - 1} more" * (len(found) > 1)
    return [
        f"Taken for a fixture or an example, and not used: {found[0]}{more}. "
        "To check it, give its folder with --path, or start the loop there."
    ]
