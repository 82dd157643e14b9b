"""isort, whose comments ruff obeys too."""

from loopctl.source.languages import PYTHON
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool

SUPPRESSIONS = (
    Directive("file", r"#\s*(?P<rules>isort):\s?skip_file\b", hint="isort:"),
    Directive("line", r"#\s*(?P<rules>isort):\s?skip\b", hint="isort:"),
    Directive("block", r"#\s*(?P<rules>isort):\s?off\b", hint="isort:", until=r"#\s*isort:\s?on\b"),
)
TOOL = Tool(suffixes=PYTHON, suppressions=SUPPRESSIONS)
