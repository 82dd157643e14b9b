"""Codex, through `codex exec --json`. It confines commands in a sandbox, and has no allow-list."""

import contextlib
import os
import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopctl.runner.drivers.allow_rules import Rule, added_rules, as_flags, unsupported
from loopctl.runner.drivers.driver import Called, Ended, Event, Failed, Invocation, Notice, Refused
from loopctl.runner.drivers.failures import classify
from loopctl.runner.drivers.stream import StreamDriver, subject_of
from loopctl.workspace.json_values import Data, table

_NETWORK = "--agent-arg=--config=sandbox_workspace_write.network_access=true"
_NOT_FOR_READING = ("apps", "browser_use", "computer_use", "hooks", "memories", "multi_agent", "plugins")
# The usage limit, which passes by itself, speaks of credits and upgrades too.
_BILLING = re.compile(
    r"Quota exceeded|Your workspace is out of credits|You hit your spend cap"
    r"|Your API \w+ has reached its spend limit|To use Codex with your ChatGPT plan"
)


class Codex(StreamDriver):
    program = "codex"
    model_options = r"--oss|(-p|--profile|--local-provider)=.*|(-c=?|--config=)(model\w*|\w+_base_url)[.= ].*"

    def invocation(self) -> Invocation:
        request = self.request
        argv = ["codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check"]
        if request.skip_permissions:
            argv += ["--dangerously-bypass-approvals-and-sandbox"]
        else:
            argv += ["--sandbox", "workspace-write", "-c", "approval_policy=never"]
            argv += [word for rule in added_rules(request) for word in _options(rule)]
        return Invocation([*argv, *request.model_option, *request.arguments, "-"])

    def read_only_invocation(self) -> Invocation:
        request = self.request
        # It reads through its shell. A command that a rule allows would run outside the sandbox, as MCP does.
        argv = ["codex", "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"]
        settings = ["approval_policy=never", "web_search=disabled"]
        settings += (f"features.{name}=false" for name in _NOT_FOR_READING)
        settings += (f"mcp_servers.{name}.enabled=false" for name in _mcp_servers(request.arguments))
        argv += [*request.model_option, *request.arguments, "--sandbox", "read-only"]
        return Invocation([*argv, *(word for each in settings for word in ("-c", each)), "-"])

    def _read(self, event: Data) -> Iterator[Event]:
        match event["type"].text:
            case "item.started":
                yield from _calls(event["item"])
            case "item.completed":
                yield from self._completed(event["item"])
            case "error" if message := event["message"].text:
                failure = _failure(message)
                yield from self._fail(failure) if failure.kind == "account" else [Notice(message)]
            case "turn.completed":
                tokens = event["usage"].total("input_tokens", "output_tokens")
                yield from self._spend(self._spent.tokens + tokens)
                yield Ended()
            case "turn.failed":
                yield from self._fail(_failure(event["error"]["message"].text or "Codex failed."))
                yield Ended()
            case _:
                pass

    def _completed(self, item: Data) -> Iterator[Event]:
        match item["type"].text:
            case "agent_message":
                yield from self._say(item["text"].text)
            case "error" if item["message"].text:
                yield Notice(item["message"].text)
            case "web_search":
                yield Called("web_search", item["query"].text)
            case "mcp_tool_call" if "requires approval" in item["error"]["message"].text:
                for call in _calls(item):
                    yield Refused(call.tool, call.subject, as_flags([Rule(call.tool)]))
            case "command_execution":
                status, output = item["status"].text, item["aggregated_output"].text
                # At best, the sandbox leaves the command's own complaint. Often there is no event at all.
                if status == "declined" or (status == "failed" and "Read-only file system" in output):
                    remedy = "--agent-arg=--add-dir=.git" if "/.git/index.lock" in output else ""
                    yield Refused("shell", _command(item), remedy)
            case _:
                pass


def _mcp_servers(arguments: Sequence[str]) -> list[str]:
    """Name the servers in the user's settings, and in the profile that the arguments choose."""
    home, names = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex"), list[str]()
    profiles = re.findall(r"(?:^| )(?:-p|--profile)[= ](\S+)", " ".join(arguments))
    for name in ("config.toml", *(f"{profile}.config.toml" for profile in profiles)):
        with contextlib.suppress(OSError, ValueError):
            names += table(tomllib.loads((home / name).read_text()), "mcp_servers")
    return names


def _options(rule: Rule) -> list[str]:
    if rule.mcp:
        server, tool = rule.mcp
        key = "default_tools_approval_mode" if tool == "*" else f"tools.{tool}.approval_mode"
        return ["-c", f"mcp_servers.{server}.{key}=approve"]
    if rule == Rule("WebSearch"):
        return ["-c", "web_search=live"]
    if str(rule) in ("Read", "Edit", "Write", "Glob", "Grep"):
        return []
    advice = f"It runs any command, in a sandbox. {_NETWORK} opens that to the network"
    raise unsupported(rule, "Codex", f"{advice}, and --agent-arg=--add-dir=FOLDER to a folder.")


def _calls(item: Data) -> Iterator[Called]:
    if (kind := item["type"].text) == "command_execution":
        yield Called("shell", _command(item))
    elif kind == "file_change":
        yield Called("apply_patch", ", ".join(change["path"].text for change in item["changes"].items))
    elif kind == "mcp_tool_call":
        yield Called(f"mcp__{item['server'].text}__{item['tool'].text}", subject_of(item["arguments"]))
    elif kind == "collab_tool_call":
        yield Called(item["tool"].text, item["prompt"].text)


def _command(item: Data) -> str:
    """Return the command line, without the `/bin/bash -lc` around it."""
    try:
        words = shlex.split(item["command"].text)
    except ValueError:
        words = []
    return words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else item["command"].text


def _failure(message: str) -> Failed:
    """Sort a failure by its text, which is the only place where Codex gives the status."""
    if _BILLING.match(message):
        return Failed("account", message)
    status = re.search(r"\bstatus:? (\d{3})\b", message)
    return Failed(classify(int(status[1]) if status else 0, message), message)
