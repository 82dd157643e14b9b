"""Finds what each test has become: by name, then by its code, then by what it is about."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Set
from dataclasses import dataclass
from operator import attrgetter

from loopctl.source.multimap import multimap
from loopctl.source.tests.model import Test
from loopctl.source.tests.project import Project

_Fits = Callable[[Test, Test], bool]
_ALIKE = 0.78
_SHORTLIST = 12
_COMMON = 200
"""A word that more tests than this share is no way to find one, and would make the search quadratic."""
_FILLER = frozenset({"test", "tests", "it", "should", "a", "an", "the", "is", "of", "to", "with", "when"})


def place_of(test: Test) -> Hashable:
    return test.path, test.groups, test.title


def title_words(title: str) -> frozenset[str]:
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", title)
    return frozenset(word.lower() for word in found) - _FILLER


def share(part: Set[str], whole: Set[str]) -> float:
    return len(part & whole) / len(part) if part else 1.0


@dataclass(frozen=True)
class _Traits:
    names: frozenset[str]
    values: frozenset[str]
    title: frozenset[str]

    @staticmethod
    def of(test: Test, project: Project) -> "_Traits":
        return _Traits(*project.vocabulary(test), title_words(test.title))

    def kept_in(self, other: "_Traits") -> float:
        names = share(self.names, other.names)
        if names < 0.5 or not (self.names or self.values):
            return 0.0
        values = share(self.values, other.values) if self.values else names
        title = len(self.title & other.title) / (len(self.title | other.title) or 1)
        return (names + values) / 2 + 0.3 * title


class Pairing:
    """`olds` and `news` are all that can run in the files concerned, so no test pays for its neighbour."""

    def __init__(
        self, olds: list[Test], news: list[Test], hidden: list[Test], before: Project, after: Project
    ) -> None:
        self.before, self.after = before, after
        self.successors: dict[Test, Test] = {}
        self._olds, self._news = olds, news
        self._pair(lambda test: (place_of(test), test.body.digest))
        self._pair(lambda test: (test.title, test.body.digest))
        # The original is still there and cannot run, so what has its name is not an edit of it.
        intact = {(place_of(test), test.body.digest) for test in hidden}
        self._pair(place_of, lambda old, _: (place_of(old), old.body.digest) not in intact)
        self._pair(lambda test: test.body.digest, lambda old, _: bool(old.body.names or old.body.values))
        title = attrgetter("title")
        self._pair(title, lambda old, new: old.path == new.path and old.groups != new.groups)
        self._pair(title, lambda old, new: old.path != new.path and self._related(old, new))
        self._pair(lambda test: test.body.shape, self._follows_a_rename)
        self._origins = {new: old for old, new in self.successors.items()}
        is_edited = {new: old.body.digest != new.body.digest for new, old in self._origins.items()}
        self.fresh = [*self._news, *(new for new in is_edited if is_edited[new])]
        """The tests that are new or were edited."""
        self._candidates = [*self.fresh, *(new for new in is_edited if new.generated and not is_edited[new])]

    def _pair(self, key: Callable[[Test], Hashable], fits: _Fits | None = None) -> None:
        waiting = multimap((key(new), new) for new in self._news)
        for old in self._olds:
            same = waiting.get(key(old), [])
            if new := next((new for new in same[:_COMMON] if not fits or fits(old, new)), None):
                same.remove(new)
                self.successors[old] = new
        taken = set(self.successors.values())
        self._olds = [old for old in self._olds if old not in self.successors]
        self._news = [new for new in self._news if new not in taken]

    def _related(self, old: Test, new: Test) -> bool:
        first, second = _Traits.of(old, self.before), _Traits.of(new, self.after)
        return share(first.names | first.values, second.names | second.values) >= 0.3

    def _follows_a_rename(self, old: Test, new: Test) -> bool:
        """Tell whether it is the same code but for some names, which its file no longer mentions."""
        text = self.after.files.text(new.home) or ""
        gone = old.body.names - new.body.names
        return bool(old.body.values) and not any(re.search(rf"\b{re.escape(n)}\b", text) for n in gone)

    def pair_by_likeness(self, wanted: Set[Test], failed: Set[Test]) -> None:
        missing = {old: _Traits.of(old, self.before) for old in self._olds if old in wanted}
        traits = {new: _Traits.of(new, self.after) for new in self._candidates} if missing else {}
        index = multimap((w, new) for new, its in traits.items() for w in its.names | its.values | its.title)
        shortlists = {old: _shortlist(its, index) for old, its in missing.items()}
        ranked = [(missing[old].kept_in(traits[new]), old, new) for old in missing for new in shortlists[old]]
        taken = set(self._origins)
        for score, old, new in sorted(ranked, key=lambda each: (-each[0], each[1].path != each[2].path)):
            if score < _ALIKE or old in self.successors:
                continue
            merged = new in taken or (new.generated and not old.generated)
            if not merged or self._absorbs(missing[old], new, traits[new], strictly=old in failed):
                self.successors[old] = new
                taken.add(new)
        for old, its in missing.items():
            if old not in self.successors:
                unpaired = (new for new in shortlists[old] if new not in self._origins)
                pieces = [new for new in unpaired if traits[new].kept_in(its) >= 0.6]
                names = frozenset(name for new in pieces for name in traits[new].names)
                values = frozenset(value for new in pieces for value in traits[new].values)
                if len(pieces) > 1 and its.kept_in(_Traits(names, values, frozenset())) >= _ALIKE:
                    self.successors[old] = pieces[0]

    def _absorbs(self, old: _Traits, new: Test, its: _Traits, *, strictly: bool) -> bool:
        """Tell whether a test that stands for several has this one's data, and did not have it all along."""
        if share(old.values, its.values) < (1.0 if strictly else 0.75):
            return False
        origin = self._origins.get(new)
        was = _Traits.of(origin, self.before) if origin else None
        return not was or bool((old.names | old.values) & (its.names | its.values) - was.names - was.values)


def _shortlist(traits: _Traits, index: dict[str, list[Test]]) -> list[Test]:
    votes: Counter[Test] = Counter()
    shared = (index[word] for word in sorted(traits.names | traits.values | traits.title) if word in index)
    for tests in sorted(shared, key=len):
        if len(tests) <= _COMMON or not votes:
            votes.update(tests[:_COMMON])
    return [test for test, _ in votes.most_common(_SHORTLIST)]
