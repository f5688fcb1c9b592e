"""Which API a model is spoken to in. The address and the id give a first guess, and a refusal corrects it.

A gateway may lack the Responses API, and an Azure deployment's name says nothing about its model.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

from reconciler.resolve.models import is_openais_own, is_openrouter
from reconciler.runtime.llm.access import Access

NO_SUCH_ROUTE = (404, 405, 501)
_WANTS_RESPONSES = re.compile(r"v1/responses|Responses API|chatCompletion operation does not work")
_OUTPUT_LIMIT = re.compile(r"supports at most (\d+) (?:completion|output) tokens")


@dataclass(frozen=True)
class Dialect:
    api: Literal["responses", "chat", "openrouter", "gemini"]
    max_completion_tokens: bool = False
    """OpenAI's models refuse `max_tokens`. Other servers may ignore this newer name, and so pass a budget."""
    most_output: int | None = None


def first_dialect(access: Access, model_id: str) -> Dialect:
    if access.endpoint.provider == "gemini":
        return Dialect("gemini")
    if is_openrouter(access.endpoint.provider, access.url):
        return Dialect("openrouter")
    return Dialect("responses", max_completion_tokens=True) if is_openais_own(model_id) else Dialect("chat")


def corrected(dialect: Dialect, status: int, message: str) -> Dialect:
    """What to try after this refusal. The same dialect if the refusal was about something else."""
    if status == 400 and (limit := _OUTPUT_LIMIT.search(message)):
        return replace(dialect, most_output=int(limit[1]))
    if dialect.api == "responses":
        forbidden = status in (400, 401, 403) and "responses" in message.lower()
        return replace(dialect, api="chat") if forbidden or status in NO_SUCH_ROUTE else dialect
    if dialect.api == "chat" and status in (400, 404, 422):
        if _WANTS_RESPONSES.search(message):
            return replace(dialect, api="responses")
        if "max_completion_tokens" in message and "max_tokens" in message:
            return replace(dialect, max_completion_tokens=True)
    return dialect
