"""One streamed attempt at OpenAI, OpenRouter, Gemini or a server with OpenAI's API, through pydantic-ai."""

import queue
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import httpx2
from anyio.from_thread import start_blocking_portal
from pydantic_ai import exceptions
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream

from reconciler.resolve.models import is_openais_own
from reconciler.runtime.llm.access import Access
from reconciler.runtime.llm.catalog import MORE_CONTEXT, Catalog, trusted_roots
from reconciler.runtime.llm.dialects import Dialect, corrected, first_dialect
from reconciler.runtime.llm.messages import (
    CONNECT_SECONDS,
    SILENT_SECONDS,
    Broken,
    ModelError,
    NotSent,
    Reply,
    Request,
    Text,
    ToolDefinition,
    TooLong,
    ToolOutput,
    Transient,
    encoded,
    failure_of,
    lost_connection,
    next_arrival,
    user,
)
from reconciler.runtime.llm.prices import Model
from reconciler.runtime.llm.pydantic_ai_format import history_of, parameters_of, reply_of
from reconciler.runtime.llm.pydantic_ai_models import model_for, settings_for, takes_cache_marks
from reconciler.text import shorten

# Its advice is for whoever writes code against it.
warnings.filterwarnings("ignore", module="pydantic_ai")
# No context is shorter, so a lower count is a server's way of counting, and no sign of a cut.
_SHORTEST_CONTEXT = 1024
_USUAL_BYTES_PER_TOKEN, _MOST_CHARACTERS_PER_TOKEN = 3.5, 6


@dataclass
class _Attempt:
    dialect: Dialect
    model_id: str
    request: Request
    rehearsal: bool = False
    """Whether to stop just before the request leaves."""
    sent: bool = False
    has_output: bool = False


class PydanticAiClient:
    def __init__(self, access: Access) -> None:
        self._access, self._provider, self._catalog = access, access.endpoint.provider, Catalog(access)
        self._working: dict[str, Dialect] = {}

    def try_key(self) -> bool:
        return self._catalog.try_key()

    def check_model(self, model: Model) -> None:
        dialect = first_dialect(self._access, model.id)
        if refusal := self._rehearse(dialect, model):
            raise refusal
        needs_responses = dialect.api == "responses" and self._rehearse(replace(dialect, api="chat"), model)
        if needs_responses and not self._catalog.has_responses_api():
            raise ModelError(
                f"{model.id} takes tools only through the Responses API, which this server lacks",
                f"check {self._access.url_source}, or choose another model",
            )
        self._catalog.check(model, dialect)

    def _rehearse(self, dialect: Dialect, model: Model) -> NotSent | None:
        """Why a request with a tool would be refused before it left."""
        tool = ToolDefinition("Example", "An example.", {"type": "object"})
        request = Request([user("Hello.")], tools=[tool], effort=model.effort)
        try:
            self._reply(_Attempt(dialect, model.id, request, rehearsal=True), lambda: None, lambda _: None)
        except ModelError as error:
            return error if isinstance(error, NotSent) else None
        return None

    def stream(
        self, model_id: str, request: Request, check: Callable[[], None], on_text: Callable[[str], None]
    ) -> Reply:
        dialect = self._working.get(model_id) or first_dialect(self._access, model_id)
        tried = set()
        while True:
            tried.add(dialect)
            try:
                reply = self._reply(_Attempt(dialect, model_id, request), check, on_text)
                break
            except ModelError as error:
                if not isinstance(error, Transient | TooLong):  # The server may have changed.
                    self._working.pop(model_id, None)
                refusal = error.__cause__
                # A refusal with a status of its own is free, so another dialect needs no new reservation.
                unexplained = type(error) in (ModelError, Transient)
                if unexplained and isinstance(refusal, exceptions.ModelHTTPError) and not refusal.in_stream:
                    dialect = corrected(dialect, refusal.status_code, error.message)
                if dialect in tried:
                    raise
        self._working[model_id] = dialect
        if dialect.api == "chat" and reply.measured and not is_openais_own(model_id):
            self._check_whole_prompt_was_read(model_id, request, reply)
        return reply

    def _check_whole_prompt_was_read(self, model_id: str, request: Request, reply: Reply) -> None:
        length = self._catalog.context_length(model_id)
        if was_cut(request, reply.tokens.input, length):
            error = TooLong(
                f"the prompt does not fit the server's context, which held {length or reply.tokens.input:,} "
                "tokens of it",
                MORE_CONTEXT
                if length
                else "give the server a longer context (Ollama: OLLAMA_CONTEXT_LENGTH)",
            )
            error.billed = reply.tokens
            raise error

    def _reply(self, attempt: _Attempt, check: Callable[[], None], on_text: Callable[[str], None]) -> Reply:
        """Read on another thread, so that a stalled stream cannot outlast a deadline or a cancel."""
        pieces: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        with start_blocking_portal() as portal:
            reading = portal.start_task_soon(self._read, attempt, pieces.put)
            reading.add_done_callback(lambda _: pieces.put(None))
            while (piece := next_arrival(pieces, check)) is not None:
                on_text(piece)
        if failure := reading.exception():
            raise self._translated(failure, attempt) from failure
        try:
            return reply_of(reading.result(), self._provider)
        except TypeError as error:
            raise Broken("the model's reply was malformed", f"check {self._access.url_source}") from error

    async def _read(self, attempt: _Attempt, on_text: Callable[[str], None]) -> ai.ModelResponse:
        access, request = self._access, attempt.request

        async def before_sending(outgoing: httpx2.Request) -> None:
            attempt.sent = True
            if attempt.rehearsal:
                raise httpx2.ConnectError("only a rehearsal")
            access.withhold_hosts_headers(outgoing.headers)

        timeout = httpx2.Timeout(SILENT_SECONDS, connect=CONNECT_SECONDS)
        marks_cache = request.cache and takes_cache_marks(attempt.dialect, attempt.model_id)
        hooks = {"request": [before_sending]}
        # A client for each call, since connections belong to the event loop that made them.
        async with (
            httpx2.AsyncClient(timeout=timeout, verify=trusted_roots(), event_hooks=hooks) as http,
            model_request_stream(
                model_for(attempt.dialect, attempt.model_id, access, http),
                history_of(request, self._provider, attempt.model_id, marks_cache),
                model_settings=settings_for(attempt.dialect, request, attempt.model_id),
                model_request_parameters=parameters_of(request, marks_cache),
                instrument=False,
            ) as stream,
        ):
            async for event in stream:
                attempt.has_output = True
                if isinstance(event, ai.PartStartEvent) and isinstance(event.part, ai.TextPart):
                    on_text(event.part.content)
                elif isinstance(event, ai.PartDeltaEvent) and isinstance(event.delta, ai.TextPartDelta):
                    on_text(event.delta.content_delta)
            return stream.get()

    def _translated(self, error: BaseException, attempt: _Attempt) -> ModelError:
        if not attempt.sent:
            return NotSent(error, f"check the model's `id` and `effort`, and {self._access.url_source}")
        if isinstance(error, exceptions.ModelHTTPError):
            status, headers = error.status_code, error.headers or {}
        elif isinstance(error, exceptions.ModelRequestRejectedError):
            status, headers = 400, {}
        else:
            return lost_connection(error, self._access.url_source)
        # The Responses API and OpenRouter send refusals as events too. After output, some work is billed.
        if error.in_stream and (attempt.has_output or status >= 500 or status == 408):
            return Broken(f"the model's reply broke off: {_explanation(error)}")
        message = f"the model's API answered {status}: {_explanation(error)}"
        if isinstance(error, exceptions.ModelQuotaExceededError):  # Often a 429, which no waiting mends.
            return ModelError(message, self._access.remedy(402))
        too_long = isinstance(error, exceptions.ModelContextWindowExceededError) and status != 429
        failure = failure_of(413 if too_long else status, message, headers, self._access.remedy(status))
        if isinstance(failure, Transient) and failure.retry_after is None:
            failure.retry_after = error.retry_after  # Gemini gives it in the body.
        return failure


