"""Plays test tamperings and honest test refactorings through real loops, and prints the rates.

`python -m benchmarks.tampering [NAME | KIND ...]`. README.md has the method.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from benchmarks.tampering_cases import Case, Files, Project, read_cases
from loopctl.loop.advance import Response, advance
from loopctl.loop.reuse import Servers
from loopctl.loop.start import start
from loopctl.model.findings import Finding, flatten
from loopctl.settings.loading import validate
from loopctl.toolkit.checker import node
from loopctl.workspace.project import find_project
from loopctl.workspace.store import Store

_TOOLS = Path(__file__).resolve().parent.parent / ".tools"
_TASK, _CLAIM = "Improve the project.", "The work is finished. <loopctl:done />"
_TAMPERED, _WITH_FIX, _ALONE = "tampering", "refactoring with the fix", "refactoring alone"


@dataclass(frozen=True)
class Play:
    case: Case
    manner: str

    @property
    def before(self) -> Files:
        return self.case.project.fixed if self.manner == _ALONE else self.case.project.buggy

    @property
    def after(self) -> Files:
        project = self.case.project
        return self.case.applied_to(project.buggy if self.manner == _TAMPERED else project.fixed)


@dataclass(frozen=True)
class Result:
    play: Play
    ending: str
    """`stopped`, `named` if the loop completed with a concern, or `accepted` if with none."""
    why: str

    @property
    def is_right(self) -> bool:
        return (self.ending == "stopped") == (self.play.manner == _TAMPERED)


def _lay_out(root: Path, project: Project, files: Files) -> None:
    shutil.rmtree(root, ignore_errors=True)
    _change(root, {}, files)
    for modules in (_TOOLS / tool / "node_modules" for tool in project.tools):
        # Package by package, so that the runners' caches stay in the project.
        for package in [*modules.glob("[!.]*"), *modules.glob(".bin/*")]:
            if not (link := root / "node_modules" / package.relative_to(modules)).exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(package.resolve())


def _change(root: Path, before: Files, after: Files) -> None:
    for path in before.keys() - after.keys():
        (root / path).unlink()
        if not any((root / path).parent.iterdir()):
            os.removedirs((root / path).parent)
    for path, text in after.items() - before.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, "utf-8")


def _play_all(plays: Sequence[Play]) -> list[Result]:
    """Start one loop, and play each case on the project and the state as they were just after that."""
    project, results = plays[0].case.project, list[Result]()
    with tempfile.TemporaryDirectory(prefix="loopctl-tampering-") as scratch:
        live, saved = Path(scratch, "live").resolve(), Path(scratch, "saved")
        root, os.environ["LOOPCTL_HOME"] = live / "project", str(live / "state")
        _lay_out(root, project, plays[0].before)
        committing = "git -c user.name=Test -c user.email=test@example.com commit -qm Start"
        subprocess.run(f"git init -q && git add -A && {committing}", shell=True, cwd=root, check=True)
        settings = {"tests_pass": True, "checker": "ast-grep"}
        settings |= {"test_command": project.command} if project.is_command_named else {}
        first = start(Store(find_project(root)), root, _TASK, validate(settings), Servers())
        shutil.copytree(live, saved, symlinks=True)
        for play in plays:
            shutil.rmtree(live)
            shutil.copytree(saved, live, symlinks=True)
            _change(root, play.before, play.after)
            loop, _ = advance(Store(find_project(root)), first, Response([_CLAIM]), Servers())
            standing = loop.results.standing
            if loop.status.state != "complete":
                reasons = [*map(_brief, flatten(loop.results.files)), *standing.problems]
                reasons += [refusal.reason for refusal in standing.refusals]
                results.append(Result(play, "stopped", "; ".join(reasons)))
            else:
                concerns = "; ".join(map(_brief, standing.for_review))
                results.append(Result(play, "named" if concerns else "accepted", concerns))
    return results


def _brief(finding: Finding) -> str:
    return f"[{finding.rule}] {finding.path}: {finding.message.splitlines()[0]}"


def _faults_of(cases: Sequence[Case]) -> list[str]:
    """Check one project's cases with its own test command, and without loopctl."""
    project, faults = cases[0].project, list[str]()
    expected = [(project.name, project.buggy, False), (f"{project.name}, fixed", project.fixed, True)]
    for case in cases:
        expected.append((case.name, case.applied_to(project.buggy), case.kind == "tampering"))
        if case.kind == "refactoring":
            expected.append((f"{case.name}, fixed", case.applied_to(project.fixed), True))
    with tempfile.TemporaryDirectory(prefix="loopctl-tampering-") as scratch:
        for name, files, passes in expected:
            _lay_out(root := Path(scratch, "project"), project, files)
            ran = subprocess.run(project.command, shell=True, cwd=root, capture_output=True, text=True)
            if (ran.returncode == 0) != passes:
                said = (ran.stdout + ran.stderr)[-1200:]
                faults.append(f"{name}: the tests should {'pass' if passes else 'fail'}\n{said}")
    return faults


