"""What applies to a loop besides the criteria that were given."""

import re
from collections.abc import Sequence

from loopctl.checks.choosing import RULES
from loopctl.model.outcomes import Measured, Outcome
from loopctl.model.scope import Scope
from loopctl.model.terms import Criteria
from loopctl.tools import index

_ALL = "(?:all (?:of )?)?(?:the )?(?:remaining )?"
_WHICH = "type|typescript|ts|tsc|python|pyright|mypy|lint|eslint|ruff|compile|compiler|syntax"
_ERRORS = f"(?:fix|resolve) {_ALL}(?:(?:{_WHICH}) )*errors"
_THE_TESTS = f"{_ALL}(?:failing |broken )?tests"
_TESTS = f"(?:make|get) {_THE_TESTS} (?:pass|to pass|passing|green)|fix {_THE_TESTS}"


def with_defaults(given: Criteria, task: str, *, is_run: bool) -> Criteria:
    """Add the defaults to the criteria. Each waits until it has something to measure."""
    if given.has_checks and not is_run:
        return given
    criteria = given.but(
        standing=True,
        awaits_checker="error" not in given.kinds,
        no_new_failures=given.no_new_failures or not given.tests_pass,
        tests_may_be_absent=not given.tests_pass,
    )
    if given.has_checks:
        return criteria
    asked = set[str]() if given.plan else _checks_asked_for(task)
    is_new_work = is_run or bool(given.plan)
    tests_pass = is_new_work or "tests" in asked
    return criteria.but(
        zero_errors=not is_new_work or "errors" in asked,
        tests_pass=tests_pass,
        no_new_failures=not tests_pass,
        needs_marker=not given.plan and not asked,
    )


def with_checkers(criteria: Criteria, scope: Scope) -> Criteria:
    """Note which of the scope's checkers are linters, and which the project did not choose."""
    specs = [spec for spec in index.checker_specs() if spec.name in scope.required]
    unchosen = (s.name for s in specs if s.gives_advice and not index.chosen_in(scope.set_up, s.name))
    linters = dict.fromkeys([*criteria.linters, *(spec.name for spec in specs if spec.is_linter)])
    return criteria.but(linters=tuple(linters), advisers=() if scope.checkers else tuple(unchosen))


def with_outcomes(criteria: Criteria, outcomes: Sequence[Outcome]) -> Criteria:
    """End the wait of each standing check that has had something to measure."""
    measured = [outcome for outcome in outcomes if isinstance(outcome, Measured) and outcome.checked != ()]
    kinds = {kind for outcome in measured for kind in outcome.kinds}
    # The project's own rules are a linter. The built-in ones give no warnings.
    rules = [RULES for outcome in measured if outcome.source == RULES and "warning" in outcome.kinds]
    return criteria.but(
        awaits_checker=criteria.awaits_checker and "error" not in kinds,
        has_security_rules=criteria.has_security_rules or "security" in kinds,
        linters=tuple(dict.fromkeys([*criteria.linters, *rules])),
    )


def _checks_asked_for(task: str) -> set[str]:
    """Return `errors`, `tests` or both, if the task's whole text asks only for those checks."""
    text = " ".join(task[:200].lower().split()).removeprefix("please ").rstrip(".!")
    asked = {
        "errors" if re.fullmatch(_ERRORS, part) else "tests" if re.fullmatch(_TESTS, part) else ""
        for part in re.split(",? and ", text)
    }
    return set() if "" in asked or len(task) > 200 else asked
