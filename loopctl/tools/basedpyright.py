"""basedpyright, whose settings are pyright's."""

from dataclasses import replace

from loopctl.toolkit.tool import Tool
from loopctl.tools.pyright.config import PYRIGHT

TOOL = Tool(config=(replace(PYRIGHT, name="basedpyright"),))
