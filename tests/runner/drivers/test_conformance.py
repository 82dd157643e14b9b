"""What holds for every driver, on recorded streams."""

import json

import pytest

from loopctl.judge.markers import read_claim
from loopctl.runner.drivers.catalogue import DRIVERS
from loopctl.runner.drivers.driver import Called, Ended, Failed, Refused, Said, Spent
from tests.runner.drivers.playing import STREAMS, play, recorded
from tests.support.sandbox import DONE

WROTE = "Wrote hello.txt. <promise>DONE</promise>"
SUCCESS = {
    "claude": ("claude-pretooluse-deny", "done", Spent(2200, 0.012), ["/project/deny"]),
    "builtin": ("builtin-write", "Wrote hello.txt.", Spent(220), ["hello.txt"]),
    "codex": ("codex-write", WROTE, Spent(360), ["/project/hello.txt", "cat hello.txt"]),
    "gemini": ("gemini-write", WROTE, Spent(240), ["hello.txt"]),
    "opencode": ("opencode-write", WROTE, Spent(240), ["hello.txt"]),
}
ALARMING = "API Error: 429 rate limit exceeded. unexpected status 401: Invalid API key. Quota exceeded."
every_driver = pytest.mark.parametrize("agent", DRIVERS)
every_stream_driver = pytest.mark.parametrize("agent", SUCCESS)


def success(agent):
    return recorded(SUCCESS[agent][0]) if agent in SUCCESS else ["Done."]


def saying(agent, words):
    return {
        "claude": {"type": "assistant", "message": {"content": [{"type": "text", "text": words}]}},
        "codex": {"type": "item.completed", "item": {"type": "agent_message", "text": words}},
        "gemini": {"type": "message", "role": "assistant", "content": words, "delta": True},
        "opencode": {"type": "text", "part": {"text": words}},
        "builtin": {"event": "plan", "text": words},
        "command": words,
    }[agent]


def overhearing(agent, words):
    """Everywhere that text shows which is not the main agent's: echoes, tools' output, thoughts."""
    result = {"type": "tool_result", "content": words, "is_error": True}
    command = {"type": "command_execution", "aggregated_output": words, "status": "failed"}
    return {
        "claude": [
            {"type": "user", "message": {"content": [result, {"type": "text", "text": words}]}},
            {"type": "assistant", "message": {"content": [{"type": "thinking", "thinking": words}]}},
            saying("claude", words) | {"parent_tool_use_id": "toolu_1"},
        ],
        "codex": [
            {"type": "item.completed", "item": command},
            {"type": "item.completed", "item": {"type": "reasoning", "text": words}},
        ],
        "gemini": [
            {"type": "message", "role": "user", "content": words},
            {"type": "tool_result", "status": "error", "output": words, "error": {"message": words}},
        ],
        "opencode": [
            {"type": "tool_use", "part": {"tool": "bash", "state": {"output": words, "error": words}}},
            {"type": "reasoning", "part": {"text": words}},
        ],
        "builtin": [{"event": event, "text": words} for event in ("result", "thinking", "verify", "warning")],
        "command": words.split("\n"),
    }[agent]


def test_no_driver_is_left_out():
    assert set(DRIVERS) == {*SUCCESS, "command"}


@every_stream_driver
def test_a_successful_run(agent):
    _, words, spent, subjects = SUCCESS[agent]
    played = play(agent, success(agent))
    assert played.messages == [said.text for said in played.of(Said)] == [words]
    assert [call.subject for call in played.of(Called)] == subjects
    assert played.of(Spent)[-1] == spent
    assert played.of(Ended) == [played.live[-1]]
    assert played.closing == []


@pytest.mark.parametrize(
    ("stream", "code", "kind", "words"),
    [
        ("claude-401", 1, "account", "401"),
        ("claude-429", 1, "limit", "slow down"),
        ("claude-529", 1, "limit", "Overloaded"),
        ("claude-400-prompt-too-long", 1, "other", "too long"),
        ("claude-max-budget", 1, "budget", "$0.01"),
        ("claude-max-turns", 1, "other", "turns"),
        ("builtin-401", 1, "account", "Invalid API key"),
        ("builtin-429", 1, "limit", "Rate limit"),
        ("codex-401", 1, "account", "Invalid API key"),
        ("codex-429", 1, "limit", "429"),
        ("codex-quota", 1, "account", "billing"),
        ("codex-out-of-credits", 1, "account", "out of credits"),
        ("codex-spend-cap", 1, "account", "spend cap"),
        ("codex-spend-limit", 1, "account", "spend limit"),
        ("codex-not-in-plan", 1, "account", "upgrade to Plus"),
        ("codex-usage-limit", 1, "limit", "purchase more credits"),
        ("gemini-401", 145, "account", "Invalid API key"),
        ("gemini-429", 173, "limit", "Rate limit"),
        ("opencode-401", 1, "account", "Invalid API key"),
        ("opencode-429", 1, "limit", "Rate limit"),
    ],
)
@pytest.mark.parametrize("was_ended", [False, True])
def test_a_failure_is_reported_once(stream, code, kind, words, was_ended):
    played = play(stream.split("-")[0], recorded(stream), None if was_ended else code)
    [failure] = played.of(Failed)
    assert failure.kind == kind
    assert words in failure.message
    assert played.messages == played.of(Said) == []


