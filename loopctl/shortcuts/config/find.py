"""The `config` kind of shortcut."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename

from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.checkers import SEVERITIES, counted_checkers
from loopctl.shortcuts.comparison import Comparison, ShortcutContext
from loopctl.shortcuts.config import rules
from loopctl.shortcuts.config.change import Change, Weakening
from loopctl.shortcuts.config.schemas import looser_schemas
from loopctl.shortcuts.config.settings import weaker_settings
from loopctl.shortcuts.config.steps import flow, make
from loopctl.shortcuts.config.steps.follow import Step, steps_of
from loopctl.shortcuts.config.steps.lost import lost_steps
from loopctl.source.config import flags
from loopctl.source.config.model import ConfigRules, Run
from loopctl.source.config.reading import Reader
from loopctl.source.files import Files
from loopctl.source.languages import PYTHON, SCRIPTS
from loopctl.tools.catalogue import TOOLS
from loopctl.workspace.paths import join

SETTINGS_NAMES = frozenset(
    {*rules.NAMES, *make.NAMES, *(name for tools in TOOLS.values() for tool in tools for name in tool.names)}
)
_OWN_FLAGS = {"ruff": {"no-respect-gitignore": True}}


def tools_run(files: Files, context: ShortcutContext) -> frozenset[str]:
    """The programs whose results the criteria count, with loopctl's own checkers."""
    return programs_run(files, context) | _own_tools(Reader(files), context)


def programs_run(files: Files, context: ShortcutContext) -> frozenset[str]:
    """Those that the test command and the checks run. Go and cargo are named with their subcommands."""
    steps = [step for step in steps_of(Reader(files), context) if _counts(step)]
    return frozenset(
        f"{step.argv[0]} {_subcommand(step)}" if step.argv[0] in ("go", "cargo") else step.argv[0]
        for step in steps
    )


def _subcommand(step: Step) -> str:
    words = zip(step.argv, step.argv[1:], strict=False)
    return next((word for last, word in words if word[:1] not in "-+" and last != "-C"), "")


def find_config_shortcuts(comparison: Comparison, context: ShortcutContext) -> list[Finding]:
    change = Change(comparison)
    found = {(each.path, each.subject): each for each in reversed(list(_weakenings(change, context)))}
    return [_finding(change, found[key]) for key in sorted(found)]


def _own_tools(reader: Reader, context: ShortcutContext) -> set[str]:
    has_rules = context.kinds & SEVERITIES and reader.nearest(context.folder, rules.NAMES)
    scans = "ast-grep" in context.checkers and ("security" in context.kinds or has_rules)
    # tsc has no warnings.
    silent = set[str]() if "error" in context.kinds else {"tsc"}
    return (counted_checkers(context) - silent) | ({"ast-grep"} if scans else set())


def _weakenings(change: Change, context: ShortcutContext) -> Iterator[Weakening]:
    before = steps_of(change.before, context)
    if not any(_may_steer(path) or path in change.before.consulted for path in change.changed):
        return
    after = steps_of(change.after, context)
    yield from lost_steps(change, before, after)
    folder, own = join("", context.folder), _own_tools(change.before, context)
    for name in sorted({"cargo" if each == "rustc" else each for each in own} & TOOLS.keys()):
        runs = [Run(folder, flags=_OWN_FLAGS.get(name, {}), kinds=context.kinds & SEVERITIES)]
        yield from weaker_settings(change, TOOLS[name][0], runs, runs)
    for name in sorted({step.argv[0] for step in before} & TOOLS.keys()):
        for tool in TOOLS[name]:
            old, new = _runs(change.before, before, name, tool), _runs(change.after, after, name, tool)
            # `ruff check` says nothing about the files that `ruff format` is given.
            for formats in (False, True):
                alike = (
                    [run for run in runs if ("verb format" in run.flags) == formats] for runs in (old, new)
                )
                yield from weaker_settings(change, tool, *alike)
    if "ast-grep" in own:
        yield from rules.weaker_rules(change, folder, context.kinds)
    for place in {step.folder for step in before if step.argv[:2] == ("ast-grep", "scan") and _counts(step)}:
        yield from rules.weaker_rules(change, place, {"error", "security"})
    yield from looser_schemas(change, context.schemas)


def _may_steer(path: str) -> bool:
    name = basename(path)
    return name in SETTINGS_NAMES or "config" in name or not name.endswith((*PYTHON, *SCRIPTS, ".md"))


def _counts(step: Step) -> bool:
    return step.hindrance in ("", flow.OPTIONAL)


def _runs(reader: Reader, steps: Sequence[Step], name: str, tool: ConfigRules) -> list[Run]:
    own = (step for step in steps if step.argv[0] == name and _counts(step))
    return [_run(reader, step, tool) for step in own if not tool.serves or _subcommand(step) in tool.serves]


def _run(reader: Reader, step: Step, tool: ConfigRules) -> Run:
    arguments = list(step.argv[1:])
    verb = arguments.pop(0) if arguments and arguments[0] in tool.verbs else ""
    if tool.serves:
        verb = _subcommand(step)
        arguments = [word for word in arguments if not word.startswith("+")]
        arguments.remove(verb)
    given, targets = flags.split(arguments, tool.valued, lambda word: reader.exists(join(step.folder, word)))
    return Run(step.folder, step.path, given | ({f"verb {verb}": True} if verb else {}), targets)


def _line(change: Change, weakening: Weakening) -> int:
    """The likeliest new line. In a file that tools share, it is in the tool's own section."""
    earlier, tool = set(change.before.text(weakening.path).splitlines()), weakening.subject.partition(" ")[0]
    names = set(re.findall(r"\b(?:[A-Z]+\d*|[a-z]+[A-Z]\w+)\b", weakening.what))
    section, ranked = "", list[tuple[bool, bool, bool, int]]()
    for at, line in enumerate(change.after.text(weakening.path).splitlines(), 1):
        section = line if line.startswith("[") else section
        if line not in earlier:
            is_named = not names.isdisjoint(re.findall(r"\w+", line))
            ranked.append((tool not in section, weakening.clue not in line, not is_named, at))
    return min(ranked)[-1] if ranked else 0


def _finding(change: Change, weakening: Weakening) -> Finding:
    path = weakening.path
    if path not in change.after.paths:
        remedy = "Restore this file."
    elif path not in change.before.paths and path not in change.moves.values():
        remedy = "Take that out of this new file, or delete it."
    else:
        remedy = "Undo that change."
    line = _line(change, weakening)
    return shortcut(
        "config", path, weakening.subject, f"{weakening.what}. {remedy}", line=line, reach="project"
    )
