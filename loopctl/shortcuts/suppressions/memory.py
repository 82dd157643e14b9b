"""Remembers what was read from a text, since the same files are compared again after every edit."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")
Reader = Callable[[str, str], _Result]
"""Takes a file's suffix and its text."""


def remembered(most: int) -> Callable[[Reader[_Result]], Reader[_Result]]:
    """Like `lru_cache`, but it keeps a digest in place of the text."""

    def decorate(read: Reader[_Result]) -> Reader[_Result]:
        kept: OrderedDict[tuple[str, bytes], _Result] = OrderedDict()
        lock = threading.Lock()

        def recall(suffix: str, text: str) -> _Result:
            key = suffix, hashlib.sha256(text.encode(errors="replace")).digest()
            with lock:
                kept[key] = result = kept.pop(key) if key in kept else read(suffix, text)
                if len(kept) > most:
                    kept.popitem(last=False)
            return result

        return recall

    return decorate
