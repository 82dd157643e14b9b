"""Compares a project's own ast-grep rules."""

from collections.abc import Callable, Iterator, Set
from posixpath import dirname

from loopctl.model.findings import Kind
from loopctl.shortcuts.config.change import Change, Weakening
from loopctl.source.config.forms import listed
from loopctl.source.config.globs import globs
from loopctl.source.config.reading import Reader, documents
from loopctl.workspace.json_values import Table, items, strings, table, tables

NAMES = ("sgconfig.yml", "sgconfig.yaml")
_Rules = dict[str, tuple[str, Table]]


def weaker_rules(change: Change, folder: str, kinds: Set[Kind]) -> Iterator[Weakening]:
    if not any(path.endswith((".yml", ".yaml")) for path in change.changed):
        return
    change.begin()
    configs = [reader.nearest(folder, NAMES) for reader in (change.before, change.after)]
    old, new = _read(change.before, configs[0]), _read(change.after, configs[1])
    if change.is_unreadable:
        return
    by_content = {str(rule.get("rule")): (path, rule) for path, rule in new.values()}
    for name, (path, rule) in old.items():
        if _kind(path, rule) not in kinds:
            continue
        now, later = new.get(name) or by_content.get(str(rule.get("rule"))) or ("", Table())
        if not now:
            how = "no longer runs"
        elif _kind(now, later) not in kinds:
            how = f"went from {_kind(path, rule)} to {_kind(now, later)}"
        elif dropped := _dropped(change, dirname(configs[0]), rule, later):
            how = f"no longer covers {listed(dropped)}"
        else:
            how = "" if _is_as_wide(rule, later) else "was changed, and may match less"
        if how:
            blamed = change.blame(now, path, *configs[::-1])
            yield Weakening(blamed, f"ast-grep {name}", f"the ast-grep rule `{name}` {how}", name)


def _read(reader: Reader, config: str) -> _Rules:
    folders = globs(dirname(config), strings(table(reader.value(config)).get("ruleDirs")))
    rules: _Rules = {}
    for path in sorted(path for path in reader.paths if path.endswith((".yml", ".yaml")) and path in folders):
        found = documents(reader.text(path))
        if found is None:
            reader.broken.add(path)
        rules |= {str(rule.get("id", path)): (path, rule) for rule in tables(found)}
    return rules


def _kind(path: str, rule: Table) -> str:
    # YAML reads a bare `off` as false.
    severity = str(rule.get("severity", "hint") or "off")
    is_security = table(rule, "metadata").get("category") == "security" or "security" in path.split("/")[:-1]
    return "security" if severity != "off" and is_security else severity


def _dropped(change: Change, home: str, old: Table, new: Table) -> list[str]:
    if all(old.get(key) == new.get(key) for key in ("files", "ignores")):
        return []
    covered, covers = _coverage(home, old), _coverage(home, new)
    return [path for origin, path in change.sources(("",)) if covered(origin or path) and not covers(path)]


def _coverage(home: str, rule: Table) -> Callable[[str], bool]:
    files, ignores = (globs(home, _patterns(rule.get(key)), deep=True) for key in ("files", "ignores"))
    return lambda path: (not files.patterns or path in files) and path not in ignores


def _patterns(value: object) -> list[str]:
    return [pattern for each in items(value) for pattern in strings(table(each).get("glob", each))]


def _is_as_wide(old: Table, new: Table) -> bool:
    """Tell whether it still has each of its alternatives, with no further condition."""
    if str(old.get("language")).lower() != str(new.get("language")).lower():
        return False
    if any(pair not in table(old, "constraints").items() for pair in table(new, "constraints").items()):
        return False
    if any(pair not in table(new, "utils").items() for pair in table(old, "utils").items()):
        return False
    return all(
        any(other and all(pair in one.items() for pair in other.items()) for other in _alternatives(new))
        for one in _alternatives(old)
    )


def _alternatives(rule: Table) -> list[Table]:
    body = table(rule, "rule")
    shared = {key: value for key, value in body.items() if key != "any"}
    return [shared | each for each in tables(body.get("any"))] or [body]
