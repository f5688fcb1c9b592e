"""The scripted model behind each other provider's API: its paths, login, wire format and rules.

A request is turned into the Messages API's form, so that one script and one set of assertions serve them all.
"""

import base64
import json
import re
import struct
import zlib
from urllib.parse import unquote

from tests.support.model import API_KEY, Failure, MessagesHandler, Request

AWS_KEY_ID = "AKIACANARY0000000000"


def _refused(ok):
    return None if ok else Failure(401, "invalid API key")


class Foundry(MessagesHandler):
    def _unauthorized(self):
        return _refused(API_KEY in (self.headers.get("api-key"), self.headers.get("x-api-key")))


class Vertex(MessagesHandler):
    def _request(self, body):
        place = "/projects/acme/locations/[a-z0-9-]+/publishers/anthropic/models/(.+):streamRawPredict"
        found = re.fullmatch(place, self.path)
        if not found or "model" in body or not body.get("anthropic_version"):
            return Failure(400, f"not a request for Vertex: {self.path}")
        return super()._request(body | {"model": found[1]})


class Bedrock(MessagesHandler):
    def _unauthorized(self):
        given = self.headers.get("authorization", "")
        signed = re.match(rf"AWS4-HMAC-SHA256 Credential={AWS_KEY_ID}/\d+/us-east-1/bedrock/", given)
        return _refused(signed or given == f"Bearer {API_KEY}")

    def _request(self, body):
        found = re.fullmatch("/model/(.+)/invoke-with-response-stream", self.path)
        if not found or {"model", "stream"} & body.keys() or not body.get("anthropic_version"):
            return Failure(400, f"not a request for Bedrock: {self.path}")
        if "anthropic." not in found[1]:
            return Failure(400, "The provided model identifier is invalid.")
        if found[1].startswith("anthropic."):
            return Failure(
                400, f"Invocation of model ID {found[1]} with on-demand throughput isn't supported."
            )
        request = Request(body | {"model": unquote(found[1])})
        request.betas = ",".join(body.get("anthropic_beta", []))
        return request

    def _begin(self, status, headers):
        streams = {"content-type": "application/vnd.amazon.eventstream"} if status == 200 else {}
        super()._begin(status, headers | streams)

    def _fail(self, failure):
        self._begin(failure.status, {"content-type": "application/json", **failure.headers})
        self.wfile.write(json.dumps({"message": failure.message}).encode())

    def _send(self, kind, **data):
        """One frame of AWS's event stream: lengths, a checksum, headers, the payload and another checksum."""
        event = base64.b64encode(json.dumps({"type": kind, **data}).encode()).decode()
        payload = json.dumps({"bytes": event}).encode()
        named = {b":message-type": b"event", b":event-type": b"chunk", b":content-type": b"application/json"}
        headers = b"".join(
            bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
            for name, value in named.items()
        )
        frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
        self.wfile.write(frame + struct.pack(">I", zlib.crc32(frame)))


def _text(text):
    if isinstance(text, list):
        return [block for part in text for block in _text(part["text"])]
    return [{"type": "text", "text": text}] if text else []


def _thought(text):
    return [{"type": "thinking", "thinking": text}] if text else []


def _joined(turns):
    messages = []
    for role, blocks in turns:
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": role, "content": blocks})
    return messages


