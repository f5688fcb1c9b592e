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
        place = "/projects/acme/locations/global/publishers/anthropic/models/(.+):streamRawPredict"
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


class OpenAi(_Chunked):
    def do_GET(self):
        self.path = f"/v1{self.path}"
        super().do_GET()

    def _request(self, body):
        if self.path != "/chat/completions" or not body.get("stream"):
            return Failure(404, f"no such path: {self.path}")
        if body["model"].startswith("gpt-5") and "max_tokens" in body:
            return Failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        said = body["messages"]
        tools = [one["function"] for one in body.get("tools", [])]
        return Request(
            model=body["model"],
            # Like Ollama, which knows only the older name.
            max_tokens=body["max_completion_tokens" if body["model"].startswith("gpt-5") else "max_tokens"],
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


class Gemini(_Chunked):
    def _unauthorized(self):
        return _refused(self.headers.get("x-goog-api-key") == API_KEY)

    def do_GET(self):
        self.path = self.path.replace("/v1beta/", "/v1/")
        super().do_GET()

    def _fail(self, failure):
        self._begin(failure.status, {"content-type": "application/json", **failure.headers})
        self.wfile.write(json.dumps({"error": {"code": failure.status, "message": failure.message}}).encode())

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
