"""OpenCode, through `opencode run --format json`."""

import json
import os
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from loopctl.runner.drivers.allow_rules import Rule, as_flags, missing_rules, native_name, rules_of
from loopctl.runner.drivers.driver import Called, Ended, Event, Failed, Invocation, Refused, Request
from loopctl.runner.drivers.failures import classify
from loopctl.runner.drivers.stream import StreamDriver, subject_of
from loopctl.workspace.json_values import Data, table
from loopctl.workspace.jsonc import parse_leniently, read_leniently

_REFUSALS = ("The user has specified a rule which prevents", "The user rejected permission")
Permissions = dict[str, str | dict[str, str]]

_TOOLS = {
    "Agent": "task",
    "Bash": "bash",
    "Edit": "edit",
    "Glob": "glob",
    "Grep": "grep",
    "Read": "read",
    "Skill": "skill",
    "WebFetch": "webfetch",
    "WebSearch": "websearch",
    "Write": "edit",
}
_NEEDED: Permissions = {
    "read": {"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"},
    **dict.fromkeys(("glob", "grep", "edit"), "allow"),
}
_CLOSED = ("webfetch", "websearch", "external_directory", "doom_loop")
_READER = "loopctl-reader"
_SHELL = "bash*"
"""OpenCode merges these into its settings files, whose keys keep their places. A new key comes last."""


class OpenCode(StreamDriver):
    program = "opencode"
    reports_cost = True
    model_options = r"--variant=.*"
    settings_files = tuple(
        f"{folder}opencode.{kind}" for folder in ("", ".opencode/") for kind in ("json", "jsonc")
    )

    def invocation(self) -> Invocation:
        request = self.request
        # Without a title it asks the model for one, and leaves that out of the usage.
        argv = ["opencode", "run", "--format", "json", "--title", "loopctl"]
        # It believes PWD rather than its working folder.
        env = {"PWD": str(request.folder)}
        if request.skip_permissions:
            argv += ["--auto"]
        else:
            env["OPENCODE_PERMISSION"] = json.dumps(_permissions(request))
        return Invocation([*argv, *request.model_option, *request.arguments], env)

    def read_only_invocation(self) -> Invocation:
        request = self.request
        given = Data(parse_leniently(os.environ.get("OPENCODE_CONFIG_CONTENT", ""))).table
        local = [Data(read_leniently(file)).table for file in request.project_settings]
        providers = {name: it for each in (*local, given) for name, it in table(each, "provider").items()}
        settings = (
            {key: it for each in local for key, it in each.items() if key == "model"}
            | given
            | {"provider": providers}
        )
        # An agent's own rules come after the user's, and so win. Its `plan` agent leaves the shell open.
        permission = {"*": "deny", **{tool: _NEEDED[tool] for tool in ("read", "glob", "grep")}}
        settings["agent"] = {_READER: {"mode": "primary", "permission": permission}}
        argv = ["opencode", "run", "--format", "json", "--title", "loopctl", "--pure", "--agent", _READER]
        argv += [*request.model_option, *request.arguments]
        return Invocation(
            argv, {"PWD": str(request.folder)}, {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)}
        )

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
                    yield Refused(call.tool, call.subject, _remedy(call, error.text, self.request))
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


def _permissions(request: Request) -> Permissions:
    """Put what the agent may do as OpenCode's permissions, in which the last rule that matches wins."""
    own = _own_permissions(request.folder)
    # A question that nobody can answer ends the run, whereas the agent goes on after a denial.
    result = {key: _answered(value, "allow" if key in _NEEDED else "deny") for key, value in own.items()}
    result |= {key: value for key, value in _NEEDED.items() if key not in own}
    result |= {key: "deny" for key in _CLOSED if not any(fnmatchcase(key, each) for each in own)}
    commands: list[str] = []
    for rule in rules_of(request):
        if rule.tool == "Bash":
            commands += rule.globs
        else:
            name = native_name(rule, "OpenCode", _TOOLS)
            result["_".join(rule.mcp) if rule.mcp else name] = "allow"
    result.pop(_SHELL, None)
    return result | {_SHELL: _shell_rules(own, commands)}


def _remedy(call: Called, error: str, request: Request) -> str:
    rules = [Rule("external_directory")] if '"external_directory"' in error else []
    if call.tool == "bash":
        rules += missing_rules(call.subject, request, free=["cd"])
    elif call.tool and call.tool not in (*_NEEDED, "write", "apply_patch"):
        rules.append(Rule({theirs: ours for ours, theirs in _TOOLS.items()}.get(call.tool, call.tool)))
    return as_flags(rule for rule in rules if rule not in rules_of(request))


def _shell_rules(own: Permissions, commands: list[str]) -> dict[str, str]:
    """Order the shell's rules: deny all, the user's, ours, and theirs from their first specific denial."""
    theirs = [
        pair
        for key, value in own.items()
        if fnmatchcase("bash", key)
        for pair in (value.items() if isinstance(value, dict) else [("*", value)])
    ]
    denials = (at for at, (pattern, action) in enumerate(theirs) if action == "deny" and pattern != "*")
    final = [pair for pair in theirs[next(denials, len(theirs)) :] if pair[1] != "ask" and pair[0] != "*"]
    rules: dict[str, str] = {}
    for pattern, action in [("*", "deny"), *theirs, *((each, "allow") for each in commands), *final]:
        rules.pop(pattern, None)
        rules[pattern] = "allow" if action == "allow" else "deny"
    return rules


def _answered(value: str | dict[str, str], answer: str) -> str | dict[str, str]:
    """Replace each `ask`: with `answer` for the whole tool, and with a denial for particular files."""
    if isinstance(value, str):
        return answer if value == "ask" else value
    return {key: (answer if key == "*" else "deny") if each == "ask" else each for key, each in value.items()}


def _own_permissions(folder: Path) -> Permissions:
    """Read the user's permissions, merged in OpenCode's order."""
    sources = [Data(read_leniently(path))["permission"] for path in _settings_files(folder)]
    sources.append(Data(parse_leniently(os.environ.get("OPENCODE_CONFIG_CONTENT", "")))["permission"])
    sources.append(Data.parse(os.environ.get("OPENCODE_PERMISSION", "")))
    merged: Permissions = {}
    for source in sources:
        for key, value in ({"*": source.text} if source.text else source.table).items():
            patterns = {pattern: Data(action).text for pattern, action in Data(value).table.items()}
            earlier = merged.get(key)
            merged[key] = Data(value).text or (earlier if isinstance(earlier, dict) else {}) | patterns
    return merged


def _settings_files(folder: Path) -> list[Path]:
    env, names = os.environ, ("opencode.json", "opencode.jsonc")
    home = Path(env.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
    above = [folder, *folder.parents]
    top = next((at for at, each in enumerate(above) if os.path.exists(each / ".git")), len(above) - 1)
    project = [] if env.get("OPENCODE_DISABLE_PROJECT_CONFIG") in ("1", "true") else above[top::-1]
    folders = [*project, *(each / ".opencode" for each in (*project, Path.home()))]
    folders += [folder / env["OPENCODE_CONFIG_DIR"]] if env.get("OPENCODE_CONFIG_DIR") else []
    files = [home / name for name in ("config.json", *names)]
    files += [folder / env["OPENCODE_CONFIG"]] if env.get("OPENCODE_CONFIG") else []
    return files + [each / name for each in folders for name in names]
