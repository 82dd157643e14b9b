"""What the shortcut detectors, the daemon and the security rules know of each language's syntax."""

from typing import NamedTuple

from loopctl.source.languages import SCRIPT_LANGUAGES


class Grammar(NamedTuple):
    functions: tuple[str, ...]
    """The kinds of node that define a function."""
    inert: str
    """Matches the start of a top-level statement that leaves a checker nothing to look at."""
    infers_types: bool = False
    """A function that declares no return type gets one from its body."""
    security_rules: str = ""
    """Its folder in `security_rules/`, if it has one."""


_SCRIPT = Grammar(
    functions=("function_declaration", "method_definition", "arrow_function", "function_expression"),
    inert=r"import\b|export\s*(type\s*)?(\*|\{[^}]*\}\s*(from\b|;?$))|;$|if\s*\(\s*(false|0)\s*\)|#!",
    infers_types=True,
    security_rules="javascript",
)
_C = Grammar(
    functions=("function_definition",),
    inert=r"#\s*(include|pragma)\b|#\s*if\s+0\b|#\s*define\s+\w+\s*$|using\s+namespace\b|;$",
)

# By ast-grep's name for the language.
GRAMMARS = {
    "python": Grammar(
        functions=("function_definition",),
        inert=r"(import|from)\s|pass$|\.\.\.$|if\s+(False|0|None|not TYPE_CHECKING)\s*:|__all__\b",
        infers_types=True,
        security_rules="python",
    ),
    "go": Grammar(
        functions=("function_declaration", "method_declaration"),
        inert=r"(package|import)\b|\s*$",
        security_rules="go",
    ),
    "rust": Grammar(
        functions=("function_item",),
        inert=r"#!?\[|(pub(\(.*?\))?\s+)?(use\s|extern\s+crate\s|mod\s+\w+\s*;)",
        security_rules="rust",
    ),
    **dict.fromkeys(SCRIPT_LANGUAGES, _SCRIPT),
    **dict.fromkeys(("c", "cpp"), _C),
}
