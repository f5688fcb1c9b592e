"""The MCP SDK's client, over the pipes of a process in the sandbox. It needs the `mcp` extra."""

import logging
import re
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import anyio
from anyio.from_thread import start_blocking_portal
from anyio.to_thread import run_sync
from jsonschema import Draft202012Validator, SchemaError
from mcp import Client, types
from mcp.shared.message import SessionMessage

from reconciler import __version__
from reconciler.runtime.agent.tool import ToolError, ToolResult
from reconciler.runtime.workspace.errors import SandboxError
from reconciler.runtime.workspace.stdio import StdioProcess
from reconciler.text import shorten

MAX_PAGES = 20
_PROPERTY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
Answer = TypeVar("Answer")

# The SDK would print a server's words, unmasked. What matters of them reaches us as an exception.
for _logger in ("mcp", "client"):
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


class McpConnection:
    """Safe to use from several threads. Whatever the server does wrong is a ToolError."""

    def __init__(self, process: StdioProcess) -> None:
        self._process, self._opened = process, ExitStack()

    def open(self, timeout: float, legacy: bool = False) -> list[types.Tool]:
        self._portal = self._opened.enter_context(start_blocking_portal())
        client = Client(
            _transport(self._process),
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
            page = self._guarded(partial(self._portal.call, partial(self._client.list_tools, cursor=cursor)))
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        return tools

    def call(self, tool: str, arguments: dict[str, Any], timeout: float) -> ToolResult:
        result = self._guarded(lambda: self._portal.call(self._client.call_tool, tool, arguments, timeout))
        text = "\n".join(map(_as_text, result.content))
        if not text and result.structured_content is not None:
            text = result.model_dump_json(include={"structured_content"})
        return ToolResult(text, bool(result.is_error))

    def close(self) -> None:
        self._process.close()
        self._opened.close()

    def _guarded(self, exchange: Callable[[], Answer]) -> Answer:
        try:
            return exchange()
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            said = ""
            with suppress(SandboxError):
                said = " ".join(self._process.errors().split())[-500:]
            why = str(cause) or type(cause).__name__
            raise ToolError(why + (f"; its standard error ends: {said}" if said else "")) from None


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
