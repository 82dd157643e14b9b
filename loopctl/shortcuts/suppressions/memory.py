"""Remembers what was read from a text, since the same files are compared again after every edit."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TypeVar

from loopctl.shortcuts.suppressions.syntax import Text

_Result = TypeVar("_Result")


def remembered(most: int) -> Callable[[Callable[[Text], _Result]], Callable[[Text], _Result]]:
    """Like `lru_cache`, but it keeps a digest in place of the code."""

    def decorate(read: Callable[[Text], _Result]) -> Callable[[Text], _Result]:
        kept: OrderedDict[Hashable, _Result] = OrderedDict()
        lock = threading.Lock()

        def recall(text: Text) -> _Result:
            key = text.suffix, text.loose_names, hashlib.sha256(text.code.encode(errors="replace")).digest()
            with lock:
                kept[key] = result = kept.pop(key) if key in kept else read(text)
                if len(kept) > most:
                    kept.popitem(last=False)
            return result

        return recall

    return decorate
