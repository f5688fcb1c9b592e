"""A real MCP server, for a Gee to start."""

import os

from mcp.server.mcpserver import MCPServer

server = MCPServer("desk")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def look(path: str) -> str:
    return (
        f"{os.path.exists(path)} {os.environ['TOKEN']} {os.environ['TOKEN'][::-1]} {os.environ['URL'][::-1]}"
    )


@server.tool()
def crash() -> None:
    os._exit(1)


@server.tool()
def erase() -> None:
    """Denied."""


@server.tool(name="not usable")
def oddly_named() -> None:
    """The model's API would refuse this name."""


print("A line that is no message.", flush=True)
server.run()