class _Chunked(MessagesHandler):
    """A stream of JSON chunks, with the usage at its end."""

    def _stream(self, reply, request, size):
        model, output = self.server.model, min(reply.output_tokens, request["max_tokens"])
        prompt = (size // 4 if reply.input_tokens is None else reply.input_tokens) + reply.cached_tokens
        self._begin(200, {"content-type": "text/event-stream"})
        for chunk in self._chunks(reply, request):
            self._data(chunk)
        while reply.hold and not reply.hold.wait(0.02) and not model._closing.is_set():
            pass
        if not reply.broken:
            self._end(reply, request, output < reply.output_tokens, prompt, output)

    def _data(self, chunk):
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def _json(self, value, status=200, headers=None):
        self._begin(status, {"content-type": "application/json", **(headers or {})})
        self.wfile.write(json.dumps(value).encode())


def _lacks_items(schema):
    if isinstance(schema, list):
        return any(map(_lacks_items, schema))
    if not isinstance(schema, dict):
        return False
    return (schema.get("type") == "array" and "items" not in schema) or _lacks_items(list(schema.values()))


def _openais_tools_fault(tools):
    if len(tools) > 128:
        said = (
            f"Expected an array with maximum length 128, but got an array with length {len(tools)} instead."
        )
        return Failure(400, f"Invalid 'tools': array too long. {said}", code="array_above_max_length")
    for tool in tools:
        if _lacks_items(tool["parameters"]):
            return Failure(400, f"Invalid schema for function '{tool['name']}': array schema missing items.")
    return None


class Chat(_Chunked):
    """Chat Completions alone, as a local server or a simple gateway has it."""

    def do_GET(self):
        self.path = f"/v1{self.path}"
        super().do_GET()

    def _fail(self, failure):
        detail = {"message": failure.message, "type": "invalid_request_error", "code": failure.code or None}
        self._json({"error": detail}, failure.status, failure.headers)

    def _model(self, body):
        return body["model"]

    def _request(self, body):
        if self.path.removeprefix("/v1") != "/chat/completions" or not body.get("stream"):
            return Failure(404, "Not Found")
        said, model = body["messages"], self._model(body)
        tools = [one["function"] for one in body.get("tools", [])]
        if model.startswith("gpt-") and (fault := _openais_tools_fault(tools)):
            return fault
        if reasons := model.startswith(("gpt-5", "gpt-6")):
            if "max_tokens" in body:
                return Failure(
                    400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
                )
            if tools and model.startswith("gpt-6"):
                refused = f"Function tools with reasoning_effort are not supported for {model}"
                return Failure(400, f"{refused} in /v1/chat/completions. Please use /v1/responses instead.")
        # Like Ollama, the others know only the older name.
        most = body["max_completion_tokens" if reasons else "max_tokens"]
        if model == "gpt-4-turbo" and most > 4096:
            return Failure(
                400, "max_tokens is too large. This model supports at most 4096 completion tokens."
            )
        return Request(
            model=body["model"],
            max_tokens=most,
            system=[block for one in said if one["role"] == "system" for block in _text(one["content"])],
            messages=_joined(self._turn(one) for one in said if one["role"] != "system"),
            tools=[{"name": one["name"], "input_schema": one["parameters"]} for one in tools],
            output_config={"effort": body.get("reasoning_effort")},
            include_usage=body.get("stream_options", {}).get("include_usage"),
        )

    def _turn(self, message):
        if message["role"] == "tool":
            result = {
                "type": "tool_result",
                "tool_use_id": message["tool_call_id"],
                "content": message["content"],
            }
            return "user", [result]
        calls = [{"type": "tool_use", "id": one["id"]} for one in message.get("tool_calls", [])]
        return message["role"], [
            *_thought(message.get("reasoning_content")),
            *_text(message["content"]),
            *calls,
        ]

    def _chunk(self, request, choices, **more):
        about = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1}
        return {**about, "model": request["model"], "choices": choices, **more}

    def _chunks(self, reply, request):
        deltas = [{"role": "assistant"}]
        deltas += [{"reasoning_content": reply.thinking}] * bool(reply.thinking)
        deltas += [{"content": reply.text[at : at + 4]} for at in range(0, len(reply.text), 4)]
        for index, (name, arguments) in enumerate(reply.calls):
            encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
            begun = {"index": index, "id": f"call_{next(self.server.model._ids)}", "type": "function"}
            deltas.append({"tool_calls": [begun | {"function": {"name": name, "arguments": encoded[:5]}}]})
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": encoded[5:]}}]})
        return [self._chunk(request, [{"index": 0, "delta": one, "finish_reason": None}]) for one in deltas]

    def _end(self, reply, request, cut, prompt, output):
        reason = "length" if cut else "tool_calls" if reply.calls else "stop"
        self._data(self._chunk(request, [{"index": 0, "delta": {}, "finish_reason": reason}]))
        if request["include_usage"] and reply.reports_usage:
            usage = {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output}
            usage["prompt_tokens_details"] = {"cached_tokens": reply.cached_tokens}
            self._data(self._chunk(request, [], usage=usage))
        self.wfile.write(b"data: [DONE]\n\n")


