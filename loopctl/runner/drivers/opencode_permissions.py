"""Puts what the agent may do as OpenCode's permissions, in which the last rule that matches wins."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from loopctl.runner.drivers.allowing import Rule, flags, lacking, rules_of, unsupported
from loopctl.runner.drivers.driver import Called, Request
from loopctl.workspace.json_values import Data
from loopctl.workspace.jsonc import parse_leniently, read_leniently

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
_SHELL = "bash*"
"""OpenCode merges these into its settings files, whose keys keep their places. A new key comes last."""


def permissions(request: Request) -> Permissions:
    own = _own(request.folder)
    # A question that nobody can answer ends the run, whereas the agent goes on after a denial.
    result = {key: _answered(value, "allow" if key in _NEEDED else "deny") for key, value in own.items()}
    result |= {key: value for key, value in _NEEDED.items() if key not in own}
    result |= {key: "deny" for key in _CLOSED if not any(fnmatchcase(key, each) for each in own)}
    commands: list[str] = []
    for rule in rules_of(request):
        if rule.tool == "Bash":
            commands += rule.globs
        else:
            result[_key(rule)] = "allow"
    result.pop(_SHELL, None)
    return result | {_SHELL: _shell(own, commands)}


def remedy(call: Called, error: str, request: Request) -> str:
    rules = [Rule("external_directory")] if '"external_directory"' in error else []
    if call.tool == "bash":
        rules += lacking(call.subject, request, free=["cd"])
    elif call.tool and call.tool not in (*_NEEDED, "write", "apply_patch"):
        rules.append(Rule({theirs: ours for ours, theirs in _TOOLS.items()}.get(call.tool, call.tool)))
    return flags(rule for rule in rules if rule not in rules_of(request))


def _shell(own: Permissions, commands: list[str]) -> dict[str, str]:
    """Nothing, then the user's rules, then ours, and then the user's from their first specific denial on."""
    theirs = [
        pair
        for key, value in own.items()
        if fnmatchcase("bash", key)
        for pair in (value.items() if isinstance(value, dict) else [("*", value)])
    ]
    denials = (at for at, (pattern, action) in enumerate(theirs) if action == "deny" and pattern != "*")
    final = [pair for pair in theirs[next(denials, len(theirs)) :] if pair[1] != "ask" and pair[0] != "*"]
    table: dict[str, str] = {}
    for pattern, action in [("*", "deny"), *theirs, *((each, "allow") for each in commands), *final]:
        table.pop(pattern, None)
        table[pattern] = "allow" if action == "allow" else "deny"
    return table


def _key(rule: Rule) -> str:
    if rule.detail:
        raise unsupported(rule, "OpenCode", f"Only Bash takes a pattern there: allow all of {rule.tool}.")
    if rule.mcp:
        return "_".join(rule.mcp)
    if rule.tool not in _TOOLS and not rule.tool.islower():
        raise unsupported(rule, "OpenCode", f"Use {', '.join(_TOOLS)}, mcp__SERVER or its name for a tool.")
    return _TOOLS.get(rule.tool, rule.tool)


def _answered(value: str | dict[str, str], answer: str) -> str | dict[str, str]:
    """`answer` is for the question about the whole tool. One about particular files is denied."""
    if isinstance(value, str):
        return answer if value == "ask" else value
    return {key: (answer if key == "*" else "deny") if each == "ask" else each for key, each in value.items()}


def _own(folder: Path) -> Permissions:
    """The user's permissions, merged in OpenCode's order."""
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
