"""Any program that takes the prompt on standard input and answers on standard output."""

import os
import re
import shlex
from collections import deque
from collections.abc import Iterable

from loopctl.errors import UsageError
from loopctl.printing import without_escapes
from loopctl.runner.drivers.driver import Driver, Event, Failed, Invocation, Request, Said
from loopctl.runner.drivers.failures import exited, with_errors

_KEPT = 200_000
"""Characters of the answer, besides room for an echo of the prompt."""


class Command(Driver):
    reports_tokens = False
    reports_activity = False

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._lines = deque[str]()
        self._size = 0
        self._room = _KEPT + 2 * len(request.prompt)

    def invocation(self) -> Invocation:
        request = self.request
        if not request.command.strip():
            raise UsageError("There is no command to run. Give one with --agent-command.")
        if request.allowed_tools or request.skip_permissions:
            flag = "--allow-tool" if request.allowed_tools else "--skip-permissions"
            raise UsageError(f"{flag} has no effect on --agent-command. Put the program's own flag in it.")
        line = " ".join([request.command.strip(), *map(shlex.quote, request.arguments)])
        return Invocation(["/bin/sh", "-c", line], {"LOOPCTL_MODEL": request.model} if request.model else {})

    def read_only_invocation(self) -> Invocation:
        """Return the command as it is: only its author can say how it is kept to reading."""
        return self.invocation()

    def read(self, line: str) -> Iterable[Event]:
        self._lines.append(line[-self._room :])
        self._size += len(self._lines[-1]) + 1
        while self._size - len(self._lines[0]) > self._room + 1:
            self._size -= len(self._lines.popleft()) + 1
        return [Said(line)]

    def close(self, code: int | None, errors: str) -> Iterable[Event]:
        if code in (126, 127):
            return [Failed("other", with_errors(f"The agent command could not be run (code {code})", errors))]
        if code == os.EX_TEMPFAIL:
            return [Failed("limit", with_errors(f"The agent command is at a limit (code {code})", errors))]
        return [exited("The agent command", code, errors)] if code else []

    def messages(self) -> list[str]:
        output, prompt = without_escapes("\n".join(self._lines)), without_escapes(self.request.prompt)
        answer = _without_echo(output, prompt)[-_KEPT:].strip("\r\n")
        return [answer] if answer.strip() else []


def _without_echo(output: str, prompt: str) -> str:
    """Cut echoes of the prompt, however spaced. It names the markers, so one would read as a claim."""
    wanted = "".join(prompt.split())
    if not wanted or wanted not in (packed := "".join(output.split())):
        return output
    places = [match.start() for match in re.finditer(r"\S", output)]
    pieces: list[str] = []
    kept_from = at = 0
    while (at := packed.find(wanted, at)) >= 0:
        pieces.append(output[kept_from : places[at]])
        at += len(wanted)
        kept_from = places[at - 1] + 1
    return "\n".join([*pieces, output[kept_from:]])
