"""Gemini CLI, through `gemini --output-format stream-json`."""

from collections.abc import Iterable, Iterator

from loopctl.runner.drivers.driver import Called, Ended, Event, Failed, Invocation, Notice, Refused, Request
from loopctl.runner.drivers.failures import classify, with_errors
from loopctl.runner.drivers.gemini_policy import policy_options, remedy
from loopctl.runner.drivers.stream import StreamDriver, subject_of
from loopctl.workspace.json_values import Data

_STATUSES = {status % 256: status for status in (400, 401, 402, 403, 404, 408, 429, 500, 502, 503, 504)}
"""After an API error, the exit code is what is left of the HTTP status."""
_NO_LOGIN = 41


class Gemini(StreamDriver):
    program = "gemini"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._deltas: list[str] = []
        self._calls: dict[str, Called] = {}
        self._error = ""

    def invocation(self) -> Invocation:
        request = self.request
        # --policy takes any number of values, so another option has to follow it.
        argv = ["gemini", *([] if request.skip_permissions else policy_options(request))]
        argv += ["--output-format", "stream-json"]
        argv += ["--approval-mode", "yolo" if request.skip_permissions else "auto_edit"]
        if request.model:
            argv += ["--model", request.model]
        return Invocation([*argv, *request.arguments], {"GEMINI_CLI_TRUST_WORKSPACE": "true"})

    def close(self, code: int | None, errors: str) -> Iterable[Event]:
        events = list(self._flush())
        if code == _NO_LOGIN:
            events += self._fail(Failed("account", with_errors("Gemini CLI is not logged in", errors)))
        elif self._failure and code in _STATUSES:
            message = self._failure.message
            events += self._fail(Failed(classify(_STATUSES[code], message), message))
        return [*events, *super().close(code, errors)]

    def _read(self, event: Data) -> Iterator[Event]:
        kind = event["type"].text
        if kind in ("tool_use", "tool_result", "error", "result"):
            yield from self._flush()
        match kind:
            # The prompt comes back as a message of the user's.
            case "message" if event["role"].text == "assistant":
                self._deltas.append(event["content"].text)
            case "tool_use":
                call = Called(event["tool_name"].text, subject_of(event["parameters"]))
                self._calls[event["tool_id"].text] = call
                yield call
            case "tool_result":
                call = self._calls.pop(event["tool_id"].text, None)
                error = event["error"]["type"].text
                # An MCP tool without a rule is left out, as if it did not exist.
                if call and (
                    error == "policy_violation"
                    or (error == "tool_not_registered" and call.tool.startswith("mcp_"))
                ):
                    yield Refused(call.tool, call.subject, remedy(call, self.request))
            case "error" if event["message"].text:
                self._error = event["message"].text
                yield Notice(self._error)
            case "result":
                yield from self._result(event)
            case _:
                pass

    def _result(self, event: Data) -> Iterator[Event]:
        stats = event["stats"]
        # Only the total has the thinking tokens.
        yield from self._spend(max(stats.total("total_tokens"), stats.total("input_tokens", "output_tokens")))
        if event["status"].text == "error":
            message = event["error"]["message"].text or self._error or "Gemini CLI failed."
            is_quota = "quota" in (event["error"]["type"].text + message).lower()
            yield from self._fail(Failed(classify(429 if is_quota else 0, message), message))
        yield Ended()

    def _flush(self) -> Iterator[Event]:
        text, self._deltas = "".join(self._deltas), []
        return self._say(text)
