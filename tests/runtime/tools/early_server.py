"""A server as MCP SDK 1.6 makes them: a request that it does not know ends it."""

import json
import sys

SCHEMAS = {
    "ping": {"properties": {"to.host-1": {"type": "string"}}},
    "query": {"properties": {"$filter": {"type": "string"}}},
    "wordy": {"properties": {"n" * 65: {"type": "string"}}},
    "dated": {"properties": {"id": {"type": "string", "required": True}}},
}
offered = sys.argv[1:] or ["ping"]
ANSWERS = {
    "initialize": {
        "protocolVersion": "2024-11-05",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "early", "version": "1.6.0"},
    },
    "tools/list": {"tools": [{"name": n, "inputSchema": {"type": "object", **SCHEMAS[n]}} for n in offered]},
    "tools/call": {"content": [{"type": "text", "text": "pong"}]},
}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        if request["method"] not in ANSWERS:
            sys.exit("ValidationError: validation errors for ClientRequest")
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": ANSWERS[request["method"]]}))
        sys.stdout.flush()
