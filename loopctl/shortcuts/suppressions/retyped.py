"""Finds the declarations whose types were given the any-type, opened up, dropped or shadowed."""

import re
from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.suppressions.changes import Changes, Version
from loopctl.shortcuts.suppressions.declarations import Declared, Key, declared_in, read_loose

_Loosening = tuple[str, str, int]
"""Its subject, what happened, and its line."""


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
                silenced = readers if old.type else _inferring(changes, path, old)
                if silenced and not changes.is_misread(path, new.type):
                    yield _finding(path, key, old, new, min(silenced))


def _was_inferred_any(before: Version, key: Key, old: Declared) -> bool:
    """Tell whether it had the any-type from its value, as in `self.value = value` with such a parameter."""
    names = (*key[1][:-1], "" if old.type else old.value)
    return any((role, names) in read_loose(before.whole) for role in ("parameter", "variable"))


def _inferring(changes: Changes, path: str, old: Declared) -> set[str]:
    return {tool for audience in old.form.inferred for tool in changes.readers(audience, path, spreads=True)}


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


def find_loosened(changes: Changes) -> Iterator[Finding]:
    for path in changes.paths:
        if readers := changes.type_checkers(path):
            source = changes.shadowed(path)
            found = [*_catch_alls(changes, path, source), *_declarations(changes, path, source)]
            # Unlike pyright, mypy no longer reads a file that has a stub.
            if not found and source and "mypy" in readers and source.path in changes.context.faults.lines:
                found, readers = [("stub", f"This new stub stands in for {source.path}", 0)], {"mypy"}
            for subject, what, line in found:
                message = f"{what}, which silences {min(readers)}. Undo that, and fix the cause."
                yield shortcut("suppressions", path, subject, message, line=line, reach="project")


def _catch_alls(changes: Changes, path: str, source: Version | None) -> Iterator[_Loosening]:
    pattern = changes.language.any_type.catch_all
    # In a language with stubs, it hides something only in one that stands in for real code.
    if not pattern or (changes.language.stubs and not source) or not pattern.search(changes.after[path].text):
        return
    code = "\n".join(changes.after[path].lines.code)
    earlier = [source] if source else changes.before.values()
    if (found := pattern.search(code)) and not any(pattern.search(each.text) for each in earlier):
        what = f"Added `{found[0].strip()}` to give unknown imports the any-type"
        yield "catch-all", what, code.count("\n", 0, found.start()) + 1


def _declarations(changes: Changes, path: str, source: Version | None) -> Iterator[_Loosening]:
    before, after = source or changes.before[path], changes.after[path]
    if not changes.context.faults.lines or not before.text or after.marks.is_broken:
        return
    olds = declared_in(before.whole)
    for key, news in declared_in(after.whole).items():
        # With overloads, or callbacks that share a name, it is not known which became which.
        if len(news) != 1 or len(olds.get(key, ())) != 1:
            continue
        (old,), (new,), name = olds[key], news, ".".join(key[1])[-80:]
        if old.is_any or new.is_any or not old.type or old.type == new.type:
            continue
        if _is_dropped(changes, path, key, new):
            yield f"untyped {name}", f"The parameter `{name}` has lost its type `{old.type[:80]}`", new.line
        elif _is_opened(changes, key, old, new):
            yield f"opened {name}", f"The type of `{name}` now has every member, of the any-type", new.line


def _is_dropped(changes: Changes, path: str, key: Key, new: Declared) -> bool:
    role, names = key
    if role != "parameter" or new.type or names[-1] in ("self", "cls") or _inferring(changes, path, new):
        return False
    # Its type may have gone to a stub.
    stubs = (f"{path.rpartition('.')[0]}.{suffix}" for suffix in changes.language.stubs)
    if any(stub != path and stub in changes.comparison.after.paths for stub in stubs):
        return False
    is_used = any(names[-1] in re.findall(r"\w+", line) for line in changes.faulty(path).values())
    return is_used or any(map(changes.context.faults.mention, names[-2:]))


def _is_opened(changes: Changes, key: Key, old: Declared, new: Declared) -> bool:
    any_type = changes.language.any_type
    if not (any_type.open_record and any_type.named_shape and any_type.named_shape.fullmatch(old.type)):
        return False
    if any_type.open_record.search(old.type) or not any_type.open_record.search(_outline(new.type)):
        return False
    return changes.context.faults.mention(key[1][-1] if key[0] == "alias" else old.type)


def _outline(written: str) -> str:
    """Drop the members' own open types: a new field may well hold any JSON."""
    return re.sub(r":(?:Record<[^<>]*>|\{[^{}]*\})", ":", written)
