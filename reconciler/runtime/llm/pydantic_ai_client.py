"""One streamed attempt at Gemini, or at a server that speaks OpenAI's chat API, through pydantic-ai."""

import queue
import re
import warnings
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from ssl import SSLContext
from typing import Any, cast

import httpx2
from anyio.from_thread import start_blocking_portal
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from reconciler.runtime.llm.access import Access
from reconciler.runtime.llm.messages import (
    CONNECT_SECONDS,
    SILENT_SECONDS,
    Broken,
    ModelError,
    Reply,
    Request,
    failure_of,
    lost_connection,
    next_arrival,
)
from reconciler.runtime.llm.pydantic_ai_format import history_of, reply_of, tools_of
from reconciler.text import shorten

# These refuse `max_tokens`. Other servers may ignore `max_completion_tokens`, and so pass a budget.
_OPENAIS_OWN = re.compile(r"gpt-\d|o\d")
# Its advice is for whoever writes code against it.
warnings.filterwarnings("ignore", module="pydantic_ai")


@cache
def _trusted() -> SSLContext:
    return httpx2.create_ssl_context()


class PydanticAiClient:
    def __init__(self, access: Access) -> None:
        self._access, self._provider = access, access.endpoint.provider

    def try_key(self) -> bool:
        access = self._access
        path, headers = (
            ("v1beta/models", {"x-goog-api-key": str(access.key)})
            if self._provider == "gemini"
            else ("models", {"authorization": f"Bearer {access.key}"})
        )
        try:
            answer = httpx2.get(f"{str(access.url).rstrip('/')}/{path}", headers=headers, timeout=15)
        except httpx2.HTTPError as error:
            raise lost_connection(error, access.url_source) from error
        if (status := answer.status_code) >= 400 and status not in (404, 405, 501):
            message = f"the model's API answered {status}: {shorten(' '.join(answer.text.split()), 500)}"
            raise ModelError(message, access.remedy(status))
        return answer.is_success and "json" in answer.headers.get("content-type", "")

    def stream(
        self, model_id: str, request: Request, check: Callable[[], None], on_text: Callable[[str], None]
    ) -> Reply:
        """Read on another thread, so that a stalled stream cannot outlast a deadline or a cancel."""
        pieces: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        with start_blocking_portal() as portal:
            reading = portal.start_task_soon(self._read, model_id, request, pieces.put)
            reading.add_done_callback(lambda _: pieces.put(None))
            while (piece := next_arrival(pieces, check)) is not None:
                on_text(piece)
        if failure := reading.exception():
            raise self._translated(failure) from failure
        try:
            return reply_of(reading.result(), self._provider)
        except TypeError as error:
            raise Broken("the model's reply was malformed", f"check {self._access.url_source}") from error

    async def _read(
        self, model_id: str, request: Request, on_text: Callable[[str], None]
    ) -> ai.ModelResponse:
        settings: dict[str, Any] = {"max_tokens": request.max_tokens}
        if request.effort and self._provider == "gemini":
            settings["thinking"] = "high" if request.effort in ("xhigh", "max") else request.effort
        elif request.effort:
            settings["openai_reasoning_effort"] = request.effort
        async with (
            self._model(model_id) as model,
            model_request_stream(
                model,
                history_of(request, self._provider),
                model_settings=cast(ModelSettings, settings),
                model_request_parameters=tools_of(request),
                instrument=False,
            ) as stream,
        ):
            async for event in stream:
                if isinstance(event, ai.PartStartEvent) and isinstance(event.part, ai.TextPart):
                    on_text(event.part.content)
                elif isinstance(event, ai.PartDeltaEvent) and isinstance(event.delta, ai.TextPartDelta):
                    on_text(event.delta.content_delta)
            return stream.get()

    @asynccontextmanager
    async def _model(self, model_id: str) -> AsyncIterator[Model]:
        """One for each call, since connections belong to the event loop that made them."""
        access = self._access

        async def keep_hosts_headers(request: httpx2.Request) -> None:
            for name in [name for name, value in request.headers.items() if not access.may_send(name, value)]:
                del request.headers[name]

        timeout = httpx2.Timeout(SILENT_SECONDS, connect=CONNECT_SECONDS)
        hooks = {"request": [keep_hosts_headers]}
        async with httpx2.AsyncClient(timeout=timeout, verify=_trusted(), event_hooks=hooks) as http:
            yield (_gemini if self._provider == "gemini" else _openai)(model_id, access, http)

    def _translated(self, error: BaseException) -> ModelError:
        if not isinstance(error, ModelHTTPError) or error.in_stream:
            return lost_connection(error, self._access.url_source)
        detail = error.body.get("error", error.body) if isinstance(error.body, dict) else error.body
        said = shorten(str(detail.get("message", detail) if isinstance(detail, dict) else detail), 500)
        status, message = error.status_code, f"the model's API answered {error.status_code}: {said}"
        if error.provider_error_code == "insufficient_quota":  # A 429 that no waiting mends.
            return ModelError(message, self._access.remedy(402))
        return failure_of(status, message, error.headers or {}, self._access.remedy(status))


def _openai(model_id: str, access: Access, http: httpx2.AsyncClient) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    sdk = AsyncOpenAI(api_key=access.key, base_url=access.url, max_retries=0, http_client=http)
    profile = OpenAIModelProfile(
        openai_chat_supports_max_completion_tokens=bool(_OPENAIS_OWN.match(model_id))
    )
    return OpenAIChatModel(model_id, provider=OpenAIProvider(openai_client=sdk), profile=profile)


def _gemini(model_id: str, access: Access, http: httpx2.AsyncClient) -> Model:
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    once = HttpRetryOptions(attempts=1)
    provider = GoogleProvider(
        api_key=str(access.key), base_url=access.url, http_client=http, retry_options=once
    )
    return GoogleModel(model_id, provider=provider)
