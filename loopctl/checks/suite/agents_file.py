"""Finds the test commands in a CLAUDE.md or AGENTS.md, which has no schema."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from loopctl.toolkit.runner import TestRunner
from loopctl.tools import index

_STEP = r"(?:^|&&|;)\s*(?:\w+=\S*\s+)*(?:\S*/)?"
_LAUNCHER = (
    r"(?:(?:uv|poetry|pdm|hatch|pipenv|pixi) run (?:-\S+ (?:[^\s-]\S* )??)*"
    r"|npx |bunx |bundle exec |(?:pnpm|yarn) (?:exec )?)?"
)
_TEST_VERB = r"(?: run| -\S+(?: [^\s-]\S*)??)* (?:tests?(?:[:_-][\w:-]+)?|nextest run)"


def _runs_tests(*runners: TestRunner) -> re.Pattern[str]:
    forms = [rf"(?:python[\d.]* -m )?(?:{each})" for runner in runners for each in runner.commands]
    forms += [f"(?:{each}){_TEST_VERB}" for runner in runners for each in runner.with_test_verb]
    return re.compile(rf"{_STEP}{_LAUNCHER}(?:{'|'.join(forms)})(?:\s|$)")


_RUNS_TESTS = _runs_tests(*index.runners())
_PLACEHOLDER = re.compile(
    r"^\[(?! )|\s\[[a-z][^\]]*\]|<[a-zA-Z][^<>]*>|(?<!\$)\{\{?[\w ]+\}|path/to|(?<!/)\.\.\.|…"
    r"|\b(?:TODO|TBD)\b|^(?:echo|true)\b[^&|;]*$"
)
_NOT_A_TEST_RUN = re.compile(
    r"(?:[:\s-]watch(?:All)?|--ui|:ui|:debug|--pdb|--update\S*|--collect-only|--help|--version)(?:\s|$)"
    + "".join(f"|{each}" for runner in index.runners() for each in runner.not_a_run)
)
_SETUP_OR_SERVER = re.compile(r"\b(?:install|sync|add|dev|serve|start|runserver)\b")
_TEST_LABEL = re.compile(
    r"(?:(?:(?:how )?to|you can|always) )?(?:(?:runs?|running|execute) )?(?:(?:all|the|full|unit|whole) )*"
    r"test(?:s|ing| suite| commands?)?(?: (?:are|is|can be) run)?(?: (?:all|unit|with|using|run|via|use|is))?"
)
_BARE_VERB = re.compile(r"(?:always )?(?:run|use)")
_OTHER_LABEL = re.compile(r"\b(?:single|one|specific|individual|watch|framework|never|not|don t|avoid)\b")
_PARTIAL = re.compile(
    r"e2e|end to end|integration|playwright|cypress|smoke|bench|::| -k | --lf\b| -run\b| --grep\b"
    r"| --filter\b|npm\b.* (?:-w|--workspace)[= ]|cargo\b.* (?:-p|--package) "
    r"|(?:jest|vitest|--) (?:.* )?-t |(?:test_\w+\.py|_test\.\w+|\.(?:test|spec)\.\w+)(?:\s|$)"
)
_MEASURES_COVERAGE = re.compile(r"coverage|--cov")


@dataclass(frozen=True)
class _Entry:
    command: str
    label: str
    """The words that introduce it."""
    heading: str
    listed: bool
    """In a list, a table or a block of code, as opposed to a sentence."""


def named_test_commands(text: str, folder: Path) -> list[str]:
    """List the commands that run a whole suite, the likeliest first. `folder` is where the text lies."""
    entries = [entry for entry in _entries(text) if _qualifies(entry, folder)]
    return list(dict.fromkeys(entry.command for entry in sorted(entries, key=_doubts)))


def language_of(command: str) -> str:
    """Return the language whose tests the command runs. Nothing if it does not show, or there are several."""
    languages = [runner.language for runner in index.runners() if _runs_tests(runner).search(command)]
    return languages[0] if len(languages) == 1 else ""


def _qualifies(entry: _Entry, folder: Path) -> bool:
    command = entry.command
    if not command or _PLACEHOLDER.search(command) or _NOT_A_TEST_RUN.search(command):
        return False
    if _OTHER_LABEL.search(entry.label) or _PARTIAL.search(f"{entry.label} {command}"):
        return False
    if _RUNS_TESTS.search(command):
        # In "use `pytest`" it is a framework, and in "use `uv run pytest`" a command.
        verbs = "run|runs|tests?" + "|use|verify|make sure|ensure" * (" " in command)
        return entry.listed or bool(re.search(rf"\b(?:{verbs})\b", entry.label))
    last_step = command.rpartition("&&")[2]
    if _SETUP_OR_SERVER.search(last_step) or not _starts_a_program(command, folder):
        return False
    return _is_labelled(entry) or (not entry.label and bool(_TEST_LABEL.fullmatch(entry.heading)))


def _starts_a_program(command: str, folder: Path) -> bool:
    """Tell `./check.sh` from `tests/` or `test_*.py`, which are labelled "Tests" just as often."""
    program = re.sub(r"^(?:\w+=\S*\s+)*", "", command).partition(" ")[0]
    if "/" in program:
        file = folder / program
        return os.path.isfile(file) and (program.startswith("./") or os.access(file, os.X_OK))
    is_name = bool(re.fullmatch(r"[a-z][\w.-]*", program))
    return is_name and (" " in command or (program != "test" and shutil.which(program) is not None))


def _is_labelled(entry: _Entry) -> bool:
    return bool(_TEST_LABEL.fullmatch(entry.label))


def _doubts(entry: _Entry) -> tuple[bool, ...]:
    """Return the reasons to think that it is not the test command, the gravest first."""
    return (
        bool(_MEASURES_COVERAGE.search(f"{entry.label} {entry.command}")),
        not _is_labelled(entry),
        not entry.listed,
        not _RUNS_TESTS.search(entry.command),
    )


def _entries(text: str) -> Iterator[_Entry]:
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    heading = lead_in = ""
    row: list[Token] | None = None
    for at, token in enumerate(tokens):
        if token.type == "tr_open":
            row = []
        elif token.type == "tr_close":
            yield from _row_entries(row or [], heading)
            row = None
        elif token.type in ("fence", "code_block"):
            if token.info.strip() in ("", "sh", "bash", "shell", "zsh", "console", "text"):
                yield from _block_entries(token.content, lead_in, heading)
            lead_in = ""
        elif token.type == "inline" and row is not None:
            row.append(token)
        elif token.type == "inline" and tokens[at - 1].type == "heading_open":
            heading, lead_in = _words(token.content), ""
        elif token.type == "inline":
            yield from _inline_entries(token.children or [], lead_in, heading, listed=token.level > 1)
            lead_in = _words(token.content) if token.content.rstrip("*_").endswith(":") else ""


def _row_entries(cells: Sequence[Token], heading: str) -> Iterator[_Entry]:
    label = next((_words(cell.content) for cell in cells if "`" not in cell.content), "")
    for cell in cells:
        spans = [child.content for child in cell.children or [] if child.type == "code_inline"]
        for command in spans or filter(_RUNS_TESTS.match, [cell.content]):
            yield _Entry(command.strip(), label, heading, listed=True)


def _inline_entries(parts: Sequence[Token], lead_in: str, heading: str, *, listed: bool) -> Iterator[_Entry]:
    for line in "".join(map(_marked, parts)).split("\n"):
        pieces = line.split("\0")
        label, colon, rest = line.partition(":")
        if len(pieces) == 1 and colon and _RUNS_TESTS.match(rest.strip()):
            command = re.split(r"\s+(?:\(|[-—] )", rest.strip())[0]
            yield _Entry(command, _words(label), heading, listed)
        for at in range(1, len(pieces), 2):
            before = _words(re.split(r"[.;] ", pieces[at - 1])[-1])
            after = _words(re.split(r"[.;] ", pieces[at + 1])[0])
            is_purpose = _BARE_VERB.fullmatch(before) and after.startswith("to ")
            label = after if is_purpose and _TEST_LABEL.fullmatch(after) else before
            label = label or _words(pieces[at + 1]) or lead_in
            yield _Entry(_without_prompt(pieces[at]), label, heading, listed or not label)


def _marked(part: Token) -> str:
    """Return a part's text, between two NULs if it is code."""
    text = "\n" if "break" in part.type else part.content
    return f"\0{text}\0" if part.type == "code_inline" else text


def _block_entries(block: str, lead_in: str, heading: str) -> Iterator[_Entry]:
    lines = [line.strip() for line in re.sub(r"\s*\\\n\s*", " ", block).split("\n")]
    if any(line.startswith("$ ") for line in lines):  # a transcript, whose other lines are output
        lines = [line for line in lines if line.startswith(("$ ", "#"))]
    label = lead_in
    setup: list[str] = []
    for line in lines:
        command, *comment = re.split(r"(?:^|\s+)#+(?: |$)", _without_prompt(line), maxsplit=1)
        if not line:
            label, setup = lead_in, []
        elif not command:
            label = _words(comment[0])
        elif re.match(r"(?:cd|export|source|\.) [^&;]*$", command):
            setup.append(command)
        else:
            # The command is run by sh, which may not know "source".
            steps = re.sub(r"(^|&& )source ", r"\1. ", " && ".join([*setup, command]))
            yield _Entry(steps, _words(comment[0]) if comment else label, heading, listed=True)


def _without_prompt(command: str) -> str:
    return command.strip().removeprefix("$ ")


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text.lower()))
