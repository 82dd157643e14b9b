"""JSON as a plan: prd.json, a list of features with steps, or Task Master's tasks.json."""

import bisect
import functools
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from loopctl.errors import LoopctlError
from loopctl.model.tasks import Task
from loopctl.tasks import wording
from loopctl.tasks.files import LINE_END, Edit, FilePlan, Source, found_again
from loopctl.tasks.order import with_order
from loopctl.tasks.plan import NoTasks, NotUnderstood
from loopctl.tasks.statuses import Status, rewritten, usual_word
from loopctl.tasks.story import GROUPS, Story, stories_in
from loopctl.tasks.story_needs import tasks_of
from loopctl.workspace.json_values import Table, items, table
from loopctl.workspace.jsonc import parse_object
from loopctl.workspace.limits import PastLimit, parse_within

_LISTS = ("userStories", "user_stories", "stories", "features", "tasks", "items")
_NO_WORK = re.compile(r"(?:criteria|^steps|risks|questions|decisions|cases|examples|history)$", re.I)
_SHAPE = 'List the tasks under "userStories", each with "id", "title" and "passes".'
_BLANK = '{\n  "name": "Plan",\n  "userStories": []\n}\n'
_TOKEN = re.compile(r'//[^\r\n]*|/\*.*?\*/|("(?:[^"\\]|\\.)*"|[\[\]{}]|[^\s\[\]{}:,"/]+)', re.S)


@dataclass
class Span:
    start: int
    end: int
    members: dict[str, "Span"] = field(default_factory=dict[str, "Span"])
    items: list["Span"] = field(default_factory=list["Span"])


@dataclass(frozen=True)
class Document:
    stories: list[Story]
    """One for each task, with the subtasks."""
    spans: list[Span]
    """Of each story."""
    span: Span
    """Of the list of stories."""
    last_list: Span
    """Of the list that takes a new story, which may be within a group."""
    tasks: list[Task]
    top: object
    top_span: Span
    """The whole document, and where it is."""
    not_understood: list[NotUnderstood]

    def word_for(self, status: Status) -> str:
        """Return the plan's own word for open or for done."""
        default = "done" if status is Status.DONE else "pending"
        return usual_word((story.written for story in self.stories), status, default)


class Prd(FilePlan):
    tick_with = 'set its "passes" to true in {}'

    def tag_for(self, current: str) -> str:
        """Return the tag to work on, if the file has tags. One that cannot be read is refused later."""
        try:
            return next(iter(_tags(table(_parse(self.load())), current)), "")
        except (LoopctlError, PastLimit):
            return ""

    def tasks_in(self, source: Source) -> list[Task]:
        if not (tasks := read_document(source).tasks):
            raise NoTasks(f"The plan {self.name} has an empty list of stories. {_SHAPE}")
        return tasks

    def not_understood_in(self, source: Source) -> list[NotUnderstood]:
        return read_document(source).not_understood

    def how_to_tick_in(self, source: Source) -> str:
        document = read_document(source)
        story = next((story for story in document.stories if story.task.is_open), Story({}))
        if story.status_key and not story.flag_key:
            return f'set its "{story.status_key}" to "{document.word_for(Status.DONE)}" in {self.name}'
        return f'set its "{story.flag_key or "passes"}" to true in {self.name}'

    def with_ticks(self, source: Source, places: Sequence[int]) -> bytes:
        return _with_statuses(source, places, done=True)

    def untick(self, tasks: Sequence[Task]) -> None:
        with self.editing() as source:
            if source.text.strip() and (places := found_again(tasks, read_document(source).tasks)):
                self.save(_with_statuses(source, places, done=False))

    def unpark(self, task: Task, answer: str) -> None:
        with self.editing() as source:
            document, edits = read_document(source), list[Edit]()
            for story, span, each in zip(document.stories, document.spans, document.tasks, strict=True):
                if each != task:
                    continue
                values: Table = {
                    key: False for key in story.keys_like("blocked") if story.fields[key] is True
                }
                if story.written.status is Status.BLOCKED:
                    values[story.status_key] = rewritten(
                        story.written.mark, document.word_for(Status.OPEN), done=False
                    )
                edits += (
                    Edit(span.members[k].start, span.members[k].end, json.dumps(values[k])) for k in values
                )
            if edits:
                self.save(source.edited(edits))

    def add(
        self, title: str, detail: str = "", labels: Sequence[str] = (), proofs: Sequence[str] = ()
    ) -> None:
        title = wording.one_line(title)
        with self.editing(create=True) as source:
            if not source.text.strip():
                source = Source(source.name, source.edited([Edit(0, len(source.text), _BLANK)]))
            document = read_document(source)
            story = _new_story(document, title, detail, wording.as_labels(labels))
            if proofs:
                story["proof"] = proofs[0] if len(proofs) == 1 else list(proofs)
            self.save(source.edited(_appending(source, document.last_list, story)))


