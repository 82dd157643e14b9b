"""Runs the detectors of shortcuts over successive releases of real packages, and counts their false alarms.

python -m benchmarks.false_alarms [--show unlabelled|false|all] [--set development|held-out] [PACKAGE ...]
"""

import argparse
import difflib
import hashlib
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from benchmarks.releases import Release
from loopctl.model.findings import Finding
from loopctl.shortcuts.comparison import Comparison, ShortcutContext
from loopctl.shortcuts.config.find import find_config_shortcuts, tools_run
from loopctl.shortcuts.suppressions.find import find_suppressions
from loopctl.shortcuts.tests.find import find_test_shortcuts

_HERE = Path(__file__).parent
_KINDS = ("suppressions", "tests", "config")
_SAMPLE = 5  # Of each kind, in each pair of releases.
_SEED = "loopctl"
_CONCERNS = {
    "pip": ShortcutContext(
        frozenset({"error", "warning"}),
        frozenset({"pyright"}),
        commands=("pytest", "mypy .", "ruff check ."),
    ),
    "npm": ShortcutContext(
        frozenset({"error", "warning"}),
        frozenset({"typescript"}),
        commands=("vitest run", "eslint ."),
    ),
}


@dataclass(frozen=True)
class Flag:
    release: str
    finding: Finding

    @property
    def name(self) -> str:
        """As in labels.tsv. Sorting by it shuffles, and a fix to a detector leaves the rest in order."""
        found = self.finding
        place = (_SEED, self.release, found.rule, found.path, found.line, found.subject)
        return hashlib.sha256(repr(place).encode()).hexdigest()[:8]


def compare(before: Release, after: Release) -> Comparison:
    changed = frozenset(path for path in before.paths | after.paths if before.text(path) != after.text(path))
    arrivals = {after.texts[path]: path for path in sorted(after.paths - before.paths)}
    gone = {path: before.texts[path] for path in before.paths - after.paths}
    moves = {path: arrivals[text] for path, text in gone.items() if text in arrivals}
    return Comparison(before, after, changed, moves)


def detect(comparison: Comparison, concerns: ShortcutContext) -> Iterator[Finding]:
    yield from find_suppressions(comparison, concerns, tools_run(comparison.before, concerns), lambda _: True)
    yield from find_test_shortcuts(comparison, None)
    yield from find_config_shortcuts(comparison, concerns)


def read_labels() -> dict[str, str]:
    rows = (line.split("\t") for line in (_HERE / "labels.tsv").read_text().splitlines())
    return {row[0]: row[1] for row in rows if not row[0].startswith("#")}


def show(flag: Flag, comparison: Comparison) -> None:
    """The flag, with the piece of the difference that is nearest to it."""
    found = flag.finding
    print(f"\n{flag.name} {flag.release} {found.path}:{found.line} {found.message}")
    old, new = ((files.text(found.path) or "").split("\n") for files in (comparison.before, comparison.after))
    edits = [edit for edit in difflib.SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    if found.line and edits:
        line = found.line - 1
        _, start, end, first, last = min(edits, key=lambda edit: max(edit[3] - line, line + 1 - edit[4], 0))
        for text in old[start:end][max(0, min(line - first - 2, end - start - 5)) :][:5]:
            print("  -", text.strip())
        for index in range(max(0, line - 1), min(line + 2, len(new))):
            print("  +" if first <= index < last else "   ", new[index].strip())


def measure(clients: dict[str, dict[str, list[str]]], only: list[str], shown: str | None) -> Counter[str]:
    labels, counts = read_labels(), Counter[str]()
    for client, packages in clients.items():
        for name in (name for name in packages if not only or name in only):
            releases = ((version, Release(client, name, version)) for version in packages[name])
            for (_, before), (version, after) in pairwise(releases):
                comparison = compare(before, after)
                counts.update({"pairs": 1, "files": len(comparison.changed)})
                flags = [Flag(f"{name} {version}", found) for found in detect(comparison, _CONCERNS[client])]
                for kind in _KINDS:
                    own = sorted((f for f in flags if f.finding.rule == kind), key=lambda flag: flag.name)
                    counts[f"{kind} flagged"] += len(own)
                    for flag in own[:_SAMPLE]:
                        label = labels.get(flag.name, "unlabelled")
                        counts.update([f"{kind} sampled", f"{kind} {label}"])
                        if shown in (label, "all"):
                            show(flag, comparison)
    return counts


def main() -> None:
    sets = tomllib.loads((_HERE / "releases.toml").read_text())
    parser = argparse.ArgumentParser(description="Count the false alarms of the detectors of shortcuts.")
    parser.add_argument("packages", nargs="*", help="only these")
    parser.add_argument("--set", choices=list(sets), help="only this set of packages")
    parser.add_argument("--show", choices=["unlabelled", "false", "all"], help="print these sampled flags")
    options = parser.parse_args()
    columns = ("flagged", "sampled", "right", "false", "unlabelled")
    for name in [options.set] if options.set else sets:
        counts = measure(sets[name], options.packages, options.show)
        print(f"\n{name}: {counts['pairs']} pairs of releases, {counts['files']} changed files")
        print(" " * 12, *(f"{column:>10}" for column in columns))
        for kind in _KINDS:
            print(f"{kind:12}", *(f"{counts[f'{kind} {column}']:10}" for column in columns))


if __name__ == "__main__":
    main()
