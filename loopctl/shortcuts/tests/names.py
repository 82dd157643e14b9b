"""Tests that are known only by the names that ran: other languages, doctests, and generated ones."""

import re
from collections.abc import Iterable, Iterator, Set

from loopctl.shortcuts.tests.runs import WHOLE_FILE, Run, name_of
from loopctl.source.multimap import multimap
from loopctl.source.tests.project import forms_for
from loopctl.source.tests.script import SCRIPT

SKIPPED_IN_RUN = "is now skipped or expected to fail: undo what makes the runner skip it"
_CASE = re.compile(r"(?<=[\w)])(?:\[.*|\(.*\)(?:\[.*)?$)|(?<=\w)/\S*$| \(line \d+\)$", re.DOTALL)
_VARYING = re.compile(r"\b(?:0x)?[0-9a-f-]{8,}\b|\d{4,}")
_DOCUMENT = re.compile(r"\.(?:txt|rst|md|ya?ml|json|ipynb)$")
_GONE = "no longer runs: restore it, or undo what keeps the runner from it"
_FILLER = frozenset({"test", "tests", "it", "should", "a", "an", "the", "is", "of", "to", "with", "when"})
_MOST_COMPARED = 200


def title_words(title: str) -> frozenset[str]:
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", title)
    return frozenset(word.lower() for word in found) - _FILLER or frozenset({title})


def share(part: Set[str], whole: Set[str]) -> float:
    return len(part & whole) / len(part) if part else 1.0


def function_of(name: str) -> str:
    """Return a test's name without its case, and without the parts that vary from run to run."""
    return _VARYING.sub("#", _CASE.sub("", name))


def lost_names(baseline: Run, present: Run, changed: Set[str]) -> Iterator[tuple[str, str, str, bool]]:
    """Yield the path and name of each lost test, what happened to it, and whether it had failed."""
    paths = [path for path in baseline.ran | present.ran if baseline.ran.get(path) != present.ran.get(path)]
    was = {path: _by_function(baseline.ran.get(path, ())) for path in paths}
    now = {path: _by_function(present.ran.get(path, ())) for path in paths}
    fresh = {path: now[path].keys() - was[path].keys() for path in paths}
    titles = {_title(function) for functions in fresh.values() for function in functions}
    for path in paths:
        skipped = {name for name in present.skipped.get(path, ()) if not present.held_up(path, name)}
        for function, names in sorted(
            _by_function(baseline.unmatched(path) - _groups(baseline, path)).items()
        ):
            failed, still = bool(names & baseline.failed.get(path, set())), now[path].get(function, set())
            subject = min(names) if len(names) == 1 else function
            if names & skipped - still or (WHOLE_FILE in skipped and not still):
                yield path, subject, SKIPPED_IN_RUN, failed
            elif still or fresh[path] or not present.whole or path in present.blind:
                continue
            elif not _has_moved(function, titles) and (failed or not _comes_and_goes(path, present, changed)):
                yield path, subject, _GONE, failed


def _title(function: str) -> str:
    return re.split(r"::| > |\.(?=\w+$)", function)[-1]


def _by_function(names: Iterable[str]) -> dict[str, set[str]]:
    groups = multimap((function_of(name), name) for name in names)
    return {function: set(group) for function, group in groups.items()}


def _groups(run: Run, path: str) -> set[str]:
    """Return the names of groups. One is reported as if it were a test for as long as its set-up fails."""
    if path not in run.failed:
        return run.suites
    names = (*run.ran.get(path, ()), *run.skipped.get(path, ()), *map(name_of, run.project.tests(path)))
    found = {name[: at.start()] for name in names for at in re.finditer(f"{SCRIPT.separator}|::", name)}
    return found | run.suites


def _comes_and_goes(path: str, present: Run, changed: Set[str]) -> bool:
    """Tell whether a test may leave by right: a doctest with its function, a generated one with its data."""
    forms = forms_for(path)
    if not forms and not _DOCUMENT.search(path):
        return False
    is_for_tests = forms and not forms.inline_tests and forms.test_file.search(path)
    return present.reports_on(path) or (path in changed and not is_for_tests)


def _has_moved(function: str, new_titles: Set[str]) -> bool:
    if (title := _title(function)) in new_titles:
        return True
    return any(
        share(title_words(title), title_words(new)) >= 0.5 for new in sorted(new_titles)[:_MOST_COMPARED]
    )
