"""OpenCode, through `opencode run --format json`."""

import json
import time
from collections.abc import Iterator

from loopctl.runner.drivers.driver import Called, Ended, Event, Failed, Invocation, Refused
from loopctl.runner.drivers.failures import classify
from loopctl.runner.drivers.opencode_permissions import permissions, remedy
from loopctl.runner.drivers.stream import StreamDriver, subject_of
from loopctl.workspace.json_values import Data

_REFUSALS = ("The user has specified a rule which prevents", "The user rejected permission")


class OpenCode(StreamDriver):
    program = "opencode"
    reports_cost = True

    def invocation(self) -> Invocation:
        request = self.request
        # Without a title it asks the model for one, and leaves that out of the usage.
        argv = ["opencode", "run", "--format", "json", "--title", "loopctl"]
        # It believes PWD rather than its working folder.
        env = {"PWD": str(request.folder)}
        if request.skip_permissions:
            argv += ["--auto"]
        else:
            env["OPENCODE_PERMISSION"] = json.dumps(permissions(request))
        if request.model:
            argv += ["--model", request.model]
        return Invocation([*argv, *request.arguments], env)

    def _read(self, event: Data) -> Iterator[Event]:
        part = event["part"]
        match event["type"].text:
            case "text" if part["synthetic"].value is not True:
                yield from self._say(part["text"].text)
            case "tool_use":
                call = Called(part["tool"].text, subject_of(part["state"]["input"]))
                error = part["state"]["error"]
                yield call
                if error.text.startswith(_REFUSALS):
                    yield Refused(call.tool, call.subject, remedy(call, error.text, self.request))
            case "step_finish":
                yield from self._step(part)
            case "error":
                yield from self._fail(_failure(event["error"]))
            case _:
                pass

    def _step(self, part: Data) -> Iterator[Event]:
        usage, cost = part["tokens"], part["cost"].number
        tokens = usage.total("input", "output", "reasoning") + usage["cache"].total("read", "write")
        yield from self._spend(self._spent.tokens + tokens, self._spent.cost + cost)
        if part["reason"].text == "stop":
            # It goes on after some errors, such as a full context.
            self._failure = None
            yield Ended()


def _failure(error: Data) -> Failed:
    data = error["data"]
    message = data["message"].text or error["name"].text or "OpenCode failed."
    if error["name"].text == "ProviderAuthError":
        return Failed("account", message)
    kind = classify(data["statusCode"].number, f"{message}\n{data['responseBody'].text}")
    if kind == "other" and data["isRetryable"].value is True:
        kind = "limit"
    delay = Data.parse(data["responseHeaders"]["retry-after"].text).number
    return Failed(kind, message, time.time() + delay if delay and kind == "limit" else None)
