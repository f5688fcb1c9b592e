"""What a server that is reached through pydantic-ai says, for free, about its keys and its models."""

from contextlib import suppress
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx2

from reconciler.diagnostics import suggest
from reconciler.resolve.models import is_openrouter
from reconciler.runtime.llm.access import Access
from reconciler.runtime.llm.dialects import NO_SUCH_ROUTE, Dialect
from reconciler.runtime.llm.messages import ModelError, lost_connection
from reconciler.runtime.llm.prices import Model
from reconciler.text import shorten

MORE_CONTEXT = "start Ollama with a larger OLLAMA_CONTEXT_LENGTH, and set the model's `context_window` to it"


@cache
def trusted_roots() -> SSLContext:
    return httpx2.create_ssl_context()


class Catalog:
    def __init__(self, access: Access) -> None:
        self._access, self._url = access, str(access.url).rstrip("/")
        self._may_be_ollama = self._url.endswith("/v1")

    def try_key(self) -> bool:
        access = self._access
        if is_openrouter(access.endpoint.provider, access.url):  # It lists its models for any key.
            path = "key"
        else:
            path = "v1beta/models" if access.endpoint.provider == "gemini" else "models"
        answer = self._send("GET", f"{self._url}/{path}")
        if (status := answer.status_code) >= 400 and status not in NO_SUCH_ROUTE:
            message = f"the model's API answered {status}: {shorten(' '.join(answer.text.split()), 500)}"
            raise ModelError(message, access.remedy(status))
        about = _json(answer).get("data")
        left = about.get("limit_remaining") if isinstance(about, dict) else None
        if isinstance(left, int | float) and left <= 0:
            raise ModelError("the key has spent all that its limit allows", "raise the limit at OpenRouter")
        return answer.is_success and "json" in answer.headers.get("content-type", "")

    def has_responses_api(self) -> bool:
        """A request with no model is refused either way, and so costs nothing."""
        return self._send("POST", f"{self._url}/responses", json={}).status_code not in NO_SUCH_ROUTE

    def check(self, model: Model, dialect: Dialect) -> None:
        """Only some lists count: Azure's leaves out deployments, and llama.cpp answers to any name."""
        if dialect.api == "openrouter" and "@" not in model.id:
            parameters = self._entry(model.id, model.id.partition(":")[0]).get("supported_parameters")
            if isinstance(parameters, list) and "tools" not in parameters:
                raise ModelError(f"{model.id} cannot call tools at OpenRouter", "choose a model that can")
        elif dialect.api == "responses" and self._access.is_vendors_own:
            self._entry(model.id)
        elif dialect.api == "chat":
            length = self.context_length(model.id)
            if length and length < model.window:
                message = f"Ollama reads {length:,} tokens of a prompt, where gee counts on {model.window:,}"
                raise ModelError(message, MORE_CONTEXT)
            if self._may_be_ollama:
                self._entry(model.id, f"{model.id}:latest")

    def context_length(self, model_id: str) -> int | None:
        """What Ollama has given a model that is loaded. None at any other server."""
        if not self._may_be_ollama:
            return None
        try:
            answer = self._send("GET", f"{self._url.removesuffix('/v1')}/api/ps")
        except ModelError:
            return None
        self._may_be_ollama = answer.is_server_error or "models" in _json(answer)
        names = (model_id.lower(), f"{model_id.lower()}:latest")
        for loaded in _objects(_json(answer).get("models")):
            if str(loaded.get("name")).lower() in names and isinstance(loaded.get("context_length"), int):
                return int(loaded["context_length"]) or None
        return None

    def _entry(self, *names: str) -> dict[str, Any]:
        """The model in the server's list, under the first of these names. Empty if there is no list."""
        entries = _objects(_json(self._send("GET", f"{self._url}/models")).get("data"))
        listed = {str(entry.get("id")).lower(): entry for entry in entries}
        for name in names:
            if name.lower() in listed:
                return listed[name.lower()]
        if not listed:
            return {}
        remedy = suggest(names[0], listed) or f"check the model's `id`, and {self._access.url_source}"
        raise ModelError(f"the server has no model {names[0]}", remedy)

    def _send(self, method: str, url: str, json: object = None) -> httpx2.Response:
        access = self._access
        if access.endpoint.provider == "gemini":
            headers = {"x-goog-api-key": str(access.key)}
        else:
            headers = {"authorization": f"Bearer {access.key}"}
        try:
            return httpx2.request(method, url, headers=headers, json=json, timeout=15, verify=trusted_roots())
        except httpx2.HTTPError as error:
            raise lost_connection(error, access.url_source) from error


def _json(answer: httpx2.Response) -> dict[str, Any]:
    with suppress(ValueError):
        if answer.is_success and isinstance(body := answer.json(), dict):
            return body
    return {}


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
