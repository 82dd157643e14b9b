"""Tells whether a task's words ask for tests to be written before the code."""

import re

_NOT_BEHAVIOUR = (
    r"(?!\s+(?:when|on|with|if|for|unless|in|to|after|gracefully|fast|closed|cleanly|loudly|safely)\b)"
)
_TESTS_FIRST = re.compile(
    rf"""
    \b(?:write|writing|add|create)\s+(?:(?:an?|the|these|new|some|one|\d+)\s+)*
        (?:failing|red),?\s+(?:[\w-]+\s+){{0,2}}(?:tests?|specs?)\b
    | \b(?:write|writing|add|create)\s+(?:[\w-]+\s+){{0,3}}tests?\s+
        (?:(?:for|of)\s[^.;\n]{{0,80}}?\sfirst(?!\s*[\w-])|first\b(?!-)|before\s+(?:\w+\s+)?(?:impl|cod))
    | (?:^|[(\[:]|\s-)[^\w\n]{{0,6}}(?:tests[ -]first\b(?!-)|test-first\b|test\ first(?!\ ?[\w-]))
    | ^[^\w\n]{{0,6}}failing\s+(?:\w+\s+)?tests?\s+for\b
    | \b(?:ensure|verify|confirm|check|make\s+sure|watch|see)\s+(?:that\s+)?
        (?:they|them|(?:(?:the|these|all|new)\s+)*tests?)\s+(?:all\s+)?fails?\b{_NOT_BEHAVIOUR}
    | \btests?\b[^.\n]{{0,120}}?\b(?:must|should|expected\s+to)\s+fail
        (?:\s+(?:first|initially|at\s+first|before|until|for\s+now)\b|\s*\))
    | \btests?\b[^\n]{{0,120}}?(?-i:\b(?:MUST|must|should|it)\ FAILS?\b){_NOT_BEHAVIOUR}
    | \btdd\W{{1,4}}red\b(?!\W+green) | \bred\s+phase\b
    | (?-i:[(\[]RED[)\]]|^[^\w\n]{{0,6}}RED\**\s?[:\u2013\u2014-])
    """,
    re.I | re.X | re.M,
)
_REFUSAL = re.compile(r"\b(?:not|don't|never|no\s+need\s+to)\s+$", re.I)


def says_tests_first(text: str) -> bool:
    text = text.replace("*", "")
    return any(
        not _REFUSAL.search(text[max(0, found.start() - 20) : found.start()])
        for found in _TESTS_FIRST.finditer(text)
    )
