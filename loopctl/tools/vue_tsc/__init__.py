"""vue-tsc, and the comments that silence it in a template. Its settings and other comments are tsc's."""

from functools import partial

from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool
from loopctl.tools.typescript.config import EVERY_PROJECT, TSC

# In a script, it is taken for tsc.
_in_template = partial(Directive, tools=frozenset({"tsc"}), hint="<!--")
TOOL = Tool(
    config=(TSC,),
    suffixes=(".vue",),
    suppressions=(
        _in_template("nearest-line", r"<!--\s*@vue-(?:ignore|expect-error|skip)\b"),
        _in_template("file", r"<!--\s*@(?:skipTemplateCodegen\s+true|(?:strict|checkUnknown)\w+\s+false)"),
    ),
    own_flags=EVERY_PROJECT,
    has_warnings=False,
    safe_commands=("vue-tsc",),
)
