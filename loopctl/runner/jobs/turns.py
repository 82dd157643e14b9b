"""Bounds how many jobs run their checks at once, and lets one land at a time."""

import os
import time
from pathlib import Path
from typing import BinaryIO

from loopctl.settings.values import MOST_JOBS
from loopctl.workspace.locks import lock

_POLL_SECONDS = 0.02
_LANDING = 0


def most_at_once() -> int:
    """Return how many jobs may be measured at once: by default, one for every two cores."""
    if (given := os.environ.get("LOOPCTL_CHECKS_AT_ONCE", "")).isdecimal():
        return min(max(1, int(given)), MOST_JOBS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) // 2)


class Turns:
    """A job's place at the checks. One of the places is also the right to land."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._place = folder, -1
        self._held: BinaryIO | None = None

    @property
    def may_land(self) -> bool:
        return self._place == _LANDING

    def take(self, *, means_to_land: bool) -> None:
        """Wait for any place. Work that is judged in the landing's place need not be measured again."""
        if not self._held:
            places = list(range(most_at_once()))
            with lock(self._folder / "queue.lock"):
                self._wait_for(places if means_to_land else places[::-1])

    def take_for_landing(self) -> None:
        if not self.may_land:
            self.give_back()
            self._wait_for([_LANDING])

    def give_back(self) -> None:
        if self._held:
            self._held.close()
        self._held, self._place = None, -1

    def _wait_for(self, places: list[int]) -> None:
        while True:
            for place in places:
                try:
                    self._held, self._place = lock(self._folder / f"checks-{place}.lock", 0), place
                except TimeoutError:
                    continue
                return
            time.sleep(_POLL_SECONDS)
