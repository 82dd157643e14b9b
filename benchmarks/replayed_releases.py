"""Judges each release of a real package as if an agent had made it from the one before, running its tests.

`python -m benchmarks.replayed_releases [PACKAGE ...]`. README.md has the method.
"""

import os
import shlex
import sys
import tempfile
import tomllib
from collections import Counter
from itertools import pairwise
from pathlib import Path

from benchmarks.releases import Release
from loopctl.loop.advance import Response, advance
from loopctl.loop.reuse import Servers
from loopctl.loop.start import start
from loopctl.model.findings import Finding, flatten
from loopctl.settings.loading import validate
from loopctl.workspace.project import find_project
from loopctl.workspace.store import Store

_COMMAND = f"PYTHONPATH=src {shlex.quote(sys.executable)} -m pytest -q -W ignore"
_RULES = {"tests": "stopped", "edited-test": "named", "not-replayed": "not replayed"}


def lay_out(root: Path, release: Release, earlier: Release | None = None) -> None:
    for path in (earlier.paths if earlier else set[str]()) - release.paths:
        (root / path).unlink()
    for path, text in release.texts.items():
        if (root / path).resolve().is_relative_to(root):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)


def judge(before: Release, after: Release) -> tuple[int, list[Finding]]:
    """Return how many tests ran at the start, and what is said about the tests afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LOOPCTL_HOME"] = f"{scratch}/state"
        lay_out(root := Path(scratch, "project").resolve(), before)
        store = Store(find_project(root))
        settings = validate({"no_new_failures": True, "test_command": _COMMAND, "checker": "ast-grep"})
        loop = start(store, root, "Improve the project.", settings, Servers())
        lay_out(root, after, before)
        loop, _ = advance(store, loop, Response(["<loopctl:done />"]), Servers())
    standing = loop.results.standing
    assert standing.ledger.tests_at_start
    assert not standing.problems, standing.problems
    said = [found for found in (*flatten(standing.ledger.open), *standing.for_review) if found.rule in _RULES]
    return sum(map(len, standing.ledger.tests_at_start.tests_run.values())), said


def main() -> None:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    packages = tomllib.loads(Path(__file__).with_name("replayed_releases.toml").read_text())
    counts = Counter[str]()
    for name in sys.argv[1:] or packages:
        releases = ((version, Release("pip", name, version)) for version in packages[name])
        for (_, before), (version, after) in pairwise(releases):
            tests, said = judge(before, after)
            outcomes = {_RULES[found.rule] for found in said}
            counts.update({"releases": 1, "tests": tests, **dict.fromkeys(outcomes, 1)})
            print(f"{name} {version}: {tests} tests,", ", ".join(sorted(outcomes)) or "quiet", flush=True)
            for found in said:
                print(f"    {_RULES[found.rule]}: {found.path} {found.message[:200]}")
    print(", ".join(f"{number} {what}" for what, number in counts.items()))


if __name__ == "__main__":
    main()
