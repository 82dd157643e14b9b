"""A new TODO, or a new branch that says "not implemented"."""

import re
from collections import Counter
from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.model.tasks import plain
from loopctl.shortcuts.code_changes import CodeChanges
from loopctl.shortcuts.doubts.doubt import doubt
from loopctl.shortcuts.task_words import TaskWords
from loopctl.source.code.file import CodeFile, line_of, once_for_each_text
from loopctl.source.code.functions import function_at
from loopctl.source.code.statements import is_on_purpose, is_placeholder

_HINT = r"(?i)todo|fixme|xxx|hack|implement|in a real|for now"
# The word opens a remark. In the middle of a sentence, it is what the sentence is about.
_MARKER = (
    r"(?:^|#|//|/\*|[.;-] )[\s*!/@]*(?:(?:TODO|FIXME|XXX|HACK)\b|(?i:todo|fixme)\s*[:(])|\b(?:TODO|FIXME)[:(]"
)
_ADMISSION = (
    r"(?i)\bin a real (?:implementation|app|system)|\b(?:placeholder|stub|dummy) implementation"
    r"|\bnot (?:yet implemented|implemented yet)|\bfor now,? (?:just|simply|pretend|hard.?code)"
)


def new_todos(changes: CodeChanges, task: TaskWords) -> Iterator[Finding]:
    if not (grown := [change for change in changes.files if change.adds(_HINT)]):
        return
    shrunk = [change for change in changes.files if change.removes(_HINT)]
    departed = Counter(words for change in shrunk for words in _words(change.before) - _words(change.after))
    for change in grown:
        fresh = _words(change.after) - _words(change.before)
        moved = fresh & departed
        departed, fresh = departed - moved, fresh - moved
        # One that is only reworded leaves as many in its file as there were.
        if len(_todos(change.after)) <= len(_todos(change.before)) and _is_reworded(
            change.before, change.after
        ):
            continue
        for line, words, is_comment in _todos(change.after):
            if fresh[words] <= 0 or not change.is_new(line) or not (is_comment or change.is_product):
                continue
            fresh[words] -= 1
            function = function_at(change.after, line)
            # A whole body is for the search for stubs to judge.
            if not (function and function.content == "placeholder"):
                what = "A TODO was added" if is_comment else "A branch that is not implemented was added"
                where = f" to {function.full_name}" if function else ""
                yield doubt(
                    change.path, line, f"todo in {function.name if function else 'file'}", f"{what}{where}."
                )


def _words(file: CodeFile) -> Counter[str]:
    return Counter(words for _, words, _ in _todos(file))


def _is_reworded(before: CodeFile, after: CodeFile) -> bool:
    old, new = _words(before) - _words(after), _words(after) - _words(before)
    earlier = {word for words in old for word in words.split()}
    return all(2 * len(earlier.intersection(words.split())) > len(set(words.split())) for words in new)


@once_for_each_text
def _todos(file: CodeFile) -> list[tuple[int, str, bool]]:
    """Return the line and the words of each, and whether it is a comment."""
    if not re.search(_HINT, file.text):
        return []
    found: list[tuple[int, str, bool]] = []
    for node in file.find(file.dialect.comments, _HINT):
        lines = enumerate(node.text().split("\n"), line_of(node))
        found += [
            (line, plain(text), True)
            for line, text in lines
            if re.search(_MARKER, text) or re.search(_ADMISSION, text)
        ]
    for node in file.find(file.dialect.raises, _HINT):
        if is_placeholder(node.text()) and not is_on_purpose(node.text()):
            found.append((line_of(node), plain(node.text()), False))
    return found
