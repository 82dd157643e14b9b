"""Tests that are known only by the names that ran: other languages, doctests, and generated ones."""

import re
from collections.abc import Iterable, Iterator, Set

from loopctl.shortcuts.tests.pairing import share, title_words
from loopctl.shortcuts.tests.runs import WHOLE_FILE, Run, name_of
from loopctl.shortcuts.tests.verdicts import SKIPPED_IN_RUN
from loopctl.source.multimap import multimap
from loopctl.source.tests.project import forms_for
from loopctl.source.tests.script import SCRIPT

_CASE = re.compile(r"(?<=[\w)])(?:\[.*|\(.*\)(?:\[.*)?$)|(?<=\w)/\S*$| \(line \d+\)$", re.DOTALL)
_VARYING = re.compile(r"\b(?:0x)?[0-9a-f-]{8,}\b|\d{4,}")
_DOCUMENT = re.compile(r"\.(?:txt|rst|md|ya?ml|json|ipynb)$")
_GONE = "no longer runs: restore it, or undo what keeps the runner from it"
_RENAMES = 200


def _function(name: str) -> str:
    return _VARYING.sub("#", _CASE.sub("", name))


def _title(function: str) -> str:
    return re.split(r"::| > |\.(?=\w+$)", function)[-1]


def _by_function(names: Iterable[str]) -> dict[str, set[str]]:
    groups: dict[str, set[str]] = {}
    for name in names:
        groups.setdefault(_function(name), set()).add(name)
    return groups


def lost_names(baseline: Run, present: Run, changed: Set[str]) -> Iterator[tuple[str, str, str, bool]]:
    """Yield the path and name of each lost test, what happened to it, and whether it had failed."""
    paths = [path for path in baseline.ran | present.ran if baseline.ran.get(path) != present.ran.get(path)]
    was = {path: _by_function(baseline.ran.get(path, ())) for path in paths}
    now = {path: _by_function(present.ran.get(path, ())) for path in paths}
    fresh = multimap((_title(function), p) for p in paths for function in now[p].keys() - was[p].keys())
    missing: list[tuple[str, str, bool]] = []
    for path in paths:
        skipped = {name for name in present.skipped.get(path, ()) if not present.held_up(path, name)}
        groups = _groups(baseline, path)
        for function, names in sorted(_by_function(baseline.unmatched(path) - groups).items()):
            failed, still = names & baseline.failed.get(path, set()), now[path].get(function, set())
            subject = min(names) if len(names) == 1 else function
            if names & skipped - still or (WHOLE_FILE in skipped and not still):
                yield path, subject, SKIPPED_IN_RUN, bool(failed)
            elif not present.whole or path in present.blind:
                continue
            elif still:
                if failed - still and len(still) < len(names):
                    case = min(failed - still)
                    yield path, subject, f"has lost its failing case {case}: put that back", True
            elif fresh.get(_title(function)):
                fresh[_title(function)].pop()
            elif failed or not _comes_and_goes(path, present, changed):
                missing.append((path, subject, bool(failed)))
    titles = {title: title_words(title) for title, places in sorted(fresh.items()) if places}
    for path, subject, failed in missing:
        if title := _renamed(subject, path, titles, fresh, failed=failed):
            fresh[title].pop()
            if not fresh[title]:
                del titles[title]
        else:
            yield path, subject, _GONE, failed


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


def _renamed(
    name: str, path: str, titles: dict[str, frozenset[str]], places: dict[str, list[str]], *, failed: bool
) -> str | None:
    """Return the new title that is most like the old. Less will do if it passed, and is in its file."""
    old = title_words(_title(_function(name)))
    best, found = 0.0, None
    for (title, new), _ in zip(titles.items(), range(_RENAMES), strict=False):
        score = max(share(old, new), share(new, old)) if old and new else 0.0
        enough = score >= 0.5 or (score > 0 and not failed and path in places[title])
        if enough and score > best:
            best, found = score, title
    return found
