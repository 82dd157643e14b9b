"""flake8: the rules and files that its settings select."""

from functools import partial

from loopctl.source.config.forms import Form, raised
from loopctl.source.config.model import ConfigRules, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import dashed
from loopctl.source.languages import PYTHON
from loopctl.toolkit import python_lint_rules as lint
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool

_NAMES = ("setup.cfg", "tox.ini", ".flake8")


def _read(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("config") or reader.nearest(run.folder, _NAMES, "flake8", climb=False)
    stating = [Layer(path, dashed(reader.section(path, "flake8") or {})), Layer(run.path, run.flags)]
    values = {"select": "ALL", "ignore": "E121 E123 E126 E226 E24 E704 W503 W504"}
    values |= stating[0].options | stating[1].options
    layers = [*stating, lint.selecting(path or run.path, values)]
    layers += lint.excused(path or run.path, run.folder, values.get("per-file-ignores"))
    return [Setup(layers, [*run.reach(), *lint.excluded(stating, run, "exclude", "extend-exclude")])]


_FORMS = (
    Form("+rules", lint.deselected),
    Form("max-line-length", raised, 79),
    Form("max-complexity", raised),
    lint.BUILTINS,
    lint.IDLE,
)
_VALUED = f"{lint.SELECTORS} max-line-length max-complexity format"
_CONFIG = ConfigRules("flake8", PYTHON, _NAMES, _read, _FORMS, valued=_VALUED)
CODES = r"(?P<rules>(?:[A-Z]+[0-9]+[,\s]*)+)"
noqa = partial(Directive, hint="noqa", rule="[A-Z]+[0-9]+")
_SUPPRESSIONS = (
    Directive("file", r"(?i)^# flake8[:=]\s*noqa(?!:\s?[A-Z]+[0-9])", hint="noqa", place="own-line"),
    noqa("line", rf"(?i)# noqa(?::\s?{CODES})?", by_prefix=True),
)
TOOL = Tool(config=(_CONFIG,), suffixes=PYTHON, suppressions=_SUPPRESSIONS, is_common_in_scripts=True)
