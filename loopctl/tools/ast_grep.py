"""ast-grep. `checks/rules/` scans with its rules, and `shortcuts/config/rules.py` guards them."""

from loopctl.toolkit.tool import Tool

TOOL = Tool(also_called=("sg",))
