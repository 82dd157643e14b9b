"""Python's type checker mypy."""

from functools import partial

from loopctl.source.config.model import EVERY_PACKAGE
from loopctl.source.languages import PYTHON
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool
from loopctl.tools.mypy.config import MYPY

_FLAGS, _IS_ON = r"^# mypy: (?P<rules>.*)", r"(?=\s*(?:,|$|=\s*[Tt]rue))"
_LOOSER = r"(?:allow|no(?![-_]implicit)|ignore[-_]missing|implicit)[-_][\w-]+"
_STRICTER = r"(?:disallow|warn|check|strict)[\w-]*"
# Unlike pyright, it reads `type: ignore` only after a comment's first `#`.
_ignore = partial(Directive, tools=frozenset({"dmypy"}), hint="ignore")
_flags = partial(_ignore, "file", hint="mypy:", place="own-line")
_SUPPRESSIONS = (
    _ignore("file", r"^#\s*type:\s*ignore(?=\s*(#|$))", place="top"),
    _ignore("line", r"^#\s*type:\s*ignore(?:\s*\[(?P<rules>[^\]]*)\])?(?=\s*(#|$))"),
    _flags(r"^# mypy: .*\bignore[-_]errors(?!\s*=\s*[Ff]alse)"),
    _flags(r'^# mypy: .*\bdisable[-_]error[-_]code\s*=\s*(?P<rules>"[^"]*"|[\w-]+)'),
    _flags(_FLAGS, rule=rf"(?:^|,)\s*({_LOOSER}{_IS_ON}|{_STRICTER}(?=\s*=\s*[Ff]alse))"),
    _flags(_FLAGS, rule=rf"(?:^|,)\s*({_STRICTER}){_IS_ON}", tightens=True),
)
TOOL = Tool(
    config=(MYPY,),
    suffixes=PYTHON,
    suppressions=_SUPPRESSIONS,
    own_flags={EVERY_PACKAGE: True},
    follows_imports=True,
    is_common_in_scripts=True,
    safe_commands=("mypy",),
)
