"""The part of a Python file that pyright's findings in other files can depend on."""

import ast
import hashlib
import re
import warnings
from functools import lru_cache

_Function = ast.FunctionDef | ast.AsyncFunctionDef
# Such a comment sets the rules of inference for its whole file, wherever it stands.
_SETTING = re.compile(rb"#\s*pyright:(?!\s*ignore).*")


def have_same_outline(before: bytes, after: bytes) -> bool:
    """Tell whether other files are sure to see no difference between two versions of a file."""
    return (outline := _outline(before)) is not None and outline == _outline(after)


@lru_cache(maxsize=16)
def _outline(source: bytes) -> bytes | None:
    """Digest the file without its private bodies. None if it does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source, type_comments=True)
        module.type_ignores = []
        _drop_private_bodies(module, None)
        return hashlib.sha256(ascii((ast.dump(module), _SETTING.findall(source))).encode()).digest()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _drop_private_bodies(node: ast.AST, owner: ast.ClassDef | None) -> None:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function):
            if _has_private_body(child, owner):
                # An import can close a cycle, which is reported in another file.
                child.body = [n for n in ast.walk(child) if isinstance(n, ast.Import | ast.ImportFrom)]
        elif not isinstance(child, ast.expr):
            _drop_private_bodies(child, child if isinstance(child, ast.ClassDef) else owner)


def _has_private_body(function: _Function, owner: ast.ClassDef | None) -> bool:
    """Tell whether pyright infers nothing from the body for the function's users."""
    if function.returns is None:
        return False
    # A protocol's method is abstract if it is empty, or only raises.
    may_be_protocol = bool(owner and owner.bases)
    if may_be_protocol and all(map(_does_nothing, function.body)):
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
            case ast.Raise() if may_be_protocol:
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
