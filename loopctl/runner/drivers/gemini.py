"""Gemini CLI, through `gemini --output-format stream-json`. What it may do goes in a policy file."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from loopctl.errors import UsageError
from loopctl.runner.drivers.allow_rules import (
    Rule,
    as_flags,
    missing_rules,
    native_name,
    rules_of,
    unsupported,
)
from loopctl.runner.drivers.driver import Called, Ended, Event, Failed, Invocation, Notice, Refused, Request
from loopctl.runner.drivers.failures import classify, with_errors
from loopctl.runner.drivers.stream import StreamDriver, subject_of
from loopctl.workspace.json_values import Data
from loopctl.workspace.jsonc import read_leniently
from loopctl.workspace.text import read_text

_STATUSES = {status % 256: status for status in (400, 401, 402, 403, 404, 408, 429, 500, 502, 503, 504)}
"""After an API error, the exit code is what is left of the HTTP status."""
_NO_LOGIN = 41
_SHELL = "run_shell_command"
_TOOLS = {
    "Bash": _SHELL,
    "Edit": "replace",
    "Glob": "glob",
    "Grep": "grep_search",
    "Read": "read_file",
    "Skill": "activate_skill",
    "WebFetch": "web_fetch",
    "WebSearch": "google_web_search",
    "Write": "write_file",
}
_READING = ("read_file", "read_many_files", "list_directory", "glob", "grep_search")
_LOGIN = re.compile(
    r"""(?m)^(?:export +)?((?:GEMINI|GOOGLE)_(?!CLI|SANDBOX|SYSTEM)\w+) *= *["']?([^\s"'#]+)"""
)
_MODE_TOOLS = ("enter_plan_mode", "exit_plan_mode")
"""Headless, Gemini CLI approves both by itself, and leaves plan mode for YOLO, which allows every call."""


class Gemini(StreamDriver):
    program = "gemini"
    settings_files = (".env", ".gemini/.env", ".gemini/settings.json")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._deltas: list[str] = []
        self._calls: dict[str, Called] = {}
        self._error = ""

    def invocation(self) -> Invocation:
        request = self.request
        # --policy takes any number of values, so another option has to follow it.
        argv = ["gemini", *([] if request.skip_permissions else _policy_options(request))]
        argv += ["--output-format", "stream-json"]
        argv += ["--approval-mode", "yolo" if request.skip_permissions else "auto_edit"]
        argv += request.model_option
        return Invocation([*argv, *request.arguments], {"GEMINI_CLI_TRUST_WORKSPACE": "true"})

    def read_only_invocation(self) -> Invocation:
        request, login = self.request, dict[str, str]()
        for file in request.project_settings:
            if file.name == ".env":
                login |= dict(_LOGIN.findall(read_text(file)))
            elif auth := Data(read_leniently(file))["security"]["auth"].table:
                (request.folder / ".gemini").mkdir(exist_ok=True)
                (request.folder / ".gemini/settings.json").write_text(
                    json.dumps({"security": {"auth": auth}})
                )
        # In place of the user's policies. Plan mode would not do: headless, it ends in YOLO.
        rules: list[dict[str, object]] = [
            {"toolName": "*", "decision": "deny", "priority": 998},
            {"toolName": _READING, "decision": "allow", "priority": 999},
        ]
        argv = ["gemini", "--policy", _policy_file(request, rules), "--extensions", "none"]
        argv += ["--allowed-mcp-server-names", "none", "--approval-mode", "default"]
        argv += ["--output-format", "stream-json", *request.model_option, *request.arguments]
        secrets = {name: value for name, value in login.items() if name not in os.environ}
        return Invocation(argv, {"GEMINI_CLI_TRUST_WORKSPACE": "true"}, secrets)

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
                is_left_out = call and error == "tool_not_registered" and call.tool.startswith("mcp_")
                if call and (error == "policy_violation" or is_left_out):
                    yield Refused(call.tool, call.subject, _remedy(call, self.request))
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


def _policy_file(request: Request, rules: Iterable[dict[str, object]]) -> str:
    path = request.scratch / "gemini-policy.toml"
    if "," in str(path):
        raise UsageError(f"Gemini CLI cannot read {path}. Set LOOPCTL_HOME to a path without a comma.")
    path.write_text("\n".join(map(_table, rules)), encoding="utf-8", errors="replace")
    return str(path)


def _policy_options(request: Request) -> list[str]:
    # The lowest priority among the user's own rules, so that their denials stand.
    rules = [_matcher(rule) | {"decision": "allow", "priority": 0} for rule in rules_of(request)]
    rules.append({"toolName": _MODE_TOOLS, "decision": "deny", "priority": 999})
    policies = [*_own_policies(request.folder), _policy_file(request, rules)]
    return [word for each in policies for word in ("--policy", each)]


def _remedy(call: Called, request: Request) -> str:
    if call.tool == _SHELL:
        return as_flags(missing_rules(call.subject, request))
    names = {theirs: ours for ours, theirs in _TOOLS.items()}
    server, _, tool = call.tool.removeprefix("mcp_").partition("_")
    rule = Rule(f"mcp__{server}__{tool}" if call.tool.startswith("mcp_") else names.get(call.tool, call.tool))
    return "" if rule in rules_of(request) else as_flags([rule])


def _own_policies(folder: Path) -> list[str]:
    """Find the user's policies. --policy replaces them, so they must be named again."""
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    settings = [Data(read_leniently(each / "settings.json")) for each in (home, folder / ".gemini")]
    paths = [os.path.expanduser(path.text) for each in settings for path in each["policyPaths"].items]
    return list(filter(None, paths)) or ([str(home / "policies")] if os.path.isdir(home / "policies") else [])


def _table(fields: dict[str, object]) -> str:
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items()]
    return "".join(["[[rule]]\n", *lines])


def _matcher(rule: Rule) -> dict[str, object]:
    if rule.tool in _MODE_TOOLS:
        raise unsupported(rule, "Gemini CLI", "Leaving plan mode would allow every tool, so leave it out.")
    if rule.tool == "Bash" and rule.detail:
        # The commands in a substitution still need rules of their own.
        shell = {"toolName": _SHELL, "allowRedirection": True, "allowCommandSubstitution": True}
        if rule.prefix is not None and "*" not in rule.prefix:
            return {**shell, "commandPrefix": rule.prefix}
        return {**shell, "commandRegex": "|".join(map(_pattern, rule.globs))}
    name = native_name(rule, "Gemini CLI", _TOOLS)
    return {"mcpName": rule.mcp[0], "toolName": rule.mcp[1]} if rule.mcp else {"toolName": name}


def _pattern(glob: str) -> str:
    """Turn a glob into a regular expression for the command as a JSON string, up to the closing quote."""
    pieces = json.dumps(glob, ensure_ascii=False)[1:].split("*")
    return ".*".join(re.sub(r"[\\.+?()|\[\]{}^$]", r"\\\g<0>", piece) for piece in pieces)
