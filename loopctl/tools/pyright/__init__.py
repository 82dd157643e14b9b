"""Python's type checker pyright."""

from loopctl.toolkit.tool import Tool
from loopctl.tools.pyright.config import PYRIGHT

TOOL = Tool(config=(PYRIGHT,), always_counts=True, is_common_in_scripts=True, safe_commands=("pyright",))
