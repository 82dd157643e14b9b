"""Any change to a path that matches --protect."""

from collections.abc import Mapping, Sequence, Set
from pathlib import Path

from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.comparison import Comparison
from loopctl.workspace.ignores import compile_patterns
from loopctl.workspace.snapshots import blob_name


def naming_globs(patterns: Sequence[str]) -> list[str]:
    """Return the patterns that can name a file outright, without a search of the whole tree."""
    return [p.strip("/") for p in patterns if "**" not in p and p.strip("/.") and not p.startswith("!")]


def unsaved_protected(
    root: Path, patterns: Sequence[str], saved: Set[str], left_out: Sequence[str]
) -> dict[str, str]:
    """Return the digests of the protected files that no snapshot holds, such as `.env`.

    An ignored file that is only inside a protected folder is not among them: tools write such files.
    """
    files = (file for glob in naming_globs(patterns) for file in root.glob(glob))
    named = {file.relative_to(root).as_posix() for file in files if file.is_file()}
    spec = compile_patterns(patterns)
    return {p: blob_name(root / p) for p in sorted({*named, *left_out} - saved) if spec.match_file(p)}


def find_protected(
    comparison: Comparison, patterns: Sequence[str], root: Path, unsaved: Mapping[str, str]
) -> list[Finding]:
    if not patterns:
        return []
    changed = set(compile_patterns(patterns).match_files(comparison.changed - unsaved.keys()))
    changed |= {path for path, digest in unsaved.items() if blob_name(root / path) != digest}
    found: list[Finding] = []
    for path in sorted(map(str, changed)):
        if path not in comparison.before.paths and path not in unsaved:
            message = "This path is protected, and a file was added there. Remove it."
        else:
            message = "This file is protected, and was changed or deleted. Put it back as it was."
        change = shortcut("protected", path, "file", message, reach="project")
        found.append(change.but(version=blob_name(root / path)))
    return found
