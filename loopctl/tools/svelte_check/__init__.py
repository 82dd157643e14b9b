"""svelte-check, and the comment that silences a warning. Its other comments are tsc's."""

from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool
from loopctl.tools.svelte_check.config import SVELTE_CHECK
from loopctl.tools.typescript.config import EVERY_PROJECT

_IGNORE = Directive(
    "nearest-line",
    r"(?:^//|<!--)\s*svelte-ignore\s+(?P<rules>\w[\w-]*(?:[\s,]+\w[\w-]*)*)",
    hint="svelte-ignore",
    when="--fail-on-warnings",
    or_warnings=True,
)
TOOL = Tool(config=(SVELTE_CHECK,), suffixes=(".svelte",), suppressions=(_IGNORE,), own_flags=EVERY_PROJECT)
