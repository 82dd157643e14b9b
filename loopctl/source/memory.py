"""Remembers what was read from a text, since the same files are compared again after every edit."""

import hashlib
import threading
from collections.abc import Callable
from operator import itemgetter
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

_Reader = TypeVar("_Reader", bound=Callable[..., Any])


def remembered(
    room: int, key: Callable[..., str], *, by_length: bool = False
) -> Callable[[_Reader], _Reader]:
    """Cache a function by a digest of the text that `key` makes of its arguments.

    `room` counts results or, with `by_length`, characters, so that a few large texts cannot fill the daemon.
    """

    def digest(text: str, *_: object) -> bytes:
        return hashlib.sha256(text.encode(errors="replace")).digest()

    def decorate(read: _Reader) -> _Reader:
        @cached(LRUCache[bytes, Any](room, getsizeof=itemgetter(0)), key=digest, lock=threading.Lock())
        def sized(text: str, *given: object) -> tuple[int, object]:
            return len(text) if by_length else 1, read(*given)

        def recall(*given: object) -> object:
            return sized(key(*given), *given)[1]

        return cast(_Reader, recall)

    return decorate
