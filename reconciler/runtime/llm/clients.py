"""A client for each endpoint. Its SDK is imported when it is first needed, since that takes seconds."""

import threading
from collections.abc import Iterable, Mapping
from typing import Protocol

from reconciler.resolve.models import DEFAULT_ENDPOINT, Endpoint, endpoint_of, needed_models
from reconciler.resources.gee import Profile
from reconciler.resources.specs import FleetSpec
from reconciler.runtime.llm.access import Access, access_to
from reconciler.runtime.llm.messages import Client


class ModelClients(Protocol):
    """What an activation calls models through."""

    def check(self, endpoint: Endpoint) -> None:
        """Raise if it plainly cannot be called, as without a key. This imports no SDK."""

    def of(self, endpoint: Endpoint) -> Client: ...


class Clients:
    """The providers' own, with this host's keys."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ, self._lock = environ, threading.Lock()
        self._made: dict[Access, Client] = {}

    def check(self, endpoint: Endpoint) -> None:
        access_to(endpoint, self._environ)

    def of(self, endpoint: Endpoint) -> Client:
        # Each time, since a secret's file may have been replaced.
        access = access_to(endpoint, self._environ)
        with self._lock:
            if access not in self._made:
                self._made[access] = _connect(access)
            return self._made[access]


def _connect(access: Access) -> Client:
    if access.endpoint.speaks_messages_api:
        from reconciler.runtime.llm.anthropic_client import AnthropicClient

        return AnthropicClient(access)
    from reconciler.runtime.llm.pydantic_ai_client import PydanticAiClient

    return PydanticAiClient(access)


def endpoints_in_use(settings: FleetSpec, gees: Iterable[Profile]) -> list[Endpoint]:
    if all(endpoint_of(settings, name) == DEFAULT_ENDPOINT for name in settings.models):
        return [DEFAULT_ENDPOINT]  # Without reading a large fleet's Gees.
    return sorted(
        {endpoint_of(settings, name) for gee in gees for name in needed_models(settings, gee)}, key=str
    )
