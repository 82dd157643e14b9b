"""Reads YAML as ast-grep does: `off` and `no` are words, and a key may not be repeated."""

import json
import re
from collections.abc import Hashable
from typing import Any

import yaml

from loopctl.checks.rules.rule import CannotScan, Yaml
from loopctl.workspace.text import decode

_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "merge": r"<<",
}


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(rf"({text})\Z")) for tag, text in _SCALARS.items()]
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen: set[str] = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"the key `{key.value}` is repeated", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse(path: str, data: bytes) -> list[Yaml]:
    """Return the file's documents, less the empty ones."""
    try:
        # The trip through JSON refuses an anchor that holds itself, and makes every key a string.
        documents = json.loads(json.dumps(list(yaml.load_all(decode(data), _Loader))))
    except yaml.MarkedYAMLError as error:
        place = f"{path}:{error.problem_mark.line + 1}" if error.problem_mark else path
        raise CannotScan(place, f"not valid YAML: {error.problem}", "Correct that line") from None
    except (yaml.YAMLError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise CannotScan(path, f"not valid YAML: {error}", "Correct the file") from None
    if not all(isinstance(document, dict | None) for document in documents):
        raise CannotScan(path, "a document is not a mapping", "Write it as `key: value` lines")
    return [document for document in documents if document is not None]
