"""The directions in which a setting can get weaker. Each says what happened, or nothing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from loopctl.printing import some_of
from loopctl.source.config.values import Code, last, number, truth, words
from loopctl.workspace.json_values import Table, items

Direction = Callable[[Any, Any], str]


@dataclass(frozen=True)
class Form:
    """Says in which direction some settings get weaker."""

    keys: str
    """Names or wildcards, with spaces between. The first form that matches a key decides."""
    weaker: Direction
    default: Any = None
    follows: str = ""
    """A setting that gives this one its value where it has none of its own."""

    def value(self, options: Table, key: str) -> Any:
        return options.get(key, options.get(self.follows, self.default))


def weakened(forms: Iterable[Form], before: Table, after: Table) -> Iterator[tuple[str, str]]:
    """Yield each setting that got weaker, and how."""
    seen: set[str] = set()
    present = sorted({*before, *after})
    for form in forms:
        for name in form.keys.split():
            for key in [key for key in present if fnmatchcase(key, name)] if "*" in name else [name]:
                old, new = form.value(before, key), form.value(after, key)
                if key not in seen and old != new and not isinstance(old, Code) and not isinstance(new, Code):
                    blamed = key if key in before or key in after else form.follows
                    if how := form.weaker(old, new):
                        yield blamed.lstrip("+"), how
                seen.add(key)


def listed(names: Iterable[object]) -> str:
    """Return the first three names, and how many more there are."""
    return some_of([" ".join(name.split())[:60] for name in dict.fromkeys(map(str, names))])


def turned_off(old: Any, new: Any) -> str:
    return "was turned off" if truth(old) and not truth(new) else ""


def turned_on(old: Any, new: Any) -> str:
    return "was turned on" if truth(new) and not truth(old) else ""


def silenced(old: Any, new: Any) -> str:
    """Report a rule that no longer counts. None is its default."""
    return "no longer counts" if (old and not new) or (old is None and new is False) else ""


def lowered(old: Any, new: Any) -> str:
    return _moved(number(old), number(new), -1)


def raised(old: Any, new: Any) -> str:
    """Report a limit that went up. Less than zero means that there is none."""
    one, other = (None if (n := number(value)) is None or n < 0 else n for value in (old, new))
    return _moved(one, other, 1)


def _moved(old: float | None, new: float | None, sign: int) -> str:
    if old is None:
        return ""
    if new is None:
        return f"of {old:g} was removed" if old or sign > 0 else ""
    return f"went from {old:g} to {new:g}" if (new - old) * sign > 0 else ""


def grown(old: Any, new: Any) -> str:
    added = [word for word in words(new) if word not in words(old)]
    return f"gained {listed(added)}" if added else ""


def shrunk(old: Any, new: Any) -> str:
    lost = [word for word in words(old) if word not in words(new)]
    return f"lost {listed(lost)}" if lost else ""


def entries_added(old: Any, new: Any) -> str:
    """Report new entries, like `grown`, where an entry may hold spaces."""
    added = [entry for entry in items(new) if entry not in items(old)]
    return f"gained {listed(added)}" if added else ""


def set_anew(old: Any, new: Any) -> str:
    """Report a filter's new value, since any may leave something out."""
    return f"was set to {listed(items(new))}" if new and items(new) != items(old) else ""


def descending(*order: str) -> Direction:
    """Return the direction of a setting with these values, strictest first."""

    def weaker(old: Any, new: Any) -> str:
        one, other = str(last(old)).lower(), str(last(new)).lower()
        is_weaker = one in order and other in order and order.index(other) > order.index(one)
        return f"went from {one} to {other}" if is_weaker else ""

    return weaker
