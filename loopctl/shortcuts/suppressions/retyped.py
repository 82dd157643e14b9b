"""Finds the declarations that were there at the start, and have been given the any-type since."""

from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.suppressions.changes import Changes, Version
from loopctl.shortcuts.suppressions.declarations import Declared, Key, declared_in, read_loose


def find_retyped(changes: Changes) -> Iterator[Finding]:
    for path in changes.paths:
        before, after = changes.shadowed(path) or changes.before[path], changes.after[path]
        if not (readers := changes.type_checkers(path)):
            continue
        for key, loose in read_loose(after.whole).items():
            if len(loose) <= len(read_loose(before.whole).get(key, ())):
                continue
            olds = declared_in(before.whole).get(key) or _moved(changes, path, key)
            for old, new in _retyped(olds, declared_in(after.whole)[key]):
                if _was_inferred_any(before, key, old):
                    continue
                silenced = readers if old.type else inferring(changes, path, old)
                if silenced and not changes.is_misread(path, new.type):
                    yield _finding(path, key, old, new, min(silenced))


def _was_inferred_any(before: Version, key: Key, old: Declared) -> bool:
    """Tell whether it had the any-type from its value, as in `self.value = value` with such a parameter."""
    names = (*key[1][:-1], "" if old.type else old.value)
    return any((role, names) in read_loose(before.whole) for role in ("parameter", "variable"))


def inferring(changes: Changes, path: str, old: Declared) -> set[str]:
    return {tool for audience in old.form.inferred for tool in changes.readers(audience, path)}


def _retyped(olds: list[Declared], news: list[Declared]) -> Iterator[tuple[Declared, Declared]]:
    """Pair each that is newly the any-type with a stricter one that went, since overloads share a name."""
    gone, come = list(olds), list[Declared]()
    for new in news:
        if same := next((old for old in gone if old.type == new.type), None):
            gone.remove(same)
        elif new.is_any:
            come.append(new)
    endings = {old.ending for old in gone if not old.is_any}
    others = [new for new in come if new.ending not in endings]
    come = [new for new in come if new.ending in endings] + others[sum(old.is_any for old in gone) :]
    gone = sorted((old for old in gone if not old.is_any), key=lambda old: not old.type)
    if not gone and not any(old.type for old in olds):
        gone = [old for old in olds if old.form.rebinds][:1]
    return zip(gone, come, strict=False)


def _moved(changes: Changes, path: str, key: Key) -> list[Declared]:
    """Return what the declaration was, if it has come from another file."""
    role, names = key
    for source in changes.paths:
        before = changes.before[source]
        if source == path or not all(name in before.text for name in names):
            continue
        # A bare name such as `data` says too little about where it came from.
        is_distinct = len(names) > 1 or role in ("alias", "return type")
        olds = declared_in(before.whole).get(key) if is_distinct or changes.came_from(path, source) else None
        if olds and key not in declared_in(changes.after[source].whole):
            return olds
    return []


def _finding(path: str, key: Key, old: Declared, new: Declared, tool: str) -> Finding:
    role, names = key
    name = ".".join(names)[-80:] or "a function"
    what = f"{role} of `{name}`" if role == "return type" else f"{role} `{name}`"
    undo = f"Put `{old.type[:80]}` back" if old.type else "Remove it or give the real type"
    change = f"The {what} was changed to `{new.type[:80]}`"
    message = f"{change}, which silences {tool}. {undo}, and fix the cause."
    return shortcut("suppressions", path, f"retyped {what}", message, line=new.line, reach="project")
