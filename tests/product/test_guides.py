"""Every command in the tutorial and the guides, run as the page gives it.

The guide to models needs a real one, so `test_local_model.py` follows that.
"""

import time

import pytest

from tests.support.activations import run
from tests.support.daemons import tick
from tests.support.gitea import shared_gitea
from tests.support.guides import follow
from tests.support.model import by_turn, call, say
from tests.support.pulls import commit, propose

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]

SHOWN_REPO = "https://github.com/acme/shop"
REPORT = by_turn(call("Write", file_path="report.md", content="All is well.\n"), say("It is in report.md."))


@pytest.fixture
def shop(monkeypatch):
    for name, value in shared_gitea().user("bot").env.items():
        monkeypatch.setenv(name, value)
    return shared_gitea().repo({"app.py": "41\n", "requirements.txt": "six==1.15.0\n"})


@pytest.fixture
def started(project):
    project.gee("init").expect()
    project.apply()
    return project


def test_the_tutorial(project, model, tmp_path):
    model.script(then=REPORT)
    follow("tutorial.md", tmp_path)
    assert (tmp_path / "tutorial-home/modes/analyst/output/report.md").read_text() == "All is well.\n"


def test_staging_to_production(project, tmp_path):
    follow("environments.md", tmp_path)
    homes = (
        project.gee("explain", "analyst", "-o", "json", "--home", tmp_path / one)
        for one in ("staging", "production")
    )
    assert [one.json["autonomous"]["level"] for one in homes] == ["supervised", "autonomous"]


def test_the_triager(project, model, shop, tmp_path):
    for name in ("bug", "duplicate", "needs-info"):
        shop.api("POST", "/labels", {"name": name, "color": "#ee0701"})
    model.script(call("Label", labels=["bug"]) + call("Comment", body="It is in `app.py`."), say("Done."))
    opening = {"gee tick": lambda: shop.api("POST", "/issues", {"title": "It crashes"})}
    follow("triage.md", tmp_path, {SHOWN_REPO: shop.url}, opening)
    assert [one["name"] for one in shop.api("GET", "/issues/1/labels")] == ["bug"] and len(
        shop.comments(1)
    ) == 1


def test_a_cheaper_model(project, model, shop):
    def triage(request):
        labels = {"reset mail": "duplicate", "does not work": "needs-info"}
        label = next((label for words, label in labels.items() if words in request.opening), "bug")
        posts = call("Label", labels=[label]) + call("Comment", body="See #7, and `cart.py`.")
        return say("Done.") if request.turn else posts

    shop.api("POST", "/labels", {"name": "bug", "color": "#ee0701"})
    model.script(then=triage)
    project.gee("init", "--template", "triager", "--repo", shop.url).expect()
    project.apply()
    time.sleep(1.1)  # A forge's times are in whole seconds.
    shop.api("POST", "/issues", {"title": "It crashes"})
    assert tick(project) == {"triager": "event"}
    project.gee("approve", project.gee("approvals", "-o", "json").json[0]["id"], "--all").expect()
    follow("cheaper-model.md", project.root)
    assert "haiku" in model.requests[-1]["model"] and len(shop.comments(1)) == 1
    assert project.gee("test", "--reports", "1", "-o", "json").json[0]["exit_status"] == 0


def test_a_test_catches_a_spoilt_prompt(project, model, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    spoilt = by_turn(call("Label", labels=["duplicate"]), say("Done."))
    model.route(lambda request: "everything duplicate" in request.opening, spoilt)
    follow("testing.md", project.root)


def test_the_reviewer(project, model, shop):
    project.gee("init", "--template", "reviewer", "--repo", shop.url).expect()
    project.apply(flags=["--strict"])
    time.sleep(1.1)  # A forge's times are in whole seconds.
    shop.commit({"app.py": "43\n"}, branch="idea", start="main")
    shop.open_pull("idea")
    model.script(call("Review", body="It should be 42."), say("Done."))
    assert tick(project) == {"reviewer": "event"}
    project.gee("approve", project.gee("approvals", "-o", "json").json[0]["id"]).expect()
    assert "It should be 42." in shop.api("GET", "/pulls/1/reviews")[0]["body"]


def test_the_updater(project, model, shop, tmp_path):
    model.script(commit("six==1.16.0", "requirements.txt"), propose("Update six"), say("Done."))
    follow("updater.md", tmp_path, {SHOWN_REPO: shop.url})
    (pull,) = shop.pulls()
    assert pull["draft"] and shop.read("requirements.txt", pull["head"]["ref"]) == "six==1.16.0\n"


def test_least_privilege(project, model):
    def work_for_a_week():
        for _ in range(10):
            run(project)

    model.script(then=by_turn(call("Glob", pattern="*"), say("It is green.")))
    follow("tightening.md", project.root, before={"gee tighten fixer --since 7d": work_for_a_week})
    project.apply(flags=["--strict", "--fail-on-widening"])
    assert project.gee("run", "fixer", "--dry-run", "-o", "json").json["tools"] == [
        "Glob",
        "RequestAuthority",
    ]


def test_on_call(started, model):
    research = started.root / "manifests/research.yaml"
    research.write_text(research.read_text().replace("per_day: 2", "per_day: 4"))
    started.apply()
    model.script(then=REPORT)
    run(started, name="analyst")
    follow("on-call.md", started.root, before={"gee pause --all": lambda: run(started, name="analyst")})
    assert [one["status"] for one in started.gee("activations", "-o", "json").json] == ["done", "cancelled"]
    assert started.gee("status", "-o", "json").json[0]["max_cost_usd_per_day"] == 2


def test_backup_and_upgrade(started, model, tmp_path):
    started.gee("memory", "add", "The sky is blue.").expect()
    started.process("daemon", "start").expect()
    try:
        follow("backup.md", started.root)
    finally:
        started.process("daemon", "stop")
    assert "The sky is blue." in started.gee("memory", "list", "--home", tmp_path / "restored").out
