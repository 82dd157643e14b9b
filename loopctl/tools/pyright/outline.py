"""The part of a Python file that pyright's findings in other files can depend on."""

import ast
import hashlib
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache

Function = ast.FunctionDef | ast.AsyncFunctionDef
# Such a comment sets the rules of inference for its whole file, wherever it stands.
SETTING = re.compile(rb"#\s*pyright:(?!\s*ignore).*")


def have_same_outline(before: bytes, after: bytes) -> bool:
    """Tell whether other files are sure to see no difference between two versions of a file."""
    return (outline := _outline(before)) is not None and outline == _outline(after)


def parsed(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, type_comments=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def private_functions(module: ast.Module) -> Iterator[tuple[Function, ast.ClassDef | None]]:
    """Yield in order each outermost function whose body no other code can depend on, with its class."""
    waiting: list[tuple[ast.AST, ast.ClassDef | None]] = [(module, None)]
    while waiting:
        node, owner = waiting.pop()
        if isinstance(node, Function):
            yield from [(node, owner)] * has_private_body(node, owner)
        elif not isinstance(node, ast.expr):
            owner = node if isinstance(node, ast.ClassDef) else owner
            waiting += reversed([(child, owner) for child in ast.iter_child_nodes(node)])


@lru_cache(maxsize=16)
def _outline(source: bytes) -> bytes | None:
    """Digest the file without its private bodies. None if it does not parse."""
    if (module := parsed(source)) is None:
        return None
    module.type_ignores = []
    for function, _ in private_functions(module):
        # An import can close a cycle, which is reported in another file.
        function.body = [n for n in ast.walk(function) if isinstance(n, ast.Import | ast.ImportFrom)]
    try:
        return hashlib.sha256(ascii((ast.dump(module), SETTING.findall(source))).encode()).digest()
    except (ValueError, RecursionError):
        return None


def has_private_body(function: Function, owner: ast.ClassDef | None) -> bool:
    """Tell whether pyright infers nothing from the body for the function's users."""
    if function.returns is None:
        return False
    # A protocol's method is abstract if it is empty, or only raises. An abstract one then cannot be called.
    may_be_abstract = bool(owner and (owner.bases or owner.keywords))
    if may_be_abstract and all(map(_does_nothing, function.body)):
        return False
    first = [*function.args.posonlyargs, *function.args.args, function.args.vararg, function.args.kwarg]
    selves = {owner.name, next((each.arg for each in first if each), "")} if owner else set[str]()
    for node in ast.walk(function):
        match node:
            case ast.Global():
                return False
            case ast.Attribute(value=ast.Name(id=name), ctx=ast.Store() | ast.Del()) if name in selves:
                return False
            case ast.Yield() | ast.YieldFrom() if isinstance(function, ast.AsyncFunctionDef):
                return False
            case ast.Raise() if may_be_abstract:
                return False
            case _:
                pass
    return True


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant() | ast.JoinedStr()):
            return True
        case _:
            return False
