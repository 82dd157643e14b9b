"""Works out what to give mypy where its settings name no files.

`mypy .` stops in many healthy projects: at two files of one name, at a package with no `__init__.py`, or at
a fixture that is broken on purpose. All paths here are relative to the folder in which it runs.
"""

import os
import re
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from posixpath import basename, dirname, join, splitext

from loopctl.formats.folders import holds, text_or_empty
from loopctl.source.config.values import truth
from loopctl.toolkit.folders import ASIDE
from loopctl.tools.mypy.config import HERE
from loopctl.tools.mypy.settings import MypySettings
from loopctl.workspace.json_values import strings
from loopctl.workspace.paths import folders_above
from loopctl.workspace.tree import Stamp, stamp

_IMPORT = re.compile(r"(?m)^[ \t]*(?:from +([\w.]+) +import\b *(\([^)]*|.*)|import +(.*))")
_SKIPPED = re.compile(r"(^|/)(\.|(site-packages|node_modules|__pycache__)/)")
_BUILT = ("build", "dist")


@dataclass(frozen=True)
class Batch:
    """One run of mypy."""

    own: frozenset[str]
    """The files that it is run for."""
    files: tuple[str, ...] = ()
    """Its arguments, with what the others may import. Empty if the settings name the files."""
    bases: tuple[str, ...] | None = None
    """The folders from which module names begin, if mypy cannot tell them by itself."""


def plan(folder: Path, settings: MypySettings, sources: Sequence[str]) -> list[Batch]:
    """Return the runs that check the sources. The first has the main code, and is usually the only one."""
    taken = [path for path in sources if settings.takes_in(path) and not is_skipped(path)]
    if settings.names_targets:
        return [Batch(frozenset(taken))]
    folders = {above for path in taken for above in folders_above(path)}
    regular = {name for name in folders if holds(folder / name, "__init__.py", "__init__.pyi")}
    aside = {name for name in folders - regular if name in _BUILT or ASIDE.search(basename(name))}
    taken = [path for path in taken if aside.isdisjoint(folders_above(path))] or taken
    stubbed = {path[:-1] for path in taken if path.endswith(".pyi")}
    # mypy refuses a package whose folder is no valid name, and can only check the modules in it.
    misnamed = {name for name in regular if not _is_name((folder / name).name)}
    taken = [p for p in taken if p not in stubbed and not (dirname(p) in misnamed and _is_index(p))]

    if truth(settings.values.get("explicit_package_bases")):
        packages, stops, is_explicit = folders, _search_path(settings), False
    else:
        namespaces = _namespaces(folder, taken, folders - regular, regular)
        packages, stops, is_explicit = regular | namespaces, set[str](), bool(namespaces or misnamed)
    by_base: dict[str, dict[str, str]] = {}
    for path in taken:
        base = _base(path, packages, stops)
        modules = by_base.setdefault(base, {})
        name = _module(path, base)
        # A package hides a module of its name.
        if name not in modules or _is_index(path):
            modules[name] = path
    return [_batch(by_base, group, is_explicit) for group in _without_clashes(by_base)]


def is_skipped(path: str) -> bool:
    """Tell whether mypy passes over the path when it searches a folder."""
    return bool(_SKIPPED.search(path))


def imported(folder: Path, sources: Collection[str]) -> set[str]:
    """Return the sources that mypy may reach by following an import. It errs towards too many."""
    names = {part for path in sources for name in _imports(folder / path) for part in name.split(".")}
    return {path for path in sources if basename(_module(path, "")) in names}


def _namespaces(folder: Path, files: Sequence[str], plain: Set[str], regular: Set[str]) -> set[str]:
    """Return the folders with no `__init__.py` that the code imports as packages."""
    plain = {name for name in plain if _is_name(basename(name)) and regular.isdisjoint(folders_above(name))}
    if not plain:
        return set()
    imports = {path: _imports(folder / path) for path in files}
    pairs = {tuple(name.split(".")[:2]) for names in imports.values() for name in names}
    members = {member for path in files for member in (splitext(path)[0], *folders_above(path))}
    found = {dirname(member) for member in members if (basename(dirname(member)), basename(member)) in pairs}
    found |= {dirname(path) for path, names in imports.items() if any(name[0] == "." for name in names)}
    return found & plain


def _base(path: str, packages: Set[str], stops: Set[str]) -> str:
    """Return the folder from which the file's module name begins: the one above its outermost package."""
    base = dirname(path)
    for folder in folders_above(path):
        if folder in stops or not _is_name(basename(folder)):
            break
        if folder in packages:
            base = dirname(folder)
    return base


def _without_clashes(modules: dict[str, dict[str, str]]) -> list[list[str]]:
    """Sort the bases into groups in which no two have a module of one name."""
    groups: list[tuple[list[str], set[str]]] = []
    for base in sorted(modules, key=lambda name: (basename(name) != "src", name.count("/"), name)):
        names = {name.partition("/")[0] for name in modules[base]}
        if not (group := next((each for each in groups if each[1].isdisjoint(names)), None)):
            groups.append(group := ([], set()))
        group[0].append(base)
        group[1].update(names)
    return [group for group, _ in groups]


def _batch(modules: dict[str, dict[str, str]], group: Sequence[str], is_explicit: bool) -> Batch:
    own = frozenset(path for base in group for path in modules[base].values())
    bases, files = list(group), set(own)
    tops = {name.partition("/")[0] for base in group for name in modules[base]}
    # The other groups' code is given too, as far as it does not clash, so that imports of it resolve.
    for base in sorted(modules.keys() - set(group), key=lambda name: (name.count("/"), name)):
        if extra := {
            name: path for name, path in modules[base].items() if name.partition("/")[0] not in tops
        }:
            bases.append(base)
            files.update(extra.values())
            tops.update(name.partition("/")[0] for name in extra)
    return Batch(own, tuple(sorted(files)), tuple(bases) if is_explicit else None)


def _search_path(settings: MypySettings) -> set[str]:
    entries = (
        entry for each in strings(settings.values.get("mypy_path")) for entry in re.split("[,:]", each)
    )
    return {os.path.normpath(HERE.sub(".", entry.strip())) for entry in entries}


def _module(path: str, base: str) -> str:
    """Return the file's module name, with slashes."""
    return (dirname(path) if _is_index(path) else splitext(path)[0]).removeprefix(join(base, ""))


def _is_index(path: str) -> bool:
    return basename(path).startswith("__init__.")


def _is_name(folder: str) -> bool:
    return folder.removesuffix("-stubs").isidentifier()


def _imports(file: Path) -> frozenset[str]:
    return _read_imports(file, stamp(file))


@lru_cache(maxsize=50_000)
def _read_imports(file: Path, _version: Stamp | None) -> frozenset[str]:
    """Return the dotted names that the file imports. `from a import b` gives a.b."""
    return frozenset(
        f"{package}.{name}" if package else name
        for package, members, modules in _IMPORT.findall(text_or_empty(file))
        for name in re.findall(r"[\w.*]+", members or modules)
    )
