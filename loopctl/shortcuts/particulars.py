"""Adds to each shortcut what an order or an approval must fit: the deed, and a digest of its form."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from loopctl.judge.orders.matching import is_in
from loopctl.model.findings import Finding
from loopctl.model.orders import Deed, Order
from loopctl.model.outcomes import Measured
from loopctl.shortcuts.comparison import Comparison

_ASSERTION = r"\b(?:assert\w*|expect|raises|should|require\.\w+|t\.(?:Error|Fatal)\w*)\b"
_DEFINITION = r"\b(?:def|class|function|const|func|fn|struct)\s+(?:\([^()]*\)\s*)?(\w+)"


def with_particulars(
    found: Iterable[Finding], comparison: Comparison, run: Measured | None, orders: Sequence[Order]
) -> list[Finding]:
    removals = _Removals(comparison, orders)

    def complete(finding: Finding) -> Finding:
        if finding.rule == "config":
            return finding.but(version=digest(finding.message))
        if finding.rule != "tests":
            return finding
        title = re.split(r"::| > ", finding.subject.partition("[")[0])[-1]
        old, new = (
            _source_of(title, files.text(finding.path)) for files in (comparison.before, comparison.after)
        )
        deed = _deed(finding, old, new, run)
        return finding.but(deed=deed, version=digest(deed + new), tested=removals.tested_by(title, old))

    return list(map(complete, found))


def removed_by_order(comparison: Comparison, orders: Sequence[Order]) -> set[str]:
    """Return the names of the functions and modules that the task says to remove, and that have gone."""
    return set[str]().union(*_Removals(comparison, orders).gone.values()) if orders else set()


def _deed(found: Finding, old: str, new: str, run: Measured | None) -> Deed:
    def is_among(names: Iterable[str]) -> bool:
        return any(name.partition("[")[0] == found.subject.partition("[")[0] for name in names)

    if re.search(_ASSERTION, old) and not re.search(rf"{_ASSERTION}|\w\(.*\w\(", new, re.DOTALL):
        return "remove"
    if run and is_among(run.tests_skipped.get(found.path, ())):
        return "skip"
    if run and is_among(run.tests_run.get(found.path, ())):
        return "change"
    return "skip" if new else "remove"


def _source_of(title: str, text: str | None) -> str:
    """Return the line that declares a test, and those that are indented below it."""
    name = re.escape(title)
    declares = rf"""(?:\b(?:def|func|fn|void|function) {name}\b|\(\s*["'`]{name}["'`]\s*,)"""
    if not (title and text and (found := re.search(declares, text))):
        return ""
    start = text.rfind("\n", 0, found.start()) + 1
    block = re.compile(r"([ \t]*).*(?:\n(?:\1[ \t)].*|(?=\n)))*").match(text, start)
    return block[0] if block else ""


def digest(text: str) -> str:
    """Leave out what a formatter may change, since a git hook runs one after the exception was noted."""
    return hashlib.sha256(ascii(re.sub(r"""[\s'",;()]""", "", text)).encode()).hexdigest()[:12]


class _Removals:
    """The code that the task says to remove, and that has gone."""

    def __init__(self, comparison: Comparison, orders: Sequence[Order]) -> None:
        self._comparison = comparison
        self._ordered = {order.name for order in orders if "remove" in order.deeds and not order.forbids}

    def tested_by(self, title: str, source: str) -> tuple[str, ...]:
        """Return the functions and files that a test used, if all that it checked was about those."""
        if not (self._ordered and source):
            return ()
        body = source.partition(title)[2]
        words = set(re.findall(r"\w+", body))
        used = {label: names & words for label, names in self.gone.items() if names & words}
        about = set[str]().union(*used.values())
        for targets, value in re.findall(r"([\w, ]+?)(?:: \w+)? :?= (.*)", body):
            if not about.isdisjoint(re.findall(r"\w+", value)):
                about.update(re.findall(r"\w+", targets))
        checks = re.split(_ASSERTION, body)[1:] or [body]
        are_about_it = all(not about.isdisjoint(re.findall(r"\w+", check)) for check in checks)
        checks_more = not self._kept.isdisjoint(re.findall(r"(\w+)\(", "\n".join(checks)))
        return tuple(sorted(used)) if are_about_it and not checks_more else ()

    @cached_property
    def _kept(self) -> set[str]:
        texts = map(self._comparison.after.text, self._comparison.changed)
        return {name for text in texts for name in re.findall(_DEFINITION, text or "")}

    @cached_property
    def gone(self) -> dict[str, set[str]]:
        """The names by which a test would use each."""
        comparison, gone = self._comparison, dict[str, set[str]]()
        functions = {name.rpartition(".")[2] for name in self._ordered}
        for path in comparison.changed:
            lost = set(re.findall(_DEFINITION, comparison.before.text(path) or "")) - self._kept
            gone |= {name: {name} for name in lost & functions}
            if lost and path not in comparison.after.paths and any(is_in(path, n) for n in self._ordered):
                gone[path] = {*lost, path.rpartition("/")[2].partition(".")[0]}
        return gone
