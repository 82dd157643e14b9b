"""clangd, for C and C++."""

from loopctl.toolkit.tool import Tool
from loopctl.tools.clangd.config import CLANGD

TOOL = Tool(config=(CLANGD,))
