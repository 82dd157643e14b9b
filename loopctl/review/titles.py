"""Names the groups."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence

from loopctl.printing import counting
from loopctl.review.clusters import common_folder
from loopctl.review.diffs import Diff
from loopctl.review.graph import Graph
from loopctl.review.grouping import Bundle
from loopctl.review.model import GroupKind
from loopctl.review.roles import language_name
from loopctl.review.sources import grammar_of
from loopctl.review.wording import listed, short_name
from loopctl.source.entry_points import EntryPoint

_FIXED: dict[GroupKind, str] = {
    "migration": "Database migrations",
    "dependencies": "Dependencies and packaging",
    "build": "Build, CI and deployment",
    "settings": "Settings",
    "docs": "Documentation",
    "generated": "Generated and vendored files",
}
_BY_FOLDER: dict[GroupKind, str] = {
    "test": "Other tests",
    "asset": "Templates, styles and assets",
    "data": "Data and other files",
}


def titles_of(diff: Diff, graph: Graph, bundles: Sequence[Bundle]) -> list[str]:
    titles = [_title(diff, graph, bundle) for bundle in bundles]
    uses = Counter(titles)
    return [t if uses[t] == 1 else f"{t}, from {b.files[0]}" for t, b in zip(titles, bundles, strict=True)]


def entry_points(graph: Graph, bundle: Bundle) -> list[EntryPoint]:
    return [entry for head in bundle.heads for entry in graph.entries[head]]


def _title(diff: Diff, graph: Graph, bundle: Bundle) -> str:
    if bundle.kind in _FIXED:
        return _FIXED[bundle.kind]
    if bundle.kind in _BY_FOLDER:
        return _BY_FOLDER[bundle.kind] + _within(bundle.files)
    code = [path for path in bundle.files if graph.roles[path] != "test"]
    if bundle.kind == "shared":
        return f"Shared by {counting(len(bundle.heads), 'entry point')}: {_described(diff, code)}"
    if bundle.kind == "code":
        language = "" if any(map(grammar_of, code)) else language_name(code[0])
        return f"{f'{language} code' if language else 'Code'}: {_described(diff, code)}"
    if bundle.kind == "startup":
        return f"Start-up: {listed([short_name(head) for head in bundle.heads], 2)}"
    names = list(dict.fromkeys(e.name for e in entry_points(graph, bundle) if e.kind == bundle.kind))
    title = f"{bundle.kind}{'s' * (len(names) > 1)} {listed(names, 2)}"
    # A router's own paths, such as /:id, do not say what it is for.
    if bundle.kind == "route" and len(bundle.heads) == 1 and re.match(r"[A-Z ]*/(?:[:{<]|$)", names[0]):
        title += f" in {short_name(bundle.heads[0])}"
    return title[0].upper() + title[1:] if bundle.heads[0] in graph.roles else f"Behind the {title}"


def _described(diff: Diff, code: list[str]) -> str:
    """Describe the code by the files that changed most."""
    if len(code) == 1:
        return code[0]
    ranked = sorted(code, key=lambda path: -diff.changes[path].lines)
    bare = Counter(map(posixpath.basename, code))
    telling = {n for n, uses in bare.items() if uses == 1 and not n.startswith(("index.", "__init__."))}
    names = [name if (name := posixpath.basename(p)) in telling else short_name(p) for p in ranked]
    return listed(names, 2) + _within(code)


def _within(files: list[str]) -> str:
    return f" in {folder}/" if (folder := common_folder(files)) else ""
