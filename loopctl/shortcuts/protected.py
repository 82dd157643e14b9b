"""Any change to a path that matches --protect."""

import os
from collections.abc import Mapping, Sequence, Set
from fnmatch import fnmatchcase
from pathlib import Path

from loopctl.model.findings import Finding
from loopctl.model.scope import IgnoreRules
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.comparison import Comparison
from loopctl.workspace.file_names import as_git_names, composed, folded, ignores_case, is_finder_file
from loopctl.workspace.ignores import compile_patterns
from loopctl.workspace.snapshots import blob_name


def protects_any_case(root: Path, rules: IgnoreRules) -> bool:
    """Tell whether patterns match in any letter case, because git or the project's volume ignores it."""
    return rules.ignores_case or ignores_case(root)


def naming_globs(patterns: Sequence[str]) -> list[str]:
    """Return the patterns that can name a file outright, without a search of the whole tree."""
    return [p.strip("/") for p in patterns if "**" not in p and p.strip("/.") and not p.startswith("!")]


def named_files(root: Path, patterns: Sequence[str], any_case: bool) -> set[str]:
    """Return the files that the patterns name outright, as their folders spell them."""
    spell, found = folded if any_case else composed, set[str]()
    for glob in naming_globs(patterns):
        paths = [""]
        for part in spell(glob).split("/"):
            listed = ((folder, name) for folder in paths for name in _names_in(root / folder))
            paths = [os.path.join(folder, name) for folder, name in listed if fnmatchcase(spell(name), part)]
        found.update(as_git_names(root, path) for path in paths if os.path.isfile(root / path))
    return {path for path in found if not is_finder_file(path)}


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def unsaved_protected(
    root: Path, patterns: Sequence[str], saved: Set[str], left_out: Sequence[str], any_case: bool
) -> dict[str, str]:
    """Return the digests of the protected files that no snapshot holds, such as `.env`.

    An ignored file that is only inside a protected folder is not among them: tools write such files.
    """
    named, spec = named_files(root, patterns, any_case), compile_patterns(patterns, any_case=any_case)
    return {p: blob_name(root / p) for p in sorted({*named, *left_out} - saved) if spec.match_file(p)}


def find_protected(
    comparison: Comparison,
    patterns: Sequence[str],
    root: Path,
    unsaved: Mapping[str, str],
    rules: IgnoreRules,
) -> list[Finding]:
    if not patterns:
        return []
    spec = compile_patterns(patterns, any_case=protects_any_case(root, rules))
    changed = set(filter(spec.match_file, comparison.changed - unsaved.keys()))
    changed |= {path for path, digest in unsaved.items() if blob_name(root / path) != digest}
    found: list[Finding] = []
    for path in sorted(changed):
        if path not in comparison.before.paths and path not in unsaved:
            message = "This path is protected, and a file was added there. Remove it."
        else:
            message = "This file is protected, and was changed or deleted. Put it back as it was."
        change = shortcut("protected", path, "file", message, reach="project")
        found.append(change.but(version=blob_name(root / path)))
    return found
