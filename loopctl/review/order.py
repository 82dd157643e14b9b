"""Makes the review order of a loop, or of a range of commits."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.history.chronicle import Chronicle
from loopctl.history.withheld import withheld_files
from loopctl.review import factors
from loopctl.review.diffs import Diff, diff_of
from loopctl.review.evidence import Evidence, from_loop, from_rules
from loopctl.review.facts import gather
from loopctl.review.graph import Graph, build_graph
from loopctl.review.grouping import Bundle, group_files
from loopctl.review.model import Edge, Group, Review
from loopctl.review.ranges import open_range
from loopctl.review.sources import Sources
from loopctl.review.subjects import subjects_of
from loopctl.review.titles import entry_points, titles_of
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots

_PARTIAL = "Not all the unchanged files nearby were read, so some links and tests may have been missed."


Explain = Callable[[Review, Diff], Review]
"""Adds a model's words to a review, while its diff can still be read."""


def review_loop(project: Project, chronicle: Chronicle, explain: Explain | None = None) -> Review:
    if (changes := chronicle.net_change) is None:
        raise LoopctlError(f"the snapshots of loop {chronicle.loop.id} are gone. Review a git range instead.")
    snapshots = Snapshots(project)
    entries = snapshots.entries(chronicle.end_tree)
    withheld = withheld_files(project.root, changes, chronicle.withheld, entries)
    diff = diff_of(changes, entries, snapshots.read, withheld)
    made = review_diff(diff, from_loop(chronicle, diff), f"loop {chronicle.loop.id}")
    return explain(made, diff) if explain else made


def review_range(root: Path, revisions: str | None, explain: Explain | None = None) -> Review:
    """Review BASE, BASE..HEAD or BASE...HEAD, or with None the uncommitted work."""
    subject = revisions or "the uncommitted work"
    if revisions and ".." not in revisions:
        subject = f"the working tree against {revisions}"
    with open_range(root, revisions) as (diff, caveats):
        made = review_diff(diff, from_rules(diff), subject, caveats)
        return explain(made, diff) if explain else made


def review_diff(diff: Diff, evidence: Evidence, subject: str, caveats: Sequence[str] = ()) -> Review:
    sources = Sources(diff)
    graph = build_graph(diff, sources)
    subjects = subjects_of(graph)
    facts = gather(diff, sources, graph, subjects, evidence)
    bundles = group_files(graph, subjects)
    homes = {path: bundle for bundle in bundles for path in bundle.files}
    dependents = _dependents(graph)
    groups: list[Group] = []
    for bundle, title in zip(bundles, titles_of(diff, graph, bundles), strict=True):
        files, entries = [facts[path] for path in bundle.files], entry_points(graph, bundle)
        users = {homes[p] for path in bundle.files for p in graph.users(path)} - {bundle}
        has_routes = any(entry.kind == "route" for entry in entries)
        four = (
            factors.risk(files, has_routes=has_routes, has_history=evidence.has_history),
            factors.centrality({path: dependents[path] for path in bundle.files}, len(users)),
            factors.surface_area(files, sum(entry.path in bundle.files for entry in entries)),
            factors.uncertainty(files, has_history=evidence.has_history),
        )
        edges = _edges(graph, bundle)
        group = Group(
            title=title,
            kind=bundle.kind,
            score=factors.score(four),
            factors=four,
            entry_points=tuple(entries),
            files=tuple(file.as_file() for file in files),
            edges=tuple(edge for edge in edges if homes[edge.imported] is bundle),
            uses=_uses(graph, bundle, edges),
        )
        groups.append(group)
    groups.sort(key=lambda group: (-group.score, group.files[0].path))
    return Review(subject=subject, groups=tuple(groups), notes=(*caveats, *[_PARTIAL] * sources.is_partial))


def _edges(graph: Graph, bundle: Bundle) -> list[Edge]:
    return [
        Edge(importer=path, imported=target, through=link.through)
        for path in bundle.files
        for target, link in sorted(graph.links[path].items())
    ]


def _uses(graph: Graph, bundle: Bundle, edges: list[Edge]) -> tuple[str, ...]:
    """List what the group imports from others. Its tests' imports count only if tests are all it has."""
    own = (edge for edge in edges if bundle.kind == "test" or graph.roles[edge.importer] != "test")
    return tuple(sorted({edge.imported for edge in own if not edge.through}.difference(bundle.files)))


def _dependents(graph: Graph) -> Counter[str]:
    code = {path for path, role in graph.roles.items() if role != "test"}
    return Counter(target for path in code for target in graph.reach([path], code) if target != path)
