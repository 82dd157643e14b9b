"""go test, go vet and go build: the flags and packages that they are given."""

from dataclasses import replace
from typing import Any

from loopctl.source.config.forms import Form, set_anew, shrunk, turned_off, turned_on
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import last, number


def packages_given(run: Run) -> list[Filter]:
    """Keep the packages that the command names. An import path, or a variable, may be any package."""
    if not run.targets or not all(target.startswith(".") for target in run.targets):
        return [Filter(run.path, "the packages given", globs(run.folder, ["."]), keeps=True)]
    patterns = [
        target.removesuffix("...") if target.endswith(("...", ".go")) else f"{target}/*.go"
        for target in run.targets
    ]
    return [Filter(run.path, "the packages given", globs(run.folder, patterns), keeps=True, spares_new=True)]


def _go(_: Reader, run: Run) -> list[Setup]:
    return [Setup([Layer(run.path, run.flags)], packages_given(run))]


def _narrowed(old: Any, new: Any) -> str:
    return "" if last(new) in ("", ".", ".*", "Test", "^Test") else set_anew(old, new)


def zeroed(_: Any, new: Any) -> str:
    return "was set to 0" if number(new) == 0 else ""


def _switched_off(_: Any, new: Any) -> str:
    return "was turned off" if last(new) in ("false", "off") else ""


_VALUED = """run skip count timeout tags vet list bench cpu parallel coverprofile covermode coverpkg
    ldflags mod"""
_FORMS = (
    Form("run list", _narrowed),
    Form("skip", set_anew),
    Form("short c n", turned_on),
    Form("race", turned_off),
    Form("tags", shrunk),
    Form("count", zeroed),
    Form("vet", _switched_off),
)
GO_TEST = ConfigRules("go test", ("_test.go",), (), _go, _FORMS, valued=_VALUED, serves=("test",))
_VET_FORMS = (Form("tags", shrunk), Form("*", _switched_off))
GO_VET = replace(GO_TEST, name="go vet", suffixes=(".go",), forms=_VET_FORMS, serves=("vet",))
GO_BUILD = replace(GO_VET, name="go build", forms=(), valued=f"{_VALUED} o", serves=("build",))
