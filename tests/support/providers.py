"""A scripted model behind each provider's API, on loopback. It enforces the documented rules."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "k3y-0f-the-tests-9137"
VARIABLES = {
    "deepseek": "DEEPSEEK_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "responses": "OPENAI_API_KEY",
    "gemini": "GEMINI_API_KEY",
}
SUMMARY = "The files were read."


def call(name, raw=None, **arguments):
    return {"calls": [(name, arguments if raw is None else raw)]}


def together(*replies):
    return {"calls": [each for reply in replies for each in reply["calls"]]}


def say(text):
    return {"text": text}


def error(status, message="Not now.", **headers):
    return {"status": status, "message": message, "headers": headers}


DONE = call("declare_done", summary="Finished.")


class Api:
    """A step may be a function, which is called when its turn comes."""

    def __init__(self, provider, script, *, key=KEY, most_bytes=None):
        self.provider, self.script, self.key, self.most_bytes = provider, list(script), key, most_bytes
        self.requests, self.summaries, self.violations = [], [], []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        return self

    def __exit__(self, kind, *_):
        self._server.shutdown()
        self._server.server_close()
        assert kind or (self.violations, self.script) == ([], [])

    def heard(self, number=-1):
        """The last message of one request."""
        request = self.requests[number]
        return json.dumps(
            (request.get("messages") or request.get("input") or request["contents"])[-1], ensure_ascii=False
        )

    def reply(self, request, headers, size):
        sent = [headers.get(name) for name in ("Authorization", "x-api-key", "x-goog-api-key")]
        if self.key not in sent and f"Bearer {self.key}" not in sent:
            return error(401, f"Incorrect API key provided: {sent}")
        if self.most_bytes and size > self.most_bytes:
            return error(400, _TOO_LONG[self.provider])
        if broken := next(_RULES[self.provider](request), None):
            self.violations.append(broken)
            return error(400, broken)
        if not request.get("tools"):
            self.summaries.append(request)
            return say(SUMMARY)
        self.requests.append(request)
        if not self.script:
            self.violations.append("the script has ended")
            return error(400)
        return step() if callable(step := self.script.pop(0)) else step


def _chat_rules(request):
    waiting = []
    for message in [*request["messages"], {"role": "end"}]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                yield "a tool message must answer a preceding call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            yield "tool calls must be followed by their results"
        else:
            waiting = [each["id"] for each in message.get("tool_calls", ())]


def _deepseek_rules(request):
    yield from _chat_rules(request)
    for message in request["messages"]:
        if (
            message.get("tool_calls")
            and message.get("reasoning_content") != f"On {message['tool_calls'][0]['id']}"
        ):
            yield "reasoning_content must be passed back"
    if request.get("tool_choice") not in (None, "auto", "none"):
        yield "thinking mode does not support this tool_choice"


def _responses_rules(request):
    kinds = ("function_call", "function_call_output")
    calls, outputs = (
        [item["call_id"] for item in request["input"] if item.get("type") == kind] for kind in kinds
    )
    if calls != outputs:
        yield "each function call must have one output"


def _responses(request, text, calls, tokens):
    output = [
        {
            "type": "function_call",
            "id": f"fc_{name}",
            "call_id": name,
            "name": tool,
            "arguments": _text(given),
        }
        for name, tool, given in calls
    ]
    words = [{"type": "output_text", "text": text, "annotations": []}]
    output = output or [{"type": "message", "id": "msg_1", "role": "assistant", "content": words}]
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    head = {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": request["model"],
        "status": "completed",
    }
    return head | {"output": output, "usage": usage}


def _anthropic_rules(request):
    if not request.get("max_tokens") or (request["max_tokens"] > 21_000 and not request.get("stream")):
        yield "max_tokens is required, and a high one needs streaming"
    if [request["messages"][at]["role"] for at in (0, -1)] != ["user", "user"]:
        yield "the first and last messages must be the user's"
    if json.dumps(request).count('"cache_control":') > 4:
        yield "at most 4 blocks may have cache_control"
    if "cache_control" in request:
        yield "cache_control: extra inputs are not permitted, as some gateways say"
    waiting = []
    for message in request["messages"]:
        blocks = message["content"] if isinstance(message["content"], list) else []
        if [block.get("tool_use_id") for block in blocks[: len(waiting)]] != waiting:
            yield "tool_result blocks must come first, right after their tool_use"
        if any(block["type"] == "tool_result" for block in blocks[len(waiting) :]):
            yield "a tool_result must have a tool_use"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]


def _gemini_rules(request):
    if request["contents"][0]["role"] != "user":
        yield "a function call must follow a user turn"
    waiting = 0
    for content in [*request["contents"], {"parts": []}]:
        if sum("functionResponse" in part for part in content["parts"]) != waiting:
            yield "there must be as many function responses as calls"
        calls = [part for part in content["parts"] if "functionCall" in part]
        if calls and calls[0].get("thoughtSignature") != "c2lnbmVk":
            yield "a function call is missing its thought signature"
        waiting = len(calls)


_RULES = {
    "openai": _chat_rules,
    "deepseek": _deepseek_rules,
    "responses": _responses_rules,
    "anthropic": _anthropic_rules,
    "gemini": _gemini_rules,
}
_TOO_LONG = {
    **dict.fromkeys(
        ("openai", "responses", "deepseek"), "This model's maximum context length is 8192 tokens."
    ),
    "anthropic": "prompt is too long: 250000 tokens > 200000 maximum",
    "gemini": "The input token count (1100000) exceeds the maximum number of tokens allowed (1048576).",
}
_ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _chat(request, text, calls, tokens):
    message = {"role": "assistant", "content": text}
    if calls:
        functions = ((name, {"name": tool, "arguments": _text(given)}) for name, tool, given in calls)
        message["tool_calls"] = [
            {"id": name, "type": "function", "function": each} for name, each in functions
        ]
        message |= {"reasoning_content": f"On {calls[0][0]}"} if "deepseek" in request["model"] else {}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    head = {"id": "c", "object": "chat.completion", "created": 1, "model": request["model"]}
    return head | {"choices": [choice], "usage": usage}


def _gemini(_, text, calls, tokens):
    parts = [{"functionCall": {"name": tool, "args": given}} for _, tool, given in calls] or [{"text": text}]
    parts[0] |= {"thoughtSignature": "c2lnbmVk"} if calls else {}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 10, "totalTokenCount": tokens + 10}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "gemini-3.8-flash"}


def _anthropic(request, text, calls, tokens, **cached):
    blocks = [{"type": "tool_use", "id": name, "name": tool, "input": given} for name, tool, given in calls]
    blocks, reason = blocks or [{"type": "text", "text": text}], "tool_use" if calls else "end_turn"
    usage = {"input_tokens": tokens, "output_tokens": 10, **cached}
    message = {"id": "m", "type": "message", "role": "assistant", "model": request["model"], "usage": usage}
    if not request.get("stream"):
        return message | {"content": blocks, "stop_reason": reason}
    events = [{"type": "message_start", "message": message | {"content": []}}]
    for index, block in enumerate(blocks):
        empty, delta = {"text": ""}, {"type": "text_delta", "text": text}
        if calls:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": _text(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api, data = self.server.api, self.rfile.read(int(self.headers["Content-Length"]))
        reply = api.reply(request := json.loads(data), self.headers, len(data))
        if status := reply.get("status"):
            fault = {"message": reply["message"], "type": _ERROR_TYPES.get(status, "api_error")}
            body = {"type": "error", "error": fault | ({"code": status} if api.provider == "gemini" else {})}
        else:
            names = (f"call_{len(api.requests)}_{id(api)}_{at}" for at in range(100))
            calls = [(name, *each) for name, each in zip(names, reply.get("calls", ()), strict=False)]
            write = {"anthropic": _anthropic, "gemini": _gemini, "responses": _responses}.get(
                api.provider, _chat
            )
            body = write(
                request,
                reply.get("text"),
                calls,
                reply.get("tokens", len(data) // 4),
                **reply.get("cached", {}),
            )
        self.send_response(status or 200)
        self.send_header("Content-Type", "text/event-stream" if isinstance(body, str) else "application/json")
        for name, value in reply.get("headers", {}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(_text(body).encode())

    def log_message(self, *_):
        pass


def flags(api):
    if api.provider == "responses":
        return ["--openai", "--base-url", f"{api.url}/v1/responses"]
    return [f"--{api.provider}", "--base-url", api.url]


def run_agent(box, script, *arguments, provider="deepseek", code=0, stdin="", most_bytes=None, **env):
    with Api(provider, script, most_bytes=most_bytes) as api:
        env = {VARIABLES[provider]: KEY} | env
        result = box.loopctl("agent", *arguments, *flags(api), stdin=stdin, **env)
        api.shown = result.stdout + result.stderr
        assert (result.returncode, "Traceback" in api.shown) == (code, False), (api.shown, api.violations)
    return api


def sessions(box):
    return json.loads(box.loopctl("sessions", "list", "--json").stdout)["sessions"]
