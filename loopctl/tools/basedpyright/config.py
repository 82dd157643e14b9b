"""basedpyright's settings: pyright's, with two more modes, more rules and a baseline of accepted findings."""

from collections import Counter
from dataclasses import replace
from posixpath import dirname
from typing import Any

from loopctl.model.findings import Kind
from loopctl.source.config.forms import Form, grown, listed, turned_on
from loopctl.source.config.model import EVERY_PACKAGE, Layer, Run, Setup, deciding_layer, in_every_package
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import truth
from loopctl.tools.pyright import config as pyright
from loopctl.workspace.json_values import Table, table, tables
from loopctl.workspace.paths import join

SECTIONS = ("basedpyright", "pyright")
BASELINE = ".basedpyright/baseline.json"
_OWN_MODES = ("recommended", "all")
_LARGEST_BASELINE = 50_000_000
# How `recommended` differs from `strict`. In `all`, each is an error.
_WARNINGS = """PropertyTypeMismatch CallInDefaultInitializer ImplicitStringConcatenation UnusedCallResult
    UnnecessaryTypeIgnoreComment ImplicitOverride Any ExplicitAny IgnoreCommentWithoutRule
    PrivateLocalImportUsage UnannotatedClassAttribute InvalidAbstractMethod SelfClsDefault EmptyAbstractUsage
    MissingTypeStubs DuplicateImport UntypedFunctionDecorator UntypedClassDecorator UntypedBaseClass
    UntypedNamedTuple PrivateUsage UnknownParameterType UnknownArgumentType UnknownLambdaType
    UnknownVariableType UnknownMemberType MissingParameterType UnnecessaryIsInstance UnnecessaryCast
    UnnecessaryComparison UnnecessaryContains InvalidStubStatement IncompleteStub MatchNotExhaustive
    UnusedImport UnusedClass UnusedFunction UnusedVariable TypeCommentUsage Deprecated
    WildcardImportFromLibrary InvalidTypeVarUse UnsupportedDunderAll UnusedExpression Redeclaration
    PrivateImportUsage UnusedCoroutine Unreachable UnusedParameter"""
_ERRORS = """MissingModuleSource ImportCycles MissingSuperCall UninitializedInstanceVariable
    ImplicitRelativeImport InvalidCast UnsafeMultipleInheritance ImplicitAbstractClass"""


def _levels(mode: str) -> dict[str, str]:
    if mode not in _OWN_MODES:
        return pyright.levels(mode)
    rules = pyright.levels("strict") | {f"report{name}": "error" for name in _ERRORS.split()}
    rules |= {f"report{name}": "warning" for name in _WARNINGS.split()}
    return (
        dict.fromkeys([*rules, "reportIncompatibleUnannotatedOverride"], "error") if mode == "all" else rules
    )


def _read(reader: Reader, run: Run) -> list[Setup]:
    [setup] = pyright.read(reader, run, SECTIONS)
    files = [layer for layer in setup.layers if layer.only is None and layer.path != run.path]
    path = join(dirname(files[-1].path) if files else run.folder, BASELINE)
    if owner := deciding_layer(files, "baselineFile"):
        path = join(dirname(owner.path), str(owner.options["baselineFile"]))
    path = run.file("baselinefile") or path
    accepted = [
        (str(entry.get("code")), str(entry.get("range")), file.removeprefix("./"))
        for file, entries in table(reader.value(path, _LARGEST_BASELINE), "files").items()
        for entry in tables(entries)
    ]
    return [replace(setup, layers=[*setup.layers, Layer(path, {"baseline": accepted})])]


def _resolve(options: Table, kinds: frozenset[Kind]) -> Table:
    mode = options.get("typeCheckingMode")
    mode = str(mode) if mode in (*pyright.MODES, *_OWN_MODES) else "recommended"
    defaults = {"failOnWarnings": mode in _OWN_MODES, "enableTypeIgnoreComments": mode not in _OWN_MODES}
    options = defaults | options
    # A command fails on warnings. In loopctl's own run the criteria say what counts.
    if truth(options["failOnWarnings"]) and EVERY_PACKAGE not in options:
        options["warnings"] = True
    return pyright.with_rules(options, kinds, mode, _levels(mode))


def _baseline_grown(old: Any, new: Any) -> str:
    """Name the new entries. Their files are not compared, so that one may be moved."""
    surplus = Counter((rule, place) for rule, place, _ in new) - Counter(
        (rule, place) for rule, place, _ in old
    )
    known = set(old)
    added = [entry for entry in new if entry[:2] in surplus]
    added = [entry for entry in added if entry not in known] or added
    return f"gained {listed(f'{rule} in {file}' for rule, _, file in added)}" if added else ""


BASEDPYRIGHT = replace(
    pyright.PYRIGHT,
    name="basedpyright",
    names=(*pyright.NAMES, BASELINE),
    read=in_every_package(_read, pyright.NAMES, *SECTIONS),
    forms=(
        *pyright.PYRIGHT.forms,
        Form("baseline", _baseline_grown, ()),
        Form("allowedUntypedLibraries", grown),
        Form("writebaseline", turned_on),
    ),
    valued=f"{pyright.PYRIGHT.valued} baselinefile baselinemode",
    resolve=_resolve,
)
