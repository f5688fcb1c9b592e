"""One streamed attempt through the Anthropic SDK. Retries are ours, since each needs a reservation."""

import json
import queue
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import anthropic
import httpx2
from pydantic_core import from_json

from reconciler.runtime.llm.access import api_key, base_url, workspace_id
from reconciler.runtime.llm.anthropic_format import Block, part_of, request_body
from reconciler.runtime.llm.messages import (
    UNPARSED,
    Broken,
    ModelError,
    Reply,
    Request,
    TooLong,
    Transient,
    encoded,
)
from reconciler.runtime.state.spend import Tokens
from reconciler.text import shorten

_TIMEOUT = httpx2.Timeout(300, connect=10)
_TRANSIENT_STATUSES = (408, 409, 429)
_REMEDIES = {
    401: "check ANTHROPIC_API_KEY",
    402: "check the account's billing",
    403: "check that ANTHROPIC_API_KEY may use this model",
    404: "check the Gee's model, and ANTHROPIC_BASE_URL",
}
_DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


class AnthropicClient:
    def __init__(self, environ: Mapping[str, str]) -> None:
        workspace = workspace_id(environ)
        self._sdk = anthropic.Anthropic(
            api_key=api_key(environ),
            base_url=base_url(environ),
            default_headers={"anthropic-workspace-id": workspace} if workspace else None,
            max_retries=0,
            timeout=_TIMEOUT,
        )

    def try_key(self) -> bool:
        """List the models, which is free. False if the server has no such list, as some gateways do not."""
        try:
            answer = self._sdk.models.with_raw_response.list(limit=1, timeout=15)
        except anthropic.APIError as error:
            if isinstance(error, anthropic.APIStatusError) and error.status_code in (404, 405, 501):
                return False
            raise _translated(error) from error
        return "json" in answer.headers.get("content-type", "")

    def stream(
        self, model_id: str, request: Request, check: Callable[[], None], on_text: Callable[[str], None]
    ) -> Reply:
        body = json.loads(encoded(request_body(request)))  # Half a character could not be sent.
        assembly = _Assembly(on_text)
        for event in self._events({"model": model_id, "max_tokens": request.max_tokens, **body}, check):
            with _well_formed():
                assembly.add(event)
        with _well_formed():
            return assembly.reply()

    def _events(self, body: dict[str, Any], check: Callable[[], None]) -> Iterator[dict[str, Any]]:
        """Read on another thread, so that a stalled stream cannot outlast a deadline or a cancel."""
        arrivals: queue.SimpleQueue[dict[str, Any] | Exception | None] = queue.SimpleQueue()
        streams: list[anthropic.Stream[Any]] = []
        abandoned = threading.Event()

        def read() -> None:
            try:
                with self._sdk.messages.create(stream=True, **body) as stream:
                    streams.append(stream)
                    for event in stream:
                        if abandoned.is_set():
                            break
                        arrivals.put(event.to_dict(warnings=False))
                arrivals.put(None)
            except Exception as error:
                arrivals.put(error)

        threading.Thread(target=read, daemon=True).start()
        try:
            while (arrival := _next(arrivals, check)) is not None:
                if isinstance(arrival, Exception):
                    raise _translated(arrival) from arrival
                yield arrival
        finally:
            abandoned.set()
            for stream in streams:
                stream.close()


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError) as error:
        raise Broken("the model's reply was malformed", "check ANTHROPIC_BASE_URL") from error


def _next(
    arrivals: queue.SimpleQueue[dict[str, Any] | Exception | None], check: Callable[[], None]
) -> dict[str, Any] | Exception | None:
    while True:
        check()
        with suppress(queue.Empty):
            return arrivals.get(timeout=0.1)


def _translated(error: Exception) -> ModelError:
    if isinstance(error, anthropic.APIStatusError):
        return _refusal(error)
    cause = error.__cause__ or error
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return Transient(f"cannot reach the model's API: {cause}", "check the network and ANTHROPIC_BASE_URL")
    return Broken(f"the model's reply broke off: {str(cause) or type(cause).__name__}")


def _refusal(error: anthropic.APIStatusError) -> ModelError:
    status = error.status_code
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    said = shorten(str(detail.get("message") if isinstance(detail, dict) else error.message), 500)
    if status < 300:
        return Broken(f"the model's reply broke off: {said}")
    message = f"the model's API answered {status}: {said}"
    if "anthropic-workspace-id" in said:
        return ModelError(message, "set ANTHROPIC_WORKSPACE_ID to the id of the key's workspace: wrkspc_...")
    if status == 413 or (status == 400 and ("prompt is too long" in said or "context limit" in said)):
        return TooLong(message, "shorten the Gee's instructions, or use a model with a larger context")
    if status in _TRANSIENT_STATUSES or status >= 500:
        asked = error.response.headers.get("retry-after", "")
        return Transient(message, "try again later", float(asked) if asked.isdecimal() else None)
    return ModelError(message, _REMEDIES.get(status, ""))


class _Assembly:
    """Builds a reply from events. The SDK's own helper would pass half a tool call off as a whole one."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._blocks: dict[int, Block] = {}
        self._usage: dict[str, Any] = {}
        self._stop_reason: str | None = None

    def add(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "message_start":
                self._count(event["message"]["usage"])
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block, delta = self._blocks[event["index"]], event["delta"]
                for field in _DELTA_FIELDS:
                    if field in delta:
                        block[field] = (block.get(field) or "") + delta[field]
                self._on_text(delta.get("text", ""))
            case "message_delta":
                self._stop_reason = event["delta"]["stop_reason"]
                self._count(event["usage"])

    def _count(self, usage: dict[str, Any]) -> None:
        self._usage |= {key: value for key, value in usage.items() if isinstance(value, int) and value >= 0}

    def reply(self) -> Reply:
        if self._stop_reason is None or not {"input_tokens", "output_tokens"} <= self._usage.keys():
            raise Broken("the model's reply broke off before its end")
        written = self._usage.get("cache_creation_input_tokens", 0)
        read = self._usage.get("cache_read_input_tokens", 0)
        tokens = Tokens(
            self._usage["input_tokens"] + written + read, self._usage["output_tokens"], read, written
        )
        blocks = [_finished(block) for block in self._blocks.values()]
        # The API refuses to be sent a blank text block, even its own.
        content = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
        return Reply(list(map(part_of, content)), self._stop_reason, tokens)


def _finished(block: Block) -> Block:
    if raw := block.pop("partial_json", ""):
        try:
            # It refuses what could be neither stored nor sent back: deep nesting, half a character, 1e999.
            parsed = from_json(raw)
            json.dumps(parsed, allow_nan=False)
        except ValueError:
            parsed = None
        block["input"] = parsed if isinstance(parsed, dict) else {UNPARSED: shorten(raw, 2000)}
    return {key: value for key, value in block.items() if value is not None}