class OpenAi(Chat):
    """With the Responses API too."""

    def _fail(self, failure):
        if not failure.in_stream:
            return super()._fail(failure)
        self._begin(200, {"content-type": "text/event-stream"})
        self._data(self._event("created", response=self._response("gpt", "in_progress")))
        failed = self._response("gpt", "failed", error={"code": failure.code, "message": failure.message})
        return self._data(self._event("failed", response=failed))

    def _request(self, body):
        if self.path != "/responses":
            return super()._request(body)
        if "model" not in body:
            return Failure(400, "Missing required parameter: 'model'.")
        tools, items = body.get("tools", []), body["input"]
        if fault := _openais_tools_fault(tools) or self._reasoning_fault(items):
            return fault
        effort = body.get("reasoning", {}).get("effort")
        if self._model(body) == "gpt-5" and effort in ("xhigh", "max"):
            return Failure(400, f"Unsupported value: '{effort}' is not supported with the 'gpt-5' model.")
        rules = [item for item in items if item.get("role") in ("system", "developer")]
        return Request(
            model=body["model"],
            max_tokens=body["max_output_tokens"],
            system=_text(body.get("instructions"))
            + [block for item in rules for block in _text(item["content"])],
            messages=_joined(self._item(item) for item in items if item not in rules),
            tools=[{"name": tool["name"], "input_schema": tool["parameters"]} for tool in tools],
            output_config={"effort": effort},
            store=body.get("store", True),
            cache_key=body.get("prompt_cache_key"),
            first_item=json.dumps(items[0]),
            encrypts="reasoning.encrypted_content" in body.get("include", ()),
        )

    def _reasoning_fault(self, items):
        """Nothing is stored, so reasoning must come back whole, and with the item that it led to."""
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if item.get("type") == "reasoning" and not item.get("encrypted_content"):
                return Failure(404, f"Item with id '{item['id']}' not found.")
            if item.get("type") == "reasoning" and not following.get("id"):
                said = "of type 'reasoning' was provided without its required following item."
                return Failure(400, f"Item '{item['id']}' {said}")
        return None

    def _item(self, item):
        match item.get("type"):
            case "reasoning":
                return "assistant", _thought(base64.b64decode(item["encrypted_content"]).decode())
            case "function_call":
                return "assistant", [{"type": "tool_use", "id": item["call_id"]}]
            case "function_call_output":
                result = {"type": "tool_result", "tool_use_id": item["call_id"], "content": item["output"]}
                return "user", [result]
        return item["role"], _text(item["content"])

    def _event(self, kind, **data):
        return {"type": f"response.{kind}", "sequence_number": next(self.server.model._ids), **data}

    def _response(self, model, status, **more):
        about = {"id": "resp_1", "object": "response", "created_at": 1, "output": []}
        return {**about, "model": model, "status": status, **more}

    def _outputs(self, reply, request):
        """Each item as it begins, the events that fill it, and what it has gained by its end."""
        ids = self.server.model._ids
        if reply.thinking:
            sealed = base64.b64encode(reply.thinking.encode()).decode() if request["encrypts"] else None
            yield (
                {"type": "reasoning", "id": f"rs_{next(ids)}", "summary": []},
                [],
                {"encrypted_content": sealed},
            )
        if reply.text:
            pieces = [reply.text[at : at + 4] for at in range(0, len(reply.text), 4)]
            deltas = [("output_text.delta", {"content_index": 0, "delta": piece}) for piece in pieces]
            whole = {"content": [{"type": "output_text", "text": reply.text, "annotations": []}]}
            yield (
                {"type": "message", "id": f"msg_{next(ids)}", "role": "assistant", "content": []},
                deltas,
                whole,
            )
        for name, arguments in reply.calls:
            encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
            begun = {"type": "function_call", "id": f"fc_{next(ids)}", "call_id": f"call_{next(ids)}"}
            deltas = [
                ("function_call_arguments.delta", {"delta": piece}) for piece in (encoded[:5], encoded[5:])
            ]
            yield begun | {"name": name, "arguments": ""}, deltas, {"arguments": encoded}

    def _chunks(self, reply, request):
        if self.path != "/responses":
            return super()._chunks(reply, request)
        events = [self._event("created", response=self._response(request["model"], "in_progress"))]
        for index, (item, deltas, gained) in enumerate(self._outputs(reply, request)):
            events.append(self._event("output_item.added", output_index=index, item=item))
            events += [
                self._event(kind, output_index=index, item_id=item["id"], **data) for kind, data in deltas
            ]
            events.append(self._event("output_item.done", output_index=index, item=item | gained))
        return events

    def _end(self, reply, request, cut, prompt, output):
        if self.path != "/responses":
            return super()._end(reply, request, cut, prompt, output)
        usage = {"input_tokens": prompt, "output_tokens": output, "total_tokens": prompt + output}
        usage["input_tokens_details"] = {"cached_tokens": reply.cached_tokens}
        usage["output_tokens_details"] = {"reasoning_tokens": output // 2 if reply.thinking else 0}
        status = "incomplete" if cut else "completed"
        response = self._response(request["model"], status, usage=usage if reply.reports_usage else None)
        response["incomplete_details"] = {"reason": "max_output_tokens"} if cut else None
        return self._data(self._event(status, response=response))


class Azure(OpenAi):
    """A request names a deployment, which its owner may call anything."""

    def _model(self, body):
        return {"prod": "gpt-5", "next": "gpt-6-sol", "legacy": "gpt-4-turbo"}[body["model"]]


class OpenRouter(Chat):
    MODELS = (
        {"id": "anthropic/claude-sonnet-5.5", "supported_parameters": ["tools", "reasoning"]},
        {"id": "google/gemini-3-pro-preview", "supported_parameters": ["tools", "reasoning"]},
        {"id": "perplexity/sonar", "supported_parameters": ["max_tokens"]},
    )

    def do_GET(self):
        if self.path == "/models":  # For any key, or none.
            self._json({"data": self.MODELS})
        elif failure := self._unauthorized() or (self.path != "/key" and Failure(404, "Not Found")):
            self._fail(failure)
        else:
            self._json({"data": {"limit_remaining": getattr(self.server.model, "credit", None)}})

    def _fail(self, failure):
        detail = {"code": failure.status, "message": failure.message}
        if failure.status == 400:
            raw = json.dumps({"error": {"message": failure.message}})
            detail |= {"message": "Provider returned error", "metadata": {"raw": raw, "provider_name": "Up"}}
        self._json({"error": detail}, failure.status, failure.headers)

    def _request(self, body):
        request, said = super()._request(body), body.get("messages", [])
        if isinstance(request, Failure):
            return request
        asked = max(index for index, message in enumerate(said) if message["role"] == "user")
        unsigned = any("tool_calls" in turn and not turn.get("reasoning_details") for turn in said[asked:])
        if unsigned and "gemini-3" in body["model"]:
            return Failure(400, "Function call is missing a thought_signature in functionCall parts.")
        request["max_price"] = most = body.get("provider", {}).get("max_price", {})
        cheapest = getattr(self.server.model, "cheapest_host", {})
        if any(price > most.get(tokens, price) for tokens, price in cheapest.items()):
            return Failure(404, "No endpoints found that satisfy the max price for this request")
        request["output_config"] = {"effort": body.get("reasoning", {}).get("effort")}
        request["caches"] = '"cache_control"' in json.dumps(body)
        return request

    def _turn(self, message):
        details = message.get("reasoning_details", ())
        thought = "".join(base64.b64decode(detail["data"]).decode() for detail in details)
        return super()._turn(message | {"reasoning_content": thought})

    def _chunks(self, reply, request):
        chunks = super()._chunks(reply.but(thinking=""), request)
        if reply.thinking or reply.calls:
            data = base64.b64encode((reply.thinking or "Hm").encode()).decode()
            detail = {"type": "reasoning.encrypted", "data": data, "format": "google-gemini-v1", "index": 0}
            chunks[0]["choices"][0]["delta"]["reasoning_details"] = [detail]
        return chunks

    def _chunk(self, request, choices, **more):
        if "usage" in more and hasattr(self.server.model, "charge"):
            more["usage"]["cost"] = self.server.model.charge
        return super()._chunk(request, choices, provider="Up", **more)


class Ollama(Chat):
    """It answers whatever fits of a prompt, and gives every call the index 0."""

    CONTEXT = 4096

    def _unauthorized(self):
        return None

    def do_GET(self):
        if self.path == "/api/ps":
            self._json({"models": [{"name": "qwen3:latest", "context_length": self.CONTEXT}]})
        else:
            self._json({"data": [{"id": "qwen3:latest", "owned_by": "library"}]})

    def _stream(self, reply, request, size):
        # The oldest messages go first. The system prompt and the last message stay, and are then cut.
        for message in request["messages"][:-1]:
            if size // 4 > self.CONTEXT:
                size -= len(json.dumps(message))
                request["was_cut"] = True
        super()._stream(reply, request, min(size, self.CONTEXT * 4))

    def _chunks(self, reply, request):
        chunks = super()._chunks(reply.but(calls=()), request)
        for name, arguments in reply.calls:
            call = {"index": 0, "id": f"call_{next(self.server.model._ids)}", "type": "function"}
            delta = {"tool_calls": [call | {"function": {"name": name, "arguments": json.dumps(arguments)}}]}
            chunks.append(self._chunk(request, [{"index": 0, "delta": delta, "finish_reason": None}]))
        return chunks


class Gemini(_Chunked):
    def _unauthorized(self):
        return _refused(self.headers.get("x-goog-api-key") == API_KEY)

    def do_GET(self):
        self.path = self.path.replace("/v1beta/", "/v1/")
        super().do_GET()

    def _fail(self, failure):
        """It sends no Retry-After."""
        details = []
        if delay := failure.headers.get("retry-after"):
            details.append({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{delay}s"})
        if failure.code:
            quota = {"@type": "type.googleapis.com/google.rpc.QuotaFailure"}
            details.append(quota | {"violations": [{"quotaId": failure.code}]})
        detail = {"code": failure.status, "message": failure.message, "details": details}
        self._json(
            {"error": detail | {"status": "RESOURCE_EXHAUSTED" if failure.status == 429 else ""}},
            failure.status,
        )

    def _request(self, body):
        found = re.fullmatch(r"/v1beta/models/(.+):streamGenerateContent\?alt=sse", self.path)
        if not found:
            return Failure(404, f"no such path: {self.path}")
        for turn in body["contents"]:
            calls = [part for part in turn["parts"] if "functionCall" in part]
            if calls and not calls[0].get("thoughtSignature"):
                return Failure(400, "Function call is missing a thought_signature in functionCall parts.")
        settings = body["generationConfig"]
        thinking = settings.get("thinkingConfig", {})
        tools = [one for group in body.get("tools", []) for one in group["functionDeclarations"]]
        return Request(
            model=found[1],
            max_tokens=settings["maxOutputTokens"],
            system=[one for part in body["systemInstruction"]["parts"] for one in _text(part["text"])],
            messages=_joined(map(self._turn, body["contents"])),
            tools=[{"name": one["name"], "input_schema": {}} for one in tools],
            output_config={
                "effort": (thinking.get("thinkingLevel") or thinking.get("thinking_level", "")).lower()
            },
        )

    def _turn(self, turn):
        blocks = []
        for part in turn["parts"]:
            if signature := part.get("thoughtSignature"):
                blocks += _thought(base64.urlsafe_b64decode(signature).decode(errors="replace"))
            if call := part.get("functionCall"):
                blocks.append({"type": "tool_use", "id": call["id"]})
            elif answer := part.get("functionResponse"):
                content = next(iter(answer["response"].values()))
                blocks.append({"type": "tool_result", "tool_use_id": answer["id"], "content": content})
            else:
                blocks += _text(part["text"])
        return {"model": "assistant", "user": "user"}[turn["role"]], blocks

    def _chunks(self, reply, request):
        parts = [{"text": reply.text[at : at + 4]} for at in range(0, len(reply.text), 4)]
        for index, (name, arguments) in enumerate(reply.calls):
            signed = {"thoughtSignature": base64.b64encode((reply.thinking or "Hm").encode()).decode()}
            parts.append({"functionCall": {"name": name, "args": arguments}, **({} if index else signed)})
        # Each chunk has the usage so far, so a cut stream has some too.
        early = (
            {"usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 1}} if reply.reports_usage else {}
        )
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}}], **early} for part in parts]

    def _end(self, reply, request, cut, prompt, output):
        content = {"role": "model", "parts": [{"text": ""}]}
        chunk = {"candidates": [{"content": content, "finishReason": "MAX_TOKENS" if cut else "STOP"}]}
        thought = output // 2 if reply.thinking else 0
        usage = {"promptTokenCount": prompt, "cachedContentTokenCount": reply.cached_tokens}
        usage |= {"candidatesTokenCount": output - thought, "thoughtsTokenCount": thought}
        self._data(chunk | ({"usageMetadata": usage} if reply.reports_usage else {}))
