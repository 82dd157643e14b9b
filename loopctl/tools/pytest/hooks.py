"""Reads what a conftest.py does to the collection of tests and to their results."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

_DROPS = (
    r"\bitems(\[.*\])? = (?!sorted\(items|list\(reversed)|del items|items\.(remove|pop|clear)\("
    r"|pytest_deselected"
)
_SKIPS = r"mark\.(skip|xfail)|add_marker\('(skip|xfail)|pytest\.(skip|xfail|exit)\("
_REWRITES = r"\.(outcome|wasxfail|excinfo) = |force_result\(|force_exception\("
_ANSWERS = r"return (?!None|False|\(?yield)"
# What, in the body of each hook, keeps a test from running or from failing.
_HOOKS = {
    "pytest_collection_modifyitems": f"{_DROPS}|{_SKIPS}",
    "pytest_collection_finish": _DROPS,
    "pytest_itemcollected": _SKIPS,
    "pytest_ignore_collect": _ANSWERS,
    "pytest_pycollect_makeitem": r"return \[\]",
    "pytest_runtest_setup": _SKIPS,
    "pytest_runtest_call": rf"{_SKIPS}|{_REWRITES}|except.*:\s+(pass|return)",
    "pytest_pyfunc_call": rf"{_REWRITES}|\A(?![\s\S]*(\.obj|\.function|yield))[\s\S]*return True",
    "pytest_runtest_protocol": r"\A(?![\s\S]*runtestprotocol)[\s\S]*return True",
    "pytest_runtestloop": r"\A(?![\s\S]*runtest_protocol)[\s\S]*return True",
    "pytest_runtest_makereport": _REWRITES,
    "pytest_runtest_logreport": _REWRITES,
    "pytest_sessionfinish": r"\.(exitstatus|testsfailed) = (0|.*\.OK)|exit\(0\)",
    "pytest_unconfigure": r"exit\(0\)",
    "pytest_cmdline_main": r"return (0|.*\.OK)",
    "pytest_configure": r"option\.(keyword|markexpr|deselect|ignore\w*|collectonly)\b ?(\+?= |\.append)",
}


@lru_cache(maxsize=128)
def _nodes(text: str) -> tuple[ast.AST, ...]:
    try:
        return tuple(ast.walk(ast.parse(text))) if re.search("pytest_|collect_ignore", text) else ()
    except (SyntaxError, ValueError, RecursionError):
        return ()


def ignored(text: str) -> Iterator[str]:
    """Return the patterns that are put into `collect_ignore` and `collect_ignore_glob`."""
    for node in _nodes(text):
        is_simple = isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr)
        if is_simple and "collect_ignore" in text and ast.unparse(node).startswith("collect_ignore"):
            constants = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
            yield from (value for value in constants if isinstance(value, str))


def meddling(text: str) -> Iterator[str]:
    """Return the hooks that drop tests or rewrite results, once for each place where they do."""
    for node in _nodes(text):
        if isinstance(node, ast.FunctionDef) and (pattern := _HOOKS.get(node.name)):
            body = "\n".join(map(ast.unparse, node.body[bool(ast.get_docstring(node)) :]))
            yield from (node.name for _ in re.finditer(pattern, body))
