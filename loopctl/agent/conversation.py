"""The messages of one session, kept in a shape that every provider accepts."""

import json
from collections.abc import Sequence
from dataclasses import replace

from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from loopctl.agent.briefing import INSTRUCTIONS
from loopctl.agent.sessions import Message
from loopctl.workspace.keys import without_keys

CHARACTERS_PER_TOKEN = 3.5
_SPEAKERS = {"tool-return": "Result", "user-prompt": "User", "text": "Agent"}
_BROKEN_OFF = (
    "The session was broken off here, so this may or may not have been done. Check before you go on."
)
_SUMMARISE = """\
Below is the earlier part of a coding agent's work. The agent will go on with your summary in its place.
Give what the user asked for, word for word where it matters; what was found out; which files were changed,
and how; what was tried in vain; and what is left to do. Answer with the summary alone."""


class Conversation:
    def __init__(self, stored: Sequence[Message] = ()) -> None:
        """Raises ValueError for messages that cannot be read."""
        self.messages: list[ModelMessage] = ModelMessagesTypeAdapter.validate_json(json.dumps(stored))
        self._usage_holds = True
        self.settle_calls(_BROKEN_OFF)

    def stored(self) -> list[Message]:
        return ModelMessagesTypeAdapter.dump_python(self.messages, mode="json")

    def request(self, instructions: str = INSTRUCTIONS) -> list[ModelMessage]:
        last = self.messages[-1]
        assert isinstance(last, ModelRequest)
        return [*self.messages[:-1], replace(last, instructions=instructions)]

    def say(self, text: str) -> None:
        self._add(UserPromptPart(_sendable(text)))

    def hear(self, response: ModelResponse) -> None:
        self.messages.append(response)
        self._usage_holds = True

    def answer(self, call: ToolCallPart, text: str) -> None:
        self._add(ToolReturnPart(call.tool_name, _sendable(text), call.tool_call_id))

    def settle_calls(self, text: str) -> None:
        """Answer the open calls with the text, since every provider refuses a call without a result."""
        if turns := self._turns():
            response, *rest = self.messages[turns[-1] :]
            answered = sum(isinstance(part, ToolReturnPart) for message in rest for part in message.parts)
            for call in [part for part in response.parts if isinstance(part, ToolCallPart)][answered:]:
                self.answer(call, text)

    def tokens(self) -> int:
        """Count the tokens: what the provider last reported, and an estimate for what it has not seen."""
        turns = self._turns()
        if turns and self._usage_holds and isinstance(last := self.messages[turns[-1]], ModelResponse):
            unseen = self.messages[turns[-1] + 1 :]
            return max(last.usage.total_tokens + _estimate(unseen), _estimate(self.messages))
        return _estimate(self.messages)

    def cut_for(self, keep_turns: int, room: int) -> int:
        """Return where the part to keep begins. That is at a response, so no call loses its result."""
        starts = self._turns()[-keep_turns:] if keep_turns else []
        # The first turn alone leaves only the task to summarise.
        fitting = (at for at in starts if at > 1 and _estimate(self.messages[at:]) <= room)
        return next(fitting, len(self.messages))

    def summary_request(self, cut: int, room: int) -> list[ModelMessage]:
        """Ask for a summary of all before the cut, as plain text, which needs no tools and can be cut."""
        pieces = [piece for message in self.messages[:cut] for piece in _pieces(message)]
        most = longest = int(room * CHARACTERS_PER_TOKEN)
        while longest > 200 and sum(min(len(piece), longest) for piece in pieces) > most:
            longest //= 2
        text = "\n\n".join(
            p if len(p) <= longest else f"{p[: longest // 2]}\n[…]\n{p[-longest // 2 :]}" for p in pieces
        )
        return [ModelRequest([UserPromptPart(f"{_SUMMARISE}\n\n{text[-most:]}")])]

    def compact(self, cut: int, task: str, summary: str) -> None:
        opening = f"{task}\n\n# Your work so far, summarised\n\n{summary}"
        self.messages = [ModelRequest([UserPromptPart(_sendable(opening))]), *self.messages[cut:]]
        self._usage_holds = False

    def _add(self, part: ModelRequestPart) -> None:
        if self.messages and isinstance(last := self.messages[-1], ModelRequest):
            self.messages[-1] = replace(last, parts=[*last.parts, part])
        else:
            self.messages.append(ModelRequest([part]))

    def _turns(self) -> list[int]:
        return [at for at, message in enumerate(self.messages) if isinstance(message, ModelResponse)]


def _sendable(text: str) -> str:
    return without_keys(text).encode(errors="replace").decode()


def _pieces(message: ModelMessage) -> list[str]:
    pieces: list[str] = []
    for part in message.parts:
        if isinstance(part, ToolCallPart):
            pieces.append(f"Agent calls {part.tool_name}: {part.args}")
        elif isinstance(part, ToolReturnPart | UserPromptPart | TextPart):
            pieces.append(f"{_SPEAKERS[part.part_kind]}: {part.content}")
    return pieces


def _estimate(messages: Sequence[ModelMessage]) -> int:
    return int(sum(len(piece) for message in messages for piece in _pieces(message)) / CHARACTERS_PER_TOKEN)
