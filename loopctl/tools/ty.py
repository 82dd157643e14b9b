"""ty: its rules and files, in ty.toml, pyproject.toml or on the command line."""

from posixpath import dirname

from loopctl.model.findings import Kind
from loopctl.source.config.forms import Form, grown, silenced, turned_off, turned_on
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import flattened, truth, words
from loopctl.source.languages import PYTHON
from loopctl.workspace.json_values import Table, strings, table, tables

_NAMES = ("ty.toml", "pyproject.toml")
# The defaults of ty 1.5, by the start of a rule's name. Any other rule is an error.
_IGNORED = """blanket-ignore-comment disjoint-cast division-by-zero dynamic-function-decorator-return
    invalid-legacy-positional-parameter mismatched-enum mismatched-namedtuple mismatched-sentinel
    missing-direct-dependency missing-override-decorator missing-type-argument non-exhaustive-match
    possibly-missing-attribute possibly-missing-import possibly-unresolved-reference
    redundant-condition-strict truthiness-test-of-none-union unsound- unsupported-dynamic-base"""
_WARNED = """ambiguous-protocol-member deprecated experimental-syntax ineffective-final
    invalid-ignore-comment invalid-enum-member-annotation invalid-named-tuple-override mismatched-
    possibly-missing- pydantic-discarded redundant- renamed-rule single-overload
    subclass-of-dataclass-with-order suspicious-type-is truthiness-test undefined-reveal unknown-rule
    unresolved-global unsupported-base unused- useless-overload-body"""


def _read(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("config-file") or reader.nearest(run.file("project") or run.folder, _NAMES, "ty")
    values, home = reader.section(path, "ty") or {}, dirname(path)
    layers = [Layer(path, flattened(values))]
    for override in tables(values.get("overrides")):
        files = globs(home, strings(override.get("include")) or ["."])
        layers.append(Layer(path, flattened(override), files, globs(home, strings(override.get("exclude")))))
    levels = {
        f"rules.{rule}": level
        for level in ("error", "warn", "ignore")
        for rule in words(run.flags.get(level))
    }
    filters = [
        *run.reach(),
        Filter(path, "src.exclude", globs(home, strings(table(values, "src").get("exclude")))),
        Filter(run.path, "exclude", globs(run.folder, strings(run.flags.get("exclude")), anywhere=True)),
    ]
    if included := strings(table(values, "src").get("include")):
        filters.append(Filter(path, "src.include", globs(home, included), keeps=True))
    return [Setup([*layers, Layer(run.path, run.flags | levels)], filters)]


def _default(rule: str) -> str:
    if rule.startswith(tuple(_IGNORED.split())):
        return "ignore"
    return "warn" if rule.startswith(tuple(_WARNED.split())) else "error"


def _resolve(options: Table, kinds: frozenset[Kind]) -> Table:
    """Keeps the rules that count differently than by default."""
    is_strict = "warning" in kinds or any(
        truth(options.get(key)) for key in ("error-on-warning", "terminal.error-on-warning")
    )
    counted = ("error", "warn") if is_strict else ("error",)
    resolved = {key: value for key, value in options.items() if not key.startswith("rules.")}
    for key in options.keys() - resolved.keys():
        counts = options[key] in counted
        if key == "rules.all" or counts != (_default(key.removeprefix("rules.")) in counted):
            resolved[key] = counts
    return resolved


TY = ConfigRules(
    "ty",
    PYTHON,
    _NAMES,
    _read,
    (
        Form("rules.*", silenced),
        Form("analysis.allowed-unresolved-imports analysis.replace-imports-with-any", grown),
        Form("analysis.respect-type-ignore-comments", turned_on, True),
        Form("error-on-warning terminal.error-on-warning", turned_off),
        Form("exit-zero", turned_on),
    ),
    valued="error warn ignore exclude config-file project python python-version output-format",
    verbs=("check",),
    resolve=_resolve,
)
