"""The agent against each API, over real HTTP."""

import json

import pytest

from tests.support.providers import (
    DONE,
    KEY,
    SUMMARY,
    VARIABLES,
    Api,
    call,
    error,
    run_agent,
    say,
    sessions,
    together,
)

EACH = pytest.mark.parametrize("provider", VARIABLES)
HELLO = call("write_file", path="hello.txt", content="Grüß dich\n")


@EACH
def test_a_file_is_created_through_a_rate_limit_and_a_server_error(provider, box):
    script = [error(429), error(503), together(HELLO, call("list_dir", path=".")), DONE]
    api = run_agent(box, script, "Create hello.txt.", provider=provider)
    assert (box.root / "hello.txt").read_text() == "Grüß dich\n"
    phases = [line.split()[0] for line in api.shown.splitlines()]
    assert phases == ["[observe]", "[warning]", "[warning]", "[tool]", "[tool]", "[done]"]
    assert "Look up unfamiliar APIs" in json.dumps(api.requests[-1])
    assert [(each["status"], each["turns"]) for each in sessions(box)] == [("done", 2)]


@EACH
def test_a_wrong_key_fails_at_once_and_is_never_repeated(provider, box):
    wrong = "an0ther-key-4711"
    api = run_agent(box, [], "Go.", "--verbose", provider=provider, code=1, **{VARIABLES[provider]: wrong})
    assert f"Check {VARIABLES[provider]}" in api.shown
    stored = "".join(file.read_text() for file in box.state.glob("sessions/*/*"))
    assert (wrong in api.shown + stored, "Trying again" in api.shown) == (False, False)


@EACH
def test_a_history_that_the_provider_calls_too_long_is_compacted(provider, box):
    box.write({f"{n}.txt": f"file {n} " * 1500 for n in range(5)})
    script = [*(call("read_file", path=f"{n}.txt") for n in range(5)), HELLO, DONE]
    api = run_agent(box, script, "Read them all.", provider=provider, most_bytes=45_000)
    last = json.dumps(api.requests[-1])
    assert ("Read them all." in last, SUMMARY in last, "file 4 file" in last, "file 0 file" in last) == (
        True,
        True,
        True,
        False,
    )


@pytest.mark.quick
def test_150_kb_of_history_is_compacted_near_the_limit_and_archived(box):
    box.write({f"{n}.txt": f"file {n} " * 2200 for n in range(12)})
    box.write({".loopctl.toml": "[compaction]\ncontext-limit = '55k'\nkeep_turns = 2\n"})
    script = [*(call("read_file", path=f"{n}.txt") for n in range(12)), HELLO, DONE]
    box.write({"AGENTS.md": "Use tabs."})
    run_agent(box, [DONE], "Look around.")
    api = run_agent(box, script, "--resume", "Read them all.")
    assert all(
        words in json.dumps(api.requests[-1]) for words in ("Look around.", "Read them all.", "Use tabs.")
    )
    assert (api.shown.count("[compact]"), len(api.summaries), (box.root / "hello.txt").exists()) == (
        1,
        1,
        True,
    )
    [archive] = box.state.glob("sessions/*/archive.jsonl")
    assert archive.stat().st_size > 150_000
    assert "file 0 file" in archive.read_text()
    assert len(json.dumps(api.requests[-1])) < 80_000


def test_three_failures_in_a_row_end_the_session(box):
    assert "answered 500" in run_agent(box, [error(500)] * 3, "Go.", code=1).shown
    assert sessions(box)[0]["status"] == "failed"


@pytest.mark.parametrize("provider", ["deepseek", "openai"])
def test_a_malformed_call_is_sent_back_once(provider, box):
    torn = call("write_file", raw='{"path": "a')
    script = [torn, HELLO, call("write_file", path="a"), call("no_such_tool")]
    api = run_agent(box, script, "Go.", provider=provider, code=1)
    assert ("Invalid JSON" in api.heard(1), "content: Field required" in api.heard(3)) == (True, True)
    assert "twice in a row" in api.shown


@pytest.mark.quick
def test_the_budget_warns_and_then_halts(box):
    script = [call("list_dir") | {"tokens": tokens} for tokens in (4000, 4000, 4000)]
    api = run_agent(box, script, "Go.", "--max-tokens", "10k", "--output", "json", code=4)
    events = [json.loads(line) for line in api.shown.splitlines()]
    assert {event["session"] for event in events} == {sessions(box)[0]["id"]}
    assert [e["tokens"] for e in events if e["event"] == "usage"] == [4010, 8020, 12030]
    assert (sum("80%" in e["text"] for e in events), events[-1]["cause"]) == (1, "budget")


def test_a_local_server_is_sent_nobodys_key_and_plain_words_can_end_the_work(box):
    with Api("openai", [say("I will think."), say("It is 42.")], key="none") as api:
        result = box.loopctl("agent", "Why?", "--base-url", api.url, "--model", "small", OPENAI_API_KEY=KEY)
    assert (result.returncode, "It is 42." in result.stdout) == (0, True)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        (("Go.", "--gemini"), "", "GEMINI_API_KEY is not set"),
        (("--check", "--deepseek"), "", "DEEPSEEK_API_KEY is not set"),
        (("Go.", "--openai", "--gemini"), "", "several providers"),
        (("Go.", "--base-url", "localhost"), "", "give a URL"),
        (("--check", "--base-url", "http://[bad"), "", "give a URL"),
        (("--check", "--workspace", "~nobody-here/x"), "", "is not a folder"),
        (("--check",), "base-url = 'https://localhost.example.com'", "may only name this machine"),
        ((), "", "there is no prompt"),
        (("Go.", "--context", "gone.md"), "", "gone.md cannot be read"),
        (("--check",), "[session]\nauto-resum = true", "Did you mean auto-resume?"),
        (("--check",), "[compaction]\nthreshold = 80", "compaction.threshold in"),
    ],
)
def test_what_cannot_work_is_named_at_once(arguments, settings, words, box):
    box.write({".loopctl.toml": settings})
    result = box.loopctl("agent", *arguments)
    assert (result.returncode, words in result.stderr, box.state.exists()) == (2, True, False), result.stderr


def test_a_check_runs_nothing(box):
    assert "The settings are valid: deepseek deepseek-flash" in run_agent(box, [], "--check").shown
