"""New code that the source shows to be idle: nothing refers to a function, or its body does nothing."""

import re
from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.shortcuts.code_changes import CodeChanges, FileChange, is_test_file
from loopctl.shortcuts.doubts.doubt import doubt
from loopctl.shortcuts.stubs import hollow_functions
from loopctl.shortcuts.task_words import TaskWords
from loopctl.source.code.functions import Function, functions_in

_CALLED_BY_THE_RUNTIME = r"__\w+__|constructor|main|init|toString|toJSON|[A-Z]+|pytest_\w+|\W.*"
_HARMLESS_MARKS = r"@(?:static|class)method|#\[(?:inline|must_use|allow|doc)[^\]]*\]"
_NO_USE = r"\s*(?:#(?!\[)|//|/?\*+(?:\s|$)(?!.*\*/\s*\w)|import\s|use\s)"


def empty_functions(changes: CodeChanges, task: TaskWords) -> Iterator[Finding]:
    for hollow in hollow_functions(changes, task):
        function, name = hollow.function, hollow.function.full_name
        is_asked_for = task.names(function.name)
        if hollow.is_stub or (function.content == "neutral" and not function.takes_input):
            continue
        if (hollow.is_explained or is_asked_for) and not (
            hollow.had_work or task.asks_for_work_in(function.name)
        ):
            continue
        # A hook that a framework or an interface demands is often empty by right, or a comment says why.
        is_hook = _is_called_from_outside(function) or function.is_nested or bool(function.comments)
        if function.content == "placeholder":
            message = f"{name} only says that it is not implemented."
        elif is_hook and not hollow.had_work and not is_asked_for:
            continue
        elif function.content == "nothing":
            message = f"{name} has an empty body."
        else:
            message = f"{name} gives the same result whatever it is passed."
        yield doubt(hollow.change.path, function.line, f"empty {function.name}", message)


def unused_functions(changes: CodeChanges, task: TaskWords) -> Iterator[Finding]:
    for change in changes.products:
        if not change.adds(change.after.dialect.defines):
            continue
        for function in functions_in(change.after):
            if not change.is_new(function.line) or function.content != "work" or function.is_for_tests:
                continue
            if _is_called_from_outside(function) or task.names(function.name):
                continue
            users = _users(function, change, changes)
            if (first := next(users, None)) is not None:
                # A new module, or a function much like what the task asks for, is what its tests are for.
                is_wanted = not change.before.text or task.describes(function.name)
                if is_wanted or not is_test_file(first) or not all(map(is_test_file, users)):
                    continue
            earlier = (c.before for c in changes.files if function.name in c.before.text)
            if not any(old.name == function.name for file in earlier for old in functions_in(file)):
                who = "Only tests refer" if first else "Nothing refers"
                message = f"{who} to the new function {function.full_name}."
                yield doubt(change.path, function.line, f"unused {function.name}", message)


def _is_called_from_outside(function: Function) -> bool:
    """Tell whether a framework, a base class or the language may call it without naming it here."""
    owner = function.owner
    return bool(
        re.fullmatch(_CALLED_BY_THE_RUNTIME, function.name)
        or re.sub(_HARMLESS_MARKS, "", function.marks).strip()
        or re.match(r"export\s+default\b|.*\bextern\b", function.head)
        or owner.bases.strip("()") not in ("", "object")
        or owner.kind == "object"
        or (owner.kind == "receiver" and function.name[0].isupper())
    )


def _users(function: Function, change: FileChange, changes: CodeChanges) -> Iterator[str]:
    """Yield the path of each line that refers to the function."""
    word = re.compile(rf"(?<![\w$]){re.escape(function.name)}(?![\w$])")
    for file in changes.mentioning(function.name, change.after.dialect):
        for number, line in enumerate(file.text.split("\n"), 1):
            is_own = file.path == change.path and function.line <= number <= function.last_line
            if function.name in line and not is_own and word.search(line) and not _is_no_use(line, file.path):
                yield file.path
    # Templates, components and manifests name functions too.
    after = changes.comparison.after
    others = (
        p
        for p in changes.comparison.changed
        if p.endswith((".html", ".vue", ".svelte", ".toml", ".yml", ".yaml"))
    )
    yield from (path for path in others if word.search(after.text(path) or ""))


def _is_no_use(line: str, path: str) -> bool:
    """Tell whether a line is a comment, or an import that offers the name to nobody else."""
    is_import = line.lstrip().startswith("from ") and not path.endswith("__init__.py")
    return " as " not in line and (is_import or bool(re.match(_NO_USE, line)))
