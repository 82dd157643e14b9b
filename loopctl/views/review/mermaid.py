"""The review order as a Mermaid flowchart."""

import re
import textwrap
from collections.abc import Iterator

from loopctl.printing import counting
from loopctl.review.model import Group, Review
from loopctl.views.review.arrows import choose_edges
from loopctl.views.review.labels import explanation_heading, plain, size_of, summary

# Mermaid's own defaults, which GitHub keeps.
MOST_CHARACTERS = 50_000
MOST_EDGES = 500
_FILES_PER_GROUP = (60, 30, 15, 8, 4)
_LONGEST_LABEL = 90
# Mermaid looks for icons, formulas, line breaks and its own placeholders after it has decoded a label.
# A character that does not show keeps these from starting one.
_READ_AGAIN, _JOINER = ":$\\\ufb02\xb6", "#8288;"
_SHAPES = {"entry": '(["{}"])', "test": '{{{{"{}"}}}}'}


def mermaid(review: Review) -> str:
    """Render the flowchart. If it is too large, each group loses its last files, then the last groups go."""
    groups = len(review.groups)
    plans = [(groups, files) for files in _FILES_PER_GROUP]
    while groups > 1:
        groups = groups * 3 // 4
        plans.append((groups, _FILES_PER_GROUP[-1]))
    charts = ("\n".join(_chart(review, *plan)) + "\n" for plan in plans)
    return next(chart for chart in charts if _fits(chart))


def _fits(chart: str) -> bool:
    return len(chart) < MOST_CHARACTERS and len(re.findall(r" (?:-->|-\.->|~~~) ", chart)) < MOST_EDGES


def _chart(review: Review, most_groups: int, most_files: int) -> Iterator[str]:
    yield "flowchart TB"
    groups = review.groups[:most_groups]
    if not groups:
        yield f'  none["{_label(summary(review))}"]'
    for rank, group in enumerate(groups, 1):
        yield from _subgraph(f"g{rank}", rank, group, most_files)
    # Links that are not drawn keep the groups one below the other, in their order.
    yield from (f"  g{rank} ~~~ g{rank + 1}" for rank in range(1, len(groups)))
    if files := len(review.files) - sum(len(group.files[:most_files]) for group in groups):
        whole = len(review.groups) - len(groups)
        what = counting(files, "file") + f", with {counting(whole, 'whole group')}," * bool(whole)
        yield f'  folded["Folded to fit: {what} left out. The text and the JSON have them all."]'
        yield f"  g{len(groups)} ~~~ folded"


def _subgraph(name: str, rank: int, group: Group, most_files: int) -> Iterator[str]:
    yield f'  subgraph {name}["{rank}#58; {_label(group.title, 60)} #40;{group.score:.2f}#41;"]'
    edges = choose_edges(group, most_files)
    yield f"    direction {'LR' if edges or len(group.files) > 4 else 'TB'}"
    for place, file in enumerate(group.files[:most_files]):
        status = "" if file.status == "modified" else f"{file.status}, "
        label = f"{place + 1}#58;#160;{_label(file.path)}<br>{status}{size_of(file)}"
        yield f"    {name}f{place}" + _SHAPES.get(file.role, '["{}"]').format(label)
    if (rest := len(group.files) - most_files) > 0:
        yield f'    {name}rest["and {counting(rest, "more file")}"]'
    if told := group.explanation:
        lines = textwrap.wrap(f"{explanation_heading(told)} {told.text}", 60)
        yield f'    {name}words>"{"<br>".join(map(_label, lines))}"]'
    for start, end, edge in edges:
        yield f"    {name}f{start} {'-.->' if edge.through else '-->'} {name}f{end}"
    yield "  end"


def _label(text: str, limit: int = _LONGEST_LABEL) -> str:
    """Write by its number each character that could mean something to Mermaid, Markdown or HTML."""
    return re.sub(
        r"[^A-Za-z0-9 ,./_-]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|(?<=www)\.|(?<=direction) ",
        lambda found: f"#{ord(found[0])};" + _JOINER * (found[0] in _READ_AGAIN),
        plain(text, limit),
    )
