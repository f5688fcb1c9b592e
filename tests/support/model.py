"""A scripted Messages API on loopback, for the real SDK to talk to.

    with ScriptedModel(call("Read", file_path="a.py"), say("Done.")) as model:
        env = model.env  # ANTHROPIC_BASE_URL and a dummy key; works for other processes too

A step is a `Reply`, an `error(...)`, or a function from the request to either. Like the real API, the server
refuses a malformed conversation and never sends more output tokens than `max_tokens`.

Side calls (priming, reflection, distillation) take no step and are kept apart, in `side_requests`. They get a
bland reply that costs nothing, unless `model.aside(PURPOSE, step)` says otherwise.

As a process: `python -m tests.support.model SCRIPT.json` prints its URL and serves. The script is a list of
`{"text": ..., "calls": [{"name": ..., "input": ...}]}`; the nth is the nth turn of every conversation.
"""

import hashlib
import itertools
import json
import re
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

API_KEY = "sk-ant-canary-0f3a9c1d7e5b"
UNBOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple = ()  # (name, input); an input that is a string is sent as it is, to make bad JSON
    stop_reason: str | None = None
    input_tokens: int | None = None  # by default, a quarter of the request's bytes
    output_tokens: int = 20
    cached_tokens: int = 0
    thinking: str = ""  # reasoning, whose text is sent only with the display "summarized"
    thinking_tokens: int = (
        0  # at low effort, a tenth of it. If max_tokens has no room for more, the reply is cut
    )
    note: str = ""  # a progress update before the calls, whose text is hidden unless a display asks for it
    blocks: tuple = ()  # content blocks that are sent as they are
    stop_details: dict | None = None
    geo: str = "global"
    broken: str = ""  # "cut" closes the stream half way; "error" sends an overloaded event there
    reports_usage: bool = True
    hold: threading.Event | None = None  # the stream stalls half way until this is set

    def but(self, **changes):
        return replace(self, **changes)

    def __add__(self, other):
        return self.but(text=self.text + other.text, calls=self.calls + other.calls)


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    headers: dict = field(default_factory=dict)
    code: str = ""
    in_stream: bool = False  # as an event after a 200, with no message_start


def say(text):
    return Reply(text=text)


def free(text):
    return Reply(text=text, input_tokens=0, output_tokens=0)


def call(name, /, **arguments):
    return Reply(calls=((name, arguments),))


def error(status, message="scripted failure", retry_after=0):
    return Failure(status, message, {} if retry_after is None else {"retry-after": str(retry_after)})


def by_turn(*steps):
    """A step that gives every conversation the same script, however many run at once."""
    return lambda request: steps[min(request.turn, len(steps) - 1)]


class Request(dict):
    """The JSON body of one request."""

    betas = ""

    @property
    def display(self):
        return self.get("thinking", {}).get("display", "omitted")

    @property
    def effort(self):
        return self.get("output_config", {}).get("effort")

    @property
    def system(self):
        return "\n\n".join(block["text"] for block in _blocks(self.get("system", [])))

    @property
    def side_purpose(self):
        found = re.match(r"Background step: (\w+)\.", self.system)
        return found and found[1]

    @property
    def opening(self):
        return self["messages"][0]["content"][0]["text"]

    @property
    def tools(self):
        return [tool["name"] for tool in self.get("tools", [])]

    @property
    def turn(self):
        return sum(message["role"] == "assistant" for message in self["messages"])

    @property
    def results(self):
        """Every tool result in the conversation so far."""
        blocks = [block for message in self["messages"] for block in _blocks(message["content"])]
        return [block for block in blocks if block["type"] == "tool_result"]

    @property
    def last_result(self):
        return self.results[-1]["content"]

    @property
    def text(self):
        return json.dumps(self, ensure_ascii=False)


