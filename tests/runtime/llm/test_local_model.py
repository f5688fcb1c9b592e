"""A Gee on a real model, through both of llama-server's APIs, with no key."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.activations import trail
from tests.support.local_model import llama_server
from tests.support.project import resource


@pytest.fixture
def llama(tmp_path):
    with llama_server(tmp_path) as url:
        yield url


@pytest.mark.parametrize(("provider", "path"), [("openai", "/v1"), ("anthropic", "")])
def test_the_guide_runs_a_gee_that_calls_a_tool_and_answers(project, llama, sandbox, provider, path):
    page = (Path(__file__).parents[3] / "docs/models.md").read_text()
    manifest = re.search("```yaml\n(.*?)```", page, re.DOTALL)[1].replace("32768", "2048")
    manifest = manifest.replace("http://127.0.0.1:8080/v1", llama + path).replace("openai", provider)
    project.write("manifests/local.yaml", manifest)
    *_, remembered = (project.gee(*shlex.split(one)).expect() for one in re.findall(r"\$ gee (.+)", page))
    assert "sky is blue" in remembered.out
    asked, answered = trail(project, "model")
    assert (asked["stop_reason"], answered["stop_reason"]) == ("tool_use", "end_turn")
    assert all(one["tokens"]["input"] > 100 and one["tokens"]["output"] for one in (asked, answered))


def test_a_test_passes_and_fails_by_what_a_real_model_does(project, llama, sandbox, tmp_path):
    page = (Path(__file__).parents[3] / "docs/models.md").read_text()
    manifest = re.search("```yaml\n(.*?)```", page, re.DOTALL)[1].replace("32768", "2048")
    given = {"message": "Remember: The sky is blue."}
    expect = [
        {check: "Remember", "argument": "text", "matching": ["*sky is blue*"]}
        for check in ("calls", "never_calls")
    ]
    project.declare(
        manifest.replace("http://127.0.0.1:8080", llama),
        resource("Test", "keeps", gee="notetaker", given=given, expect=expect),
    )
    (test,) = project.gee("test", "-o", "json", "--transcripts", tmp_path).expect(1).json["tests"]
    assert [finding["holds"] for finding in test["runs"][0]["findings"]] == [True, False]
