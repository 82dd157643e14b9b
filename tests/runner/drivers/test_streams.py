"""What is peculiar to one program's output."""

import time

import pytest

from loopctl.runner.drivers.driver import Ended, Failed, Notice, Refused, Said, Spent
from tests.runner.drivers.playing import play, recorded
from tests.support.sandbox import DONE

RESULT = {"type": "result", "subtype": "success", "is_error": False}


def block(name, tokens, **fields):
    usage = {"input_tokens": tokens, "cache_read_input_tokens": 10, "output_tokens": 1}
    return {"type": "assistant", "message": {"id": name, "usage": usage}, **fields}


def background(*kinds):
    tasks = [{"task_type": kind} for kind in kinds]
    return {"type": "system", "subtype": "background_tasks_changed", "tasks": tasks}


def usage_limit(status, resets):
    return {"type": "rate_limit_event", "rate_limit_info": {"status": status, "resetsAt": resets}}


def api_error(error, status, words):
    message = {"model": "<synthetic>", "content": [{"type": "text", "text": words}]}
    result = RESULT | {"is_error": True, "api_error_status": status, "result": words}
    return [{"type": "assistant", "message": message, "error": error}, result]


def test_claude_counts_a_message_once_and_is_corrected_by_the_result():
    result = RESULT | {"modelUsage": {"a": {"inputTokens": 300}, "b": {"outputTokens": 200}}}
    lines = [block("1", 100), block("1", 100), block("2", 50, parent_tool_use_id="t"), result, block("3", 9)]
    assert [spent.tokens for spent in play("claude", lines).of(Spent)] == [111, 172, 500, 520]


def test_claudes_subagents_cost_but_do_not_speak():
    played = play("claude", recorded("claude-background-agent"))
    assert played.messages == ["main2", "main3"]
    assert played.of(Spent)[-1] == Spent(4400, 0.024)


def test_claude_ends_after_its_subagents_but_not_after_its_shells():
    running = [background("local_agent", "local_bash"), RESULT]
    assert not play("claude", running).of(Ended)
    assert play("claude", [*running, background("local_bash"), RESULT]).of(Ended)


def test_claude_may_recover():
    played = play("claude", recorded("claude-429") + recorded("claude-minimal"))
    assert played.of(Notice)
    assert not played.of(Failed)


@pytest.mark.parametrize("resets", [1_800_000_000, 1_800_000_000_000])
@pytest.mark.parametrize("error", ["rate_limit", "billing_error"])
def test_claudes_usage_limit_has_a_reset(resets, error):
    lines = [usage_limit("rejected", resets), *api_error(error, 429, "You've hit your limit")]
    assert play("claude", lines, 1).of(Failed) == [Failed("limit", "You've hit your limit", 1_800_000_000)]


def test_claudes_usage_reports_alone_decide_nothing():
    assert not play("claude", [usage_limit("rejected", 5), RESULT]).of(Failed)
    lines = [usage_limit("allowed_warning", 5), *api_error("rate_limit", 429, "Slow down")]
    assert play("claude", lines, 1).of(Failed) == [Failed("limit", "Slow down")]


@pytest.mark.parametrize(
    ("stream", "resets"), [("claude-overage-529", None), ("claude-overage-spent", 1_799_137_379)]
)
def test_claude_on_extra_usage_waits_for_the_reset_only_once_that_is_spent(stream, resets):
    [failure] = play("claude", recorded(stream), 1).of(Failed)
    assert (failure.kind, failure.resets_at) == ("limit", resets)


def test_claudes_spent_window_explains_nothing_while_extra_usage_serves():
    [serving] = [event for event in recorded("claude-overage-529") if event["type"] == "rate_limit_event"]
    lines = [serving, *api_error("rate_limit", 429, "Slow down")]
    assert play("claude", lines, 1).of(Failed) == [Failed("limit", "Slow down")]
    lines = [serving, *api_error("billing_error", 400, "No credit")]
    assert play("claude", lines, 1).of(Failed) == [Failed("account", "No credit")]


@pytest.mark.parametrize(("error", "status"), [("server_error", 529), ("unknown", None), (None, 500)])
def test_claudes_reset_says_nothing_about_an_outage(error, status):
    lines = [usage_limit("rejected", 1_800_000_000), *api_error(error, status, "Connection error.")]
    assert play("claude", lines, 1).of(Failed) == [Failed("limit", "Connection error.")]