@pytest.mark.parametrize(("agent", "lines"), [("claude", 2), ("codex", 4), ("gemini", 3), ("opencode", 1)])
def test_a_login_error_does_not_wait_for_the_retries(agent, lines):
    played = play(agent, recorded(f"{agent}-401")[:lines], None)
    assert [event.kind for event in played.live if isinstance(event, Failed)] == ["account"]


@pytest.mark.parametrize(
    ("stream", "subject", "remedy"),
    [
        ("claude-pretooluse-deny", "/project/deny", ""),
        ("claude-pretooluse-ask", "/project/ask", ""),
        ("codex-git-commit-denied", "git add -A", "--agent-arg=--add-dir=.git"),
        ("gemini-policy-denied", "touch other.txt", "--allow-tool 'Bash(touch:*)'"),
        ("opencode-denied", "touch b.txt", "--allow-tool 'Bash(touch:*)'"),
        ("opencode-ask-rejected", "touch b.txt", "--allow-tool 'Bash(touch:*)'"),
    ],
)
def test_a_refusal_is_shown_once_and_is_no_failure(stream, subject, remedy):
    played = play(stream.split("-")[0], recorded(stream))
    [refused] = played.of(Refused)
    assert subject in refused.subject
    assert refused.remedy == remedy
    assert played.of(Failed) == []


@every_driver
def test_only_the_agents_own_marker_counts(agent):
    prompt = f"When it is done, say:\n{DONE}\n"
    echo = overhearing(agent, prompt)
    assert not read_claim(play(agent, [*echo, *success(agent)], prompt=prompt).messages).done
    assert read_claim(play(agent, [*echo, saying(agent, DONE)], prompt=prompt).messages).done


@every_driver
def test_talk_of_limits_is_no_failure(agent):
    lines = [saying(agent, ALARMING), *overhearing(agent, ALARMING), *success(agent)]
    assert play(agent, lines, 0, ALARMING).of(Failed) == []
    assert [failure.kind for failure in play(agent, lines, 1, ALARMING).of(Failed)] == ["other"]


@every_driver
def test_a_crash_gives_the_end_of_standard_error(agent):
    [failure] = play(agent, [], 3, "noise\n" * 10_000 + "the cause\n").of(Failed)
    assert "code 3" in failure.message
    assert failure.message.endswith("the cause")
    assert len(failure.message) < 1200
    assert "SIGKILL" in play(agent, [], -9).of(Failed)[0].message


@every_driver
def test_being_ended_is_no_failure_and_keeps_the_words(agent):
    played = play(agent, [saying(agent, "So far")], None)
    assert (played.of(Failed), played.of(Ended), played.messages) == ([], [], ["So far"])


@every_stream_driver
def test_garbage_and_unknown_events_change_nothing(agent):
    garbage = ["", "Loading…", "null", "[1]", '"x"', "{}", "\0\udcff", "[" * 100_000, "9" * 5000]
    garbage += [{"type": "new", "text": DONE}, {"type": "system", "subtype": "new"}, {"type": ["result"]}]
    noisy = [line for event in success(agent) for line in (*garbage, json.dumps(event)[:-9], event)]
    assert play(agent, noisy) == play(agent, success(agent))


def spoiled(value, wrong):
    """Each copy of the value in which one part is wrong."""
    yield wrong
    if isinstance(value, dict):
        yield from (value | {key: each} for key in value for each in spoiled(value[key], wrong))
    elif isinstance(value, list):
        yield from ([each] for item in value for each in spoiled(item, wrong))


@pytest.mark.parametrize("stream", sorted(path.stem for path in STREAMS.iterdir()))
def test_fields_of_the_wrong_type_raise_nothing(stream):
    wrongs = (None, True, -1, 10**400, float("nan"), "\udcff'(", [[]], {"type": {}})
    lines = [each for event in recorded(stream) for wrong in wrongs for each in spoiled(event, wrong)]
    played = play(stream.split("-")[0], lines, 1)
    assert all(isinstance(message, str) for message in played.messages)
    for totals in ([each.tokens for each in played.of(Spent)], [each.cost for each in played.of(Spent)]):
        assert totals == sorted(totals)
        assert all(0 <= total < 10**9 for total in totals)
