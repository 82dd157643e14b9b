"""go test, go vet and golangci-lint."""

from dataclasses import replace
from typing import Any

from loopctl.source.config.forms import (
    Form,
    descending,
    entries_added,
    grown,
    set_anew,
    shrunk,
    turned_off,
    turned_on,
)
from loopctl.source.config.globs import globs, regexes
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import flattened, last, number, truth
from loopctl.workspace.json_values import strings, table

_GOLANGCI = (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")
# The names of version 1, so that a migration changes nothing.
_RENAMED = {
    "issues.exclude-rules": "linters.exclusions.rules",
    "linters-settings.": "linters.settings.",
    **dict.fromkeys(
        ("issues.exclude-dirs", "issues.exclude-files", "run.skip-dirs", "run.skip-files"), "paths"
    ),
    "linters.exclusions.paths": "paths",
}
_FLAGS = {
    "D": "linters.disable",
    "disable": "linters.disable",
    "E": "linters.enable",
    "enable": "linters.enable",
}
_MERGED_LINTERS = ("gosimple", "stylecheck", "typecheck", "gofmt", "gofumpt", "goimports", "gci")


def _packages(run: Run) -> list[Filter]:
    """An import path, or what a variable held, may be any package."""
    if not run.targets or not all(target.startswith(".") for target in run.targets):
        return [Filter(run.path, "the packages given", globs(run.folder, ["."]), keeps=True)]
    patterns = [
        target.removesuffix("...") if target.endswith(("...", ".go")) else f"{target}/*.go"
        for target in run.targets
    ]
    return [Filter(run.path, "the packages given", globs(run.folder, patterns), keeps=True, spares_new=True)]


def _go(_: Reader, run: Run) -> list[Setup]:
    return [Setup([Layer(run.path, run.flags)], _packages(run))]


def _narrowed(old: Any, new: Any) -> str:
    return "" if last(new) in ("", ".", ".*", "Test", "^Test") else set_anew(old, new)


def _zeroed(_: Any, new: Any) -> str:
    return "was set to 0" if number(new) == 0 else ""


def _switched_off(_: Any, new: Any) -> str:
    return "was turned off" if last(new) in ("false", "off") else ""


def _golangci(reader: Reader, run: Run) -> list[Setup]:
    path = (
        "" if "no-config" in run.flags else run.file("c", "config") or reader.nearest(run.folder, _GOLANGCI)
    )
    options: dict[str, Any] = {}
    paths: list[str] = []
    for key, value in flattened(table(reader.value(path))).items():
        name = next(
            (new + key.removeprefix(old) for old, new in _RENAMED.items() if key.startswith(old)), key
        )
        if name == "paths":
            paths += strings(value)
        elif name in ("linters.disable-all", "linters.enable-all"):
            options |= {"linters.default": "none" if "disable" in name else "all"} if truth(value) else {}
        else:
            options[f"+{name}" if name in _FLAGS.values() else name] = value
    options["+linters.enable"] = [
        name for name in strings(options.get("+linters.enable")) if name not in _MERGED_LINTERS
    ]
    given = {f"+{_FLAGS[flag]}" if flag in _FLAGS else flag: value for flag, value in run.flags.items()}
    excluded = Filter(path, "its excluded paths", regexes(paths), spares_new=True)
    return [Setup([Layer(path, options), Layer(run.path, given)], [*_packages(run), excluded])]


_VALUED = (
    "run skip count timeout tags vet list bench cpu parallel coverprofile covermode coverpkg ldflags mod"
)
GO_TEST = ConfigRules(
    "go test",
    ("_test.go",),
    (),
    _go,
    (
        Form("run list", _narrowed),
        Form("skip", set_anew),
        Form("short c n", turned_on),
        Form("race", turned_off),
        Form("tags", shrunk),
        Form("count", _zeroed),
        Form("vet", _switched_off),
    ),
    valued=_VALUED,
    serves=("test",),
)
GO_VET = replace(
    GO_TEST,
    name="go vet",
    suffixes=(".go",),
    forms=(Form("tags", shrunk), Form("*", _switched_off)),
    serves=("vet",),
)
GO_BUILD = replace(GO_VET, name="go build", forms=(), valued=f"{_VALUED} o", serves=("build",))
GOLANGCI = ConfigRules(
    "golangci-lint",
    (".go",),
    _GOLANGCI,
    _golangci,
    (
        Form("+linters.enable linters.settings.*.enable linters.settings.*.enabled-checks", shrunk),
        Form("+linters.disable linters.settings.*.disable linters.settings.*.disabled-checks", grown),
        Form("linters.settings.*.exclude*", entries_added),
        Form("linters.default default", descending("all", "standard", "fast", "none"), "standard"),
        Form("linters.exclusions.rules issues.exclude", entries_added),
        Form("run.tests tests", turned_off, True),
        Form("issues.new new disable-all fast-only", turned_on),
        Form("issues.new-from-* new-from-* enable-only", set_anew),
        Form("run.issues-exit-code issues-exit-code", _zeroed),
    ),
    valued="c config D disable E enable enable-only default timeout issues-exit-code new-from-rev build-tags",
    verbs=("run",),
)
