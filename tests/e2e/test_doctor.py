"""`loopctl doctor` with the real client."""

import json
import shutil
from pathlib import Path

import pytest

from tests.doctor.consulting import about, consult
from tests.support.files import CHECKOUT, write
from tests.support.model import Model

USER = "../home/.claude/settings.json"


@pytest.fixture
def installed(box):
    box.commit({"notes.txt": ""})
    box.loopctl("install").check_returncode()
    return box


def set_in(box, name, **settings):
    file = box.root / name
    box.write({name: json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings)})


def hook(command):
    return [{"hooks": [{"type": "command", "command": command}]}]


def test_the_hooks_are_seen_to_run_with_no_request_and_a_waiting_loop_is_not_taken(installed):
    prompt = {"hookSpecificOutput": {"hookEventName": "SessionStart", "initialUserMessage": "Go."}}
    hooks = {"SessionStart": hook(f"echo '{json.dumps(prompt)}'"), "Setup": hook("touch set-up")}
    set_in(installed, USER, hooks=hooks)
    installed.start("--check", "false")
    journal = Path(installed.status()["journal"])
    before = journal.read_bytes()

    with Model([]) as model:
        findings = consult(installed, ANTHROPIC_BASE_URL=model.url)

    assert not about(findings, level="problem")
    assert "ran a hook of the plugin" in about(findings, "hooks", "ok")
    assert "waiting for a Claude Code session" in about(findings, "loop", "ok")
    assert (model.requests, journal.read_bytes()) == ([], before)
    assert not (installed.root / "set-up").exists()
    assert not list(installed.home.glob(".claude/projects/*/*.jsonl"))


def test_a_session_can_ask_about_itself_without_ending_its_loop(installed):
    installed.start("--check", "false", CLAUDE_CODE_SESSION_ID="first")
    findings = consult(installed, CLAUDE_CODE_SESSION_ID="first", CLAUDECODE="1", ANTHROPIC_API_KEY="")
    assert about(findings, "hooks", "ok")
    assert (installed.status()["session"], installed.ending()) == ("first", ("running", 0))


def test_without_the_plugin_only_a_loop_in_a_session_has_a_problem(box):
    assert "loopctl install" in about(consult(box), "plugin", "problem")
    findings = consult(box, "--agent", "claude")
    assert not about(findings, level="problem")
    assert "the copy that `loopctl run` loads" in about(findings, "hooks", "ok")


@pytest.mark.parametrize("name", [USER, ".claude/settings.json", ".claude/settings.local.json"])
def test_the_file_that_turns_hooks_off_is_named(name, installed):
    set_in(installed, name, disableAllHooks=True)
    file = (installed.root / name).resolve()
    assert f"disableAllHooks is set in {file}" in about(consult(installed), "hooks", "problem")


def test_what_is_seen_counts_and_not_what_a_file_says(installed):
    set_in(installed, USER, disableAllHooks=True)
    set_in(installed, ".claude/settings.local.json", disableAllHooks=False)
    assert about(consult(installed), "hooks", "ok")
    assert "--bare" in about(consult(installed, CLAUDE_CODE_SIMPLE="1"), "hooks", "problem")


def test_a_client_that_looks_for_loops_in_another_folder(installed):
    set_in(installed, USER, env={"LOOPCTL_HOME": str(installed.base / "elsewhere")})
    assert f"in {installed.base}/elsewhere, not" in about(consult(installed), "hooks", "problem")


def test_a_disabled_plugin_and_a_broken_settings_file(installed):
    set_in(installed, ".claude/settings.local.json", enabledPlugins={"loopctl@loopctl": False})
    installed.write({".claude/settings.json": "{"})
    findings = consult(installed)
    assert f"disabled in {installed.root}/.claude/settings.local.json" in about(findings, "plugin", "problem")
    assert "settings.json is not valid JSON" in about(findings, "claude", "warning")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({".claude-plugin/plugin.json": '{"name": "loopctl", "version": "0.0.1"}'}, "has version 0.0.1"),
        ({"hooks/hook.sh": "exit 0\n"}, "are not this package's"),
        ({"hooks/hooks.json": '{"hooks": {}}'}, "are not this package's"),
        ({"bin/loopctl": "exec /gone/python -m loopctl\n"}, "environment that installed it is gone"),
        (None, "cannot load it"),
    ],
)
def test_installing_again_mends_a_copy_that_is_out_of_date(files, said, installed):
    copy = installed.state / "plugin"
    write(copy, files) if files else shutil.rmtree(copy)
    problem = about(consult(installed), "plugin", "problem")
    assert said in problem
    assert "`loopctl install`" in problem
    installed.loopctl("install").check_returncode()
    assert not about(consult(installed), level="problem")


def test_beside_the_official_plugin_and_installed_from_a_marketplace(box):
    market = box.base / "market"
    for part in (".claude-plugin", "hooks"):
        shutil.copytree(CHECKOUT / part, market / "loopctl" / part)
    plugins = [{"name": name, "source": f"./{name}"} for name in ("loopctl", "ralph-loop")]
    listed = json.dumps({"name": "shop", "owner": {"name": "Test"}, "plugins": plugins})
    manifest = '{"name": "ralph-loop"}'
    write(
        market, {".claude-plugin/marketplace.json": listed, "ralph-loop/.claude-plugin/plugin.json": manifest}
    )
    box.run("claude", "plugin", "marketplace", "add", str(market)).check_returncode()
    for plugin in plugins:
        box.run("claude", "plugin", "install", f"{plugin['name']}@shop").check_returncode()

    findings = consult(box)
    assert about(findings, "hooks", "ok")
    assert "`claude plugin disable ralph-loop@shop`" in about(findings, "plugin", "warning")
    box.write({".claude/ralph-loop.local.md": "---\nactive: true\n---\n"})
    assert "has a loop in" in about(consult(box), "plugin", "problem")
    box.run("claude", "plugin", "disable", "ralph-loop@shop").check_returncode()
    assert "ralph-loop" not in about(consult(box), "plugin")
