"""basedpyright, a fork of pyright. The comments that the two share are in pyright's row."""

from loopctl.source.config.model import EVERY_PACKAGE
from loopctl.source.languages import PYTHON
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool
from loopctl.tools.basedpyright.config import BASEDPYRIGHT

# Unless its settings name one of pyright's modes, it is stricter than all of them.
_LOWER_MODE = Directive(
    "file",
    r"^#\s*pyright:(?P<rules>.*)",
    hint="pyright:",
    rule=r"(?:^|,)\s*(standard)\s*(?=,|$)",
    unless=r'typeCheckingMode"?\s*[:=]\s*"(off|basic|standard|strict)"',
)
TOOL = Tool(
    config=(BASEDPYRIGHT,),
    suffixes=PYTHON,
    suppressions=(_LOWER_MODE,),
    own_flags={EVERY_PACKAGE: True},
)
