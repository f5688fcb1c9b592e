"""A triager, a reviewer and a fixer work on a real Gitea, and people answer."""

from datetime import UTC, datetime

import pytest

from reconciler import api
from reconciler.forge.records import Item
from reconciler.runtime.host import open_host
from reconciler.runtime.state import acts
from tests.support.activations import fleet, objective, worker
from tests.support.daemons import daemon_thread
from tests.support.forge_sites import GiteaSite
from tests.support.gitea import eventually, shared_gitea
from tests.support.model import by_turn, call, say
from tests.support.project import resource
from tests.support.pulls import commit, propose

DONE = say("Done.")
FIGURES = ("accepted", "rejected", "pending", "ignored", "cost_usd")
# Each reply has 20 tokens, so a call costs $0.0002 on the small model, and $0.001 on the large one.
PRICES = {"small": 10, "large": 50}


def figures(project, by):
    rows = project.gee("outcomes", "--by", by, "-o", "json").expect().json["rows"]
    return {row["name"]: tuple(row[figure] for figure in FIGURES) for row in rows}


def recorded(project):
    with open_host(project.home) as host, host.database.read() as connection:
        return connection.execute(acts.acts.select().order_by(acts.acts.c.at)).all()


@pytest.fixture
def sites(model, sandbox, monkeypatch):
    gitea = shared_gitea()
    for name, value in {**gitea.user("bot").env, "GEE_FORGE_POLL_SECONDS": "1"}.items():
        monkeypatch.setenv(name, value)
    return GiteaSite(gitea), GiteaSite(gitea)


def manifests(shop, blog, triagers_model):
    both = [shop.url, blog.url]

    def gee(name, model, repos, **spec):
        autonomous = {"worker_mode": True, "pr_workflow": "draft" if name == "fixer" else "off"}
        return worker(name, model=model, repos=repos, autonomous=autonomous, **spec)

    def trigger(name, event, to):
        return resource("Trigger", name, event=event, repos=both, assign={"gees": [to]})

    return [
        fleet(models={name: {"usd_per_mtok": {"input": 0, "output": usd}} for name, usd in PRICES.items()}),
        gee("triager", triagers_model, both, forge=["label", "comment"], forge_labels=["Bug"]),
        gee("reviewer", "large", both, forge=["review"]),
        gee("fixer", "small", [shop.url]),
        trigger("triage", "issue.opened", "triager"),
        trigger("review", "pull_request.opened", "reviewer"),
        objective(assign={"gees": ["fixer"]}),
    ]


def script(model):
    """Each activation makes two calls, but for the answer to a review, which makes one."""
    review = call("Review", body="One question.", comments=[{"path": "a.txt", "line": 2, "body": "Why?"}])
    triage = call("Label", labels=["Bug"]) + call("Comment", body="A bug.")
    rewrite = commit("43", "other.py") + propose("Rewrite it", objective="rewrite")
    model.script(then=by_turn(commit() + propose(), DONE))
    model.route(lambda request: "Label" in request.tools, by_turn(triage, DONE))
    model.route(lambda request: "Review" in request.tools, by_turn(review, DONE))
    model.route(lambda request: "Rewrite everything" in request.text, by_turn(rewrite, DONE))
    model.route(lambda request: "Is 42 right?" in request.text, DONE)


def test_the_figures_are_those_worked_out_by_hand(project, model, sites):
    shop, blog = sites
    script(model)
    project.apply(*manifests(shop, blog, "small"))

    def wait_for(activations):
        def have_ended():
            return [row.status for row in api.activations()] == ["done"] * activations

        eventually(have_ended, f"{activations} activations", 120)

    def post(site, item):
        posts = (act for act in recorded(project) if act.kind in ("comment", "review"))
        return next(act.subject for act in posts if (act.repo, act.number) == (site.url, item.number))

    def newest_pull():
        return Item([act.number for act in recorded(project) if act.kind == "pull_request"][-1], is_pull=True)

    with daemon_thread(project):
        closed, relabelled, untouched = (shop.open_issue() for _ in range(3))
        liked, resolved, unread = blog.open_issue(), shop.open_pull(), blog.open_pull()
        wait_for(7)
        shop.comment(newest_pull(), "Is 42 right?")
        wait_for(8)
        project.gee("pause", "reviewer").expect()  # A draft is ready for review just before it is merged.
        shop.merge(newest_pull())
        rewrite = objective("rewrite", title="Rewrite everything", assign={"gees": ["fixer"]})
        project.apply(*manifests(shop, blog, "large"), rewrite)
        disliked = blog.open_issue()
        wait_for(10)

        for by in ("stranger", "bot"):
            shop.react(untouched, post(shop, untouched), "+1", by)
            blog.react(liked, post(blog, liked), "-1", by)
            blog.react(unread, post(blog, unread), "-1", by)
        blog.react(liked, post(blog, liked), "+1")
        blog.react(disliked, post(blog, disliked), "-1")
        shop.close(closed)
        shop.unlabel(relabelled, "Bug")
        shop.add_label("Question")
        shop.label(relabelled, "Question")
        shop.resolve(resolved, post(shop, resolved))
        shop.comment(newest_pull(), "Too much at once.", by="stranger")
        shop.close(newest_pull())
        answered_at = datetime.now(UTC)

        def all_were_asked_after():
            return all(
                act.outcome != "pending" if act.kind == "pull_request" else act.checked_at > answered_at
                for act in recorded(project)
            )

        eventually(all_were_asked_after, "the outcomes", 120)

    assert figures(project, "gee") == {
        "triager": (2, 2, 1, 0, 0.0036),
        "reviewer": (1, 0, 1, 0, 0.004),
        "fixer": (1, 1, 0, 0, 0.001),
    }
    assert figures(project, "version") == {
        "triager@1": (2, 1, 1, 0, 0.0016),
        "triager@2": (0, 1, 0, 0, 0.002),
        "reviewer@1": (1, 0, 1, 0, 0.004),
        "fixer@1": (1, 1, 0, 0, 0.001),
    }
    assert figures(project, "model") == {"small": (3, 2, 1, 0, 0.0026), "large": (1, 1, 1, 0, 0.006)}
    assert figures(project, "repo") == {shop.name: (3, 2, 1, 0, 0.0042), blog.name: (1, 1, 1, 0, 0.0044)}
    assert [(act.subject, act.instead) for act in recorded(project) if act.instead] == [("bug", ["question"])]
    assert not any(act.words for act in recorded(project))
    assert [row.outcome for row in api.activations("fixer")] == ["accepted", "accepted", "rejected"]
