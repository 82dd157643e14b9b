"""pyright: its modes, rules, environments and lists of files."""

from posixpath import dirname
from typing import Any

from loopctl.model.findings import Kind
from loopctl.source.config.forms import Form, entries_added, listed, turned_off, turned_on
from loopctl.source.config.globs import FileSet, globs
from loopctl.source.config.model import (
    ADVISES,
    EVERY_PACKAGE,
    ConfigRules,
    Filter,
    Layer,
    Run,
    Setup,
    deciding_layer,
    extended,
    in_every_package,
)
from loopctl.source.config.reading import Reader
from loopctl.source.languages import PYTHON
from loopctl.tools.pyright.settings import bases
from loopctl.workspace.json_values import Table, strings, table, tables
from loopctl.workspace.paths import join

MODES = ("off", "basic", "standard", "strict")
_LEVELS = {"n": "none", "w": "warning", "e": "error"}
# Each rule's level in the four modes. Those that no mode turns on are left out.
_RULES = {
    "neee": """GeneralTypeIssues AbstractUsage ArgumentType AssertTypeFailure AssignmentType
        AttributeAccessIssue CallIssue InconsistentOverload IndexIssue InvalidTypeArguments
        NoOverloadImplementation OperatorIssue OptionalSubscript OptionalMemberAccess OptionalCall
        OptionalIterable OptionalContextManager OptionalOperand Redeclaration ReturnType
        TypedDictNotRequiredAccess PrivateImportUsage UnboundVariable Unhashable UnusedCoroutine
        UnusedExcept""",
    "nnee": """FunctionMemberAccess IncompatibleMethodOverride IncompatibleVariableOverride
        OverlappingOverload PossiblyUnboundVariable""",
    "weee": "MissingImports InvalidTypeForm UndefinedVariable",
    "wwww": "MissingModuleSource",
    "nnne": """MissingTypeStubs UnusedImport UnusedClass UnusedFunction UnusedVariable DuplicateImport
        UntypedFunctionDecorator UntypedClassDecorator UntypedBaseClass UntypedNamedTuple PrivateUsage
        TypeCommentUsage ConstantRedefinition Deprecated InconsistentConstructor UnknownParameterType
        UnknownArgumentType UnknownLambdaType UnknownVariableType UnknownMemberType MissingParameterType
        MissingTypeArgument UnnecessaryIsInstance UnnecessaryCast UnnecessaryComparison UnnecessaryContains
        InvalidStubStatement IncompleteStub MatchNotExhaustive""",
    "nwwe": """WildcardImportFromLibrary InvalidStringEscapeSequence InvalidTypeVarUse AssertAlwaysTrue
        SelfClsParameterName UnsupportedDunderAll UnusedExpression""",
}
_ON_BY_DEFAULT = "analyzeUnannotatedFunctions strictParameterNoneValue disableBytesTypePromotions"
UNDEFINED = ("reportUndefinedVariable", "reportUnboundVariable")
NAMES = ("pyrightconfig.json", "pyproject.toml")


def levels(mode: str) -> dict[str, str]:
    at = MODES.index(mode)
    return {f"report{name}": _LEVELS[row[at]] for row, names in _RULES.items() for name in names.split()}


def read(reader: Reader, run: Run, sections: tuple[str, ...] = ("pyright",)) -> list[Setup]:
    def section(file: str) -> Table | None:
        return next((found for name in sections if (found := reader.section(file, name)) is not None), None)

    given = run.file("p", "project")
    folder = given or run.folder
    # A pyrightconfig.json wins over every pyproject.toml, however far up it is.
    path = given if given in reader.paths else reader.nearest(folder, NAMES[:1])
    if (
        EVERY_PACKAGE in run.flags
        and dirname(path) != folder
        and section(own := join(folder, NAMES[1])) is not None
    ):
        path = own  # loopctl names a package's own file.
    path = path or max((reader.nearest(folder, NAMES[1:], name) for name in sections), key=len)
    chain = extended(path, section, bases)

    def files(key: str) -> tuple[str, FileSet]:
        layer = deciding_layer(chain, key) or Layer("", {key: []})
        return layer.path, globs(dirname(layer.path), strings(layer.options[key]))

    layers = list(chain)
    if owner := deciding_layer(chain, "executionEnvironments"):
        earlier = FileSet()
        for environment in tables(owner.options["executionEnvironments"]):
            root = globs(dirname(owner.path), strings(environment.get("root")))
            layers.append(Layer(owner.path, environment, root, earlier))
            earlier |= root
    layers += [Layer(files("strict")[0], {"in strict": True}, files("strict")[1]), Layer(run.path, run.flags)]
    filters = [Filter(files(key)[0], key, files(key)[1]) for key in ("exclude", "ignore")]
    source, included = files("include")
    if run.targets:
        filters += run.reach()
    else:
        home = globs(dirname(chain[-1].path) if chain else folder, ["."])
        filters.append(Filter(source, "include", included if included.patterns else home, keeps=True))
    return [Setup(layers, filters)]


def _resolve(options: Table, kinds: frozenset[Kind]) -> Table:
    mode = options.get("typeCheckingMode")
    mode = str(mode) if mode in MODES else "standard"
    return with_rules(options, kinds, mode, levels(mode))


def with_rules(options: Table, kinds: frozenset[Kind], mode: str, defaults: dict[str, str]) -> Table:
    """Return the options with `rules`: the mode, and the rules that count."""
    own = {key: _level(value) for key, value in options.items() if key.startswith("report")}
    rules = defaults | own
    if options.get("in strict"):
        rules |= {rule: level for rule, level in levels("strict").items() if level == "error"}
    if options.get(ADVISES):
        rules = {rule: rules[rule] for rule in UNDEFINED}
    counted = {*kinds, *(["warning"] if options.get("warnings") else [])}
    return {
        **options,
        "rules": (mode, sorted(rule for rule, level in rules.items() if level in counted)),
        "defineConstant": [f"{name}={value}" for name, value in table(options, "defineConstant").items()],
    }


def _level(value: object) -> str:
    return ("error" if value else "none") if isinstance(value, bool) else str(value)


def _rules_lost(old: Any, new: Any) -> str:
    lost = [rule for rule in old[1] if rule not in new[1]]
    cause = f", as `typeCheckingMode` went from {old[0]} to {new[0]}" if old[0] != new[0] else ""
    return f"no longer count {listed(lost)}{cause}" if lost else ""


_FORMS = (
    Form("rules", _rules_lost),
    Form(_ON_BY_DEFAULT, turned_off, True),
    Form("enableTypeIgnoreComments", turned_on, True),
    Form("skipunannotated", turned_on),
    Form("deprecateTypingAliases", turned_off),
    Form("defineConstant", entries_added),
)
_VALUED = "p project pythonpath pythonversion pythonplatform level venvpath v"
PYRIGHT = ConfigRules(
    "pyright",
    PYTHON,
    NAMES,
    in_every_package(read, NAMES, "pyright"),
    _FORMS,
    valued=_VALUED,
    resolve=_resolve,
)
