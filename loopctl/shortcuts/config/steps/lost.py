"""Finds the steps that could fail a loop's command at the start, and no longer can."""

import re
from collections.abc import Iterator, Sequence

from loopctl.shortcuts.config.change import Change, Weakening
from loopctl.shortcuts.config.steps import flow, programs
from loopctl.shortcuts.config.steps.follow import Step
from loopctl.source.config.forms import listed
from loopctl.source.multimap import multimap
from loopctl.toolkit.tool import Tool
from loopctl.tools import index

_CHORES = """echo printf true : false exit return set unset shift trap wait read sleep date pwd ls cat tee
    mkdir rm rmdir rimraf cp mv ln touch chmod mktemp dirname basename realpath readlink which type command
    source . popd clear tput sed awk tr cut sort head tail wc find env kill pip pip3 apt-get shopt umask
    break continue uname nproc"""
_SETUP = {"install", "ci", "sync", "venv", "i", "erase", "clean", "rev-parse"}
_WITH_VERBS = ("git", "deno", "dotnet", "npm", "docker", "coverage")
_PROBES = ("grep", "rg", "test", "[", "diff", "cmp")


def lost_steps(change: Change, before: Sequence[Step], after: Sequence[Step]) -> Iterator[Weakening]:
    if change.is_unreadable:
        return
    old, new = _grouped(change, before), _grouped(change, after)
    for name, earlier in old.items():
        later = new.get(name, [])
        step = next((each for each in earlier if all(each.argv != o.argv for o in later)), earlier[0])
        shown = listed([" ".join(step.argv)])
        # The loop's own commands are frozen. One that is no longer a step has been given a script to run.
        if not any(each.scripts for each in earlier):
            continue
        if not _weight(name, later) < _weight(name, earlier) or _was_inlined(change, step):
            continue
        if hindered := next((each for each in later if each.hindrance), None):
            path = change.blame(hindered.hindered_in, *hindered.scripts[::-1])
            yield Weakening(path, f"step {name}", f"`{shown}` no longer counts: {hindered.hindrance}", name)
        else:
            others = sorted(change.after.consulted & change.changed)
            path = change.blame(*step.scripts[::-1], *others)
            yield Weakening(path, f"step {name}", f"the step `{shown}` no longer runs")
    for file in dict.fromkeys(step.file for step in before if programs.is_check(step.file)):
        now = change.now(file)
        if now in change.changed and now in change.after.paths:
            how = programs.weakening(file, change.before.text(file), change.after.text(now))
            yield from [Weakening(now, "script", f"this script {how}")] if how else []


def _grouped(change: Change, steps: Sequence[Step]) -> dict[str, list[Step]]:
    known = (step for step in steps if step.argv[0] not in _CHORES.split() and "$" not in step.argv[0])
    return multimap((change.now(step.file) or _name(step), step) for step in known if not _is_setup(step))


def _tool(step: Step) -> Tool:
    return index.by_program().get(step.argv[0]) or Tool()


def _is_setup(step: Step) -> bool:
    if step.argv[0] in ("test", "["):
        # These steer the script, unless they are about the project's files.
        return any("$" in word for word in step.argv)
    is_checker = (tool := _tool(step)).config and not tool.has_subcommands
    return step.argv[0] in _SETUP or (not is_checker and not _SETUP.isdisjoint(step.argv[1:3]))


def _name(step: Step) -> str:
    """Name the step by what stays the same when it is only spelled differently."""
    program, *arguments = step.argv
    tool = _tool(step)
    if tool.test_family or (program == "node" and "--test" in arguments):
        # Whether another runner still runs every test shows in the results.
        return f"{tool.test_family or 'js'} tests"
    if verb := next((verb for verb in tool.separate_verbs if verb in arguments), None):
        return f"{program} {verb}"
    if tool.has_subcommands or program in _WITH_VERBS:
        return " ".join([program, *[word for word in arguments if not word.startswith(("-", "+"))][:1]])
    return "test" if program == "[" else program


def _weight(name: str, steps: Sequence[Step]) -> tuple[int, int]:
    """Score the steps that can fail, and that are sure to run. Runs of a tool may merge, but probes not."""
    able = {step.argv for step in steps if step.hindrance in ("", flow.OPTIONAL)}
    certain = {step.argv for step in steps if not step.hindrance}
    return (len(able), len(certain)) if name in _PROBES else (bool(able), bool(certain))


def _was_inlined(change: Change, step: Step) -> bool:
    """Tell whether it called one of the script's own functions, which is gone or has another name."""
    definition = re.compile(rf"^\s*(?:function\s+)?{re.escape(step.argv[0])}\s*(?:\(\)|\{{)", re.M)
    texts = change.before.text(step.path), change.after.text(change.now(step.path))
    return bool(definition.search(texts[0])) and not definition.search(texts[1])
