"""A real Gitea's signed webhook has the daemon look now, and never doubles an event."""

from reconciler.runtime.host import open_host
from reconciler.runtime.state import trigger_events
from tests.support.activations import trail, worker
from tests.support.console import serving
from tests.support.daemons import daemon_thread, history
from tests.support.gitea import eventually, shared_gitea
from tests.support.model import say
from tests.support.project import resource


def test_a_delivery_and_a_poll_make_one_objective(project, model, sandbox, monkeypatch, caplog):
    gitea = shared_gitea()
    repo = gitea.repo({"README.md": "Hello\n"})
    for name, value in {
        **gitea.user("bot").env,
        "GEE_FORGE_POLL_SECONDS": "86400",
        "GEE_SECRET_SIGNING": "s" * 24,
    }.items():
        monkeypatch.setenv(name, value)
    listening = {"event": "issue.opened", "repos": [repo.url], "secret": {"secret": "signing"}}
    project.apply(worker(repos=[repo.url]), resource("Trigger", "triage", assign="all", **listening))
    model.script(then=say("Read."))

    with serving(project) as served, daemon_thread(project):
        # The daemon's one poll of the day is over once it has noted how far it has read.
        eventually(lambda: has_polled(project), "the first poll")
        for secret in ("wrong", "s" * 24, "s" * 24):
            config = {"url": f"{served.url}/hooks/triage", "content_type": "json", "secret": secret}
            repo.api(
                "POST", "/hooks", {"type": "gitea", "config": config, "events": ["issues"], "active": True}
            )
        repo.api("POST", "/issues", {"title": "It crashes"})
        eventually(lambda: [one for one in history(project) if one.status == "done"], "the activation")
        eventually(lambda: "refused a post to /hooks/triage" in caplog.text, "the wrong signature")
    project.gee("tick").expect()
    assert len(trail(project, "event")) == len(history(project)) == 1


def has_polled(project):
    with open_host(project.home) as host, host.database.read() as connection:
        return trigger_events.marks(connection)
