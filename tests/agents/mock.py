"""A scripted model behind the wire formats of Codex, Gemini CLI and OpenCode, on loopback.

A step is words to say, a tool's name with its arguments, or a refusal, which then answers every request.
A bare HTTP status is a refusal too.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT, OUTPUT = 100, 20


@dataclass
class Refusal:
    status: int
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


class Mock:
    def __init__(self, script):
        self.script = [Refusal(step) if isinstance(step, int) else step for step in script]
        self.requests = []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def heard(self):
        return json.dumps(self.requests[-1], ensure_ascii=False)

    def step(self, request):
        self.requests.append(request)
        if not self.script:
            return "The script has ended."
        return self.script[0] if isinstance(self.script[0], Refusal) else self.script.pop(0)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = next((wire for end, wire in _WIRES.items() if end in self.path), None)
        if wire is None:
            return self.send_error(404)
        step = self.server.mock.step(request)
        if isinstance(step, Refusal):
            error = {"error": step.error or {"code": step.status, "message": "Scripted."}}
            return self._send(step.status, "application/json", json.dumps(error), step.headers.items())
        events = wire(step, f"call_{len(self.server.mock.requests)}")
        return self._send(200, "text/event-stream", "".join(f"data: {json.dumps(e)}\n\n" for e in events))

    def _send(self, status, kind, body, headers=()):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _responses(step, call):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    else:
        item = {"type": "function_call", "call_id": call, "name": step[0], "arguments": json.dumps(step[1])}
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    yield {"type": "response.created", "response": {"id": call}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": call, "usage": usage}}


def _gemini(step, _):
    if isinstance(step, str):
        yield {"candidates": [{"content": {"role": "model", "parts": [{"text": step[:-3]}]}}]}
        part = {"text": step[-3:]}
    else:
        part = {"functionCall": {"name": step[0], "args": step[1]}}
    usage = {"promptTokenCount": INPUT, "candidatesTokenCount": OUTPUT, "totalTokenCount": INPUT + OUTPUT}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage}


def _chat(step, call):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        delta = {"tool_calls": [{"index": 0, "id": call, "type": "function", "function": function}]}
        reason = "tool_calls"
    usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT}
    yield {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


_WIRES = {"/responses": _responses, ":streamGenerateContent": _gemini, "/chat/completions": _chat}
