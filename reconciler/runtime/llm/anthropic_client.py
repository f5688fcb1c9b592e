"""One streamed attempt through the Anthropic SDK. Retries are ours, since each needs a reservation."""

import json
import queue
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import anthropic

from reconciler.runtime.llm.access import Access
from reconciler.runtime.llm.anthropic_format import Block, part_of, request_body
from reconciler.runtime.llm.anthropic_sdk import id_to_send, is_login_failure, open_sdk
from reconciler.runtime.llm.messages import (
    Broken,
    ModelError,
    NotSent,
    Reply,
    Request,
    check_calls,
    encoded,
    failure_of,
    lost_connection,
    next_arrival,
    tool_input,
)
from reconciler.runtime.llm.prices import Model
from reconciler.runtime.state.spend import Tokens
from reconciler.text import shorten

# An error that comes as an event, after a 200, has a type in place of its status.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "validationException": 400,
    "throttlingException": 429,
}
_SPEND_LIMIT = re.compile(r"spend_limit_reached|reached your specified (workspace )?API usage limits")
_NOTES = {
    "thinking": {"type": "adaptive", "display": "updates"},
    "extra_headers": {"anthropic-beta": "thinking-display-updates-2026-08-18"},
}
_NOTES_REFUSED = re.compile(
    r"anthropic.beta|beta flag|thinking\.(adaptive|display|type)|adaptive thinking|\bdisplay\b"
)
_DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


class AnthropicClient:
    def __init__(self, access: Access) -> None:
        self._access, self._sdk = access, open_sdk(access)
        self._without_notes: set[str] = set()

    def try_key(self) -> bool:
        if type(self._sdk) is not anthropic.Anthropic:
            return False
        try:
            answer = self._sdk.models.with_raw_response.list(limit=1, timeout=15)
        except anthropic.APIError as error:
            if isinstance(error, anthropic.APIStatusError) and error.status_code in (404, 405, 501):
                return False
            raise _translated(error, self._access) from error
        return "json" in answer.headers.get("content-type", "")

    def check_model(self, model: Model) -> None:
        model_id = id_to_send(self._access, model.id)
        if isinstance(self._sdk, anthropic.Anthropic) and self._access.is_vendors_own:
            try:
                self._sdk.models.retrieve(model_id, timeout=15)
            except anthropic.APIError as error:
                raise _translated(error, self._access) from error

    def stream(
        self, model_id: str, request: Request, check: Callable[[], None], on_text: Callable[[str], None]
    ) -> Reply:
        body = json.loads(encoded(request_body(request)))  # Half a character could not be sent.
        body |= {"model": id_to_send(self._access, model_id), "max_tokens": request.max_tokens}
        if request.notes and model_id not in self._without_notes:
            try:
                return self._reply(body | _NOTES, check, _Assembly(on_text, notes=True))
            except ModelError as error:
                if type(error) is not ModelError or not _NOTES_REFUSED.search(error.message):
                    raise
                self._without_notes.add(model_id)  # A gateway, or a model that writes its notes as text.
        return self._reply(body, check, _Assembly(on_text, notes=False))

    def _reply(self, body: dict[str, Any], check: Callable[[], None], assembly: "_Assembly") -> Reply:
        try:
            for event in self._events(body, check):
                with _well_formed(assembly, self._access):
                    assembly.add(event)
        except ModelError as error:
            cause = error.__cause__
            if isinstance(cause, anthropic.APIStatusError) and cause.status_code < 300:
                error.billed = None if assembly.has_content else assembly.tokens()
            raise
        with _well_formed(assembly, self._access):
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
            while (arrival := next_arrival(arrivals, check)) is not None:
                if isinstance(arrival, Exception):
                    raise _translated(arrival, self._access, began=bool(streams)) from arrival
                yield arrival
        finally:
            abandoned.set()
            for stream in streams:
                stream.close()


@contextmanager
def _well_formed(assembly: "_Assembly", access: Access) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError) as error:
        broken = Broken("the model's reply was malformed", f"check {access.url_source}")
        broken.billed = assembly.tokens() if assembly.is_measured else None
        raise broken from error


