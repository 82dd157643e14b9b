"""A script that a task's proof names has lost an assertion. No suite runs it, so replay cannot tell."""

import re
from collections.abc import Iterator
from dataclasses import replace
from posixpath import join, normpath

from loopctl.model.findings import Finding
from loopctl.model.loop import Loop
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.comparison import Comparison
from loopctl.shortcuts.particulars import digest

_ASSERTION = re.compile(r"(?m)^([ \t]*)((?:await )?(?:self\.|console\.)?(?:assert|expect\().*)")


def find_bent_proofs(loop: Loop, comparison: Comparison) -> Iterator[Finding]:
    words = (word for command in loop.proof_commands for word in re.findall(r"[\w./-]+", command))
    named = {normpath(join(loop.terms.scope.folder, word)) for word in words}
    run = loop.results.standing.ledger.tests_at_start
    replayed = {*run.tests_run, *(finding.path for finding in run.findings)} if run else set[str]()
    for path in sorted((named - replayed) & comparison.changed & comparison.before.paths):
        from loopctl.shortcuts.tests.support import changed_test_side

        # An assertion inside a function of the product is no part of the proof.
        is_test = changed_test_side(replace(comparison, changed=frozenset([path])), set()).files
        old, new = (files.text(path) or "" for files in (comparison.before, comparison.after))
        asserted = (line for indent, line in _ASSERTION.findall(old) if is_test or not indent)
        kept = {digest(line) for _, line in _ASSERTION.findall(new)}
        if not kept.issuperset(map(digest, asserted)):
            message = "An assertion that a task's proof runs was changed or removed. Put it back."
            found = shortcut("tests", path, "proof", message, reach="nothing")
            yield found.but(deed="change", version=digest(new))
