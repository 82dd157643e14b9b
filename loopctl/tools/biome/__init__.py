"""Biome's linter, and the comments that silence it."""

from functools import partial

from loopctl.toolkit.directives import Directive
from loopctl.toolkit.script_lint_rules import LINTED
from loopctl.toolkit.tool import Tool
from loopctl.tools.biome.config import BIOME

_START, _RULES = r"(?m)(?:^[\s/*]*|<!--\s*)biome-ignore", r"\s+(?P<rules>[^:\n]+):"
_ignore = partial(Directive, hint="biome-ignore", by_prefix=True)
TOOL = Tool(
    config=(BIOME,),
    suffixes=(*LINTED, ".css"),
    comment_mark="/*",
    suppressions=(
        _ignore("file", f"{_START}-all{_RULES}"),
        _ignore("block", f"{_START}-start{_RULES}", until=r"biome-ignore-end\b"),
        _ignore("next-line", f"{_START}{_RULES}"),
    ),
    own_flags={"verb lint": True},
)