def _translated(error: Exception, access: Access, began: bool = False) -> ModelError:
    if isinstance(error, anthropic.APIStatusError):
        return _refusal(error, access)
    if is_login_failure(cause := error.__cause__ or error) or is_login_failure(error):
        return ModelError(f"cannot log in to the model's API: {cause}", access.remedy(401))
    if not (began or isinstance(error, anthropic.APIError)):  # The SDK wraps whatever the network raises.
        return NotSent(error, f"check the model's `id`, and {access.url_source}")
    return lost_connection(error, access.url_source)


def _refusal(error: anthropic.APIStatusError, access: Access) -> ModelError:
    status, headers = error.status_code, error.response.headers
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    detail = detail if isinstance(detail, dict) else {"message": error.message}
    code = detail["details"].get("error_code") if isinstance(detail.get("details"), dict) else None
    said = shorten(str(detail.get("message")), 500) + (f" ({shorten(str(code), 100)})" if code else "")
    message = f"the model's API answered {status}: {said}"
    if status < 300:
        status, message = (
            _STATUS_OF_TYPE.get(str(detail.get("type")), 500),
            f"the model's reply broke off: {said}",
        )
    if "anthropic-workspace-id" in said:
        return ModelError(message, "set ANTHROPIC_WORKSPACE_ID to the id of the key's workspace: wrkspc_...")
    if _SPEND_LIMIT.search(said):
        return ModelError(message, "raise the spend limit of the account or the workspace, at the provider")
    if "on-demand throughput" in said:
        return ModelError(message, "begin the model's `id` with an inference profile, such as `us.`")
    return failure_of(status, message, headers, access.remedy(status))


class _Assembly:
    """Builds a reply from events. The SDK's own helper would pass half a tool call off as a whole one."""

    def __init__(self, on_text: Callable[[str], None], notes: bool) -> None:
        """With `notes`, the text of a thinking block is a note for people, and never reasoning."""
        self._on_text, self._notes = on_text, notes
        self._blocks: dict[int, Block] = {}
        self._usage: dict[str, int] = {}
        self._geo, self._final_usage = "", False
        self._stop: dict[str, Any] = {}

    def add(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "message_start":
                self._count(event["message"].get("usage") or {})
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block, delta = self._blocks[event["index"]], event["delta"]
                for field in _DELTA_FIELDS:
                    if field in delta:
                        block[field] = (block.get(field) or "") + delta[field]
                self._on_text(delta.get("text", ""))
            case "content_block_stop" if self._notes and self._blocks[event["index"]].get("thinking"):
                self._on_text(f"{self._blocks[event['index']]['thinking']}\n")
            case "message_delta":
                self._stop = event["delta"]
                self._count(event.get("usage") or {})
                self._final_usage = "output_tokens" in (event.get("usage") or {})

    def _count(self, usage: dict[str, Any]) -> None:
        self._usage |= {key: value for key, value in usage.items() if isinstance(value, int) and value >= 0}
        self._geo = str(usage.get("inference_geo") or self._geo)

    @property
    def has_content(self) -> bool:
        """Thinking is billed even though none of it is sent."""
        return any(block.get("type") != "text" or block.get("text") for block in self._blocks.values())

    @property
    def is_measured(self) -> bool:
        counted = self._final_usage and {"input_tokens", "output_tokens"} <= self._usage.keys()
        return bool(self._stop.get("stop_reason")) and counted

    def tokens(self) -> Tokens:
        written, read = (self._usage.get(f"cache_{verb}_input_tokens", 0) for verb in ("creation", "read"))
        output = self._usage["output_tokens"] if self.is_measured else 0
        return Tokens(self._usage.get("input_tokens", 0) + written + read, output, read, written)

    def reply(self) -> Reply:
        if not self._stop.get("stop_reason"):
            raise Broken("the model's reply broke off before its end")
        blocks = [_finished(block) for block in self._blocks.values()]
        # The API refuses to be sent a blank text block, even its own.
        parts = [part_of(block) for block in blocks if block["type"] != "text" or block["text"].strip()]
        check_calls(parts)
        notes = "\n".join(block["thinking"] for block in blocks if self._notes and block.get("thinking"))
        details = self._stop.get("stop_details") or {}
        refusal = ": ".join(str(details[key]) for key in ("category", "explanation") if details.get(key))
        return Reply(
            parts, self._stop["stop_reason"], self.tokens(), notes, self._geo, refusal, self.is_measured
        )


def _finished(block: Block) -> Block:
    if raw := block.pop("partial_json", ""):
        block["input"] = tool_input(raw)
    return {key: value for key, value in block.items() if value is not None}
