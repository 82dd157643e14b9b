import json

import pytest

from loopctl.hosts.claude.transcript import read_ending

STOP = {"type": "system", "subtype": "stop_hook_summary"}
PROMPT = {"type": "user", "message": {"content": "Go."}}
RESULT = {"type": "user", "message": {"content": [{"type": "tool_result", "content": "from a file"}]}}
CANCEL = "/loopctl:cancel-loop "


def block(message, kind="text", **fields):
    return {"type": "assistant", "message": {"id": message, "content": [{"type": kind, **fields}]}}


def queue(operation, content=None, timestamp="2030-01-01T00:00:00Z"):
    return {"type": "queue-operation", "operation": operation, "content": content, "timestamp": timestamp}


@pytest.fixture
def ending(tmp_path):
    def read(entries, last_block=None):
        lines = [entry if isinstance(entry, str) else json.dumps(entry) for entry in entries]
        (tmp_path / "transcript").write_text("".join(f"{line}\n" for line in lines))
        return read_ending(str(tmp_path / "transcript"), last_block, since=1e9)

    return read


def test_the_response_is_the_agents_text_since_the_last_stop(ending):
    entries = [PROMPT, block(1, text="old"), STOP, block(2, text="a"), block(2, "tool_use"), RESULT]
    entries += [block(3, text="b"), block(3, text="c"), block(3, "thinking", thinking="private")]
    result = ending(entries)
    assert (result.messages, result.used_tools) == (["a", "b\nc"], True)
    assert not ending([*entries, STOP, block(4, text="d")]).used_tools


@pytest.mark.parametrize(
    "entries", [[], ["{torn", "7", {"type": "assistant", "message": 3}], [block(1, text="old")]]
)
def test_without_a_transcript_that_is_up_to_date_the_hooks_input_serves(entries, ending):
    assert ending(entries, "new").messages == ["new"]


@pytest.mark.parametrize(
    ("events", "queued"),
    [
        ([queue("enqueue", CANCEL)], True),
        ([queue("enqueue", CANCEL), STOP], True),
        ([queue("enqueue", CANCEL), queue("enqueue", "hint"), queue("remove", "hint")], True),
        ([queue("enqueue", CANCEL), queue("dequeue")], False),
        ([queue("enqueue", CANCEL), queue("popAll", CANCEL)], False),
        ([queue("enqueue", f"never type {CANCEL}")], False),
        ([queue("enqueue", CANCEL, "2000-01-01T00:00:00Z")], False),
    ],
)
def test_a_queued_cancel(events, queued, ending):
    assert ending([PROMPT, *events, block(1, text="a")]).cancel_queued == queued
