"""A triager, a reviewer and a fixer work on a real Gitea, and people answer."""

import pytest

from reconciler.forge.records import Item
from reconciler.runtime.host import open_host
from reconciler.runtime.state import acts, outcomes
from tests.support.activations import objective, run, worker
from tests.support.daemons import daemon_thread, history
from tests.support.forge_sites import GiteaSite
from tests.support.gitea import eventually, shared_gitea
from tests.support.model import by_turn, call, say
from tests.support.project import resource
from tests.support.pulls import commit, propose

DONE = say("Done.")
COUNTS = ("accepted", "rejected", "pending", "ignored")


def figures(project, by):
    rows = project.gee("outcomes", "--by", by, "-o", "json").expect().json
    return {row["name"]: tuple(row[count] for count in COUNTS) for row in rows}


def recorded(project):
    with open_host(project.home) as host, host.database.read() as connection:
        return connection.execute(acts.acts.select()).all()


@pytest.fixture
def site(model, sandbox, monkeypatch):
    gitea = shared_gitea()
    for name, value in {**gitea.user("bot").env, "GEE_FORGE_POLL_SECONDS": "1"}.items():
        monkeypatch.setenv(name, value)
    return GiteaSite(gitea)


def test_the_figures_are_those_worked_out_by_hand(project, model, site):
    def gee(name, *forge, **spec):
        return worker(name, repos=[site.url], forge=list(forge), autonomous={"worker_mode": True}, **spec)

    def trigger(name, event, to):
        return resource("Trigger", name, event=event, repos=[site.url], assign={"gees": [to]})

    review = call("Review", body="One question.", comments=[{"path": "a.txt", "line": 2, "body": "Why?"}])
    triage = call("Label", labels=["Bug"]) + call("Comment", body="A bug.")
    model.script(then=by_turn(commit() + propose(), DONE))
    model.route(lambda request: "Label" in request.tools, by_turn(triage, DONE))
    model.route(lambda request: "Review" in request.tools, by_turn(review, DONE))
    project.apply(
        gee("triager", "label", "comment", forge_labels=["Bug"]),
        gee("reviewer", "review"),
        gee("fixer"),
        trigger("triage", "issue.opened", "triager"),
        trigger("review", "pull_request.opened", "reviewer"),
        objective(assign={"gees": ["fixer"]}),
    )

    def post(kind, item):
        return next(act.subject for act in recorded(project) if (act.kind, act.number) == (kind, item.number))

    with daemon_thread(project):
        closed, relabelled, liked, untouched = (site.open_issue() for _ in range(4))
        reviewed = site.open_pull()
        eventually(lambda: len(recorded(project)) >= 10, "the Gees to act", 180)
        (fix,) = (Item(act.number, True) for act in recorded(project) if act.kind == "pull_request")
        for by in ("stranger", "bot"):
            site.react(untouched, post("comment", untouched), "+1", by)
            site.react(liked, post("comment", liked), "-1", by)
        site.react(liked, post("comment", liked), "+1")
        site.close(closed)
        site.unlabel(relabelled, "Bug")
        site.resolve(reviewed, post("review", reviewed))
        site.merge(fix)
        by_gee = {"triager": (2, 1, 1, 0), "reviewer": (1, 0, 0, 0), "fixer": (1, 0, 0, 0)}
        eventually(lambda: figures(project, "gee") == by_gee, "the outcomes", 120)
    assert sorted(figures(project, "version").values()) == sorted(by_gee.values())
    for by in ("model", "repo"):
        assert list(figures(project, by).values()) == [(4, 1, 1, 0)]


def test_a_call_that_a_person_denies_is_a_rejection_in_their_words(project, model, sandbox):
    project.apply(worker(level="supervised"))
    model.script(call("Write", file_path="a.txt", content="x"), DONE)
    assert run(project)["status"] == "waiting"
    (approval,) = project.gee("approvals", "-o", "json").expect().json
    project.gee("deny", approval["id"], "--reason", "Not that file").expect()
    with open_host(project.home) as host, host.database.read() as connection:
        row = outcomes.find(connection, history(project)[0].id)
    assert (row.outcome, [text for _, text in row.words]) == ("rejected", ["Not that file"])
