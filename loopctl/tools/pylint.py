"""pylint: the messages and files that its settings turn off."""

from functools import partial

from loopctl.source.config.forms import Form, grown, lowered, raised, shrunk, turned_on
from loopctl.source.config.globs import regexes
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import dashed, flattened, words
from loopctl.source.languages import PYTHON
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.python_lint_rules import BUILTINS, IDLE, excluded
from loopctl.toolkit.tool import Tool
from loopctl.workspace.json_values import table

_NAMES = ("pylintrc", ".pylintrc", "pyproject.toml")


def _read(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("rcfile") or reader.nearest(run.folder, _NAMES, climb=False)
    sections = (reader.section(path, "pylint") or {}) if path.endswith(".toml") else table(reader.value(path))
    values = dashed({key.rpartition(".")[2]: value for key, value in flattened(sections).items()})
    layers: list[Layer] = []
    filters = run.reach()
    for file, options in ((path, values), (run.path, run.flags)):
        off = words(options.get("disable")) + words(options.get("d"))
        layers.append(Layer(file, {**options, "+disable": off}))
        filters += excluded(layers[-1:], run, "ignore")
        filters.append(Filter(file, "ignore-paths", regexes(words(options.get("ignore-paths")), "^")))
        names = regexes(words(options.get("ignore-patterns")), "(?:^|/)")
        filters.append(Filter(file, "ignore-patterns", names))
    return [Setup(layers, filters)]


_FORMS = (
    Form("+disable ignored-modules ignored-classes generated-members", grown),
    BUILTINS,
    Form("enable fail-on load-plugins", shrunk),
    Form("fail-under", lowered, 10),
    Form("max-line-length", raised, 100),
    Form("max-args", raised, 5),
    Form("max-*", raised),
    Form("errors-only E", turned_on),
    IDLE,
)
_VALUED = "rcfile disable d enable fail-under fail-on ignore ignore-paths ignore-patterns max-line-length j"
_CONFIG = ConfigRules("pylint", PYTHON, _NAMES, _read, _FORMS, valued=_VALUED)
_DISABLE = r"#.*\bpylint:\s*disable(?:-msg)?\s*=\s*(?:all\b|(?P<rules>[\w\s,-]+))"
_comment = partial(Directive, hint="pylint:")
_SUPPRESSIONS = (
    _comment("file", r"#.*\bpylint:\s*(?:skip-file|disable-all)\b"),
    _comment("next-line", r"#.*\bpylint:\s*disable-next\s*=\s*(?:all\b|(?P<rules>[\w\s,-]+))"),
    _comment("line", _DISABLE, place="after-code"),
    _comment("block", _DISABLE, place="own-line", until=r"\bpylint:\s*enable\b"),
)
TOOL = Tool(config=(_CONFIG,), suffixes=PYTHON, suppressions=_SUPPRESSIONS)
