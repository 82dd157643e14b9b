"""The four factors of a group's score. Each is on a scale of its own, so scores compare across diffs."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from loopctl.model.findings import count
from loopctl.printing import counting
from loopctl.review.facts import MANY_REWRITES, Facts
from loopctl.review.model import WEIGHTS, Factor, FactorName, Role
from loopctl.review.roles import is_lock_file, language_name, path_words, vocabulary
from loopctl.review.wording import listed, short_name

Reason = tuple[float, str]
"""How much it weighs, from 0 to 1, and its words."""

# What is counted, the weight of one, and the most that any number of them weigh.
_HAZARDS: tuple[tuple[str, Callable[[Facts], int], float, float], ...] = (
    ("new security finding", lambda file: count(file.findings, "security"), 0.6, 0.95),
    ("open shortcut", lambda file: count(file.findings, "shortcut"), 0.4, 0.8),
    ("returned finding", lambda file: file.returned, 0.25, 0.6),
    ("allowed shortcut", lambda file: len(file.allowed), 0.2, 0.5),
    ("failing test", lambda file: count(file.findings, "test"), 0.2, 0.5),
    ("older security finding", lambda file: len(file.inherited), 0.15, 0.3),
    ("open error", lambda file: count(file.findings, "error"), 0.1, 0.4),
    ("lost test file", lambda file: file.is_lost_test, 0.15, 0.3),
    ("removed public name", lambda file: len(file.lost_names), 0.08, 0.25),
    ("moved module", lambda file: file.has_moved_names, 0.04, 0.15),
    ("changed signature", lambda file: len(file.altered_names), 0.04, 0.15),
)
_SENSITIVE = vocabulary(
    "auth authentication authorization oauth jwt login password credential secret session permission acl "
    "security crypto csrf cors payment billing checkout refund invoice charge"
)
_SENSITIVE_WEIGHT = 0.3
_ROUTE_WEIGHT = 0.1
_RISKY_ROLES: dict[Role, Reason] = {
    "migration": (0.4, "a migration changes stored data"),
    "build": (0.2, "it changes how the project is built or deployed"),
    "dependencies": (0.15, "it may change what is installed"),
    "settings": (0.05, "it changes settings"),
}
_LIGHT_ROLES: dict[Role, float] = {"test": 0.25, "docs": 0.25, "asset": 0.25, "data": 0.25, "generated": 0}


def risk(files: Sequence[Facts], *, has_routes: bool, has_history: bool) -> Factor:
    reasons = list(_hazards(files))
    code = [file for file in files if file.role in ("entry", "code", "migration", "settings")]
    if words := sorted({word for file in code for word in path_words(file.path) & _SENSITIVE}):
        reasons.append((_SENSITIVE_WEIGHT, f"its paths mention {listed(words)}"))
    reasons += [reason for role, reason in _RISKY_ROLES.items() if any(file.role == role for file in files)]
    if has_routes:
        reasons.append((_ROUTE_WEIGHT, "requests from outside reach it"))
    has_code = any(language_name(file.path) and file.change.after for file in files)
    nothing = "the security rules found nothing" if has_code else "no code is added or changed"
    nothing = "the loop left no finding here" if has_history else nothing
    if unscanned := [file for file in files if file.is_unscanned]:
        caveat = f"the security rules did not read {_named(unscanned)}"
        return _any_of("risk", reasons, "nothing is known against it", caveat)
    return _any_of("risk", reasons, nothing)


def centrality(dependents: Mapping[str, int], using_groups: int) -> Factor:
    """Score how much rests on a group. `dependents` counts the changed code that uses each of its files."""
    hub = max(dependents, key=dependents.__getitem__)
    most = dependents[hub]
    clauses = [
        *[f"{counting(most, 'changed file')} depend{'s' * (most == 1)} on {short_name(hub)}"] * bool(most),
        *[f"it is used by {counting(using_groups, 'other group')}"] * bool(using_groups),
    ]
    value = 0.6 * _towards_one(most, 4) + 0.4 * _towards_one(using_groups, 2)
    return _factor("centrality", value, clauses or ["no other changed code is known to import it"])


def surface_area(files: Sequence[Facts], entry_points: int) -> Factor:
    shares = [0 if is_lock_file(file.path) else _LIGHT_ROLES.get(file.role, 1) for file in files]
    lines = [file.change.lines for file in files]
    names = sum(len(file.new_names) + len(file.lost_names) + len(file.altered_names) for file in files)
    value = (
        0.6 * _towards_one(sum(map(math.prod, zip(shares, lines, strict=True))), 150)
        + 0.15 * _towards_one(sum(shares), 5)
        + 0.25 * _towards_one(names + entry_points, 6)
    )
    size = f"{counting(sum(lines), 'line')} changed in {counting(len(files), 'file')}"
    if light := sum(number for number, share in zip(lines, shares, strict=True) if share < 1):
        size += f" ({'none' if light == sum(lines) else f'{sum(lines) - light:,}'} at full weight)"
    clauses = [size, counting(entry_points, "entry point")] if entry_points else [size]
    if names:
        clauses.append(f"{counting(names, 'public name')} added, removed or altered")
    return _factor("surface area", value, clauses)


def uncertainty(files: Sequence[Facts], *, has_history: bool) -> Factor:
    reasons: list[Reason] = []
    testable = [file for file in files if file.cover]
    lines = sum(file.change.lines for file in testable)
    untested = 0.0
    for cover, weight, words in (("none", 0.6, "no test is near"), ("nearby", 0.25, "no test changed with")):
        if some := [file for file in testable if file.cover == cover]:
            share = weight * sum(file.change.lines for file in some) / lines
            # The two are shares of the same lines, so they add up.
            reasons.append((share / (1 - untested), f"{words} {_named(some)}"))
            untested += share
    restless = max(files, key=lambda file: file.rewrites)
    if restless.rewrites >= MANY_REWRITES:
        weight = 0.9 * _towards_one(restless.rewrites - MANY_REWRITES + 1, 3)
        name = short_name(restless.path)
        reasons.append((weight, f"{name} was rewritten in {restless.rewrites} iterations"))
    if unread := [f for f in files if f.obstacle and f.role not in ("asset", "docs", "generated")]:
        reasons.append((0.3, f"{_named(unread)} could not be analysed"))
    nothing = "tests changed along with the code" if testable else "nothing here needs a test"
    caveat = [] if has_history else ["there is no loop history to draw on"]
    return _any_of("uncertainty", reasons, nothing, *caveat)


def score(factors: Sequence[Factor]) -> float:
    return round(sum(factor.weight * factor.value for factor in factors), 4)


def _hazards(files: Sequence[Facts]) -> Iterator[Reason]:
    for noun, number_in, each, most in _HAZARDS:
        if some := [file for file in files if number_in(file)]:
            total = sum(map(number_in, some))
            yield min(most, 1 - (1 - each) ** total), f"{counting(total, noun)} in {_named(some, number_in)}"


def _named(files: Sequence[Facts], size: Callable[[Facts], int] = lambda file: file.change.lines) -> str:
    return listed([short_name(file.path) for file in sorted(files, key=size, reverse=True)], 2)


def _towards_one(amount: float, half: float) -> float:
    """Scale an amount to below 1: 0 for nothing, and one half at `half`."""
    return amount / (amount + half)


def _any_of(name: FactorName, reasons: Sequence[Reason], nothing: str, *caveats: str) -> Factor:
    """Combine reasons like independent chances: each takes its share of what the others leave."""
    value = 1 - math.prod(1 - weight for weight, _ in reasons)
    clauses = [words for _, words in sorted(reasons, key=lambda reason: -reason[0])]
    return _factor(name, value, [*(clauses or [nothing]), *caveats])


def _factor(name: FactorName, value: float, clauses: Sequence[str]) -> Factor:
    why = "; ".join(clauses)
    first, space, rest = why.partition(" ")
    # A path keeps its case.
    first = first.capitalize() if first.isalpha() else first
    return Factor(name=name, weight=WEIGHTS[name], value=round(value, 2), why=f"{first}{space}{rest}.")
