"""An event has one repository, so that repository's image is its toolchain."""

from tests.support.activations import run
from tests.support.images import bare, shared_registry
from tests.support.model import call, say
from tests.support.triggers import poll, trigger
from tests.support.workspace import Upstream


def test_a_strangers_event_runs_in_its_repos_image(project, github, model, answerer, tmp_path):
    other = Upstream(tmp_path / "other", {"a": "a"})
    answerer["spec"]["repos"] = [{"url": github.repo, "image": shared_registry().push(bare())}, other.url]
    project.apply(answerer, trigger(github, "issue.opened", **{"from": "anyone"}))
    github.add_issue("stranger")
    poll(project)
    for arguments, expected in (((), "42"), (("--message", "Look at both"), "the host")):
        model.script(call("Bash", command="answer 2>/dev/null || echo the host"), say("Done."))
        run(project, *arguments)
        assert model.requests[-1].last_result == expected
