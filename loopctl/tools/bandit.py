"""bandit: the tests and files that its settings skip."""

from loopctl.source.config.forms import Form, grown, turned_on
from loopctl.source.config.model import ConfigRules, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import words
from loopctl.source.languages import PYTHON
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.python_lint_rules import IDLE, excluded
from loopctl.toolkit.tool import Tool
from loopctl.workspace.paths import join


def _read(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("c", "configfile", "ini") or join(run.folder, ".bandit")
    layers = [Layer(path, reader.section(path, "bandit") or {}), Layer(run.path, run.flags)]
    skipped = [
        Layer(each.path, {"+skips": [w for k in ("skips", "skip", "s") for w in words(each.options.get(k))]})
        for each in layers
    ]
    filters = [*run.reach(), *excluded(layers, run, "exclude_dirs", "exclude", "x")]
    return [Setup([*layers, *skipped], filters)]


_FORMS = (Form("+skips severity-level confidence-level", grown), Form("ll lll ii iii", turned_on), IDLE)
_VALUED = "c configfile ini s skip x exclude f severity-level confidence-level"
_CONFIG = ConfigRules("bandit", PYTHON, (".bandit", "pyproject.toml"), _read, _FORMS, valued=_VALUED)

TOOL = Tool(
    config=(_CONFIG,),
    suffixes=PYTHON,
    suppressions=(Directive("line", r"#\s*nosec:?\s*(?P<rules>(?:B\d+[,\s]*)+)?", hint="nosec"),),
)
