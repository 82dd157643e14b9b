"""One request to the chosen model, with its retries."""

import asyncio
import contextlib
import re
import time
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

from pydantic_ai import exceptions as faults
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings, merge_model_settings
from pydantic_ai.tools import ToolDefinition

from loopctl.agent.model_choice import Choice
from loopctl.workspace.keys import PROVIDER_KEYS

if TYPE_CHECKING:
    from pydantic_ai.models.anthropic import AnthropicModelSettings

ATTEMPTS = 3
_LONGEST_PAUSE = 60
# A queued request may get keep-alive lines for ten minutes, so a read timeout would not bound it.
_DEADLINE_SECONDS = 14 * 60
_UNKNOWN_CONTEXT = 128_000
_TOO_LONG = re.compile(r"maximum context length|exceeds the maximum number of tokens|context (size|window)")
_ACCOUNT_FAULTS = (faults.ModelAuthenticationError, faults.ModelQuotaExceededError)
_PASSING_FAULTS = (faults.ModelUnavailableError, faults.ModelRateLimitError)
# Anthropic caches only what is marked, and the other providers pass over these settings. The marks are on
# blocks, since some gateways refuse the top-level one that `cache=True` sends.
_CACHING: "AnthropicModelSettings" = {
    "anthropic_cache_tool_definitions": True,
    "anthropic_cache_instructions": True,
    "anthropic_cache_messages": True,
}
Cause = Literal["limit", "account", "context", "other"]


class ModelFailed(Exception):
    def __init__(self, cause: Cause, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.cause: Cause = cause
        self.retry_after = retry_after


class Provider:
    def __init__(self, choice: Choice, on_retry: Callable[[str], None]) -> None:
        warnings.filterwarnings("ignore", module="pydantic_ai|google|anthropic|openai")
        self._choice, self._on_retry = choice, on_retry
        self._model = _model(choice)
        self._events = asyncio.Runner()

    @property
    def context_limit(self) -> int:
        return self._model.context_window or _UNKNOWN_CONTEXT

    def ask(self, messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition] = ()) -> ModelResponse:
        for attempt in range(1, ATTEMPTS):
            try:
                return self._ask_once(messages, tools)
            except ModelFailed as error:
                pause = max(2 ** (attempt - 1), error.retry_after or 0)
                if error.cause != "limit" or pause > _LONGEST_PAUSE:
                    raise
                self._on_retry(f"{error} Trying again in {pause:g}s ({attempt + 1}/{ATTEMPTS}).")
                time.sleep(pause)
        return self._ask_once(messages, tools)

    def close(self) -> None:
        self._events.close()

    def _ask_once(self, messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition]) -> ModelResponse:
        # A request without tools asks for a summary, which would pay for a cache that nothing reads.
        caching = _CACHING if tools else None
        request = model_request(
            self._model,
            messages,
            # The retries are ours: one of the libraries would wait out any Retry-After in silence.
            model_settings=merge_model_settings(caching, ModelSettings(max_retries=0)),
            model_request_parameters=ModelRequestParameters(function_tools=list(tools)),
        )
        try:
            return self._events.run(asyncio.wait_for(request, _DEADLINE_SECONDS))
        except TimeoutError as error:
            raise ModelFailed("limit", f"{self._choice.describe()} did not answer in time.") from error
        except (faults.AgentRunError, faults.UserError) as error:
            raise self._explained(error) from error

    def _explained(self, error: Exception) -> ModelFailed:
        status, who = getattr(error, "status_code", 0), self._choice.describe()
        said = " ".join(str(getattr(error, "body", None) or error).split())[:400]
        if isinstance(error, faults.ModelContextWindowExceededError) or _TOO_LONG.search(said):
            return ModelFailed("context", f"The conversation is too long for {who} ({said}).")
        if isinstance(error, _ACCOUNT_FAULTS) or status in (401, 402):
            variable, has_key = PROVIDER_KEYS[self._choice.provider][0], bool(self._choice.key)
            remedy = f"Check {variable} and its account." if has_key else "Give a --provider and its key."
            return ModelFailed("account", f"{who} refused the key or its account ({said}). {remedy}")
        if isinstance(error, faults.ModelConnectionError):
            remedy = "Check the network and --base-url."
            return ModelFailed("limit", f"{who} could not be reached ({said}). {remedy}")
        if isinstance(error, _PASSING_FAULTS) or status == 429 or status >= 500:
            retry_after = getattr(error, "retry_after", None)
            return ModelFailed("limit", f"{who} answered {status} ({said}).", retry_after)
        return ModelFailed("other", f"{who} failed ({said}). Check --model and --base-url.")


def cost_of(response: ModelResponse) -> float:
    """Return the price of a response, which is 0 for a model with no known price."""
    with contextlib.suppress(LookupError, AssertionError, ValueError):
        return float(response.cost().total_price)
    return 0


def _model(choice: Choice) -> Model:
    """Make the provider's model. Its library is imported late, since each takes a second."""
    name, key, url = choice.model, choice.key or "none", choice.base_url
    if choice.provider == "deepseek":
        from pydantic_ai.models.deepseek import DeepSeekChatModel
        from pydantic_ai.providers.deepseek import DeepSeekProvider

        return DeepSeekChatModel(name, provider=DeepSeekProvider(api_key=key, base_url=url))
    if choice.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=url))
    if choice.provider == "gemini":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=url))
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    # OpenAI's models reason with tools only over Responses, and most other servers speak only Chat.
    if url is None or url.rstrip("/").endswith(("/responses", "//api.openai.com/v1")):
        url = url and url.rstrip("/").removesuffix("/responses")
        return OpenAIResponsesModel(name, provider=OpenAIProvider(api_key=key, base_url=url))
    settings = ModelSettings(thinking=False) if re.match(r"gpt-([6-9]|5\.)", name) else None
    return OpenAIChatModel(name, provider=OpenAIProvider(api_key=key, base_url=url), settings=settings)
