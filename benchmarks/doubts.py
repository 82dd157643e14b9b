"""Counts the stubs and doubts that are found between successive releases of real packages.

python -m benchmarks.doubts [--show] [--set development|held-out] [PACKAGE ...]
"""

import argparse
import time
import tomllib
from collections import Counter
from itertools import pairwise
from pathlib import Path

from benchmarks.false_alarms import compare
from benchmarks.releases import Release
from loopctl.model.findings import Finding
from loopctl.shortcuts.code_changes import CodeChanges
from loopctl.shortcuts.doubts.find import SEARCHES
from loopctl.shortcuts.stubs import find_stubs
from loopctl.shortcuts.task_words import TaskWords


def search(changes: CodeChanges) -> dict[str, list[Finding]]:
    """Search with no task to excuse anything, and let a fault show."""
    doubts = {each.__name__: list(each(changes, TaskWords(""))) for each in SEARCHES}
    return {"stubs": find_stubs(changes, TaskWords("")), **doubts}


def show(release: str, finding: Finding, after: Release) -> None:
    print(f"{release} {finding.path}:{finding.line} {finding.message}")
    lines = (after.text(finding.path) or "").split("\n")
    for line in lines[finding.line - 1 :][:6] if finding.line else ():
        print("   ", line)


def measure(clients: dict[str, dict[str, list[str]]], only: list[str], *, shows: bool) -> None:
    counts, pairs, files, named, seconds = Counter[str](), 0, 0, 0, 0.0
    for client, packages in clients.items():
        for name in (name for name in packages if not only or name in only):
            releases = ((version, Release(client, name, version)) for version in packages[name])
            for (_, before), (version, after) in pairwise(releases):
                comparison, began = compare(before, after), time.process_time()
                found = search(changes := CodeChanges(comparison, lambda _: True))
                seconds += time.process_time() - began
                every = [finding for group in found.values() for finding in group]
                counts.update({kind: len(group) for kind, group in found.items()})
                pairs, files, named = (
                    pairs + 1,
                    files + len(changes.files),
                    named + len({f.path for f in every}),
                )
                for finding in every if shows else ():
                    show(f"{name} {version}", finding, after)
    print(f"{pairs} pairs, {files} changed files of code, {named} of them named, {seconds:.1f} s of CPU")
    for kind, count in counts.items():
        print(f"  {kind:24}{count:4}")


def main() -> None:
    sets = tomllib.loads(Path(__file__).with_name("releases.toml").read_text())
    parser = argparse.ArgumentParser(description="Count the stubs and doubts in real releases.")
    parser.add_argument("packages", nargs="*", help="only these")
    parser.add_argument("--set", choices=list(sets), help="only this set of packages")
    parser.add_argument("--show", action="store_true", help="print each finding with its code")
    options = parser.parse_args()
    for name in [options.set] if options.set else sets:
        print(f"{name}:")
        measure(sets[name], options.packages, shows=options.show)


if __name__ == "__main__":
    main()
