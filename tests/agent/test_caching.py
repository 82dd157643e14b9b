"""Prompt caching: what is marked, and what it costs."""

import json

import pytest
from pydantic_ai.messages import ModelRequest, UserPromptPart
from pydantic_ai.tools import ToolDefinition

from loopctl.agent.model_choice import Choice, choose
from loopctl.agent.providers import Provider, cost_of
from tests.support.providers import DONE, KEY, VARIABLES, Api, call, run_agent, say, sessions

LOOK = call("list_dir", path=".")


def ask(provider, script, tools, model):
    with Api(provider, script) as api:
        asked = Provider(Choice(provider, model, api.url, KEY), print)
        response = asked.ask([ModelRequest([UserPromptPart("Go.")], instructions="Work.")], tools)
        asked.close()
    return api, response


def blocks(request):
    """The prompt in the order in which Anthropic caches it."""
    said = [block for message in request["messages"] for block in message["content"]]
    return [*request["tools"], *request["system"], *said]


@pytest.mark.quick
def test_each_request_begins_with_all_that_the_last_one_cached(box):
    cached = {"tokens": 5, "cached": {"cache_read_input_tokens": 3000, "cache_creation_input_tokens": 200}}
    api = run_agent(box, [LOOK | cached, LOOK | cached, DONE | cached], "Look.", provider="anthropic")
    before = []
    for request in api.requests:
        prompt, tools = blocks(request), len(request["tools"])
        marks = [at for at, block in enumerate(prompt, 1) if block.pop("cache_control", None)]
        assert marks == [tools, tools + len(request["system"]), len(prompt)]
        assert prompt[: len(before)] == before
        before = prompt
    assert sessions(box)[0]["tokens"] == 3 * (5 + 3000 + 200 + 10)


@pytest.mark.parametrize(("kind", "share"), [("read", 0.1), ("creation", 1.25)])
def test_cached_tokens_have_their_own_price(kind, share):
    def cost(tokens=0, **cached):
        step = say("Yes.") | {"tokens": tokens, "cached": cached}
        return cost_of(ask("anthropic", [step], [ToolDefinition(name="look")], "claude-sonnet-4-5")[1])

    plain, cached = cost(10_000) - cost(), cost(**{f"cache_{kind}_input_tokens": 10_000}) - cost()
    assert (plain, cached) == pytest.approx((0.03, 0.03 * share))


def test_a_summary_is_not_cached_since_nothing_would_read_it():
    api, _ = ask("anthropic", [], [], "claude-sonnet-4-5")
    assert "cache" not in json.dumps(api.summaries[0])


@pytest.mark.parametrize("provider", ["deepseek", "openai", "gemini"])
def test_providers_that_cache_by_themselves_are_sent_no_mark(provider, monkeypatch):
    monkeypatch.setenv(VARIABLES[provider], KEY)
    api, _ = ask(provider, [say("Yes.")], [ToolDefinition(name="look")], choose(provider, None, None).model)
    assert "cache" not in json.dumps(api.requests[0])
