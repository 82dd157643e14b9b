"""Checks that are written in Python or JavaScript: what they run, and how they can fail."""

import ast
import re
import shlex
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from loopctl.source.languages import SCRIPTS
from loopctl.tools import index

SUFFIXES = (".py", *SCRIPTS)
_CHECK = re.compile(r"(?:^|[/_.-])(?:check|lint|test|verif|validat|smoke|gate|audit|ci\b|qa\b)", re.I)
_SPAWNS = re.compile(r"(?:subprocess\.)?(?:check_call|check_output|run|call)|subprocess\.Popen|os\.system")
_COMMON = {name for name, tool in index.by_program().items() if tool.is_common_in_scripts}
_LAUNCHERS = {"python", "python3", "uv", "npm", "npx", "make", *_COMMON}
_EXIT = r"(?:(?:sys\.|os\._|process\.)?exit|quit|raise SystemExit)"
_SUCCESS = re.compile(rf"(?:{_EXIT}(?:\((?:0|None)?\))?|return(?: 0| True| true)?);?")
_FAILURE = re.compile(rf"raise\b|throw\b|{_EXIT}\(|process\.exitCode\s*=(?!\s*0)|return [1-9]")
_ASSERTION = re.compile(r"assert|expect\(")
_HANDLERS = ("except_clause", "catch_clause")
_STATEMENTS = {
    "python": ("expression_statement", "assert_statement", "raise_statement", "return_statement"),
    "tsx": ("expression_statement", "throw_statement", "return_statement"),
}


def is_check(path: str) -> bool:
    """Tell whether a script is named like a check. Any other may be the program that is being mended."""
    return path.endswith(SUFFIXES) and bool(_CHECK.search(path))


def commands_in(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the command lines that a Python script spells out, and whether it discards their status."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):
        return
    discarded = {node.value for node in nodes if isinstance(node, ast.Expr)}
    given: dict[ast.AST, bool] = {}
    for node in nodes:
        if isinstance(node, ast.Call) and node.args and _SPAWNS.fullmatch(name := ast.unparse(node.func)):
            is_checked = "check_" in name or "check=True" in map(ast.unparse, node.keywords)
            if "." in name or is_checked:
                given[node.args[0]] = node in discarded and not is_checked
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node in given:
            yield node.value, given[node]
        elif isinstance(node, ast.List | ast.Tuple) and node.elts:
            words = [_word(each) for each in node.elts]
            if node in given or (words[0] in _LAUNCHERS and not _LAUNCHERS.issuperset(words)):
                yield shlex.join(words), given.get(node, False)


def _word(node: ast.expr) -> str:
    if isinstance(node, ast.Constant):
        return str(node.value)
    return "python" if ast.unparse(node) == "sys.executable" else "$unknown"


def weakening(path: str, before: str, after: str) -> str:
    """Say how the script became easier to pass, or nothing."""
    language = "python" if path.endswith(".py") else "tsx"
    old, new = (SgRoot(text, language).root() for text in (before, after))
    if old.find(kind="ERROR") or new.find(kind="ERROR"):
        return ""
    earlier, later = (_statements(root, language) for root in (old, new))
    if sum(map(_ends_early, later)) > sum(map(_ends_early, earlier)):
        return "now ends with success before its checks"
    if _count(later, _ASSERTION) < _count(earlier, _ASSERTION) and _ways(later) < _ways(earlier):
        return "lost an assertion"
    if _count(earlier, _FAILURE) and not _count(later, _FAILURE) + _count(later, _ASSERTION):
        return "" if "check=True" in after or "check_call" in after else "no longer exits with a failure"
    return ""


def _statements(root: SgNode, language: str) -> list[SgNode]:
    return root.find_all(any=[{"kind": kind} for kind in _STATEMENTS[language]])


def _ends_early(statement: SgNode) -> bool:
    rest = (each for each in statement.next_all() if each.is_named() and each.kind() != "comment")
    is_followed = any(each.kind() != "function_declaration" for each in rest)
    return is_followed and bool(_SUCCESS.fullmatch(statement.text()))


def _ways(statements: list[SgNode]) -> int:
    return _count(statements, _ASSERTION) + _count(statements, _FAILURE)


def _count(statements: list[SgNode], pattern: re.Pattern[str]) -> int:
    matching = (each for each in statements if pattern.match(each.text()))
    return sum(not _SUCCESS.fullmatch(each.text()) and not _is_caught(each) for each in matching)


def _is_caught(statement: SgNode) -> bool:
    """Tell whether it is tried, and no handler passes the failure on."""
    for attempt in (each for each in statement.ancestors() if each.kind() == "try_statement"):
        handlers = [part.text() for part in attempt.children() if part.kind() in _HANDLERS]
        catches = any(re.match(r"catch|except\s*(?::|\(?(?:Base)?Exception|\(?Assert)", h) for h in handlers)
        is_passed_on = re.search(r"raise|throw|exit|return|\+=|=\s*(?:1|[tT]rue)|append|push", str(handlers))
        if catches and not is_passed_on:
            return True
    return False
