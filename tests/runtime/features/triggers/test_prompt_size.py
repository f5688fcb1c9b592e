"""Every call of every review pays for the prompt, so it may grow only on purpose."""

from tests.support.activations import worker
from tests.support.daemons import tick
from tests.support.model import say
from tests.support.triggers import poll, trigger

MOST_BYTES = 15_000


def test_a_reviewers_first_request_stays_small(project, model, github, answerer, upstream, sandbox):
    reviewer = worker(repos=[github.repo], forge=["read", "review"], autonomous={"worker_mode": True})
    task = "Read the diff and run the tests. Report what would break, on the lines concerned."
    project.apply(reviewer, trigger(github, "pull_request.opened", task=task))
    poll(project)
    pull = github.add_proposal("maintainer")
    pull["head"]["sha"] = upstream.git("rev-parse", "HEAD")
    upstream.git("update-ref", f"refs/pull/{pull['number']}/head", "HEAD")
    model.script(say("Nothing would break."))
    tick(project)
    (request,) = model.requests
    assert {"Read", "Grep", "Bash", "ReadForge", "Review"} <= set(request.tools) and task in request.opening
    assert len(request.text.encode()) < MOST_BYTES