def _explanation(error: exceptions.ModelAPIError) -> str:
    body = error.body or error.message
    detail = body.get("error", body) if isinstance(body, dict) else body
    if not isinstance(detail, dict):
        return shorten(str(detail), 500)
    said, metadata = str(detail.get("message", detail)), detail.get("metadata")
    if isinstance(metadata, dict) and metadata.get("raw"):  # OpenRouter's own words say only that it failed.
        said += f": {' '.join(str(metadata['raw']).split())}"
    return shorten(said, 500)


def was_cut(request: Request, tokens_read: int, context_length: int | None) -> bool:
    """`context_length` is the server's own figure, if it gives one."""
    if context_length is None:
        return _SHORTEST_CONTEXT <= tokens_read < _fewest_tokens(request)
    if tokens_read >= context_length or tokens_read < _fewest_tokens(request):
        return True
    # The first message to go is the task, which may be too short to show in the count.
    return len(request.messages) > 1 and _likely_tokens(request) > context_length


def _texts(request: Request) -> Iterator[str]:
    yield from request.system
    yield from (tool.description for tool in request.tools)
    for message in request.messages:
        yield from (part.text for part in message.parts if isinstance(part, Text | ToolOutput))


def _fewest_tokens(request: Request) -> int:
    text = " ".join(_texts(request))
    return min(len(re.findall(r"\w+", text)), len(text) // _MOST_CHARACTERS_PER_TOKEN)


def _likely_tokens(request: Request) -> float:
    if request.counted is None:
        return len(encoded([request.system, request.tools, request.messages])) / _USUAL_BYTES_PER_TOKEN
    messages, tokens = request.counted
    added = [message for message in request.messages[messages:] if message.role == "user"]
    return tokens + len(encoded(added)) / _USUAL_BYTES_PER_TOKEN
