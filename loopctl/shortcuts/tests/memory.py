"""A bounded cache of what was worked out from a text."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

_Value = TypeVar("_Value")


class Memory(Generic[_Value]):
    """Bounded by the length of the texts, since a count would let a few large ones fill the daemon."""

    def __init__(self, characters: int) -> None:
        self._room = characters
        self._kept: OrderedDict[bytes, tuple[int, _Value]] = OrderedDict()
        self._lock = threading.Lock()

    def recall(self, text: str, work_out: Callable[[], _Value]) -> _Value:
        key = hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key][1]
        value = work_out()
        with self._lock:
            if key not in self._kept:
                self._kept[key] = (len(text), value)
                self._room -= len(text)
            while self._room < 0:
                self._room += self._kept.popitem(last=False)[1][0]
        return value
