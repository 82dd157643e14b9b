"""One row for each language: how it writes functions, placeholders, error handlers and branches."""

from collections.abc import Mapping
from typing import NamedTuple

from loopctl.source.languages import SCRIPT_LANGUAGES, language_of


class Dialect(NamedTuple):
    """The patterns are regular expressions, and the kinds are those of ast-grep's nodes."""

    family: str
    """Files of one family can call each other."""
    defines: str
    """Found in the first line of every function with a name."""
    owners: tuple[str, ...]
    """The kinds of node that hold methods."""
    public: str
    """Matches the declaration of a function that other modules may call."""
    raises: tuple[str, ...]
    """The kinds of node that raise an error, among others."""
    handler: tuple[str, str]
    """The kind of node that handles an error, and what it starts with."""
    discards: Mapping[str, str]
    """By kind, a node that drops the error of its group `code`."""
    branches: Mapping[str, tuple[str, str]]
    """By kind, the fields of a branch's condition and outcome. An empty one is its first or last child."""
    public_method: str = ""
    """As `public`, where methods follow another rule."""
    exports: str = ""
    """Its group lists names that are public whatever their declarations say."""
    comments: tuple[str, ...] = ("comment",)
    string: str = "string"
    declaration_files: tuple[str, ...] = ()
    """The suffixes of files whose functions have no bodies."""


_SCRIPT = Dialect(
    family="script",
    defines=r"\bfunction\b|=>|\bexports?\b|^(?!(?:if|for|while|switch)\b)[\w *]+[(<].*[{(]$",
    owners=("class_declaration", "abstract_class_declaration", "class", "object"),
    public=r"export\b|(?:module\.)?exports\.",
    public_method=r"(?!private\b|protected\b|(?:\w+ )*[#_])",
    exports=r"export(?:s\s*=)?\s*\{([^}]*)\}",
    raises=("throw_statement",),
    handler=("catch_clause", "^catch"),
    discards={
        "call_expression": r"(?P<code>.*?)\s*\.catch\(\s*(?:\(?\w*\)?\s*=>|function\s*\(\w*\))\s*"
        r"""(?:\(?\{\s*\}\)?|null|undefined|false|0|\[\]|""|'')\s*\)$"""
    },
    branches={
        "if_statement": ("condition", "consequence"),
        "ternary_expression": ("condition", "consequence"),
        "switch_case": ("value", "body"),
        "pair": ("key", "value"),
    },
    declaration_files=(".d.ts", ".d.mts", ".d.cts"),
)

_DIALECTS = {
    "python": Dialect(
        family="python",
        defines=r"\bdef\s",
        owners=("class_definition",),
        public=r"(?:async\s+)?def\s+[^\W_]",
        raises=("raise_statement",),
        handler=("except_clause", "^except"),
        discards={"with_statement": r"with\s+(?:\w+\.)?suppress\((?P<caught>[^)]*)\):(?P<code>.*)"},
        branches={
            "if_statement": ("condition", "consequence"),
            "elif_clause": ("condition", "consequence"),
            "conditional_expression": ("condition", "consequence"),
            "case_clause": ("", "consequence"),
            "pair": ("key", "value"),
        },
        declaration_files=(".pyi", ".bzl", ".bazel"),
    ),
    "go": Dialect(
        family="go",
        defines=r"\bfunc\b",
        owners=(),
        public=r"func\s*(?:\((?:\w+\s+)?\*?[A-Z][^)]*\)\s*)?[A-Z]",
        raises=("expression_statement",),
        handler=("if_statement", r"^if [^{]*\berr != nil \{"),
        discards=dict.fromkeys(
            ("assignment_statement", "short_var_declaration"),
            r"(?:[\w.]+,\s*)*_\s*:?=\s*(?P<code>[\w.]+\(.*)",
        ),
        branches={
            "if_statement": ("condition", "consequence"),
            "expression_case": ("value", ""),
            "keyed_element": ("", ""),
        },
        string="interpreted_string_literal",
    ),
    "rust": Dialect(
        family="rust",
        defines=r"\bfn\s",
        owners=("impl_item", "trait_item"),
        public=r"pub\s",
        raises=("macro_invocation",),
        handler=("match_arm", r"^Err\(\w+\)\s*=>"),
        discards={
            "let_declaration": r"let\s+_\s*=\s*(?P<code>.*\));",
            "expression_statement": r"(?P<code>.*?)\s*\.ok\(\);",
            "call_expression": r"""(?P<code>.*?\))\s*\.unwrap_or(?:_default\(|\((?:0(?:\.0)?|false|""))\)$""",
        },
        branches={"if_expression": ("condition", "consequence"), "match_arm": ("pattern", "value")},
        comments=("line_comment", "block_comment"),
        string="string_literal",
    ),
    **dict.fromkeys(SCRIPT_LANGUAGES, _SCRIPT),
}


def dialect_of(path: str) -> Dialect | None:
    dialect = _DIALECTS.get(language_of(path) or "")
    return None if dialect is None or path.endswith(dialect.declaration_files) else dialect