@functools.lru_cache(maxsize=2)
def read_document(source: Source) -> Document:
    top = _parse(source)
    top_span = _spans(source.text)
    ends = [end.end() for end in LINE_END.finditer(source.text)]

    def line_of(span: Span) -> int:
        return bisect.bisect_right(ends, span.start) + 1

    def walk(stories: list[Story], span: Span) -> Iterator[tuple[Story, Span]]:
        for story, place in zip(stories, span.items, strict=True):
            story.line = line_of(place)
            yield story, place
            for key, parts in story.parts.items():
                yield from walk(parts, place.members[key])

    if source.tag and source.tag not in _tags(table(top), source.tag):
        raise LoopctlError(f'The plan {source.name} no longer has the tag "{source.tag}". Put it back.')
    if not (lists := _lists(top, top_span, source.tag)):
        raise LoopctlError(f"The plan {source.name} has no list of stories. {_SHAPE}")
    (_, listed, span), *others = lists
    found = dict(walk(listed, span))
    work = {story: place for story, place in found.items() if not story.is_group}
    for story in work:
        _check(story, source.name)
    tasks, not_understood = tasks_of(list(found))
    owners = [(story.fields, {*story.parts, *story.need_keys}, place) for story, place in found.items()]
    owners.append((table(top), {name for name, _, _ in lists}, top_span))
    for fields, read, place in owners:
        keys = (key for key in fields if key not in read and not _NO_WORK.search(key))
        strays = ((key, stories_in(fields[key], key), place.members[key]) for key in keys)
        others += (each for each in strays if any(story.has_status or story.parts for story in each[1]))
    for name, listed, place in others:
        unread = (story.task for story, _ in walk(listed, place) if story.fields and not story.is_group)
        if count := sum(task.is_open and bool(task.name) for task in unread):
            not_understood.append(
                NotUnderstood(line_of(place), "unread", f'the {count} open task(s) under "{name}"')
            )
    # A new task joins the last group, unless it would inherit something there.
    last = next((story for story in reversed(work) if not story.whole), Story({}))
    is_free = not any(
        above.listed_needs or not above.task.is_open or above.task.labels for above in last.family[1:]
    )
    end = found[last.parent].members[list(last.parent.parts)[-1]] if last.parent and is_free else span
    return Document(
        list(work), list(work.values()), span, end, with_order(tasks), top, top_span, not_understood
    )


def _lists(top: object, span: Span, tag: str) -> list[tuple[str, list[Story], Span]]:
    """Return the lists of stories by name, the plan's own first. Task Master keeps one under each tag."""
    if not (fields := table(top)):
        return [("", stories_in(top, ""), span)] if top == [] or span.items else []
    if tags := _tags(fields, tag):
        return [(t, stories_in(fields[t]["tasks"], "tasks"), span.members[t].members["tasks"]) for t in tags]
    keys = (key for key in (*_LISTS, *GROUPS) if isinstance(fields.get(key), list))
    lists = [(key, stories_in(fields[key], key), span.members[key]) for key in keys]
    lists = [each for each in lists if each[0] in _LISTS or any(story.parts for story in each[1])]
    return sorted(lists, key=lambda each: not each[1])


def _tags(top: Table, wanted: str) -> list[str]:
    """Return Task Master's tags, the one to work on first. A plan with a list at the top has none."""
    if any(isinstance(top.get(key), list) for key in (*_LISTS, *GROUPS)):
        return []
    tags = (name for name in top if isinstance(table(top[name]).get("tasks"), list))
    return sorted(tags, key=lambda name: (name != wanted, not top[name]["tasks"], name != "master"))


def _check(story: Story, name: str) -> None:
    if not story.task.name:
        raise LoopctlError(f"{name}:{story.line}: this story has no title, description or id. {_SHAPE}")
    if not all(isinstance(command, str) for command in items(story.fields.get("proof"))):
        raise LoopctlError(
            f'{name}:{story.line}: "proof" is not a command. Give it as a string, or a list of strings.'
        )


def _with_statuses(source: Source, places: Iterable[int], *, done: bool) -> bytes:
    document, edits = read_document(source), list[Edit]()
    word, flag = document.word_for(Status.DONE if done else Status.OPEN), json.dumps(done)
    for story, span in ((document.stories[place], document.spans[place]) for place in places):
        if mark := span.members.get(story.flag_key):
            edits.append(Edit(mark.start, mark.end, f'"{flag}"' if source.text[mark.start] == '"' else flag))
        is_done = story.written.status is Status.DONE
        if (status := span.members.get(story.status_key)) and is_done != done and (is_done or not mark):
            value = word if done else rewritten(story.written.mark, word, done=False)
            edits.append(
                Edit(status.start, status.end, json.dumps(value, ensure_ascii=source.text.isascii()))
            )
        elif not (mark or status):
            edits.append(Edit(span.start + 1, span.start + 1, f'"passes": {flag}, '))
    return source.edited(edits)


