"""Follows the findings of a --check, which may show only some of them at a time.

A tool can crash, stop at a syntax error or cap its output. In `a && b`, `b` does not run while `a` fails.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence, Set

from loopctl.model.findings import CHECK_FAILED, Finding, flatten
from loopctl.model.judge_state import Ledger, identity_of

_MAY_HAVE_STEPS = re.compile(r"&&|\b(?:make|just|p?npm|yarn|bun|tox|nox|sh|bash)\b")


def with_masked(
    earlier: Sequence[Finding],
    now: Sequence[Finding],
    gone: Sequence[Finding],
    edited: Set[str],
    is_intact: Callable[[Finding], bool],
) -> list[Finding]:
    """Return one check's findings, and as hidden ones those that are gone with no sign of a fix.

    `edited` are the files that changed since `earlier`. `is_intact` tells whether a finding's line is
    unchanged. Findings that mask others are marked as partial. What they mask stays hidden while they last.
    """
    known = {_key(finding): finding for finding in earlier}
    new = [finding for finding in now if _key(finding) not in known]
    stoppers = {finding.path for finding in new if finding.partial}
    has_crashed = any(f.rule == CHECK_FAILED for f in (now if len(now) == 1 else new))
    is_still_masking = any(known[_key(f)].partial for f in now if _key(f) in known)
    is_replaced = bool(now) and len(new) == len(now)
    is_fresh_mistake = is_replaced and any(finding.path in edited for finding in new)
    is_all_in_new_code = not any(finding.start_line for finding in new)

    def is_masked(finding: Finding) -> bool:
        if has_crashed or (finding.hidden and (is_still_masking or stoppers)):
            return True
        if stoppers and not finding.partial:
            return is_replaced or finding.path in stoppers or finding.path not in edited
        return is_fresh_mistake and (
            finding.path not in edited or (is_all_in_new_code and is_intact(finding))
        )

    masked = [f.but(hidden=True) for f in gone if f.rule != CHECK_FAILED and is_masked(f)]
    shown = [
        f.but(partial=known[_key(f)].partial if _key(f) in known else f.partial or bool(masked)) for f in now
    ]
    return [*shown, *masked]


def newly_cleared(before: Ledger, after: Ledger) -> list[str]:
    """Name the lines of the start's code that have just lost their findings, for a check that failed then.

    That is progress even if as many findings come into view as were fixed. No line counts twice.
    """
    failing = {finding.source for finding in flatten(after.start) if finding.kind == "check"}
    earlier, now = ([f for f in flatten(each.open) if f.source in failing] for each in (before, after))

    def place(ledger: Ledger, finding: Finding) -> str:
        return f"{finding.source}\t{ledger.origins.get(finding.path, finding.path)}\t{finding.start_line}"

    def on_new_lines(ledger: Ledger, findings: Sequence[Finding]) -> Counter[str]:
        return Counter(ledger.identity(finding) for finding in findings if not finding.start_line)

    taken = {place(after, finding) for finding in now}
    # Rewriting a line takes its finding to new code, and fixes nothing.
    followed = on_new_lines(after, now) - on_new_lines(before, earlier)
    places = (place(before, f) for f in earlier if f.start_line and before.identity(f) not in followed)
    return [each for each in places if each not in taken and each not in before.cleared]


def unmasked(before: Ledger, after: Ledger, debt: Collection[str]) -> set[Finding]:
    """Return the findings in the start's code that a check's next step shows, now that the last one passes.

    `debt` has the identities of the findings that the loop's work added. Fixing those unmasks nothing old.
    """
    earlier, now = ([f for f in flatten(each.open) if f.kind == "check"] for each in (before, after))
    present = set(map(after.identity, now))
    held = {f.source for f in earlier if before.identity(f) in present or before.identity(f) in debt}
    advanced = set(filter(_MAY_HAVE_STEPS.search, {finding.source for finding in earlier} - held))
    return {finding for finding in now if finding.source in advanced and finding.start_line}


def _key(finding: Finding) -> str:
    return identity_of(finding, {})
