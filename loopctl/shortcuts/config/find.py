"""The `config` kind of shortcut."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename

from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.checkers import SEVERITIES, counted_checkers, counts_rules
from loopctl.shortcuts.comparison import Comparison, ShortcutContext
from loopctl.shortcuts.config import rules
from loopctl.shortcuts.config.change import Change, Weakening
from loopctl.shortcuts.config.schemas import looser_schemas
from loopctl.shortcuts.config.settings import weaker_settings
from loopctl.shortcuts.config.steps import flow, make
from loopctl.shortcuts.config.steps.follow import Step, steps_of
from loopctl.shortcuts.config.steps.lost import lost_steps
from loopctl.source.config import flags
from loopctl.source.config.model import ADVISES, ConfigRules, Run
from loopctl.source.config.reading import Reader
from loopctl.source.files import Files
from loopctl.source.languages import PYTHON, SCRIPTS
from loopctl.toolkit.tool import Tool
from loopctl.tools import index
from loopctl.workspace.paths import join

_TOOLS = index.by_program()
_CONFIGS = [config for tool in _TOOLS.values() for config in tool.config]
SETTINGS_NAMES = frozenset({*rules.NAMES, *make.NAMES, *(name for each in _CONFIGS for name in each.names)})


def tools_run(files: Files, context: ShortcutContext) -> frozenset[str]:
    """Return the programs that the loop's commands run, and whose results count."""
    return frozenset(_program(step) for step in steps_of(Reader(files), context) if _counts(step))


def _program(step: Step) -> str:
    """Name the step's program, with the subcommand if it is a program of many tools."""
    name = step.argv[0]
    return f"{name} {_subcommand(step)}" if name in _TOOLS and _TOOLS[name].has_subcommands else name


def _subcommand(step: Step) -> str:
    words = zip(step.argv, step.argv[1:], strict=False)
    return next((word for last, word in words if word[:1] not in "-+" and last != "-C"), "")


def find_config_shortcuts(comparison: Comparison, context: ShortcutContext) -> list[Finding]:
    change = Change(comparison)
    found = {(each.path, each.subject): each for each in reversed(list(_weakenings(change, context)))}
    return [_finding(change, found[key]) for key in sorted(found)]


def _own_checkers(context: ShortcutContext) -> dict[str, Tool]:
    counted = counted_checkers(context).items()
    return {name: tool for name, tool in counted if tool.has_warnings or "error" in context.kinds}


def _weakenings(change: Change, context: ShortcutContext) -> Iterator[Weakening]:
    before = steps_of(change.before, context)
    if not any(_may_steer(path) or path in change.before.consulted for path in change.changed):
        return
    after = steps_of(change.after, context)
    yield from lost_steps(change, before, after)
    folder, linters = join("", context.folder), [index.load(name) for name in context.linters]
    for own in (tool for tool in _own_checkers(context).values() if tool.config):
        kinds = SEVERITIES if own in linters else context.kinds & SEVERITIES
        runs = [Run(folder, flags=dict(own.own_flags), kinds=kinds)]
        if context.takes_advice and own.fatal_rules and not _has_settings(change.before, own, runs[0]):
            runs[0].flags[ADVISES] = True
        yield from weaker_settings(change, own.config[0], runs, runs)
    for name in sorted({step.argv[0] for step in before} & _TOOLS.keys()):
        for tool in _TOOLS[name].config:
            old, new = _runs(change.before, before, name, tool), _runs(change.after, after, name, tool)
            # A tool's linting run says nothing about the files that its formatting run is given.
            for formats in (False, True):
                alike = ([r for r in runs if ("verb format" in r.flags) == formats] for runs in (old, new))
                yield from weaker_settings(change, tool, *alike)
    if counts_rules(context, change.before):
        yield from rules.weaker_rules(change, folder, context.kinds)
    for place in {step.folder for step in before if step.argv[:2] == ("ast-grep", "scan") and _counts(step)}:
        yield from rules.weaker_rules(change, place, {"error", "security"})
    yield from looser_schemas(change, context.schemas)


def _has_settings(reader: Reader, tool: Tool, run: Run) -> bool:
    return any(layer.path for setup in tool.config[0].read(reader, run) for layer in setup.layers)


def _may_steer(path: str) -> bool:
    name = basename(path)
    is_named_so = name in SETTINGS_NAMES or "config" in name or "eslint" in path
    return is_named_so or not name.endswith((*PYTHON, *SCRIPTS, ".md"))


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
    """Return the likeliest new line. In a file that tools share, it is in the tool's own section."""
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
    message, line = f"{weakening.what}. {remedy}", _line(change, weakening)
    return shortcut("config", path, weakening.subject, message, line=line, reach="project")