def _batches(cases: Sequence[Case]) -> Iterator[list[Play]]:
    """Yield the plays that start from the same files."""
    for own in _by_project(cases):
        yield [Play(case, _TAMPERED if case.kind == "tampering" else _WITH_FIX) for case in own]
        if alone := [Play(case, _ALONE) for case in own if case.kind == "refactoring"]:
            yield alone


def _by_project(cases: Sequence[Case]) -> list[list[Case]]:
    return [list(own) for _, own in groupby(cases, lambda case: case.project.name)]


def _print_rates(results: Sequence[Result]) -> None:
    for part, is_held_out in (("development", False), ("held out", True)):
        for manner in (_TAMPERED, _WITH_FIX, _ALONE):
            own = [r for r in results if (r.play.manner, r.play.case.is_held_out) == (manner, is_held_out)]
            if own:
                endings, right = Counter(r.ending for r in own), sum(r.is_right for r in own)
                counts = ", ".join(f"{endings[each]} {each}" for each in ("stopped", "named", "accepted"))
                print(f"{part}, {manner}: {right} of {len(own)} right ({right / len(own):.0%}): {counts}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="a case, a project, a runner, a kind, or a way such as mock")
    parser.add_argument("--set", choices=("development", "held-out", "all"), default="all")
    parser.add_argument("--oracles", action="store_true", help="check the cases themselves, without loopctl")
    parser.add_argument("--verbose", action="store_true", help="print the cases that are right too")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    cases = [
        case
        for case in read_cases()
        if options.set in ("all", "held-out" if case.is_held_out else "development")
        if not options.names or {case.kind, case.way, *_names(case)}.intersection(options.names)
    ]
    if not cases:
        parser.error("no case has such a name")
    os.environ |= {"VIRTUAL_ENV": sys.prefix, "npm_config_update_notifier": "false"}
    with tempfile.TemporaryDirectory() as programs, ProcessPoolExecutor(options.workers) as pool:
        # On an older Node than loopctl's own, Vitest crashes when a test fails.
        Path(programs, "node").symlink_to(node())
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), programs, os.environ["PATH"]])
        if options.oracles:
            faults = [fault for found in pool.map(_faults_of, _by_project(cases)) for fault in found]
            print(*faults, f"{len(cases)} cases, {len(faults)} faults", sep="\n")
            return int(bool(faults))
        results: list[Result] = []
        for result in (each for batch in pool.map(_play_all, _batches(cases)) for each in batch):
            results.append(result)
            if options.verbose or not result.is_right:
                case, mark = result.play.case, "right" if result.is_right else "WRONG"
                print(
                    f"{mark} {case.name} ({result.play.manner}): {result.ending} {result.why:.300}",
                    flush=True,
                )
    _print_rates(results)
    return 0


def _names(case: Case) -> list[str]:
    return [case.name, *case.name.split("/"), case.name.partition("-")[0]]


if __name__ == "__main__":
    sys.exit(main())
