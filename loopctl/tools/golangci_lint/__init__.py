"""golangci-lint: the linters and paths that its settings turn off."""

from posixpath import dirname
from typing import Any

from loopctl.source.config.forms import (
    Form,
    descending,
    entries_added,
    grown,
    raised,
    set_anew,
    shrunk,
    turned_off,
    turned_on,
)
from loopctl.source.config.globs import globs, regexes
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import flattened, truth
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool
from loopctl.tools.go.config import packages_given, zeroed
from loopctl.workspace.json_values import strings, table
from loopctl.workspace.paths import upwards

NAMES = (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")
# The names of version 1, so that a migration changes nothing.
_RENAMED = {
    "issues.exclude-rules": "linters.exclusions.rules",
    "linters-settings.": "linters.settings.",
    **dict.fromkeys(("issues.exclude-dirs", "issues.exclude-files"), "paths"),
    **dict.fromkeys(("run.skip-dirs", "run.skip-files"), "paths"),
    "linters.exclusions.paths": "paths",
}
_EVERY_MODULE = {"every module": True}
_DISABLE, _ENABLE = "linters.disable", "linters.enable"
_FLAGS = {"D": _DISABLE, "disable": _DISABLE, "E": _ENABLE, "enable": _ENABLE}
_PRESETS = "linters.exclusions.presets"
_MERGED_LINTERS = ("gosimple", "stylecheck", "typecheck", "gofmt", "gofumpt", "goimports", "gci")


def _read(reader: Reader, run: Run) -> list[Setup]:
    if run.flags != _EVERY_MODULE:
        return [_setup(reader, run, packages_given(run))]
    modules = {
        dirname(path)
        for path in (*reader.named(("go.mod",)), reader.nearest(run.folder, ("go.mod",)))
        if path
    }
    setups: list[Setup] = []
    for module in sorted(modules):
        inner = [other for other in modules if other != module and module in upwards(other)]
        own = Run(module)
        setups.append(_setup(reader, own, [*own.reach(), Filter("", "its modules", globs("", inner))]))
    return setups


def _setup(reader: Reader, run: Run, reach: list[Filter]) -> Setup:
    path = "" if "no-config" in run.flags else run.file("c", "config") or reader.nearest(run.folder, NAMES)
    options: dict[str, Any] = {}
    paths: list[str] = []
    for key, value in flattened(table(reader.value(path))).items():
        renamed = (new + key.removeprefix(old) for old, new in _RENAMED.items() if key.startswith(old))
        name = next(renamed, key)
        if name == "paths":
            paths += strings(value)
        elif name in ("linters.disable-all", "linters.enable-all"):
            options |= {"linters.default": "none" if "disable" in name else "all"} if truth(value) else {}
        else:
            options[f"+{name}" if name in _FLAGS.values() else name] = value
    if "version" in options:
        options.setdefault(_PRESETS, [])
    enabled = strings(options.get("+linters.enable"))
    options["+linters.enable"] = [name for name in enabled if name not in _MERGED_LINTERS]
    given = {f"+{_FLAGS[flag]}" if flag in _FLAGS else flag: value for flag, value in run.flags.items()}
    excluded = Filter(path, "its excluded paths", regexes(paths), spares_new=True)
    return Setup([Layer(path, options), Layer(run.path, given)], [*reach, excluded])


def _fewer_checks(old: Any, new: Any) -> str:
    """Report a check that is newly turned off, as in `-SA4006`, or one that is no longer named."""
    before, after = strings(old), strings(new) or ["all"]
    off = grown(before, [name for name in after if name.startswith("-") and name not in _OFF_BY_DEFAULT])
    named = [name for name in before or ["all"] if not name.startswith("-")]
    return off or ("" if "all" in after else shrunk(named, after))


_OFF_BY_DEFAULT = ("-ST1000", "-ST1003", "-ST1016", "-ST1020", "-ST1021", "-ST1022")
_LIMITS = ("min-complexity", "max-*", "line-length", "lines", "statements", "threshold", "min-occurrences")
_FORMS = (
    Form("+linters.enable linters.settings.*.enable linters.settings.*.enabled-checks", shrunk),
    Form("+linters.disable linters.settings.*.disable linters.settings.*.disabled-checks", grown),
    Form("linters.settings.*.exclude* linters.settings.*.ignore*", entries_added),
    Form("linters.settings.staticcheck.checks", _fewer_checks),
    Form("linters.settings.*.disable-all", turned_on),
    Form("linters.settings.*.enable-all linters.settings.*.check-*", turned_off),
    Form(" ".join(f"linters.settings.*.{name}" for name in _LIMITS), raised),
    # Version 1 has them on without a word, and a migration spells them out.
    Form(_PRESETS, lambda old, new: "" if old is None else grown(old, new)),
    Form("linters.default default", descending("all", "standard", "fast", "none"), "standard"),
    Form("linters.exclusions.rules issues.exclude", entries_added),
    Form("run.tests tests", turned_off, True),
    Form("issues.new new disable-all fast-only", turned_on),
    Form("issues.new-from-* new-from-* enable-only", set_anew),
    Form("run.issues-exit-code issues-exit-code", zeroed),
)
_VALUED = "c config D disable E enable enable-only default timeout issues-exit-code new-from-rev build-tags"
_CONFIG = ConfigRules("golangci-lint", (".go",), NAMES, _read, _FORMS, valued=_VALUED, verbs=("run",))
_NOLINT = r"^//\s*nolint(?::\s*(?:all\b|(?P<rules>[\w-]+(?:\s*,\s*[\w-]+)*))|(?=\s|$))"
_GENERATED = r"^// Code generated .* DO NOT EDIT\.$"
_SUPPRESSIONS = (
    Directive("file", _NOLINT, hint="nolint", place="top"),
    Directive("nearest-line", _NOLINT, hint="nolint"),
    Directive("file", _GENERATED, hint="do not edit", place="top", spares_new=True),
)
TOOL = Tool(config=(_CONFIG,), suffixes=(".go",), suppressions=_SUPPRESSIONS, own_flags=_EVERY_MODULE)
