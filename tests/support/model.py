"""A scripted model behind the Anthropic Messages API, on loopback: the end-to-end tests' only fake."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The client's estimate of a context that is about to overflow, which makes it compact.
NEARLY_FULL = 990_000
# The client lists this among its tools, and it does nothing.
PLACEHOLDER = "DeferredToolPlaceholder"
REVIEWER, ACCEPT = "You review a change that another agent has made", "<loopctl:accept />"


def text(*blocks, tokens=100):
    return {"blocks": [{"type": "text", "text": block} for block in blocks], "tokens": tokens}


def tool(name, tokens=100, **arguments):
    return {"blocks": [{"type": "tool_use", "name": name, "input": arguments}], "tokens": tokens}


def shell(command, **options):
    return tool("Bash", command=command, **options)


def refusal(status, kind, **headers):
    return {"status": status, "headers": headers, "error": {"type": kind, "message": "Not now."}}


class Model:
    """Plays `script` to the main agent, and `side_scripts[word]` to a subagent whose prompt has that word.

    A step may be a function, which is called when its turn comes and returns the reply.
    loopctl's reviewer accepts, unless it has a script under the word REVIEWER.
    """

    def __init__(self, script, side_scripts=None):
        self.script = list(script)
        self.side_scripts = {word: list(steps) for word, steps in (side_scripts or {}).items()}
        self.requests = []
        self.side_requests = []
        self.overrun = 0
        self._count = 0
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def heard(self, number=None):
        """All that the main agent was sent, or only what was new in one request."""
        if number is None:
            return _words(self.requests[-1]["messages"]) if self.requests else ""
        return _words(_since_last_reply(self.requests[number]["messages"]))

    def side_heard(self):
        return _words(self.side_requests[-1]["messages"])

    def reply(self, request):
        with self._lock:
            self._count += 1
            number, step = self._count, self._next_step(request)
        return number, step() if callable(step) else step

    def _next_step(self, request):
        if not request.get("tools"):
            return text("ok")
        news = _words(_since_last_reply(request["messages"]))
        if "<summary>" in news and "<task-notification>" not in news:
            return text("<summary>Some work was done.</summary>")
        for word, steps in self.side_scripts.items():
            if word in _words(request["messages"][0]):
                self.side_requests.append(request)
                return steps.pop(0)
        if REVIEWER in _words(request["messages"][0]):
            return text(ACCEPT)
        self.requests.append(request)
        if not self.script:
            self.overrun += 1
            return text("The script has ended.")
        return self.script.pop(0)


class CrewModel(Model):
    """Plays each job's agents the script of their task, and notes what they ask. The reviewer accepts.

    A step that is a function is given the request.
    """

    def __init__(self, **scripts):
        super().__init__([])
        self.scripts = {task: iter(steps) for task, steps in scripts.items()}
        self.by_task = {task: [] for task in scripts}
        self.reviews = 0

    def news(self, task):
        """What was new in each of the task's requests."""
        return [_words(_since_last_reply(request["messages"])) for request in self.by_task[task]]

    def openings(self, task):
        """The first request of each of the task's agents."""
        return [r for r in self.by_task[task] if all(m["role"] != "assistant" for m in r["messages"])]

    def _next_step(self, request):
        prompt = _words(request["messages"][0])
        if not request.get("tools") or REVIEWER in prompt:
            self.reviews += REVIEWER in prompt
            return super()._next_step(request)
        task = re.search(r"Your task, and no other.*\n +- (\w+)", prompt)[1]
        self.by_task[task].append(request)
        if (step := next(self.scripts[task], None)) is None:
            self.overrun += 1
            return text("The script has ended.")
        return (lambda: step(request)) if callable(step) else step


def _since_last_reply(messages):
    replies = [number for number, message in enumerate(messages) if message["role"] == "assistant"]
    return messages[replies[-1] + 1 :] if replies else messages


def _words(value):
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(_words, value)) if isinstance(value, list) else str(value)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            return self.send_error(404)
        number, reply = self.server.model.reply(request)
        self.send_response(reply.get("status", 200))
        self.send_header("Content-Type", "application/json" if "error" in reply else "text/event-stream")
        for name, value in reply.get("headers", {}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if "error" in reply:
            return self.wfile.write(json.dumps({"type": "error", "error": reply["error"]}).encode())
        for kind, fields in _stream(reply, number, request["model"]):
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def _stream(reply, number, model):
    usage = {"input_tokens": reply["tokens"], "output_tokens": 10}
    message = {"id": f"msg_{id(reply)}_{number}", "type": "message", "role": "assistant", "model": model}
    yield "message_start", {"message": message | {"content": [], "usage": usage}}
    for index, block in enumerate(reply["blocks"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"id": f"toolu_{id(reply)}_{number}_{index}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield "content_block_start", {"index": index, "content_block": block | empty}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    reason = "tool_use" if reply["blocks"][-1]["type"] == "tool_use" else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}
