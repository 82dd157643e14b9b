"""Finds the tool calls that Claude Code refused, and the rule that would allow each."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from loopctl.runner.drivers.allowing import Rule, added_rules, flags, lacking
from loopctl.runner.drivers.driver import Refused, Request
from loopctl.runner.drivers.stream import subject_of
from loopctl.workspace.json_values import Data

_FREE = ("cd", "cat", "echo", "grep", "head", "ls", "pwd", "sort", "tail", "true", "wc")
"""Claude Code runs these without a rule."""


class Refusals:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._calls: dict[str, tuple[str, str]] = {}
        self._reported: set[str] = set()

    def read(self, event: Data) -> Iterator[Refused]:
        """A refusal shows in up to three events, and the first says most about it."""
        match event["type"].text:
            case "assistant":
                for block in event["message"]["content"].items:
                    if block["type"].text == "tool_use":
                        self._calls[block["id"].text] = block["name"].text, subject_of(block["input"])
            case "system" if event["subtype"].text == "permission_denied":
                reason, words = event["decision_reason_type"].text, event["message"].text
                yield from self._refuse(event["tool_use_id"].text, reason, words)
            case "user":
                for meta in event["tool_result_meta"].items:
                    if (decision := meta["permission_decision"])["decision"].text == "reject":
                        yield from self._refuse(meta["id"].text, decision["reason_type"].text)
            case "result":
                for denial in event["permission_denials"].items:
                    call = denial["tool_use_id"].text
                    self._calls[call] = denial["tool_name"].text, subject_of(denial["tool_input"])
                    yield from self._refuse(call, "")
            case _:
                pass

    def _refuse(self, call: str, reason: str, words: str = "") -> Iterator[Refused]:
        if call in self._calls and call not in self._reported:
            self._reported.add(call)
            tool, subject = self._calls[call]
            # No allow rule beats a hook, a deny rule or the client's own protected paths.
            is_final = reason in ("hook", "rule", "safetyCheck") or words.endswith("has been denied.")
            yield Refused(tool, subject, "" if is_final else flags(self._rules(tool, subject, words)))

    def _rules(self, tool: str, subject: str, words: str) -> list[Rule]:
        if tool == "Bash":
            # No pattern covers a line that the client cannot analyse, or a path outside the project.
            is_beyond_patterns = "can't be checked" in words or "working directories" in words
            rules = [] if is_beyond_patterns else lacking(subject, self._request, _FREE)
            return rules or ([] if Rule(tool) in added_rules(self._request) else [Rule(tool)])
        if tool in ("Read", "Edit", "Write", "NotebookEdit") and subject.startswith("/"):
            return [Rule("Read" if tool == "Read" else "Edit", f"/{subject}")]
        if tool == "WebFetch" and (host := _host(subject)):
            return [Rule(tool, f"domain:{host}")]
        return [Rule(tool)] if tool else []


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
