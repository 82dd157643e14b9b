"""Works out what a JavaScript or TypeScript settings file exports, without running it."""

import re
from typing import Any, cast

from ast_grep_py import SgNode, SgRoot

from loopctl.source.config.values import Code
from loopctl.source.syntax import field_text, parts
from loopctl.workspace.json_values import Table, items, table

_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "await_expression")
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_MOST_NODES = 20_000


def exported(text: str) -> Any:
    """Return what the file exports, with `Code` for what is unknown. None if it cannot be told."""
    root = SgRoot(text, "typescript").root()
    if root.find(kind="ERROR"):
        return None
    export = root.find(pattern="export default $VALUE") or root.find(pattern="module.exports = $VALUE")
    return _Evaluator(root).value(export.get_match("VALUE")) if export else None


def _merged(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        one, other = cast(Table, first), cast(Table, second)
        return one | {key: _merged(one.get(key), value) for key, value in other.items()}
    if isinstance(first, list) and isinstance(second, list):
        return [*cast(list[Any], first), *cast(list[Any], second)]
    return second


class _Evaluator:
    def __init__(self, root: SgNode) -> None:
        declarations = root.find_all(kind="variable_declarator")
        self._names = {field_text(each, "name"): each.field("value") for each in declarations}
        self._budget = _MOST_NODES

    def value(self, node: SgNode | None) -> Any:
        if node is None:
            return None
        self._budget -= 1
        if self._budget < 0:
            raise ValueError("too large")
        kind, text = node.kind(), node.text()
        if kind in _WRAPPERS:
            return self.value(next(iter(parts(node)), None))
        if kind in ("string", "template_string") and "${" not in text:
            return re.sub(r"\\(.)", r"\1", text[1:-1])
        if re.fullmatch(r"-?\d+(\.\d+)?", text):
            return float(text) if "." in text else int(text)
        if text in _CONSTANTS:
            return _CONSTANTS[text]
        if kind in ("identifier", "shorthand_property_identifier") and text in self._names:
            return self.value(self._names[text])
        if kind == "array":
            return self._list(node)
        if kind == "object":
            return self._object(node)
        if kind in _FUNCTIONS and (body := node.field("body")):
            returns = [part for part in parts(body) if part.kind() == "return_statement"]
            return self.value(next(iter(parts(returns[-1])), None) if returns else body)
        if kind == "call_expression" and (known := self._call(node)) is not None:
            return known
        return Code("".join(text.split()).replace('"', "'"))

    def _list(self, node: SgNode | None) -> list[Any]:
        values: list[Any] = []
        for part in parts(node):
            is_spread = part.kind() == "spread_element"
            values += items(self.value(parts(part)[0])) if is_spread else [self.value(part)]
        return values

    def _object(self, node: SgNode) -> Table:
        """Return an object's members. What is spread into it from elsewhere is listed under `...`."""
        values: Table = {}
        for part in parts(node):
            if part.kind() == "spread_element":
                spread = self.value(parts(part)[0])
                values |= table(spread) or {"...": [*values.get("...", []), spread]}
            elif key := part.field("key"):
                values[key.text().strip("'\"")] = self.value(part.field("value"))
            elif part.kind() == "shorthand_property_identifier":
                values[part.text()] = self.value(part)
        return values

    def _call(self, node: SgNode) -> Any:
        name = field_text(node, "function").rpartition(".")[2]
        arguments = self._list(node.field("arguments"))
        if name == "globalIgnores":
            return {"ignores": next(iter(arguments), None)}
        if name == "mergeConfig" and len(arguments) > 1:
            return _merged(table(arguments[0]), table(arguments[1]))
        if re.search(r"^define|^with|[cC]onfig", name) and arguments:
            return arguments[0] if len(arguments) == 1 else arguments
        return None
