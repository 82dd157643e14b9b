"""Claude Code, through `claude -p --output-format stream-json`."""

import json
from collections.abc import Iterator
from urllib.parse import urlsplit

from loopctl.runner.drivers.allow_rules import Rule, added_rules, as_flags, missing_rules, rules_of
from loopctl.runner.drivers.driver import Called, Ended, Event, Failed, Invocation, Notice, Refused, Request
from loopctl.runner.drivers.failures import Kind, classify
from loopctl.runner.drivers.stream import StreamDriver, subject_of
from loopctl.workspace.json_values import Data
from loopctl.workspace.jsonc import read_leniently

_KINDS: dict[str, Kind] = {
    "authentication_failed": "account",
    "billing_error": "account",
    "rate_limit": "limit",
    "overloaded": "limit",
    "server_error": "limit",
}
_LIVE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_FINAL = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")
_LOGIN = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "model",
    "modelOverrides",
)
_WORKERS = ("agent", "workflow", "teammate")
_FREE = ("cd", "cat", "echo", "grep", "head", "ls", "pwd", "sort", "tail", "true", "wc")
"""Claude Code runs these without a rule."""


class Claude(StreamDriver):
    program = "claude"
    reports_cost = reports_cost_late = has_edit_feedback = True
    model_options = r"--(settings|setting-sources|fallback-model|effort|betas)=.*|--bare"
    settings_files = (".claude/settings.json", ".claude/settings.local.json")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._calls: dict[str, tuple[str, str]] = {}
        self._reported: set[str] = set()
        self._tokens = 0
        self._counted: dict[str, int] = {}
        self._error = ""
        self._usage_limit: Data | None = None
        self._has_subagents = False

    def invocation(self) -> Invocation:
        request = self.request
        # --allowedTools takes any number of values, so another option has to follow it.
        argv = ["claude", "-p", "--allowedTools", *map(str, rules_of(request))]
        argv += ["--output-format", "stream-json", "--verbose", "--session-id", request.session]
        argv += ["--plugin-dir", str(request.plugin)]
        if request.skip_permissions:
            argv += ["--dangerously-skip-permissions"]
        else:
            argv += ["--permission-mode", "acceptEdits"]
        return Invocation([*argv, *self._last_options()])

    def read_only_invocation(self) -> Invocation:
        # --tools decides which tools exist. --safe-mode leaves out hooks, plugins, MCP servers and memory.
        argv = ["claude", "-p", "--tools", "Read,Glob,Grep", "--permission-mode", "dontAsk", "--safe-mode"]
        argv += [
            "--strict-mcp-config",
            "--no-session-persistence",
            "--output-format",
            "stream-json",
            "--verbose",
        ]
        if settings := [Data(read_leniently(file)) for file in self.request.project_settings]:
            login = {key: each.table[key] for each in settings for key in _LOGIN if key in each.table}
            env = {name: value for each in settings for name, value in each["env"].table.items()}
            (file := self.request.scratch / "login.json").write_text(json.dumps(login | {"env": env}))
            argv += ["--settings", str(file)]
        return Invocation([*argv, *self._last_options()])

    def _last_options(self) -> list[str]:
        request, left = self.request, self.request.cost_left
        budget = [] if left is None else ["--max-budget-usd", f"{max(left, 0.0001):.4f}"]
        return [*request.model_option, *budget, *request.arguments]

    def _read(self, event: Data) -> Iterator[Event]:
        match event["type"].text, event["subtype"].text:
            case "assistant", _:
                yield from self._assistant(event)
            case "result", _:
                yield from self._result(event)
            case "user", _:
                for meta in event["tool_result_meta"].items:
                    if (decision := meta["permission_decision"])["decision"].text == "reject":
                        yield from self._refuse(meta["id"].text, decision["reason_type"].text)
            case "system", "permission_denied":
                reason, words = event["decision_reason_type"].text, event["message"].text
                yield from self._refuse(event["tool_use_id"].text, reason, words)
            case "rate_limit_event", _:
                info = event["rate_limit_info"]
                # A spent window is "rejected" even while paid extra usage serves the requests.
                is_spent = info["status"].text == "rejected" and info["isUsingOverage"].value is not True
                self._usage_limit = info if is_spent else None
            case "system", "api_retry":
                yield from self._retry(event)
            case "system", "informational" if event["content"].text:
                yield Notice(event["content"].text)
            case "system", "background_tasks_changed":
                kinds = [task["task_type"].text for task in event["tasks"].items]
                self._has_subagents = any(word in kind for kind in kinds for word in _WORKERS)
            case _:
                pass

    def _assistant(self, event: Data) -> Iterator[Event]:
        message, is_main = event["message"], not event["parent_tool_use_id"].text
        for block in message["content"].items:
            if block["type"].text == "tool_use":
                self._calls[block["id"].text] = block["name"].text, subject_of(block["input"])
        if event["is_api_error_message"].value is True or message["model"].text == "<synthetic>":
            if is_main:
                self._error = event["error"].text
            return
        for block in message["content"].items:
            if block["type"].text == "text" and is_main:
                yield from self._say(block["text"].text)
            elif block["type"].text == "tool_use":
                yield Called(block["name"].text, subject_of(block["input"]))
        # Each block comes as an event of its own, with the usage of the whole message.
        name, tokens = message["id"].text, message["usage"].total(*_LIVE)
        if (more := tokens - self._counted.get(name, 0)) > 0:
            self._counted[name] = tokens
            self._tokens += more
            yield from self._spend(self._tokens)

    def _retry(self, event: Data) -> Iterator[Event]:
        error, status = event["error"].text, event["error_status"].number
        cause = f"{error.replace('_', ' ') or 'error'} ({f'HTTP {status:.0f}' if status else 'no answer'})"
        if self._kind(error, status, "") == "account":
            yield from self._fail(Failed("account", f"Claude Code's request was rejected: {cause}."))
        else:
            yield Notice(f"Claude Code retries in {event['retry_delay_ms'].number / 1000:.0f} s: {cause}.")

    def _result(self, event: Data) -> Iterator[Event]:
        for denial in event["permission_denials"].items:
            call = denial["tool_use_id"].text
            self._calls[call] = denial["tool_name"].text, subject_of(denial["tool_input"])
            yield from self._refuse(call, "")
        if tokens := sum(Data(usage).total(*_FINAL) for usage in event["modelUsage"].table.values()):
            self._tokens = tokens
        yield from self._spend(self._tokens, event["total_cost_usd"].number)
        if event["is_error"].value is True:
            yield from self._fail(self._failure_in(event))
        elif event["is_error"].value is False:
            self._failure = None
            if not self._messages:
                yield from self._say(event["result"].text)
        self._error = ""
        if not self._has_subagents:
            yield Ended()

    def _failure_in(self, result: Data) -> Failed:
        subtype, errors = result["subtype"].text, " ".join(each.text for each in result["errors"].items)
        message = result["result"].text or errors or f"Claude Code failed ({subtype or 'no reason given'})."
        if subtype == "error_max_budget_usd":
            return Failed("budget", message)
        if subtype.startswith("error_max"):
            return Failed("other", message)
        status = result["api_error_status"].number
        kind, limit = self._kind(self._error, status, message), self._limit_behind(self._error, status)
        resets = limit["resetsAt"].number if limit else 0
        # It comes in seconds or in milliseconds.
        return Failed(kind, message, (resets / 1000 if resets > 1e11 else resets) or None)

    def _kind(self, error: str, status: float, message: str) -> Kind:
        if self._limit_behind(error, status):
            return "limit"
        return _KINDS.get(error) or classify(status, message)

    def _limit_behind(self, error: str, status: float) -> Data | None:
        """Return the usage limit that caused this error. Its reset says nothing about an outage."""
        # A subscription that has run out of extra usage too is still only waiting for its reset.
        is_refusal = error in ("rate_limit", "billing_error") or (not error and status in (0, 429))
        return self._usage_limit if is_refusal else None

    def _refuse(self, call: str, reason: str, words: str = "") -> Iterator[Refused]:
        """Report a refused call once. It shows in up to three events, and the first says most about it."""
        if call in self._calls and call not in self._reported:
            self._reported.add(call)
            tool, subject = self._calls[call]
            # No allow rule beats a hook, a deny rule or the client's own protected paths.
            is_final = reason in ("hook", "rule", "safetyCheck") or words.endswith("has been denied.")
            yield Refused(
                tool, subject, "" if is_final else as_flags(self._rules_to_allow(tool, subject, words))
            )

    def _rules_to_allow(self, tool: str, subject: str, words: str) -> list[Rule]:
        if tool == "Bash":
            # No pattern covers a line that the client cannot analyse, or a path outside the project.
            is_beyond_patterns = "can't be checked" in words or "working directories" in words
            rules = [] if is_beyond_patterns else missing_rules(subject, self.request, _FREE)
            return rules or ([] if Rule(tool) in added_rules(self.request) else [Rule(tool)])
        if tool in ("Read", "Edit", "Write", "NotebookEdit") and subject.startswith("/"):
            return [Rule("Read" if tool == "Read" else "Edit", f"/{subject}")]
        if tool == "WebFetch" and (host := _host(subject)):
            return [Rule(tool, f"domain:{host}")]
        return [Rule(tool)] if tool else []


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
