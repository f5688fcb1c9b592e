"""The MCP SDK's client, over HTTP or the pipes of a process in the sandbox. It needs the `mcp` extra."""

import logging
import re
import ssl
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from anyio.to_thread import run_sync
from jsonschema import Draft202012Validator, SchemaError
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from reconciler import __version__
from reconciler.runtime.agent.tool import ToolError, ToolResult
from reconciler.sandbox.base import SandboxError
from reconciler.sandbox.sandbox import StdioProcess
from reconciler.text import shorten

MAX_PAGES = 20
_PROPERTY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
Answer = TypeVar("Answer")

# The SDK would print a server's words, unmasked. What matters of them reaches us as an exception.
for _logger in ("mcp", "client", "httpx2"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


@asynccontextmanager
async def _transport(process: StdioProcess) -> AsyncIterator[tuple[Any, Any]]:
    arriving, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, leaving = anyio.create_memory_object_stream[SessionMessage]()
    gone = SandboxError, anyio.BrokenResourceError, anyio.ClosedResourceError

    async def read() -> None:
        with arriving, suppress(*gone):
            while (line := await run_sync(process.read_line, 60, abandon_on_cancel=True)) != "":
                with suppress(ValueError):  # Silence, or a server that logs to its standard output.
                    message = types.jsonrpc_message_adapter.validate_json(line or "", by_name=False)
                    await arriving.send(SessionMessage(message))

    async def write() -> None:
        with arriving, leaving, suppress(*gone):
            async for sent in leaving:
                line = sent.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
                await run_sync(process.send, line, abandon_on_cancel=True)

    with incoming, outgoing:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(read)
            tasks.start_soon(write)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()


class Remote(NamedTuple):
    url: str
    headers: dict[str, str]
    proxy_url: str
    trust: ssl.SSLContext


@asynccontextmanager
async def _over_http(remote: Remote, statuses: list[int]) -> AsyncIterator[tuple[Any, Any]]:
    """The SDK follows a redirect only within the server's own origin, so no header goes elsewhere."""

    async def note(response: httpx2.Response) -> None:
        statuses[:] = [response.status_code]

    async with (
        httpx2.AsyncClient(
            headers=remote.headers,
            proxy=remote.proxy_url,
            verify=remote.trust,
            trust_env=False,
            timeout=httpx2.Timeout(60, read=None),
            event_hooks={"response": [note]},
        ) as client,
        streamable_http_client(remote.url, http_client=client, keep_open_on_network_error=True) as streams,
    ):
        yield streams


class McpConnection:
    """Safe to use from several threads. Whatever the server does wrong is a ToolError."""

    def __init__(self, server: StdioProcess | Remote) -> None:
        self._server, self._opened = server, ExitStack()
        self._last_status: list[int] = []
        self._calls: set[Future[Any]] = set()

    def open(self, timeout: float, legacy: bool = False) -> list[types.Tool]:
        self._portal = self._opened.enter_context(start_blocking_portal())
        server = self._server
        client = Client(
            _over_http(server, self._last_status) if isinstance(server, Remote) else _transport(server),
            mode="legacy" if legacy else "auto",
            read_timeout_seconds=timeout,
            client_info=types.Implementation(name="gee", version=__version__),
            validate_tool_results=False,  # The host runs no schema that a server has written.
        )
        entering = self._portal.wrap_async_context_manager(client)
        self._client = self._guarded(lambda: self._opened.enter_context(entering))
        tools: list[types.Tool] = []
        cursor = None
        for _ in range(MAX_PAGES):
            page = self._guarded(partial(self._wait_for, partial(self._client.list_tools, cursor=cursor)))
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        return tools

    def call(self, tool: str, arguments: dict[str, Any], timeout: float) -> ToolResult:
        result = self._guarded(lambda: self._wait_for(self._client.call_tool, tool, arguments, timeout))
        text = "\n".join(map(_as_text, result.content))
        if not text and result.structured_content is not None:
            text = result.model_dump_json(include={"structured_content"})
        return ToolResult(text, bool(result.is_error))

    def close(self) -> None:
        if isinstance(self._server, Remote):
            with suppress(Exception):  # Saying goodbye can fail, and the work is done by then.
                self._opened.close()
        else:
            self._server.close()
            self._opened.close()

    def interrupt(self) -> None:
        """From any thread."""
        for call in list(self._calls):
            call.cancel()

    def _wait_for(self, *call: Any) -> Any:
        future = self._portal.start_task_soon(*call)
        self._calls.add(future)
        try:
            return future.result()
        finally:
            self._calls.discard(future)

    def _last_words(self) -> str:
        if isinstance(self._server, Remote):
            return "".join(
                f"; it answered with status {status}" for status in self._last_status if status >= 300
            )
        with suppress(SandboxError):
            if said := " ".join(self._server.errors().split())[-500:]:
                return f"; its standard error ends: {said}"
        return ""

    def _guarded(self, exchange: Callable[[], Answer]) -> Answer:
        try:
            return exchange()
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            raise ToolError((str(cause) or type(cause).__name__) + self._last_words()) from None


def schema_fault(schema: dict[str, Any]) -> str | None:
    """Why the model's API would refuse every request that offered a tool with this schema."""
    try:
        Draft202012Validator.check_schema(schema)
    except (SchemaError, RecursionError):
        return "its input schema is not valid JSON Schema"
    odd = [name for name in schema.get("properties", ()) if not _PROPERTY.fullmatch(name)]
    return f"the model's API refuses the parameter name {shorten(odd[0], 70)}" if odd else None


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink(uri=uri):
            return f"[a link to {uri}]"
    return f"[{block.type} content, which cannot be shown]"
