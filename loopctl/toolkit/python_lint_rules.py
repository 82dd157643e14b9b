"""What the settings of Python's linters have in common: selecting rules by code, and excluding files."""

import re
from posixpath import dirname
from typing import Any

from loopctl.source.config.forms import Form, grown, listed, turned_on
from loopctl.source.config.globs import FileSet, globs
from loopctl.source.config.model import Filter, Layer, Run
from loopctl.source.config.values import words
from loopctl.workspace.json_values import Table, strings, table

SELECTORS = "select extend-select ignore extend-ignore exclude extend-exclude per-file-ignores config"
# gettext.install() really does make these built in.
_GETTEXT = ("_", "gettext", "ngettext", "pgettext", "npgettext")
IDLE = Form("exit-zero version help", turned_on)


def _covers(selector: str, code: str) -> bool:
    """Tell whether a selector names a code: E covers E501 but not ERA001, though PL covers PLR0913."""
    rest = code.removeprefix(selector)
    return selector == "ALL" or (code.startswith(selector) and (not rest[:1].isalpha() or selector == "PL"))


def _is_on(stages: list[Any], code: str) -> bool:
    """Tell whether a code is on after the stages. Each may start afresh, and its longest match decides."""
    is_on = False
    for afresh, on, off in stages:
        named = [(each, True) for each in on] + [(each, False) for each in off]
        matches = [(len(each) * (each != "ALL"), not state) for each, state in named if _covers(each, code)]
        is_on = not max(matches)[1] if matches else is_on and not afresh
    return is_on


def deselected(old: Any, new: Any) -> str:
    """Say which codes are no longer on."""
    codes = sorted({code for _, on, off in (*old, *new) for code in (*on, *off)})
    lost = [code for code in codes if _is_on(old, code) and not _is_on(new, code)]
    return f"no longer include {listed(lost)}" if lost else ""


def _declared(old: Any, new: Any) -> str:
    return grown([*words(old), *_GETTEXT], new)


BUILTINS = Form("builtins additional-builtins", _declared)


def selecting(path: str, values: Table) -> Layer:
    """Return the options as a layer that adds a stage to `rules`."""
    on = words(values.get("select")) + words(values.get("extend-select"))
    off = words(values.get("ignore")) + words(values.get("extend-ignore"))
    return Layer(path, {**values, "+rules": [("select" in values, on, off)]})


def excused(path: str, folder: str, value: object) -> list[Layer]:
    """Return a layer for each entry of per-file-ignores."""
    entries = re.findall(r"([^\s,:]+):\s*((?:[A-Z]+\d*\b[\s,]*)+)", " ".join(strings(value)))
    pairs = table(value) or dict(entries)
    return [
        Layer(path, {"+rules": [(False, [], words(codes))]}, globs(folder, [name], anywhere=True, deep=True))
        for name, codes in pairs.items()
    ]


def excluded(layers: list[Layer], run: Run, *keys: str) -> list[Filter]:
    def files(layer: Layer, key: str) -> FileSet:
        folder = run.folder if layer.path == run.path else dirname(layer.path)
        return globs(folder, words(layer.options[key]), anywhere=True, deep=True)

    return [Filter(one.path, key, files(one, key)) for one in layers for key in keys if key in one.options]
