"""ESLint, and the comments that silence it. oxlint obeys most of them too."""

from functools import partial

from loopctl.toolkit.directives import Directive
from loopctl.toolkit.script_lint_rules import LINTED
from loopctl.toolkit.tool import Tool
from loopctl.tools.eslint.config import ESLINT

_OPEN, _CLOSE = r"(?:^/[/*]|<!--)\s*", r"\s*(?:-->)?(?:\*/)?\Z"
_ENABLE = rf"{_OPEN}(?:es|ox)lint-enable\b"
_RULES, _SET_TO = rf"(?:\s+(?P<rules>[@\w].*?))??(?=\s+--|{_CLOSE})", r"""([@\w/-]+)["']?\s*:\s*\[?\s*["']?"""
_disable = partial(Directive, tools=frozenset({"oxlint"}), hint="lint-disable")
_configure = partial(Directive, "file", r"(?s)^/\*\s*eslint\s(?P<rules>.*)\*/", hint="eslint")
_SUPPRESSIONS = (
    _disable("next-line", rf"(?s){_OPEN}(?:es|ox)lint-disable-next-line{_RULES}"),
    _disable("line", rf"(?s){_OPEN}(?:es|ox)lint-disable-line{_RULES}"),
    Directive("block", rf"(?s)(?:^/\*|<!--)\s*eslint-disable{_RULES}", hint="eslint-disable", until=_ENABLE),
    _configure(rule=rf"{_SET_TO}(?:off|0)\b"),
    _configure(rule=rf"{_SET_TO}(?:warn|1)\b", demotes=True),
)
TOOL = Tool(config=(ESLINT,), suffixes=LINTED, suppressions=_SUPPRESSIONS, safe_commands=("eslint",))
