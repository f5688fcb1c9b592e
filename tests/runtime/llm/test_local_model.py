"""A Gee on a real model, through both of llama-server's APIs, with no key."""

import pytest

from tests.support.activations import fleet, run, trail, worker
from tests.support.local_model import llama_server
from tests.support.project import tools


@pytest.fixture
def llama(tmp_path):
    with llama_server(tmp_path) as url:
        yield url


@pytest.mark.parametrize(("provider", "path"), [("openai", "/v1"), ("anthropic", "")])
def test_a_gee_calls_a_tool_and_answers(project, llama, provider, path):
    local = {"provider": provider, "base_url": llama + path, "context_window": 2048}
    local["usd_per_mtok"] = {"input": 1, "output": 1}
    runtime = {"sandbox": "unconfined", "reflection": "off"}
    gee = worker(model="local", runtime=runtime, guardrails=tools("only", "Remember"))
    project.apply(fleet(models={"local": local}), gee)
    result = run(project, "-m", "Remember: The sky is blue.")
    assert (result["status"], result["actions"], result["model_calls"]) == ("done", 1, 2) and result["result"]
    assert "sky is blue" in project.gee("memory", "list", "fixer").expect().out
    assert not any("no usage" in one["summary"] for one in trail(project, "model"))
    assert 0 < result["cost_usd"] < 0.004
