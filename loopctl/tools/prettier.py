"""Prettier: whether it checks, and the files that it ignores."""

from loopctl.source.config.forms import Form, turned_off
from loopctl.source.config.model import ConfigRules, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.languages import SCRIPTS
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.script_lint_rules import LINTED, ignore_file
from loopctl.toolkit.tool import Tool
from loopctl.workspace.paths import join


def _read(reader: Reader, run: Run) -> list[Setup]:
    ignored = ignore_file(reader, run.file("ignore-path") or join(run.folder, ".prettierignore"))
    is_checking = any(flag in run.flags for flag in ("check", "c", "list-different", "l"))
    return [Setup([Layer(run.path, {"check": is_checking})], [*run.reach(), ignored])]


_FORMS = (Form("check", turned_off),)
_CONFIG = ConfigRules("prettier", SCRIPTS, (".prettierignore",), _read, _FORMS, valued="ignore-path config")
_IGNORE = Directive("nearest-line", r"^/[/*]\s*prettier-ignore\s*(?:\*/)?$", hint="prettier-ignore")
TOOL = Tool(config=(_CONFIG,), suffixes=LINTED, suppressions=(_IGNORE,))
