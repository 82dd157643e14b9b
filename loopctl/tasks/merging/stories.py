"""Merges JSON by its values, however the job has laid it out. The present file's layout and comments stay."""

import json
import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from loopctl.tasks.fields import names, words
from loopctl.tasks.merging.sequences import merge_order, merge_words
from loopctl.tasks.merging.versions import Version, may_go
from loopctl.tasks.prd import Span, read_document
from loopctl.tasks.story import Story
from loopctl.workspace.json_values import items, table

_TO_THE_COMMA = re.compile(r"((?:\s|//[^\r\n]*|/\*.*?\*/)*+),", re.S)
_NUMBERED = re.compile(r"(.*?)(\d{1,18})")
_ABSENT = object()

Parts = dict[Hashable, object]


def merge_stories(base: Version, present: Version, work: Version) -> str:
    versions = (base, present, work)
    old, ours, theirs = documents = [read_document(version.source) for version in versions]
    stories = (
        {key: story.fields for key, story in zip(v.tasks, d.stories, strict=True) if not story.parent}
        for v, d in zip(versions, documents, strict=True)
    )
    was, now, done = (Parts(each) for each in stories)
    _renumber(present, work, base, done)
    done |= {k: was[k] for k in was.keys() & now.keys() - done if not may_go(base.tasks[k], present.tasks[k])}
    text = present.source.exact
    indent = re.search(r"[\r\n]([ \t]+)\S", text)
    # A group is no task, so it has no identity, and is merged like any other value.
    has_groups = any(story.family[-1].is_group for document in documents for story in document.stories)
    listed = None if has_groups else ours.span
    writer = _Writer(text, indent and indent[1], present.source.encoding, listed, (was, now, done))
    span = ours.top_span
    return text[: span.start] + writer.merged(span, old.top, ours.top, theirs.top) + text[span.end :]


def _renumber(present: Version, work: Version, base: Version, stories: Parts) -> None:
    """Give a new story of the job's the next free id, if another story has taken its own meanwhile."""
    taken = {task.id for task in present.tasks.values()}
    ids = [_NUMBERED.fullmatch(task.id) for version in (present, work) for task in version.tasks.values()]
    last = max((int(found[2]) for found in ids if found), default=0)
    theirs = taken - {task.id for task in base.tasks.values()}
    changed: dict[str, object] = {}
    for key, task in work.tasks.items():
        is_new = key in stories and key not in present.tasks
        if is_new and task.id in theirs and (found := _NUMBERED.fullmatch(task.id)):
            story, last = table(stories[key]), last + 1
            changed[task.id] = last if isinstance(story["id"], int) else f"{found[1]}{last:0{len(found[2])}}"
            stories[key] = story | {"id": changed[task.id]}
    for key, story in stories.items() if changed else ():
        for field in Story(table(story)).need_keys:
            if changed.keys() & names(needs := table(story)[field]):
                listed = names(needs) if isinstance(needs, str) else items(needs)
                stories[key] = table(stories[key]) | {field: [changed.get(words(n), n) for n in listed]}


@dataclass(frozen=True)
class _Writer:
    text: str
    indent: str | None
    encoding: str
    list_of_stories: Span | None
    stories: tuple[Parts, Parts, Parts]

    def merged(self, span: Span, base: object, present: object, work: object) -> str:
        """Return the text at that span of the present file, with the job's change to its value."""
        kind = _kind(present)
        if work in (base, present) or (base != present and kind != _kind(work)):
            return self.text[span.start : span.end]
        if span is self.list_of_stories:
            return self._container(span, *self.stories)
        if kind == _kind(work) and kind in ("list", "dict"):
            was = Parts() if _kind(base) != kind else _parts(base)
            return self._container(span, was, _parts(present), _parts(work))
        if base != present and isinstance(present, str) and isinstance(work, str):
            work = merge_words(base if isinstance(base, str) else "", present, work)
        elif base != present:
            work = present
        return self._written(work, "")

    def _container(self, span: Span, base: Parts, present: Parts, work: Parts) -> str:
        spans = span.items or list(span.members.values())
        ends = [span.start + 1, *(each.end for each in spans)]
        # What comes before each part, with its key and without the comma.
        gaps = [self.text[end : each.start] for end, each in zip(ends, spans, strict=False)]
        gaps = [(m[1] + gap[m.end() :]) if (m := _TO_THE_COMMA.match(gap)) else gap for gap in gaps]
        known = dict(zip(present, zip(gaps, spans, strict=True), strict=True))
        usual = re.search(r"(?:\r\n|\r|\n)[ \t]*(?=[^\r\n]*\Z)", gaps[-1]) if gaps else None
        lead, is_object = usual[0] if usual else " " * bool(self.indent), self.text[span.start] == "{"
        parts: list[str] = []
        for key in merge_order(list(base), list(present), list(work)):
            if key in known and key in work:
                gap, place = known[key]
                parts.append(gap + self.merged(place, base.get(key, _ABSENT), present[key], work[key]))
            elif key in known and key not in base:
                parts.append(known[key][0] + self.text[known[key][1].start : known[key][1].end])
            elif key in work and key not in base:
                name = f"{self._written(key, '')}: " * is_object
                parts.append(lead + name + self._written(work[key], lead if usual else ""))
        rest = self.text[ends[-1] : span.end]
        return self.text[span.start] + ",".join(parts) + (rest if parts else rest[-1])

    def _written(self, value: object, line_start: str) -> str:
        indent = self.indent if line_start else None
        text = json.dumps(value, indent=indent, ensure_ascii=self.encoding != "utf-8")
        return text.encode(errors="backslashreplace").decode().replace("\n", line_start)


def _kind(value: object) -> str:
    return type(value).__name__


def _parts(value: object) -> Parts:
    """Return an object's members, or a list's items by id, name or text, and which repeat of it they are."""
    if _kind(value) != "list":
        return Parts(table(value).items())
    parts, seen = Parts(), Counter[str]()
    for item in items(value):
        name = next((table(item)[key] for key in ("id", "name", "title") if key in table(item)), item)
        seen[text := json.dumps(name, sort_keys=True)] += 1
        parts[text, seen[text]] = item
    return parts
