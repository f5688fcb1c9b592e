"""`doctor` names a forge that cannot be used, before anything has tried it."""

from tests.support.activations import worker
from tests.support.project import resource


def errors(project):
    findings = project.gee("doctor", "-o", "json").expect(2).json
    return {finding["name"]: finding["detail"] for finding in findings if finding["status"] == "error"}


def test_an_unsupported_forge_is_named_before_the_first_apply(project, github, monkeypatch):
    monkeypatch.setenv("GEE_FORGE_URL", github.repo.replace("/acme/fleet.git", "/api/v4"))
    assert "is GitLab, which gee does not support" in errors(project)["forge"]
    assert github.requests == []


def test_a_trigger_on_another_host_is_named_before_the_first_poll(project, github):
    elsewhere = github.repo.replace("127.0.0.1", "localhost")
    project.apply(worker(), resource("Trigger", "t", event="issue.opened", repos=[elsewhere], assign="all"))
    assert elsewhere in errors(project)["Trigger"]
    assert github.requests == []