class ScriptedModel:
    def __init__(self, *steps, then=None, handler=None):
        self.headers = []  # of every request
        self.requests = []
        self.side_requests = []
        self.billed = []  # the usage of every reply that was begun, unless it was free
        self.then = then  # the step for every request after the script has run out
        self.workspace = None  # if set, the key is not scoped to a workspace, and requests must name this one
        self.lists_models = True
        self._steps = deque(steps)
        self._routes = []
        self._asides = {"reflection": free("## What I'm Learning\nNothing new.")}
        self._ids = itertools.count(1)
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler or MessagesHandler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": API_KEY}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps, then=None):
        self._steps.extend(steps)
        self.then = then

    def route(self, matches, step):
        """Answer the requests that match with this step, leaving the script alone."""
        self._routes.append((matches, step))

    def aside(self, purpose, step):
        """Answer every side call for this: priming, reflection, distillation or integration."""
        self._asides[purpose] = step

    def asked(self, purpose):
        return [request for request in self.side_requests if request.side_purpose == purpose]

    def wait_for_requests(self, number, timeout=60):
        with self._changed:
            assert self._changed.wait_for(lambda: len(self.requests) >= number, timeout), "no request came"

    def _answer(self, request):
        with self._changed:
            (self.side_requests if request.side_purpose else self.requests).append(request)
            self._changed.notify_all()
            if fault := _fault(request):
                return Failure(400, fault)
            if request.side_purpose:
                step = self._asides.get(request.side_purpose, free("Steady."))
            else:
                step = next((step for matches, step in self._routes if matches(request)), None)
                step = step or (self._steps.popleft() if self._steps else self.then)
        while callable(step):
            step = step(request)
        return step or Failure(400, "the script has run out")


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _signature(request, index):
    messages = request["messages"][:index]
    blocks = [
        {**block, "cache_control": None} for message in messages for block in _blocks(message["content"])
    ]
    return hashlib.sha256(
        json.dumps([request.system, request.get("tools"), blocks], sort_keys=True).encode()
    ).hexdigest()


def _fault(request):
    """What the real API would refuse."""
    messages = request["messages"]
    if request["max_tokens"] < 1 or not messages or messages[0]["role"] != "user":
        return "max_tokens and a first user message are required"
    if request.text.count('"cache_control":') > 4:
        return "at most 4 blocks may have cache_control"
    if fault := _settings_fault(request) or _tools_fault(request):
        return fault
    asked = set()
    for index, message in enumerate(messages):
        blocks = _blocks(message["content"])
        if message["role"] not in ("user", "assistant"):
            return "role must be user or assistant"
        if any(block["signature"] != _signature(request, index) for block in blocks if "signature" in block):
            return UNBOUND
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return "content must not be empty"
        if asked != {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}:
            return "each tool_use needs its tool_result in the next message"
        asked = {block["id"] for block in blocks if block["type"] == "tool_use"}
    return "each tool_use needs its tool_result in the next message" if asked else None


def _settings_fault(request):
    old = request["model"].startswith(("claude-haiku-4-5", "claude-sonnet-4-5"))
    if request["max_tokens"] > (64_000 if old else 128_000):
        return "max_tokens: more than the maximum allowed number of output tokens"
    if old and (request.effort or "thinking" in request):
        return "this model supports neither adaptive thinking nor the effort parameter"
    if request.display == "updates" and "thinking-display-updates-2026-08-18" not in request.betas:
        return "thinking.adaptive.display: Input should be 'summarized' or 'omitted'"
    return None


def _tools_fault(request):
    if len(set(request.tools)) < len(request.tools):
        return "tools: Tool names must be unique."
    for index, tool in enumerate(request.get("tools", [])):
        if not all(re.fullmatch(_PROPERTY, name) for name in tool["input_schema"].get("properties", {})):
            return (
                f"tools.{index}.input_schema.properties: Property keys should match pattern '^{_PROPERTY}$'"
            )
    return None


_PROPERTY = "[a-zA-Z0-9_.-]{1,64}"
_ERROR_TYPES = {
    401: "authentication_error",
    429: "rate_limit_error",
    500: "api_error",
    529: "overloaded_error",
}


class MessagesHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _unauthorized(self):
        if self.headers.get("authorization") != f"Bearer {API_KEY}":
            return Failure(401, "invalid API key")
        workspace = self.server.model.workspace
        if workspace and self.headers.get("anthropic-workspace-id") != workspace:
            return Failure(400, "anthropic-workspace-id is required with an identity-linked API key")
        return None

    def do_GET(self):
        if not (self.path.startswith("/v1/models") and self.server.model.lists_models):
            self._fail(Failure(404, "not found"))
        elif failure := self._unauthorized():
            self._fail(failure)
        else:
            self._begin(200, {"content-type": "application/json"})
            self.wfile.write(json.dumps({"data": [], "has_more": False}).encode())

    def do_POST(self):
        length = int(self.headers["content-length"])
        if len(body := self.rfile.read(length)) < length:
            return  # Its sender was killed.
        self.server.model.headers.append({name.lower(): value for name, value in self.headers.items()})
        request = self._request(json.loads(body))
        answer = request if isinstance(request, Failure) else self.server.model._answer(request)
        answer = self._unauthorized() or answer
        with suppress(ConnectionError):
            if isinstance(answer, Failure):
                self._fail(answer)
            else:
                self._stream(answer, request, len(body))

    def _request(self, body):
        """A Failure if it breaks a rule of this vendor's."""
        request = Request(body)
        request.betas = self.headers.get("anthropic-beta", "")
        return request

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _fail(self, failure):
        detail = {
            "type": _ERROR_TYPES.get(failure.status, "invalid_request_error"),
            "message": failure.message,
        }
        if failure.code:
            detail["details"] = {"error_code": failure.code}
        if failure.in_stream:
            self._begin(200, {"content-type": "text/event-stream"})
            self._send("error", error=detail)
        else:
            self._begin(failure.status, {"content-type": "application/json", **failure.headers})
            self.wfile.write(json.dumps({"type": "error", "error": detail}).encode())

    def _send(self, kind, **data):
        self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode())

    def _stream(self, reply, request, size):
        model = self.server.model
        if thought := reply.thinking_tokens // (10 if request.effort == "low" else 1):
            reply = reply.but(thinking=reply.thinking or "Hm", output_tokens=reply.output_tokens + thought)
            if thought >= request["max_tokens"]:
                reply = reply.but(text="", calls=(), note="")
        output = min(reply.output_tokens, request["max_tokens"])
        usage = {
            "input_tokens": size // 4 if reply.input_tokens is None else reply.input_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
        }
        if output or any(usage.values()):
            model.billed.append({**usage, "output_tokens": output})
        self._begin(200, {"content-type": "text/event-stream"})
        message = {"id": f"msg_{next(model._ids)}", "type": "message", "role": "assistant", "content": []}
        usage |= {"output_tokens": 1, "inference_geo": reply.geo}
        self._send("message_start", message={**message, "model": request["model"], "usage": usage})
        for index, (block, deltas) in enumerate(_content(reply, request, model._ids)):
            self._send("content_block_start", index=index, content_block=block)
            for delta in deltas:
                self._send("content_block_delta", index=index, delta=delta)
            self._send("content_block_stop", index=index)
        while reply.hold and not reply.hold.wait(0.02) and not model._closing.is_set():
            self._send("ping")
        if reply.broken == "error":
            self._send("error", error={"type": "overloaded_error", "message": "Overloaded"})
        if reply.broken:
            return
        natural = reply.stop_reason or ("tool_use" if reply.calls else "end_turn")
        stop = {"stop_reason": "max_tokens" if output < reply.output_tokens else natural}
        self._send(
            "message_delta",
            delta={**stop, "stop_details": reply.stop_details},
            usage={"output_tokens": output} if reply.reports_usage else None,
        )
        self._send("message_stop")


def _pieces(kind, key, text):
    size = max(7, len(text) // 20)
    return [{"type": kind, key: text[start : start + size]} for start in range(0, len(text), size)]


def _thinking(request, text):
    signed = {"type": "signature_delta", "signature": _signature(request, len(request["messages"]))}
    block = {"type": "thinking", "thinking": "", "signature": ""}
    return block, [*_pieces("thinking_delta", "thinking", text), signed]


def _content(reply, request, ids):
    if reply.thinking:
        yield _thinking(request, reply.thinking if request.display == "summarized" else "")
    if reply.text:
        yield {"type": "text", "text": ""}, _pieces("text_delta", "text", reply.text)
    if reply.note:
        yield _thinking(request, "" if request.display == "omitted" else reply.note)
    yield from ((block, []) for block in reply.blocks)
    for name, arguments in reply.calls:
        encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
        block = {"type": "tool_use", "id": f"toolu_{next(ids)}", "name": name, "input": {}}
        yield block, _pieces("input_json_delta", "partial_json", encoded)


if __name__ == "__main__":
    turns = [
        Reply(turn.get("text", ""), tuple((one["name"], one["input"]) for one in turn.get("calls", [])))
        for turn in json.loads(Path(sys.argv[1]).read_text())
    ]
    with ScriptedModel(then=by_turn(*turns)) as served:
        print(served.url, flush=True)
        threading.Event().wait()
