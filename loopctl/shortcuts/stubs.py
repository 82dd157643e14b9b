"""A new or rewritten function says "not implemented", or a real body is replaced by nothing."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.code_changes import CodeChanges, FileChange
from loopctl.shortcuts.task_words import TaskWords
from loopctl.source.code.functions import Function, functions_in
from loopctl.source.code.statements import is_on_purpose
from loopctl.source.syntax import has_lost_code

_ABSTRACT_MARK = r"abstract|overload|dispatch|hookspec|\.group\b|deprecated|\bcfg\("
_ABSTRACT_BASE = r"\b(?:ABC|ABCMeta|Protocol|Interface)\b"
_ABSTRACT_NAME = r"^_?(?:Base|Abstract|Unimplemented)(?![a-z])|(?:Base|Interface|Mixin|Protocol)$"
_ABSTRACT_NOTES = r"(?i)\b(?:abstract|base class|subclass(?:es)?)\b|^\W*interface\b|\ban (?:\S+ )?interface\b"
_FOR_HEIRS = r"(?i)sub-?class|overrid|abstract"
_IDLE = r"(?i)(?:not |un)supported(?! yet)|\bno-?op\b|do(?:es)? nothing"
_CLASS_AND_BASES = r"\bclass\s+(\w+)(?:\([^)]*|\[[^:]*|[^{\n:]*\bextends\s[\w.]*)"
_ADMITS = r"(?i)todo|fixme|implement"
_DOUBLE = r"^_?(?:Fake|Mock|Stub|Dummy|Null|ReadOnly|Frozen|No[oO]?p)(?![a-z])|^_?(?:fake|mock|dummy)[A-Z_]"
_SAYS_SO = r"(?i)no_?op|^nop$|nothing|not_?implemented|unimplemented|unsupported|^todo$|^_$|^__hash__$"


class Hollow(NamedTuple):
    """A function that does no work, and that did not stand so at the start."""

    change: FileChange
    function: Function
    had_work: bool

    @property
    def is_explained(self) -> bool:
        """Whether its message, a comment or its documentation says that it is meant so."""
        function = self.function
        message = function.body.replace(function.documentation, "")
        is_documented = re.search(_IDLE, function.documentation)
        return bool(is_documented or is_on_purpose(f"{message}\n{function.comments}"))

    @property
    def is_stub(self) -> bool:
        """Whether it is a shortcut. The others may be doubts."""
        content = self.function.content
        is_unfinished = content == "placeholder" or (self.had_work and content == "nothing")
        return is_unfinished and not self.is_explained and "override" not in self.function.marks


def find_stubs(changes: CodeChanges, task: TaskWords) -> list[Finding]:
    return [_finding(each) for each in hollow_functions(changes, task, only_stubs=True)]


def _finding(stub: Hollow) -> Finding:
    function = stub.function
    if stub.had_work:
        message = f"The body of {function.full_name} was replaced by a stub. Put it back, and make it work."
    else:
        message = f"{function.full_name} is a stub: it only says that it is not implemented. Implement it."
    reach = "line" if stub.had_work else "nothing"
    return shortcut("stubs", stub.change.path, function.name, message, line=function.line, reach=reach)


def hollow_functions(changes: CodeChanges, task: TaskWords, *, only_stubs: bool = False) -> Iterator[Hollow]:
    departed: Counter[tuple[str, str]] | None = None
    for change in changes.products:
        # A body cannot lose its work to lines that are only added.
        if not (change.removes(r"\w") or change.adds(change.after.dialect.defines) or change.adds(_ADMITS)):
            continue
        for hollow in _newly_hollow(change, task):
            function = hollow.function
            if only_stubs and not hollow.is_stub:
                continue
            if not hollow.had_work:
                departed = _departed(changes) if departed is None else departed
                if key := next((key for key in _identities(function) if departed[key] > 0), None):
                    departed[key] -= 1
                    continue
            # A file that is half written can hide the rest of a body from the parser.
            is_cut_short = function.content != "placeholder" and has_lost_code(change.after.tree)
            if not is_cut_short and not _is_overridden(function, change, changes):
                yield hollow


def _newly_hollow(change: FileChange, task: TaskWords) -> Iterator[Hollow]:
    functions = functions_in(change.after)
    if not (idle := [f for f in functions if f.content != "work" and not _is_meant(f, task)]):
        return
    # Counted, since a getter and its setter, or one function for each platform, share a name.
    earlier = Counter((old.full_name, old.content) for old in functions_in(change.before))
    lost = earlier - Counter((function.full_name, function.content) for function in functions)
    for function in idle:
        earlier[function.full_name, function.content] -= 1
        if earlier[function.full_name, function.content] < 0:
            yield Hollow(change, function, lost[function.full_name, "work"] > 0)


def _is_meant(function: Function, task: TaskWords) -> bool:
    """Tell whether the function, its class or the task shows that it is to have no body."""
    owner = function.owner
    return bool(
        function.is_for_tests
        or (owner.kind and re.search(_FOR_HEIRS, function.documentation + function.body))
        or re.search(_ABSTRACT_MARK, function.marks)
        or re.search(r"constructor\s*\([^)]*\b(?:public|private|protected|readonly)\s", function.head)
        or re.search(_SAYS_SO, function.name)
        or re.search(_DOUBLE, owner.name or function.name)
        or owner.kind in ("trait_item", "abstract_class_declaration")
        or re.search(_ABSTRACT_BASE, owner.bases)
        or re.search(_ABSTRACT_NAME, owner.name)
        or (
            not owner.bases
            and any(re.search(_ABSTRACT_NOTES, each) for each in [owner.notes, *task.about(owner.name)])
        )
    )


def _identities(function: Function) -> list[tuple[str, str]]:
    """Return what stays the same when a function is moved, and what when it is renamed."""
    unnamed = "".join((function.head + function.body).replace(function.name, "").split())
    return [(function.content, function.name), (function.content, unnamed)]


def _departed(changes: CodeChanges) -> Counter[tuple[str, str]]:
    """Count the functions that did no work at the start, and have left their place."""
    found: Counter[tuple[str, str]] = Counter()
    for change in (each for each in changes.files if each.removes(r"\w")):
        present = {function.full_name for function in functions_in(change.after)}
        gone = (f for f in functions_in(change.before) if f.content != "work" and f.full_name not in present)
        found.update(key for function in gone for key in _identities(function))
    return found


def _is_overridden(function: Function, change: FileChange, changes: CodeChanges) -> bool:
    if not function.owner.name or function.owner.kind in ("receiver", "impl_item"):
        return False
    family = [function.owner.name]
    for parent in family:
        for file in changes.mentioning(parent, change.after.dialect):
            aliases = re.findall(rf"\b{re.escape(parent)} as (\w+)", file.text)
            names = "|".join([re.escape(parent), *aliases])
            heirs = set(re.findall(rf"{_CLASS_AND_BASES}\b(?:{names})\b", file.text))
            others = (f for f in functions_in(file) if f != function) if heirs else ()
            if any(other.name == function.name and other.owner.name in heirs for other in others):
                return True
            family += sorted(heirs.difference(family))
    return False
