"""prd.json as a plan: snarktank's, ralph-tui's, or a list of features with steps."""

import bisect
import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from loopctl.errors import LoopctlError
from loopctl.model.tasks import Task
from loopctl.tasks import wording
from loopctl.tasks.fields import described, names, priority, words
from loopctl.tasks.files import LINE_END, Edit, FilePlan, Source, found_again, keyed
from loopctl.tasks.order import with_order
from loopctl.tasks.plan import NoTasks
from loopctl.tasks.proof_lines import bare_command, proofs_in
from loopctl.workspace.json_values import Table, items, table
from loopctl.workspace.jsonc import parse_object
from loopctl.workspace.limits import parse_within

_LISTS = ("userStories", "user_stories", "stories", "features", "tasks", "items")
_DETAIL = {"description": "", "acceptanceCriteria": "Acceptance criteria", "steps": "Steps", "notes": "Notes"}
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
    stories: list[Table]
    span: Span
    """Of the list of stories."""
    tasks: list[Task]
    top: object
    top_span: Span
    """The whole document, and where it is."""


class Prd(FilePlan):
    tick_with = 'set its "passes" to true in {}'

    def tasks_in(self, source: Source) -> list[Task]:
        if not (tasks := read_document(source).tasks):
            raise NoTasks(f"The plan {self.name} has an empty list of stories. {_SHAPE}")
        return tasks

    def with_ticks(self, source: Source, places: Sequence[int]) -> bytes:
        def tick(story: Span) -> Edit:
            if mark := story.members.get("passes"):
                return Edit(mark.start, mark.end, '"true"' if source.text[mark.start] == '"' else "true")
            return Edit(story.start + 1, story.start + 1, '"passes": true, ')

        stories = read_document(source).span.items
        return source.edited(tick(stories[place]) for place in places)

    def untick(self, tasks: Sequence[Task]) -> None:
        with self.editing() as source:
            if not source.text.strip():
                return
            document = read_document(source)
            marks = [document.span.items[n].members["passes"] for n in found_again(tasks, document.tasks)]
            values = ((mark, '"false"' if source.text[mark.start] == '"' else "false") for mark in marks)
            if marks:
                self.save(source.edited(Edit(mark.start, mark.end, value) for mark, value in values))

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
            self.save(source.edited(_appending(source, document.span, story)))


def read_document(source: Source) -> Document:
    top = _parse(source)
    span = top_span = _spans(source.text)
    listed: object = top
    if fields := table(top):
        lists = [key for key in _LISTS if isinstance(fields.get(key), list)]
        key = next((key for key in lists if fields[key]), lists[0] if lists else None)
        listed, span = (fields[key], span.members[key]) if key else (None, span)
    if source.text[span.start] != "[":
        raise LoopctlError(f"The plan {source.name} has no list of stories. {_SHAPE}")
    ends = [end.end() for end in LINE_END.finditer(source.text)]
    stories: list[Table] = []
    tasks: list[Task] = []
    for value, place in zip(items(listed), span.items, strict=True):
        line = bisect.bisect_right(ends, place.start) + 1
        story = table(value)
        if not (task := _task(story, line)).name:
            raise LoopctlError(f"{source.name}:{line}: this story has no title, description or id. {_SHAPE}")
        if not all(isinstance(command, str) for command in items(story.get("proof"))):
            raise LoopctlError(
                f'{source.name}:{line}: "proof" is not a command. Give it as a string, or a list of strings.'
            )
        stories.append(story)
        tasks.append(task)
    return Document(stories, span, with_order(_with_needs(keyed(tasks), stories)), top, top_span)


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


def _task(story: Table, line: int) -> Task:
    title = words(story.get("title")) or words(story.get("name"))
    if not title:
        title, _, rest = words(story.get("description")).partition("\n")
        story = {**story, "description": rest}
    title, detail = " ".join(title.split()), described(story, _DETAIL)
    named = (wording.phase_number(words(story.get(key))) for key in ("phase", "category"))
    numbers = (priority(story.get("phase")), *(number[0] for number in named if number))
    phase = next((number for number in numbers if number is not None), None)
    commands = (bare_command(words(command)) for command in items(story.get("proof")))
    return Task(
        key="",
        id=words(story.get("id")),
        title=title,
        detail=detail,
        done=words(story.get("passes")).lower() == "true",
        line=line,
        section=words(story.get("category")),
        priority=priority(story.get("priority")),
        places=() if phase is None else (("phase", (phase,)),),
        labels=wording.as_labels([*names(story.get("labels")), *wording.tags(title)]),
        tests_first=wording.says_tests_first(f"{title}\n{detail}"),
        proofs=tuple(dict.fromkeys([*filter(None, commands), *proofs_in(detail)])),
    )


def _with_needs(tasks: list[Task], stories: list[Table]) -> list[Task]:
    open_keys = defaultdict[str, list[str]](list)
    for task in tasks:
        if task.is_open:
            open_keys[task.id.casefold()].append(task.key)

    def needs(task: Task, story: Table) -> tuple[str, ...]:
        keys = (key for name in names(story.get("dependsOn")) for key in open_keys[name.casefold()])
        return tuple(dict.fromkeys(key for key in keys if key != task.key))

    return [task.but(needs=needs(task, story)) for task, story in zip(tasks, stories, strict=True)]


def _new_story(document: Document, title: str, detail: str, labels: Sequence[str]) -> Table:
    """Make a story in the shape of the others, and with no key that ralph-tui rejects."""
    stories, tasks = document.stories, document.tasks
    story: Table = {}
    has_titles = any("title" in other for other in stories) if stories else isinstance(document.top, dict)
    if has_titles or any(task.id for task in tasks):
        story["id"] = _next_id(document)
    if has_titles:
        story |= {"title": title, "description": detail, "acceptanceCriteria": []}
    else:
        steps = [line.strip() for line in detail.splitlines() if line.strip()]
        story |= {"category": "functional", "description": title, "steps": steps}
    if ranks := [task.priority for task in tasks if task.priority is not None]:
        story["priority"] = int(max(ranks)) + 1
    story["passes"] = False
    if labels:
        story["labels"] = list(labels)
    return story


def _next_id(document: Document) -> str | int:
    numbered = [found for task in document.tasks if (found := re.fullmatch(r"(.*?)(\d{1,18})", task.id))]
    if not numbered:
        return "US-001"
    number = max(int(found[2]) for found in numbered) + 1
    if isinstance(document.stories[-1].get("id"), int):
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
