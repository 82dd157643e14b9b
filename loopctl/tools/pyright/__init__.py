"""Python's type checker pyright."""

from functools import partial

from loopctl.source.config.model import EVERY_PACKAGE
from loopctl.source.languages import PYTHON
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool
from loopctl.tools.pyright.config import PYRIGHT, UNDEFINED

_ITEM, _MODE = r"(?:^|,)\s*{}\s*(?=,|$)", r'typeCheckingMode"?\s*[:=]\s*"{}"'
_comment = partial(Directive, tools=frozenset({"basedpyright"}), hint="pyright:")
_setting = partial(_comment, "file", r"^#\s*pyright:(?P<rules>.*)")
_SUPPRESSIONS = (
    _comment("line", r"#[ \t]*pyright:[ \t]*ignore(?:[ \t]*\[(?P<rules>[^\]]*)\]|(?=[ \t]|$))"),
    _setting(rule=_ITEM.format("(basic)"), unless=_MODE.format("off")),
    _setting(rule=_ITEM.format("(standard)"), when=r'"strict"|report\w+"?\s*[:=]\s*(true|"error"|"warning")'),
    _setting(rule=_ITEM.format(r"(\w+)\s*=\s*(?:false|none|information)")),
    _setting(rule=_ITEM.format(r"(\w+)\s*=\s*warning"), demotes=True),
    _setting(rule=_ITEM.format("(strict)"), unless=_MODE.format("strict"), tightens=True),
    _setting(rule=_ITEM.format(r"(\w+)\s*=\s*(?:true|error)"), tightens=True),
)
TOOL = Tool(
    config=(PYRIGHT,),
    suffixes=PYTHON,
    suppressions=_SUPPRESSIONS,
    own_flags={EVERY_PACKAGE: True},
    fatal_rules=UNDEFINED,
    always_counts=True,
    is_common_in_scripts=True,
    safe_commands=("pyright",),
)
