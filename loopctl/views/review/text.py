"""The review order for a terminal."""

import textwrap

from loopctl.review.model import File, Group, Review
from loopctl.review.wording import listed
from loopctl.views.review.labels import explanation_heading, plain, size_of, summary

_WIDTH = 80
_INDENT = " " * 3
_LETTERS = {"added": "A", "modified": "M", "renamed": "R", "deleted": "D"}


def review_lines(review: Review) -> list[str]:
    lines = _wrap("", summary(review))
    for note in review.notes:
        lines += _wrap("", plain(note))
    ranks = {file.path: rank for rank, group in enumerate(review.groups, 1) for file in group.files}
    for rank, group in enumerate(review.groups, 1):
        lines += ["", *_wrap(f"{rank}. ", plain(group.title)), *_group_lines(group, ranks)]
    return lines


def _group_lines(group: Group, ranks: dict[str, int]) -> list[str]:
    terms = " + ".join(f"{factor.weight:.2f} x {factor.value:.2f}" for factor in group.factors)
    lines = [f"{_INDENT}{'score':<13}{group.score:.2f}  = {terms}"]
    for factor in group.factors:
        lines += _wrap(f"{_INDENT}{factor.name:<13}{factor.value:.2f}  ", plain(factor.why))
    if told := group.explanation:
        lines += ["", *_wrap(_INDENT, explanation_heading(told))]
        lines += (f"{_INDENT}> {line.lstrip()}" for line in _wrap(f"{_INDENT}  ", plain(told.text)))
    lines.append("")
    digits = len(str(len(group.files)))
    for number, file in enumerate(group.files, 1):
        lines += _file_lines(f"{_INDENT}{number:>{digits}} {_LETTERS[file.status]} ", file)
    if group.uses:
        others = [
            f"{plain(path)} (group {ranks[path]})" for path in sorted(group.uses, key=ranks.__getitem__)
        ]
        lines += _wrap(f"{_INDENT}Also uses ", f"{listed(others, 4)}.")
    return lines


def _file_lines(lead: str, file: File) -> list[str]:
    """Lay out one file. Its path is never cut, so that it can be copied."""
    start = lead + plain(file.path)
    end = f"{file.role if file.role in ('entry', 'test') else ''} {size_of(file):>9}"
    notes = [f"was {file.old_path}", *file.notes] if file.old_path else file.notes
    fits = len(start) + len(end) < _WIDTH
    lines = [start + end.rjust(_WIDTH - len(start))] if fits else [start, end.rjust(_WIDTH)]
    return lines + _wrap(" " * (len(lead) + 2), "; ".join(map(plain, notes)))


def _wrap(lead: str, text: str) -> list[str]:
    indent = " " * len(lead)
    wrapper = textwrap.TextWrapper(_WIDTH, lead, indent, break_long_words=False, break_on_hyphens=False)
    return wrapper.wrap(text)
