"""Python's own test runner, which has no settings."""

from loopctl.toolkit.tool import Tool

TOOL = Tool(test_family="py", safe_commands=("unittest",))
