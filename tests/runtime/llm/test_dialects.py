"""Which refusals change the API that a model is spoken to in, and which counts show a cut prompt."""

import pytest

from reconciler.runtime.llm.dialects import Dialect, corrected
from reconciler.runtime.llm.messages import Request, user
from reconciler.runtime.llm.pydantic_ai_client import was_cut


@pytest.mark.parametrize(
    ("api", "status", "message", "then"),
    [
        ("responses", 401, "Missing scopes: api.responses.write", Dialect("chat")),
        ("responses", 403, "The Responses API is not enabled", Dialect("chat")),
        ("responses", 405, "Method not allowed", Dialect("chat")),
        ("responses", 501, "Not implemented", Dialect("chat")),
        ("responses", 401, "Incorrect API key", Dialect("responses")),
        ("responses", 429, "Too many requests to /v1/responses", Dialect("responses")),
        ("chat", 404, "This model is only supported in v1/responses", Dialect("responses")),
        ("chat", 500, "The Responses API is down", Dialect("chat")),
        ("chat", 400, "max_tokens must be positive", Dialect("chat")),
        ("openrouter", 404, "No endpoints found", Dialect("openrouter")),
    ],
)
def test_only_a_refusal_of_the_api_changes_it(api, status, message, then):
    assert corrected(Dialect(api), status, message) == then


@pytest.mark.parametrize(("read", "cut"), [(4095, False), (4096, True), (10, True)])
def test_a_prompt_that_fills_the_servers_context_was_cut(read, cut):
    assert was_cut(Request([user("sheep " * 100)]), read, 4096) is cut
