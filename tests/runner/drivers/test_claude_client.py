"""The allow-list, the remedies and the failures, in the real client."""

import json
import shlex
import socket
import time

import pytest

from loopctl.runner.drivers.driver import Failed, Refused, Spent
from tests.runner.drivers.playing import run_real
from tests.support.files import CHECKOUT, write
from tests.support.model import Model, refusal, shell, text, tool


def converse(box, steps, **fields):
    with Model([*steps, text("The end.")]) as model:
        box.env["ANTHROPIC_BASE_URL"] = model.url
        played = run_real("claude", box, plugin=CHECKOUT, **fields)
    assert (played.messages, played.of(Failed)) == (["The end."], [])
    return played


def test_checks_git_and_the_users_own_rules_are_allowed(box):
    box.commit({"sub/a.py": ""})
    write(box.home, {".claude/settings.json": json.dumps({"permissions": {"allow": ["Bash(python -V)"]}})})
    checks = ['A=1 python -c "print(1, (2))"', "cd sub && python -m calendar"]
    commands = ["python -V", "git log -1", "loopctl status", *(f"{check} 2020" for check in checks)]
    played = converse(box, map(shell, commands), checks=checks, cost_left=5)
    assert played.of(Refused) == []
    assert played.of(Spent)[-1].tokens == 6 * 110
    assert played.of(Spent)[-1].cost > 0


def test_each_remedy_allows_its_call(box):
    box.commit({"a.py": ""})
    write(box.home, {"notes.txt": "x"})
    steps = [
        shell("git commit --allow-empty -m 'a b'"),
        shell("A=1 python -m calendar 2020 | head -1"),
        shell(f"cat {box.home}/notes.txt"),
        tool("Read", file_path=f"{box.home}/notes.txt"),
    ]
    for step, refused in zip(steps, converse(box, steps).of(Refused), strict=True):
        assert converse(box, [step], allowed_tools=shlex.split(refused.remedy)[1::2]).of(Refused) == []


def test_deny_rules_and_protected_paths_have_no_remedy(box):
    write(box.home, {".claude/settings.json": json.dumps({"permissions": {"deny": ["Bash(python:*)"]}})})
    steps = [shell("python -V"), tool("Write", file_path=str(box.root / ".claude/x"), content="")]
    assert [refused.remedy for refused in converse(box, steps).of(Refused)] == ["", ""]


def test_a_service_out_of_reach_is_waited_out(box):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        box.env["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        box.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
        played = run_real("claude", box, plugin=CHECKOUT)
    assert ([failure.kind for failure in played.of(Failed)], played.messages) == (["limit"], [])


@pytest.mark.parametrize("is_spent", [False, True])
def test_a_subscription_on_extra_usage_waits_for_its_reset_only_once_that_is_spent(box, is_spent):
    reset = int(time.time()) + 400_000

    def headers(overage):
        spent_week = {"status": "rejected", "reset": str(reset), "representative_claim": "seven_day"}
        fields = spent_week | {"overage_status": overage}
        return {f"anthropic_ratelimit_unified_{name}": value for name, value in fields.items()}

    spent, overloaded = (
        refusal(429, "rate_limit_error", **headers("rejected")),
        refusal(529, "overloaded_error"),
    )
    # The client reads these headers only for a subscription's login.
    box.env["CLAUDE_CODE_OAUTH_TOKEN"] = box.env.pop("ANTHROPIC_API_KEY")
    with Model([shell("true") | {"headers": headers("allowed")}, spent if is_spent else overloaded]) as model:
        box.env |= {"ANTHROPIC_BASE_URL": model.url, "CLAUDE_CODE_MAX_RETRIES": "0"}
        [failure] = run_real("claude", box, plugin=CHECKOUT).of(Failed)
    assert (failure.kind, failure.resets_at) == ("limit", reset if is_spent else None)
