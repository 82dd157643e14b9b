"""What the drivers of programs that print one JSON event a line have in common."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

from loopctl.loop.events import SUBJECTS
from loopctl.runner.drivers.driver import Driver, Event, Failed, Request, Said, Spent
from loopctl.runner.drivers.failures import exited
from loopctl.workspace.json_values import Data


class StreamDriver(Driver):
    program: str

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._messages: list[str] = []
        self._spent = Spent(0)
        self._failure: Failed | None = None
        """Held until the end, since the program may yet recover."""
        self._is_locked_out = False

    @abstractmethod
    def _read(self, event: Data) -> Iterable[Event]: ...

    def read(self, line: str) -> Iterable[Event]:
        return list(self._read(Data.parse(line)))

    def close(self, code: int | None, errors: str) -> Iterable[Event]:
        if self._is_locked_out:
            return []
        failure = self._failure or (exited(self.program, code, errors) if code else None)
        return [failure] if failure else []

    def messages(self) -> list[str]:
        return list(self._messages)

    def _say(self, text: str) -> Iterator[Event]:
        if text.strip():
            self._messages.append(text)
            yield Said(text)

    def _spend(self, tokens: int, cost: float = 0) -> Iterator[Event]:
        spent = Spent(max(tokens, self._spent.tokens), max(cost, self._spent.cost))
        if spent != self._spent:
            self._spent = spent
            yield spent

    def _fail(self, failure: Failed) -> Iterator[Event]:
        if failure.kind != "account":
            self._failure = failure
        elif not self._is_locked_out:
            self._is_locked_out = True
            yield failure


def subject_of(arguments: Data) -> str:
    return next(filter(None, (arguments[key].text for key in SUBJECTS)), "")
