"""Chooses a project's checkers from its settings, and fixes that choice in the scope."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from posixpath import basename, dirname, join

from loopctl.checks.cold import find_checkers
from loopctl.checks.targets import scripted_targets
from loopctl.model.outcomes import Unavailable
from loopctl.model.scope import Scope
from loopctl.source.multimap import multimap
from loopctl.toolkit.checker import Checker
from loopctl.toolkit.file_owners import Share
from loopctl.toolkit.folders import is_aside, one_per_folder, owner
from loopctl.toolkit.package_checker import PackageChecker
from loopctl.tools import index
from loopctl.workspace.paths import folders_above
from loopctl.workspace.tree import Tree, in_scope

Folders = dict[str, tuple[str, ...]]
"""By checker."""
_IF_SET_UP = frozenset(name for name, entry in index.CHECKERS.items() if entry.runs == "if set up")


@dataclass(frozen=True)
class Choice:
    scope: Scope
    checkers: list[Checker]
    missing: list[Unavailable]
    """Those that the project calls for and that are left out, since they are not installed."""

    @property
    def left_out(self) -> dict[str, str]:
        return {fault.source: f"Not measured: {fault.reason}" for fault in self.missing}


def choose_checkers(
    scope: Scope, tree: Tree, *, spares: Collection[str], old: Collection[str] = ()
) -> Choice:
    """Add to the scope the checkers that apply to the files. What it has chosen before, it keeps.

    One that is not installed is left out if the project has set it up, or `spares` names it. `old` are the
    files that were there at the start: settings that come later take none of them from its checker.
    """
    paths = in_scope(scope, tree)
    old_folders = {folder for path in one_per_folder(old) for folder in folders_above(path)}

    def grown(known: Folders, found: Mapping[str, Iterable[str]]) -> Folders:
        # A tool that is set up has its folders from that. One that runs by default has all the others.
        settled = set(scope.required) - _IF_SET_UP
        free = {s: [f for f in found[s] if s not in settled or f not in old_folders] for s in found}
        return known | {s: tuple(dict.fromkeys([*known.get(s, ()), *free[s]])) for s in free if free[s]}

    set_up = dict(scope.set_up)
    for name, found in _set_up(scope, tree, paths).items():
        known = set_up.get(name, {})
        free = (
            folder for folder in found if folder not in old_folders or owner(f"{folder}/-", known) is None
        )
        set_up[name] = {folder: found[folder] for folder in free} | known
    chosen = scope.but(
        set_up=set_up,
        targets=scripted_targets(scope, set_up, paths),
        skipped=(),
        uninstalled={},
        packages=None,
    )
    checkers, faults = find_checkers(chosen, paths)
    missing = [fault for fault in faults if fault.missing and fault.source not in scope.checkers]
    uninstalled = {
        fault.source: _lacking(chosen, fault.source, paths, scope.packages or {}) for fault in missing
    }
    uninstalled = {name: folders for name, folders in uninstalled.items() if folders}
    optional = {*spares, *_IF_SET_UP}.difference(scope.required, uninstalled)
    skipped = tuple(fault.source for fault in missing if fault.source in optional)
    missing = [fault for fault in missing if fault.source in (*skipped, *uninstalled)]
    installed = {
        name: set_up[name].keys() - uninstalled.get(name, ()) for name in set_up if name not in skipped
    }
    replaced = {} if scope.checkers else grown(scope.replaced, _replaced(installed))
    chosen = chosen.but(replaced=replaced, uninstalled=uninstalled)
    if replaced or uninstalled:
        checkers, faults = find_checkers(chosen, paths)
        # A default that has been replaced everywhere is not missed.
        missing = [fault for fault in missing if fault in faults or fault.source in uninstalled]
    folder = Path(scope.root, scope.folder)
    chosen = chosen.but(
        required=tuple(dict.fromkeys([*scope.required, *sorted(checker.source for checker in checkers)])),
        skipped=tuple(fault.source for fault in missing if fault.source in skipped),
        packages=grown(scope.packages or {}, _packages_of(checkers)),
        commands=tuple(dict.fromkeys(filter(None, (checker.by_hand(folder) for checker in checkers)))),
    )
    return Choice(chosen, checkers, missing)


def _lacking(scope: Scope, name: str, paths: Sequence[str], in_use: Folders) -> tuple[str, ...]:
    """Return the packages that have set the tool up and not installed it, if there are others that have."""
    folders = scope.set_up.get(name, {}) if name in _IF_SET_UP else {}
    alone = scope.but(required=(), servers=(), skipped=tuple(index.CHECKERS.keys() - {name}))
    own = multimap((owner(path, folders), path) for path in paths if len(folders) > 1)
    untried = (folder for folder in folders if folder in own and folder not in in_use.get(name, ()))
    lacking = tuple(f for f in untried if any(fault.missing for fault in find_checkers(alone, own[f])[1]))
    return lacking if len(lacking) < len(folders) else ()


def why_chosen(scope: Scope, checker: Checker) -> str:
    """Describe the checker, with what made loopctl choose it."""
    source, home = checker.source, _home(checker)
    spec = next((spec for spec in index.checker_specs() if spec.name == source), None)
    absent = (*scope.skipped, *scope.uninstalled)
    rivals = [s.name for s in index.checker_specs() if source in s.replaces and s.name in absent]
    own = scope.set_up.get(source, {})
    if source in scope.checkers or not spec:
        why = "named by you"
    elif (folder := owner(join(home, "-"), own)) is not None:
        why = f"set up in {join(folder, own[folder])}"
    elif rivals:
        why = f"in place of {' and '.join(rivals)}, which is not installed"
    elif marker := next((name for name in spec.markers if Path(scope.root, home, name).exists()), None):
        why = f"for {join(home, marker)}"
    else:
        why = f"the project has set up no checker for {spec.title}"
    return f"{checker.describe()} ({why})"


def _set_up(scope: Scope, tree: Tree, paths: Sequence[str]) -> dict[str, dict[str, str]]:
    """Find, for each tool, the folders that have its settings and some sources for it."""
    holders: dict[str, set[str]] = {}
    for path in tree.files:
        holders.setdefault(basename(path), set()).add(dirname(path))
    found: dict[str, dict[str, str]] = {}
    for spec in (spec for spec in index.checker_specs() if spec.settings):
        sources = one_per_folder(path for path in paths if path.endswith(spec.suffixes))
        # Around the loop's folder, settings that git ignores are found too.
        likely = {
            *folders_above(f"{scope.folder}/-"),
            *(f for n in spec.settings for f in holders.get(n, ())),
        }
        likely &= {
            folder for path in sources for folder in folders_above(path) if not is_aside(scope, folder)
        }
        files = {folder: file for folder in sorted(likely) if (file := spec.set_up(Path(scope.root, folder)))}
        used = {owner(path, files) for path in sources}
        if files:
            found[spec.name] = {folder: file for folder, file in files.items() if folder in used}
    return found


def _replaced(installed: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    replaced: dict[str, list[str]] = {}
    for spec in (spec for spec in index.checker_specs() if spec.name in installed):
        for name in spec.replaces:
            replaced.setdefault(name, []).extend(sorted(installed[spec.name]))
    return replaced


def _packages_of(checkers: Sequence[Checker]) -> Folders:
    homes: Folders = {}
    for checker in checkers:
        homes[checker.source] = (*homes.get(checker.source, ()), _home(checker))
    return homes


def _home(checker: Checker) -> str:
    assert isinstance(checker, Share | PackageChecker)
    return checker.home if isinstance(checker, Share) else checker.package.name
