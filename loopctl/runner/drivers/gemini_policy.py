"""Puts what the agent may do as a policy file for Gemini CLI."""

import json
import os
import re
from pathlib import Path

from loopctl.errors import UsageError
from loopctl.runner.drivers.allowing import Rule, flags, lacking, rules_of, unsupported
from loopctl.runner.drivers.driver import Called, Request
from loopctl.workspace.json_values import Data
from loopctl.workspace.jsonc import read_leniently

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
_MODE_TOOLS = ("enter_plan_mode", "exit_plan_mode")
"""Headless, Gemini CLI approves both by itself, and leaves plan mode for YOLO, which allows every call."""


def policy_options(request: Request) -> list[str]:
    path = request.scratch / "gemini-policy.toml"
    if "," in str(path):
        raise UsageError(f"Gemini CLI cannot read {path}. Set LOOPCTL_HOME to a path without a comma.")
    # The lowest priority among the user's own rules, so that their denials stand.
    rules = [_matcher(rule) | {"decision": "allow", "priority": 0} for rule in rules_of(request)]
    rules.append({"toolName": _MODE_TOOLS, "decision": "deny", "priority": 999})
    path.write_text("\n".join(map(_table, rules)), encoding="utf-8", errors="replace")
    return [word for each in (*_own_policies(request.folder), str(path)) for word in ("--policy", each)]


def remedy(call: Called, request: Request) -> str:
    if call.tool == _SHELL:
        return flags(lacking(call.subject, request))
    names = {theirs: ours for ours, theirs in _TOOLS.items()}
    server, _, tool = call.tool.removeprefix("mcp_").partition("_")
    rule = Rule(f"mcp__{server}__{tool}" if call.tool.startswith("mcp_") else names.get(call.tool, call.tool))
    return "" if rule in rules_of(request) else flags([rule])


def _own_policies(folder: Path) -> list[str]:
    """--policy replaces the user's policies, so they are named again."""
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
        shell: dict[str, object] = {
            "toolName": _SHELL,
            "allowRedirection": True,
            "allowCommandSubstitution": True,
        }
        if rule.prefix is not None and "*" not in rule.prefix:
            return shell | {"commandPrefix": rule.prefix}
        return shell | {"commandRegex": "|".join(map(_pattern, rule.globs))}
    if rule.detail:
        raise unsupported(rule, "Gemini CLI", f"Only Bash takes a pattern there: allow all of {rule.tool}.")
    if rule.mcp:
        return {"mcpName": rule.mcp[0], "toolName": rule.mcp[1]}
    if rule.tool not in _TOOLS and not rule.tool.islower():
        raise unsupported(rule, "Gemini CLI", f"Use {', '.join(_TOOLS)}, mcp__SERVER or its name for a tool.")
    return {"toolName": _TOOLS.get(rule.tool, rule.tool)}


def _pattern(glob: str) -> str:
    """It is matched against the command as a JSON string, up to the closing quote."""
    pieces = json.dumps(glob, ensure_ascii=False)[1:].split("*")
    return ".*".join(re.sub(r"[\\.+?()|\[\]{}^$]", r"\\\g<0>", piece) for piece in pieces)
