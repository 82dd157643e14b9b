"""Finds the order, if there is one, that covers a shortcut."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from loopctl.model.findings import Finding
from loopctl.model.orders import ANY_TEST, Deed, Order

_COMMON = {
    "the",
    "and",
    "for",
    "now",
    "was",
    "this",
    "that",
    "file",
    "files",
    "step",
    "longer",
    "from",
    "with",
}


def order_for(found: Finding, orders: Sequence[Order]) -> Order | None:
    """Return the order that names the shortcut and whose verb fits it. No order lifts --protect."""
    named = [order for order in orders if _is_about(order, found)]
    for deed in _deeds_that_cover(found):
        fitting = (o for o in named if deed != "configure" or o.forbids or _names_the_setting(o, found))
        if order := _unopposed(list(fitting), deed):
            return order
    if not found.tested or any(order.forbids for order in named):
        return None
    # A test goes with the code that it tested.
    about_code = (o for o in orders if any(_is_same(o.name, name) for name in found.tested))
    return _unopposed([*about_code, *(order for order in orders if order.name == ANY_TEST)], "remove")


def is_named(found: Finding, name: str) -> bool:
    """Tell whether the name is that of the shortcut's file, a folder above it, its test or its function."""
    file, _, inner = name.partition("::")
    if inner and is_in(found.path, file):
        name = inner
    elif is_in(found.path, name):
        return True
    if found.rule not in ("tests", "stubs"):
        return False
    parts = _parts(found.subject)
    stem = found.path.rpartition("/")[2].partition(".")[0]
    wanted = _parts(name.removeprefix(f"{stem}."))
    if "[" not in name:
        parts = [part.partition("[")[0] for part in parts]
    return any(parts[at : at + len(wanted)] == wanted for at in range(len(parts)))


def is_in(path: str, name: str) -> bool:
    """Tell whether the name is the path, its end or a folder in it. It may have wildcards."""
    if not (pattern := name.strip("/").replace("[", "[[]")).strip("*./"):
        return False
    is_folder = "/" in name and fnmatchcase(f"/{path}", f"*/{pattern}/*")
    return is_folder or fnmatchcase(f"/{path}", f"*/{pattern}")


def is_same_test(shortcut: Finding, failure: Finding) -> bool:
    """Tell whether a shortcut in a failing test's file is about that test, or about all of the file."""
    if shortcut.rule != "tests":
        return shortcut.rule == "deletions"
    return failure.rule != "test-failed" or is_named(shortcut.but(subject=failure.subject), shortcut.subject)


def _unopposed(orders: Sequence[Order], deed: Deed) -> Order | None:
    """Return an order for the deed that neither its own task nor the loop's task forbids."""
    fitting = [order for order in orders if deed in order.deeds]
    banning = {order.task for order in fitting if order.forbids}
    return next((order for order in fitting if banning.isdisjoint(("", order.task))), None)


def _deeds_that_cover(found: Finding) -> list[Deed]:
    if found.rule == "tests":
        return [found.deed or "change", "remove"]
    by_rule: dict[str, list[Deed]] = {
        "deletions": ["remove"] * (found.subject == "file"),
        "stubs": ["stub"],
        "suppressions": ["silence"],
        "config": ["silence", "remove", "configure"],
    }
    return by_rule.get(found.rule, [])


def _is_about(order: Order, found: Finding) -> bool:
    if order.name == ANY_TEST:
        return False
    if found.rule in ("config", "suppressions") and _mentions(found.message)(order.name):
        # A rule that is to be turned off, or a file that is to be left out.
        is_silenced = "silence" in order.deeds and not is_in(found.path, order.name)
        if is_silenced and (not order.within or is_in(found.path, order.within)):
            return True
    return is_named(found, order.name) and (not order.within or is_in(found.path, order.within))


def _names_the_setting(order: Order, found: Finding) -> bool:
    """Tell whether the order has a word for this setting. To edit a file is not to weaken all of it."""
    what = found.message.rpartition(". ")[0].partition("'s ")[2] or found.subject
    words = set(re.findall(r"\w{3,}", what.lower())) - _COMMON - set(re.findall(r"\w+", found.path.lower()))
    return any(map(_mentions(order.words.lower()), words))


def _mentions(text: str) -> Callable[[str], bool]:
    return lambda word: bool(re.search(rf"(?<!\w){re.escape(word.rstrip('/'))}(?!\w)", text))


def _is_same(ordered: str, removed: str) -> bool:
    return bool(ordered) and (ordered.rpartition(".")[2] == removed or is_in(removed, ordered))


def _parts(name: str) -> list[str]:
    """Split a test's or a method's name into its groups and its own."""
    plain, bracket, case = name.casefold().partition("[")
    *groups, last = re.split(r"::| > |(?<=\w)[./](?=\w)", plain)
    return [*groups, last + bracket + case]
