"""Mocha: which tests run, and what makes the run fail."""

from loopctl.source.config.forms import Form, set_anew, turned_on
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.languages import SCRIPTS
from loopctl.toolkit.tool import Tool
from loopctl.workspace.json_values import strings

_NAMES = (*(f".mocharc.{end}" for end in ("cjs", "js", "yaml", "yml", "jsonc", "json")), "package.json")


def _read(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("config") or reader.nearest(run.folder, _NAMES, "mocha")
    values = reader.section(path, "mocha") or {}
    layers = [Layer(path, values), Layer(run.path, run.flags)]
    specs = [*run.targets, *strings(values.get("spec"))] or ["test"]
    filters = [Filter(run.path if run.targets else path, "spec", globs(run.folder, specs), keeps=True)]
    for layer in layers:
        for key in ("ignore", "exclude"):
            filters.append(Filter(layer.path, key, globs(run.folder, strings(layer.options.get(key)))))
    return [Setup(layers, filters)]


_FORMS = (
    Form("g grep f fgrep", set_anew),
    Form("dry-run pass-on-failing-test-suite version help", turned_on),
)
_VALUED = "config g grep f fgrep ignore exclude r require R reporter t timeout"
_CONFIG = ConfigRules("mocha", SCRIPTS, _NAMES, _read, _FORMS, valued=_VALUED)
TOOL = Tool(config=(_CONFIG,), also_called=("_mocha",), test_family="js", safe_commands=("mocha",))