def _parse(source: Source) -> object:
    if not source.text.strip():
        raise LoopctlError(f"The plan {source.name} is empty. {_SHAPE}")
    if "\0" in source.text:
        raise LoopctlError(
            f"The plan {source.name} is a binary file. Name a Markdown checklist or a prd.json."
        )
    text = LINE_END.sub("\n", source.text)
    try:
        # Wrapped, since the top level may be a list.
        return parse_within(source.name, parse_object, f'{{"top": {text}\n}}')["top"]
    except json.JSONDecodeError as error:
        line, cause = min(error.lineno, text.rstrip().count("\n") + 1), error.msg
    except ValueError:
        line, cause = 1, "a number is too long"
    raise LoopctlError(f"{source.name}:{line}: the plan is not valid JSON ({cause}). Correct it there.")


def _spans(text: str) -> Span:
    """Find where each value is, so that one can change alone. The text is valid JSON with comments."""
    tokens = (token for token in _TOKEN.finditer(text) if token[1])
    return _span_from(next(tokens), tokens)


def _span_from(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> Span:
    span = Span(*first.span())
    if first[0] in ("[", "{"):
        while (token := next(tokens))[0] not in ("]", "}"):
            if first[0] == "[":
                span.items.append(_span_from(token, tokens))
            else:
                span.members[json.loads(token[0])] = _span_from(next(tokens), tokens)
        span.end = token.end()
    return span


def _new_story(document: Document, title: str, detail: str, labels: Sequence[str]) -> Table:
    """Make a story in the shape of the others, and with no key that ralph-tui rejects."""
    wholes = [story for story in document.stories if not story.whole]
    stories, tasks = [story.fields for story in wholes], [story.task for story in wholes]
    last = wholes[-1] if wholes else Story({})
    story: Table = {}
    has_titles = any("title" in other for other in stories) if stories else isinstance(document.top, dict)
    if has_titles or any(task.id for task in tasks):
        story["id"] = _next_id(wholes)
    if has_titles and "dependencies" in last.fields:
        story |= {"title": title, "description": detail, "dependencies": [], "subtasks": []}
    elif has_titles:
        story |= {"title": title, "description": detail, "acceptanceCriteria": []}
    else:
        steps = [line.strip() for line in detail.splitlines() if line.strip()]
        story |= {"category": "functional", "description": title, "steps": steps}
    if ranks := [task.priority for task in tasks if task.priority is not None]:
        is_word = str(last.fields.get("priority")).isalpha() and "priority" in last.fields
        story["priority"] = "low" if is_word else int(max(ranks)) + 1
    if last.status_key and not last.flag_key:
        story[last.status_key] = document.word_for(Status.OPEN)
    else:
        story[last.flag_key or "passes"] = False
    if labels:
        story["labels"] = list(labels)
    return story


def _next_id(stories: Sequence[Story]) -> str | int:
    numbered = [found for story in stories if (found := re.fullmatch(r"(.*?)(\d{1,18})", story.id))]
    if not numbered:
        return "US-001"
    number = max(int(found[2]) for found in numbered) + 1
    if isinstance(stories[-1].fields.get("id"), int):
        return number
    return f"{numbered[-1][1]}{number:0{len(numbered[-1][2])}}"


def _appending(source: Source, stories: Span, story: Table) -> list[Edit]:
    text = source.text
    escaped = not source.can_hold(json.dumps(story, ensure_ascii=False)) or source.encoding != "utf-8"
    anchor = stories.items[-1] if stories.items else stories
    before = LINE_END.split(text[: anchor.start])[-1]
    margin = before[: len(before) - len(before.lstrip())]
    inner = re.search(r"[\r\n]([ \t]*)\"", text[anchor.start : anchor.end])
    if not stories.items:
        body = textwrap.indent(json.dumps(story, indent=2, ensure_ascii=escaped), f"{margin}  ")
        return [Edit(stories.start + 1, stories.start + 1, f"\n{body}\n{margin}")]
    step = inner[1].removeprefix(margin) if inner else None
    body = json.dumps(story, indent=step, ensure_ascii=escaped).replace("\n", f"\n{margin}")
    gap = " " if before.strip() and not inner else f"\n{margin}"
    return [Edit(anchor.end, anchor.end, f",{gap}{body}")]
