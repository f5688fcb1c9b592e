"""pydantic-ai's model, and its settings, for each dialect."""

from collections.abc import AsyncIterator
from hashlib import sha256
from typing import TYPE_CHECKING, Any, cast

import httpx2
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIStreamedResponse
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider
from pydantic_ai.settings import ModelSettings

from reconciler.resolve.models import is_openais_own
from reconciler.runtime.llm.access import Access
from reconciler.runtime.llm.dialects import Dialect
from reconciler.runtime.llm.messages import Request, encoded

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletionChunk


def model_for(dialect: Dialect, model_id: str, access: Access, http: httpx2.AsyncClient) -> Model:
    if dialect.api == "gemini":
        return _gemini(model_id, access, http)
    sdk = AsyncOpenAI(api_key=access.key, base_url=access.url, max_retries=0, http_client=http)
    if dialect.api == "openrouter":
        return OpenRouterModel(model_id, provider=OpenRouterProvider(openai_client=sdk))
    provider = OpenAIProvider(openai_client=sdk)
    if dialect.api == "chat":
        profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=dialect.max_completion_tokens)
        return _ChatModel(model_id, provider=provider, profile=profile)
    if is_openais_own(model_id):
        return OpenAIResponsesModel(model_id, provider=provider)
    # A deployment under a name of its own. Only a model that reasons is sent on to this API.
    reasons = OpenAIModelProfile(
        supports_thinking=True,
        openai_supports_reasoning=True,
        openai_supports_encrypted_reasoning_content=True,
    )
    return OpenAIResponsesModel(model_id, provider=provider, profile=reasons)


def takes_cache_marks(dialect: Dialect, model_id: str) -> bool:
    """The others find for themselves the longest start of a prompt that they have cached."""
    if dialect.api == "openrouter":
        return model_id.startswith(("anthropic/", "openai/"))
    return dialect.api == "responses" and is_openais_own(model_id)


def _cache_key(request: Request) -> str:
    """OpenAI sends requests with the same key to the same cache. Replicas share theirs."""
    return sha256(encoded(request.system[:1])).hexdigest()[:32]


def settings_for(dialect: Dialect, request: Request, model_id: str) -> ModelSettings:
    settings: dict[str, Any] = {
        "max_tokens": min(request.max_tokens, dialect.most_output or request.max_tokens)
    }
    match dialect.api:
        case "gemini":
            settings["thinking"] = "high" if request.effort in ("xhigh", "max") else request.effort
        case "chat":
            settings["openai_reasoning_effort"] = request.effort
        case "responses":  # Unless it is told not to, OpenAI keeps each conversation.
            settings |= {"thinking": request.effort, "openai_store": False}
            if request.cache and is_openais_own(model_id):
                settings |= {"cache": True, "openai_prompt_cache_key": _cache_key(request)}
        case "openrouter":
            settings |= {"thinking": request.effort, "cache": request.cache}
            if request.max_price:
                prompt, completion = request.max_price
                settings["openrouter_provider"] = {"max_price": {"prompt": prompt, "completion": completion}}
    return cast(ModelSettings, {name: value for name, value in settings.items() if value is not None})


def _gemini(model_id: str, access: Access, http: httpx2.AsyncClient) -> Model:
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    once = HttpRetryOptions(attempts=1)
    provider = GoogleProvider(
        api_key=str(access.key), base_url=access.url, http_client=http, retry_options=once
    )
    return GoogleModel(model_id, provider=provider)


class _ChatStream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator["ChatCompletionChunk"]:
        """Ollama gives parallel calls one index, so a name with a new id begins a new call."""
        numbers: dict[str, int] = {}
        latest: dict[int, str] = {}
        async for chunk in super().validate_chunks():
            deltas = [choice.delta for choice in chunk.choices or () if choice.delta]
            for call in (call for delta in deltas for call in delta.tool_calls or ()):
                if call.id and call.function and call.function.name:
                    latest[call.index] = f"{call.index} {call.id}"
                key = latest.setdefault(call.index, str(call.index))
                call.index = numbers.setdefault(key, len(numbers))
            yield chunk


class _ChatModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _ChatStream