def test_claudes_empty_account():
    [failure] = play("claude", api_error("billing_error", 400, "Credit balance is too low"), 1).of(Failed)
    assert failure.kind == "account"


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("You've hit your usage limit. Try again at 3:05 PM.", "limit"),
        ("stream disconnected before completion: error sending request", "limit"),
        ("unexpected status 503 Service Unavailable", "limit"),
        ("unexpected status 400 Bad Request: no such parameter as rate_limit", "other"),
        ("Your access token could not be refreshed. Please log out and sign in again.", "account"),
    ],
)
def test_codex_has_only_words(message, kind):
    lines = [{"type": "turn.failed", "error": {"message": message}}]
    assert play("codex", lines, 1).of(Failed) == [Failed(kind, message)]


def test_a_retry_of_codex_is_a_notice():
    retry = "Reconnecting... 1/5 (unexpected status 500)"
    played = play("codex", [{"type": "error", "message": retry}, *recorded("codex-write")])
    assert Notice(retry) in played.live
    assert not played.of(Failed)


@pytest.mark.parametrize(("code", "kind"), [(145, "account"), (173, "limit"), (247, "limit"), (144, "other")])
def test_geminis_exit_code_is_the_status(code, kind):
    lines = [{"type": "result", "status": "error", "error": {"message": "No."}}]
    assert play("gemini", lines, code).of(Failed) == [Failed(kind, "No.")]


def test_gemini_without_a_login_prints_no_event():
    assert [each.kind for each in play("gemini", [], 41, "Set an auth method").of(Failed)] == ["account"]


def test_opencodes_429_may_have_a_reset_or_be_about_billing():
    [event] = recorded("opencode-429")
    event["error"]["data"]["responseHeaders"]["retry-after"] = "600"
    assert play("opencode", [event], 1).of(Failed)[0].resets_at == pytest.approx(time.time() + 600, abs=30)
    event["error"]["data"]["responseBody"] = '{"error": {"code": "insufficient_quota"}}'
    assert play("opencode", [event], 1).of(Failed)[0].kind == "account"


def test_opencode_sums_costs():
    priced = [event | {"part": event["part"] | {"cost": 0.25}} for event in recorded("opencode-write")]
    assert play("opencode", priced).of(Spent)[-1].cost == 0.5


def test_a_refused_mcp_tool_has_the_same_remedy_everywhere():
    error = {"message": "MCP tool call requires approval, but approval policy is never"}
    item = {"type": "mcp_tool_call", "server": "web", "tool": "click", "error": error}
    codex = [{"type": "item.completed", "item": item}]
    gemini = [
        {"type": "tool_use", "tool_id": "1", "tool_name": "mcp_web_click"},
        {"type": "tool_result", "tool_id": "1", "error": {"type": "tool_not_registered"}},
    ]
    for played in (play("codex", codex), play("gemini", gemini)):
        assert [refused.remedy for refused in played.of(Refused)] == ["--allow-tool mcp__web__click"]


def test_a_commands_lines_are_shown_and_make_one_message():
    played = play("command", ["```", DONE, "```"])
    assert played.live == [Said("```"), Said(DONE), Said("```")]
    assert played.messages == [f"```\n{DONE}\n```"]


def test_every_echo_is_taken_out_however_it_is_spaced():
    lines = ["Got: Say\r", f"  {DONE}\r", "when done.", "Working.", "Say", DONE, "when", "done."]
    [message] = play("command", lines, prompt=f"Say\n{DONE}\n\nwhen done.\n").messages
    assert message.split() == ["Got:", "Working."]


def test_only_the_end_of_a_flood_is_kept():
    [message] = play("command", ["x" * 1_000_000, *["y" * 100] * 20_000, DONE]).messages
    assert len(message) <= 200_000
    assert message.endswith(f"y\n{DONE}")


@pytest.mark.parametrize("code", [126, 127])
def test_a_command_that_cannot_be_run(code):
    [failure] = play("command", [], code, "sh: 1: agnet: not found").of(Failed)
    assert "could not be run" in failure.message
    assert "agnet" in failure.message
