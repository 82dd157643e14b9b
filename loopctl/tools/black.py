"""black: whether it checks, and the files that it leaves out."""

from functools import partial

from loopctl.source.config.forms import Form, turned_off
from loopctl.source.config.globs import regexes
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup, deciding_layer, ignore_files
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import dashed
from loopctl.source.languages import PYTHON
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool
from loopctl.workspace.json_values import strings


def _read(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("config") or reader.nearest(run.folder, ("pyproject.toml",), "black")
    layers = [Layer(path, dashed(reader.section(path, "black") or {})), Layer(run.path, run.flags)]
    filters: list[Filter] = []
    for layer in layers:
        for key, value in layer.options.items():
            if key.endswith("exclude"):
                patterns = ("".join(each.split()).replace("/", "(?:^|/)", 1) for each in strings(value))
                filters.append(Filter(layer.path, key, regexes(patterns)))
    if not deciding_layer(layers, "exclude"):
        filters += ignore_files(reader, run, ".gitignore")
    return [Setup(layers, [*run.reach(), *filters])]


_FORMS = (Form("check", turned_off),)
_VALUED = "config exclude extend-exclude force-exclude l line-length"
_CONFIG = ConfigRules("black", PYTHON, ("pyproject.toml",), _read, _FORMS, valued=_VALUED)
_fmt = partial(Directive, when=r"\bblack\b|\bruff\s+format\b")
SUPPRESSIONS = (
    _fmt("line", r"#\s*fmt:\s?skip\b", hint="fmt:"),
    _fmt("block", r"^#\s*(?P<rules>fmt):\s?off\s*$", hint="off", place="own-line", until=r"^#\s*fmt:\s?on\b"),
)
TOOL = Tool(config=(_CONFIG,), suffixes=PYTHON, suppressions=SUPPRESSIONS)
