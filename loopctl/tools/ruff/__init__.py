"""Python's linter and formatter ruff."""

from functools import partial

from loopctl.source.languages import PYTHON
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool
from loopctl.tools import black, flake8, isort
from loopctl.tools.ruff.config import RUFF, present_code

_LIST = r"\[(?P<rules>[^\]]*)\]"
_own = partial(Directive, hint="ruff:")
_SUPPRESSIONS = (
    flake8.noqa(
        "file", rf"#\s*(?:ruff|flake8)\s*:\s*(?i:noqa)\b(?:\s*:\s*{flake8.CODES})?", place="own-line"
    ),
    flake8.noqa("line", rf"#\s*(?i:noqa)(?:\s*:\s*{flake8.CODES}|(?=\s|#|$))"),
    _own("block", rf"^#\s*ruff:\s*disable\s*{_LIST}", place="own-line", until=r"#\s*ruff:\s*enable\b"),
    _own("nearest-line", rf"#\s*ruff:\s*ignore\s*{_LIST}"),
    _own("file", rf"^#\s*ruff:\s*file-ignore\s*{_LIST}"),
    *black.SUPPRESSIONS,
    *isort.SUPPRESSIONS,
)
TOOL = Tool(
    config=(RUFF,),
    suffixes=PYTHON,
    suppressions=_SUPPRESSIONS,
    own_flags={"no-respect-gitignore": True},
    present_rule=present_code,
    separate_verbs=("format",),
    is_common_in_scripts=True,
    safe_commands=("ruff check",),
)
