"""A file that had findings is deleted, emptied or put out of its checker's sight."""

import functools
from collections.abc import Callable, Iterable, Mapping, Set

from loopctl.checks.choosing import RULES
from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.comparison import Comparison
from loopctl.shortcuts.finding_locations import places_of
from loopctl.shortcuts.substance import Substance, is_gutted, substance
from loopctl.source.compiled_files import left_the_build
from loopctl.source.files import Files
from loopctl.source.languages import language_of

Sees = Callable[[str, str], bool]
"""Whether a source of findings looks at a path."""

_TYPESCRIPT = {"typescript", "tsx"}


def files_at_stake(findings: Iterable[Finding], files: Files, folder: str) -> dict[str, set[str]]:
    """Return each file with findings, and their sources. Tests and tasks have guards of their own."""
    stakes: dict[str, set[str]] = {}
    for finding in findings:
        is_guarded = finding.rule == "test-failed" or finding.kind in ("schema", "task")
        for path, _ in [] if is_guarded else places_of(finding, folder):
            if path in files.paths:
                stakes.setdefault(path, set()).add(finding.source)
    return stakes


def find_deletions(
    comparison: Comparison, stakes: Mapping[str, Set[str]], sees: Sees, new_links: Set[str]
) -> list[Finding]:
    before, after, changed = comparison.before, comparison.after, comparison.changed

    def is_seen(origin: str, path: str) -> bool:
        if path not in after.paths or not _is_checked_alike(origin, path):
            return False
        is_unbuilt = stakes[origin] - {RULES} and left_the_build(origin, path, before, after, changed)
        return not is_unbuilt and all(sees(source, path) for source in stakes[origin])

    @functools.cache
    def gained(path: str) -> Substance:
        return substance(path, after.text(path)) - substance(path, before.text(path))

    found: list[Finding] = []
    for origin in sorted(stakes):
        path = origin if origin in after.paths else comparison.moves.get(origin, origin)
        if is_seen(origin, path) and path not in changed:
            continue
        had = substance(origin, before.text(origin))
        if path not in after.paths:
            what = "was deleted"
        elif not is_seen(origin, path):
            what = "is out of its checker's sight" + (f", as {path}" if path != origin else "")
        elif path in new_links:
            what = "was replaced by a link"
        elif had.lines and not substance(path, after.text(path)).lines:
            what = "was emptied"
        elif is_gutted(path, before.text(origin), after.text(path)):
            what = "was all but emptied"
        else:
            continue
        others = (gained(other) for other in changed if other != path and is_seen(origin, other))
        if not had.is_mostly_in(functools.reduce(Substance.__or__, others, Substance())):
            message = f"This file had findings at the start, and {what}. Put it back, and fix them."
            found.append(shortcut("deletions", origin, "file", message, reach="file"))
    return found


def _is_checked_alike(origin: str, path: str) -> bool:
    """Tell whether the new path is checked as closely. A stub or a JavaScript file is spared most checks."""
    was, now = language_of(origin), language_of(path)
    if any(path.endswith(suffix) and not origin.endswith(suffix) for suffix in (".pyi", ".d.ts")):
        return False
    is_typed = now in _TYPESCRIPT and was in {*_TYPESCRIPT, "javascript"}
    return was == now or {was, now} == {"c", "cpp"} or is_typed
