"""Globs as ast-grep reads them. Unlike git's, they match the whole path and `*` crosses folders."""

import re

_TOKEN = re.compile(r"(?:^|(?<=[/{,]))(?:\*\*/)+|\*+|\\.|\[[!^]?.[^\]]*\]|.", re.DOTALL)


def compile_glob(glob: str, *, ignore_case: bool = False) -> re.Pattern[str]:
    """Raises ValueError if the glob is malformed."""
    parts: list[str] = []
    depth = 0
    for token in _TOKEN.findall(glob):
        depth += (token == "{") - (token == "}")
        parts.append("|" if token == "," and depth else _translate(token))
    try:
        return re.compile("".join(parts), re.DOTALL | (re.IGNORECASE if ignore_case else 0))
    except re.error:
        raise ValueError(f"the glob `{glob}` is malformed") from None


def _translate(token: str) -> str:
    if token.startswith("*"):
        return "(?:.*/)?" if token.endswith("/") else ".*"
    if token.startswith("[") and len(token) > 1:
        is_negated = token[1] in "!^"
        members = "".join(c if c == "-" else re.escape(c) for c in token[1 + is_negated : -1])
        return f"[{'^' * is_negated}{members}]"
    # An unclosed bracket or brace becomes an unbalanced group, which does not compile.
    return {"?": ".", "{": "(?:", "}": ")", "[": "("}.get(token) or re.escape(token[-1])
