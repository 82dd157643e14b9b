"""The command lines, and the permissions that go with them."""

import json
import subprocess
import tomllib

import pytest

from loopctl.errors import UsageError
from loopctl.runner.drivers.allow_rules import as_flags, missing_rules, rules_of
from tests.runner.drivers.playing import driver
from tests.support.files import write

SWITCHES = {
    "claude": "--dangerously-skip-permissions",
    "codex": "--dangerously-bypass-approvals-and-sandbox",
    "gemini": "yolo",
    "opencode": "--auto",
}
TOOLS = ["Bash(npm install:*)", "WebFetch", "mcp__playwright"]


@pytest.fixture(autouse=True)
def no_settings(scratch_home, monkeypatch):
    monkeypatch.setenv("HOME", str(scratch_home))
    monkeypatch.delenv("GEMINI_CLI_HOME", raising=False)
    for name in ("PERMISSION", "CONFIG", "CONFIG_CONTENT", "CONFIG_DIR"):
        monkeypatch.delenv(f"OPENCODE_{name}", raising=False)


def rules(**fields):
    return [str(rule) for rule in rules_of(driver("claude", **fields).request)]


def opencode(root, **fields):
    return json.loads(driver("opencode", root, **fields).invocation().env["OPENCODE_PERMISSION"])


@pytest.mark.parametrize("agent", SWITCHES)
def test_model_and_arguments_are_passed_and_skipping_is_explicit(agent, root):
    argv = driver(agent, root, model="m", arguments=["--x", "a b"]).invocation().argv
    assert argv[0] == agent
    assert "--model\nm\n--x\na b" in "\n".join(argv)
    assert SWITCHES[agent] not in argv
    assert SWITCHES[agent] in driver(agent, root, skip_permissions=True).invocation().argv


@pytest.mark.parametrize(
    ("check", "commands"),
    [
        ("cd x && npm test", ["cd x", "npm test"]),
        ("uv run python3 -m pytest  -q 2>&1 | tail", ["uv run python3 -m pytest -q", "tail"]),
        ("CI=1 .venv/bin/pytest -k 'a or b' > log", ["CI=1 .venv/bin/pytest -k 'a or b'"]),
        ("python -c 'f()'", [r"python -c 'f\(\)'"]),
    ],
)
def test_checks_are_allowed_as_typed(check, commands):
    added = [rule for rule in rules(checks=[check]) if rule not in rules()]
    assert added == [f"Bash({command}:*)" for command in commands]


def test_one_value_may_list_rules():
    assert rules(allowed_tools=["Bash(a, b:*),WebFetch Read"])[-3:] == ["Bash(a, b:*)", "WebFetch", "Read"]


@pytest.mark.parametrize(
    ("line", "heads"),
    [
        ("git status && git commit -m x", ["git commit"]),
        ("npm run build -- --fast", ["npm run build"]),
        ("uv run python -m mypy .", ["uv run python -m mypy"]),
        ("rm a; rm b", ["rm"]),
        ("sh -c 'rm a'", ["sh -c 'rm a'"]),
        ("loopctl cancel", ["loopctl cancel"]),
        ("loopctl status --json", []),
    ],
)
def test_a_remedy_names_only_what_is_lacking(line, heads):
    found = missing_rules(line, driver("claude").request)
    assert list(dict.fromkeys(rule.prefix for rule in found)) == heads
    assert as_flags(found).count("--allow-tool") == len(heads)
    assert missing_rules(line, driver("claude", allowed_tools=list(map(str, found))).request) == []


@pytest.mark.parametrize(
    ("agent", "value"),
    [
        *[(agent, value) for agent in SWITCHES for value in ("", "Bash(npm", "--verbose")],
        ("codex", "Bash(npm install:*)"),
        ("codex", "WebFetch"),
        ("gemini", "WebFetch(domain:example.com)"),
        ("gemini", "NotebookEdit"),
        ("gemini", "enter_plan_mode"),
        ("gemini", "exit_plan_mode"),
        ("opencode", "Edit(src/**)"),
        ("opencode", "NotebookEdit"),
        ("command", "WebFetch"),
    ],
)
def test_a_rule_that_cannot_be_honoured_is_refused(agent, value, root):
    with pytest.raises(UsageError, match="--allow-tool"):
        driver(agent, root, command="cat", allowed_tools=[value]).invocation()


@pytest.mark.parametrize(("left", "flag"), [(2.5, "2.5000"), (1e-9, "0.0001")])
def test_claude_is_given_the_budget(left, flag):
    assert driver("claude", cost_left=left).invocation().argv[-2:] == ["--max-budget-usd", flag]


def test_codex_translates_what_it_can():
    argv = driver("codex", allowed_tools=["WebSearch", "mcp__playwright"]).invocation().argv
    assert {"web_search=live", "mcp_servers.playwright.default_tools_approval_mode=approve"} < set(argv)


def test_geminis_policy(root, scratch_home):
    write(scratch_home, {".gemini/settings.json": '{"policyPaths": ["~/mine"]} // A comment'})
    argv = driver("gemini", root, allowed_tools=TOOLS, checks=['a "é😀"']).invocation().argv
    assert argv[1:5] == ["--policy", str(scratch_home / "mine"), "--policy", str(root / "gemini-policy.toml")]
    first, *_, shell, fetch, mcp, modes = tomllib.loads((root / "gemini-policy.toml").read_text())["rule"]
    assert (first["commandPrefix"], shell["commandPrefix"]) == ('a "é😀"', "npm install")
    assert (fetch["toolName"], mcp["mcpName"]) == ("web_fetch", "playwright")
    assert modes == {"toolName": ["enter_plan_mode", "exit_plan_mode"], "decision": "deny", "priority": 999}


def test_opencodes_permissions(root):
    assert opencode(root)["webfetch"] == opencode(root)["bash*"]["*"] == "deny"
    found = opencode(root, allowed_tools=TOOLS)
    assert found["webfetch"] == found["playwright_*"] == found["bash*"]["npm install *"] == "allow"


def test_opencode_keeps_the_users_permissions_but_never_asks(root, monkeypatch):
    own = {"edit": "ask", "webfetch": "allow", "bash": {"*": "ask", "make *": "allow"}, "jira_*": "ask"}
    write(root, {"opencode.json": json.dumps({"permission": own})})
    monkeypatch.setenv("OPENCODE_PERMISSION", '{"bash": {"git log -p*": "deny"}}')
    found = opencode(root)
    shell = list(found["bash*"].items())
    assert [*shell[:2], shell[-1]] == [("*", "deny"), ("make *", "allow"), ("git log -p*", "deny")]
    assert (found["edit"], found["webfetch"], found["jira_*"]) == ("allow", "allow", "deny")
    assert '"ask"' not in json.dumps(found)


def test_a_command_gets_the_model_and_quoted_arguments():
    line = "printf '%s|' \"$LOOPCTL_MODEL\"\n"
    invocation = driver("command", command=line, model="m", arguments=["a b", "$(x)"]).invocation()
    assert subprocess.check_output(invocation.argv, env=invocation.env, text=True) == "m|a b|$(x)|"
