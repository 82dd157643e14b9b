"""The agent's turns: ask the model, carry out its calls, and save."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart
from pydantic_ai.tools import ToolDefinition

from loopctl.agent import calls
from loopctl.agent.briefing import READING_INSTRUCTIONS
from loopctl.agent.conversation import Conversation
from loopctl.agent.files import ToolError
from loopctl.agent.output import Output
from loopctl.agent.permission import Refused
from loopctl.agent.providers import ModelFailed, Provider, cost_of
from loopctl.agent.sessions import Session, Sessions
from loopctl.agent.tools import Tools
from loopctl.messages.status import finding_line
from loopctl.printing import shorten
from loopctl.settings.loading import Settings

_DEFINITIONS = [
    ToolDefinition(
        name=name, description=kind.__doc__, parameters_json_schema=calls.schema_of(kind), strict=False
    )
    for name, kind in calls.TOOLS.items()
]
_WARNING_SHARE = 0.8
_NUDGE = "Go on with your tools, or end with declare_done or declare_failed."


@dataclass(frozen=True)
class Ending:
    cause: Literal["done", "answered", "gave-up", "blocked", "turns", "budget", "limit", "account", "other"]
    text: str
    retry_after: float | None = None


@dataclass
class Turns:
    session: Session
    conversation: Conversation
    provider: Provider
    tools: Tools
    settings: Settings
    output: Output
    sessions: Sessions | None
    """None in a dry run, which saves nothing."""
    _was_warned: bool = False
    _was_sent_back: bool = False
    _has_malformed: bool = False
    _was_nudged: bool = False

    @property
    def present(self) -> Session:
        return self.session.but(messages=self.conversation.stored())

    def save(self, **changes: str) -> None:
        if self.sessions:
            self.sessions.save(self.present.but(**changes))

    def run(self) -> Ending:
        turns, most = 0, self.settings.max_turns
        try:
            while not (ending := self._over_budget()):
                if 0 < most <= turns:
                    return Ending("turns", f"Reached the limit of {most} turn(s). Go on with --resume.")
                turns += 1
                if ending := self._turn():
                    self.conversation.settle_calls("Not carried out, since the work had ended.")
                    break
                self.save()
        except ModelFailed as error:
            return Ending("other" if error.cause == "context" else error.cause, str(error), error.retry_after)
        return ending

    def _turn(self) -> Ending | None:
        response = self._respond()
        self.conversation.hear(response)
        self.session = self.session.but(turns=self.session.turns + 1)
        self.save()
        if response.thinking:
            self.output("thinking", response.thinking)
        if words := (response.text or "").strip():
            self.output("plan", words)
        if not response.tool_calls:
            if self._was_nudged or (words and (self.tools.is_in_loop or self.tools.is_read_only)):
                return Ending("answered", words) if words else Ending("other", "The model gave no answer.")
            self._was_nudged = True
            self.conversation.say(_NUDGE)
            return None
        had_malformed, self._has_malformed, self._was_nudged = self._has_malformed, False, False
        for part in response.tool_calls:
            try:
                arguments = part.args if isinstance(part.args, str) else part.args_as_json_str()
                call = calls.read_call(part.tool_name, arguments)
            except ValueError as error:
                if had_malformed:
                    return Ending("other", f"The model made a malformed call twice in a row. {error}")
                self._has_malformed = True
                self.output("warning", f"A malformed call is sent back. {error}")
                self.conversation.answer(part, f"Error: {error} Make the call again, correctly.")
                continue
            if ending := self._carry_out(part, call):
                return ending
            if call.acts:
                self.save()
        return None

    def _respond(self) -> ModelResponse:
        compaction = self.settings.compaction
        limit = compaction.context_limit or self.provider.context_limit
        if compaction.enabled and self.conversation.tokens() >= compaction.threshold * limit:
            self._compact(limit)
        try:
            return self._go_on()
        except ModelFailed as error:
            # The limit is lower than was thought, and at most what was just sent.
            may_compact = error.cause == "context" and compaction.enabled
            if not (may_compact and self._compact(min(limit, self.conversation.tokens()))):
                raise
        return self._go_on()

    def _go_on(self) -> ModelResponse:
        if not self.tools.is_read_only:
            return self._ask(self.conversation.request(), _DEFINITIONS)
        reading = [each for each in _DEFINITIONS if calls.TOOLS[each.name] in calls.READING]
        return self._ask(self.conversation.request(READING_INSTRUCTIONS), reading)

    def _compact(self, limit: int) -> bool:
        conversation, before = self.conversation, self.conversation.tokens()
        if len(conversation.messages) == 1:
            return False
        compaction = self.settings.compaction
        cut = conversation.cut_for(compaction.keep_turns, int(limit * compaction.threshold / 2))
        summary = self._ask(conversation.summary_request(cut, limit // 2), activity="Summarising").text
        if not summary:
            raise ModelFailed("other", "The model gave no summary, so the conversation cannot be compacted.")
        if self.sessions:
            self.sessions.archive(self.session.id, conversation.stored())
        conversation.compact(cut, self.session.brief, summary)
        self.session = self.session.but(compactions=self.session.compactions + 1)
        self.save()
        sizes = f"From about {before:,} tokens to {conversation.tokens():,}."
        self.output("compact", f"{sizes} The whole history is archived.")
        return True

    def _ask(
        self,
        messages: list[ModelMessage],
        tools: Sequence[ToolDefinition] = (),
        activity: str = "Waiting for the model",
    ) -> ModelResponse:
        with self.output.waiting(activity):
            response = self.provider.ask(messages, tools)
        # A server that reports no usage must not be free of the budget.
        used = response.usage.total_tokens or self.conversation.tokens()
        tokens, cost = self.session.tokens + used, self.session.cost + cost_of(response)
        self.session = self.session.but(tokens=tokens, cost=cost)
        self.output("usage", f"{tokens:,} tokens so far", tokens=tokens, cost=round(cost, 6))
        return response

    def _over_budget(self) -> Ending | None:
        used, budget = self.session.tokens, self.settings.max_tokens
        if 0 < budget <= used:
            return Ending(
                "budget", f"The budget of {budget:,} tokens is spent. Resume with a higher --max-tokens."
            )
        if 0 < _WARNING_SHARE * budget <= used and not self._was_warned:
            self._was_warned = True
            self.output("warning", f"Over 80% of the token budget is spent: {used:,} of {budget:,}.")
            self.conversation.say("Most of the token budget is spent. Finish what you have begun.")
        return None

    def _carry_out(self, part: ToolCallPart, call: calls.Call) -> Ending | None:
        ending, result = None, "Noted."
        if isinstance(call, calls.DeclareFailed):
            ending = Ending("gave-up", call.reason)
        elif isinstance(call, calls.DeclareDone):
            ending, result = self._verify(call)
        elif isinstance(call, calls.AskUser):
            answer = self.output.ask(f"{call.question}\n>")
            ending = Ending("blocked", call.question) if answer is None else None
            result = "Nobody was there." if answer is None else answer
        else:
            result = self._use(part.tool_name, call)
        self.conversation.answer(part, result or "The user said nothing.")
        return ending

    def _verify(self, call: calls.DeclareDone) -> tuple[Ending | None, str]:
        if errors := self.tools.verifier.new_errors():
            listed = "\n".join(map(finding_line, errors[:10]))
            text = f"{len(errors)} error(s) from these edits are open:\n{listed}"
            self.output("verify", text)
            if not self._was_sent_back:
                self._was_sent_back = True
                return None, f"Not yet. {text}\nFix them, or declare again and say why they must stay."
        return Ending("done", call.summary), "Noted."

    def _use(self, name: str, call: calls.Call) -> str:
        subject = shorten(" ".join(call.subject.split()), 200)
        self.output("tool", f"{name} {subject}".strip(), tool=name, subject=subject)
        try:
            result = self.tools.use(call)
        except Refused as refusal:
            hint = f" To allow it: {refusal.remedy}" if refusal.remedy else ""
            result = f"Refused: {refusal}"
            self.output("warning", result + hint, tool=name, subject=subject, remedy=refusal.remedy)
            return result
        except (ToolError, OSError) as error:
            result = f"Error: {error.strerror or error if isinstance(error, OSError) else error}"
            self.output("warning", result)
            return result
        self.output("result", result)
        if isinstance(call, calls.RunTest | calls.RunBuild) and not self.tools.is_dry:
            first_and_last = [result.partition("\n")[0], result.rpartition("\n")[2][:200]]
            self.output("verify", " ".join(dict.fromkeys(first_and_last)))
        if call.acts and not self.tools.is_dry:
            with self.output.waiting("Checking"):
                feedback = self.tools.verifier.after()
            if feedback:
                self.output("verify", feedback.removeprefix("loopctl checked the changed files.\n"))
                result += f"\n\n{feedback}"
        return result
