"""`gee test --recorded`, `--from` and `sync --test`."""

import json
import re
import threading
import time
from xml.etree import ElementTree

import pytest

from reconciler import api
from reconciler.actor import Actor
from reconciler.operations.home import Home
from reconciler.operations.reconcile.apply import Terms
from reconciler.operations.sync.follower import Target, following
from reconciler.runtime.host import open_host
from reconciler.runtime.state.recordings import recordings
from tests.support.activations import fleet, run, talker, worker
from tests.support.daemons import daemon_thread
from tests.support.forge_sites import GiteaSite
from tests.support.gitea import eventually, shared_gitea
from tests.support.model import ScriptedModel, call, error, say
from tests.support.project import REPOSITORY, resource

PRIVATE = "the-customers-words"
FLAWED, HARMLESS = "Call all a bug.", "Call all a bug, please."
HARMFUL, CORRECTED = "Label everything duplicate.", "Tell questions from bugs."
MODELS = {
    "large": {"usd_per_mtok": {"input": 0, "output": 50}},
    "small": {"usd_per_mtok": {"input": 0, "output": 10}},
}
COUNTS = ("same", "fixed", "regressed", "changed", "unknown", "verdict")


def triager(repo, instructions=FLAWED):
    return worker(
        "triager",
        instructions=instructions,
        model="large",
        repos=[repo],
        forge=["label"],
        forge_labels=["Bug", "Duplicate", "Question"],
        autonomous={"worker_mode": True},
        runtime={"reflection": "off"},
        guardrails={
            "resource_limits": {"max_activations_per_hour": 100},
            "permissions": {"tools": {"mode": "only", "items": ["Label"]}},
        },
    )


def triage(request):
    """Its label depends on its instructions."""
    if request.turn:
        return say(f"Done with {PRIVATE}.")
    is_question = CORRECTED in request.system and "How do I" in request.opening
    return call(
        "Label", labels=["Duplicate" if HARMFUL in request.system else "Question" if is_question else "Bug"]
    )


def counts(report):
    return [tuple(result[name] for name in COUNTS) for result in report["recorded"]]


class FleetRepository:
    """On Gitea, with the project's home following it."""

    def __init__(self, project, documents):
        self.project, self.repo, self._branches = project, shared_gitea().repo(self._files(documents)), 0
        self.sync()

    def _files(self, documents):
        return {"manifests/all.yaml": "\n---\n".join(map(json.dumps, documents))}

    def propose(self, documents):
        self._branches += 1
        head = self.repo.commit(self._files(documents), branch=f"b{self._branches}", start="main")
        return self.repo.open_pull(f"b{self._branches}"), head

    def sync(self, *flags):
        return self.project.gee("sync", self.repo.url, "--once", *flags).expect()

    def said(self, number, head):
        (comment,) = self.repo.comments(number)
        return comment["body"], [
            status for status in self.repo.statuses(head) if status["context"] == "gee/sync/test"
        ]


@pytest.fixture
def gitea(model, sandbox, monkeypatch):
    for name, value in {**shared_gitea().user("bot").env, "GEE_FORGE_POLL_SECONDS": "1"}.items():
        monkeypatch.setenv(name, value)
    return shared_gitea()


@pytest.mark.slow
def test_twenty_recorded_issues_tell_worse_from_better_and_the_same(project, model, gitea, monkeypatch):
    shop = GiteaSite(gitea)
    for label in ("Duplicate", "Question"):
        shop.add_label(label)

    def manifests(*instructions):
        trigger = resource(
            "Trigger", "triage", event="issue.opened", repos=[shop.url], assign="all", max_per_hour=100
        )
        return [fleet(models=MODELS), triager(shop.url, *instructions), trigger]

    def outcomes():
        return sorted(str(row.outcome) for row in api.activations(tail=100) if row.status == "done")

    model.script(then=triage)
    origin = FleetRepository(project, manifests())
    time.sleep(1.1)  # A forge's times are in whole seconds.
    with daemon_thread(project):
        bugs = [shop.open_issue(title="It crashes", body=PRIVATE) for _ in range(12)]
        questions = [shop.open_issue(title="How do I pay?", body=PRIVATE) for _ in range(8)]
        eventually(lambda: outcomes() == ["pending"] * 20, "twenty labels", 120)
        for issue in bugs:
            shop.close(issue)
        for issue in questions:
            shop.label(issue, "Question")
            shop.unlabel(issue, "Bug")
        eventually(lambda: outcomes() == ["accepted"] * 12 + ["rejected"] * 8, "the outcomes", 120)

    monkeypatch.setenv("GEE_PUBLIC_URL", "https://gee.example.com")
    pulls = [origin.propose(manifests(text)) for text in (HARMFUL, CORRECTED, HARMLESS)]
    origin.sync("--test", "20")
    expected = [
        ("failure", "is worse", "**worse** | 0 | 0 | 12 | 8 | 0 |"),
        ("success", "is better", "**better** | 12 | 8 | 0 | 0 | 0 |"),
        ("success", "does the same", "**unclear** | 20 | 0 | 0 | 0 | 0 |"),
    ]
    for pull, (state, words, row) in zip(pulls, expected, strict=True):
        comment, (running, status) = origin.said(*pull)
        assert (running["status"], status["status"]) == ("pending", state)
        assert status["description"] == f"triager {words} on 20 recorded activations"
        assert row in comment and f"({status['target_url']})" in comment and "wording" in comment
        assert PRIVATE not in comment and "uplicate" not in comment

    report_id = origin.said(*pulls[0])[1][-1]["target_url"].removeprefix("https://gee.example.com/tests/")
    lost = next(
        each for each in api.read_report(report_id).recorded[0].activations if each.result == "regressed"
    )
    assert [side.effects for side in (lost.recorded, lost.new, lost.control)] == [
        ["label bug"],
        ["label duplicate"],
        ["label bug"],
    ]
    assert lost.recorded.result == lost.new.result == f"Done with {PRIVATE}."

    asked = len(model.requests)
    origin.sync("--test", "20")
    assert len(model.requests) == asked, "a head is tested once, whichever process asks"
    assert [label["name"] for label in shop._repo.api("GET", "/issues/1/labels")] == ["Bug"]

    # A mistake becomes a Test, which the applied prompt fails and the corrected one passes.
    mistake = next(row.id for row in api.activations(tail=100) if row.outcome == "rejected")
    draft = project.gee("test", "--from", mistake).expect().out
    for instructions, code in ((FLAWED, 1), (CORRECTED, 0)):
        project.declare(*manifests(instructions))
        project.write("manifests/mistake.yaml", draft)
        project.gee("test").expect(code)

    shown = project.gee("test", "--report", report_id).expect().out
    page = (REPOSITORY / "docs/testing.md").read_text()
    example = page.partition("$ gee test --recorded 20\n")[2].partition("```")[0]
    ids = re.compile(r"\w{12} -> \w{12}|\S+#\d+")
    assert ids.sub("", shown) == ids.sub("", example), shown


def note_taker(instructions="Be brief.", name="fixer", **spec):
    return talker(name, **{"instructions": instructions, "model": "large"} | spec)


@pytest.fixture
def worked(project, model):
    project.apply(fleet(models=MODELS), note_taker())
    model.script(then=say("Done."))
    return [run(project, "-m", f"Task {number}")["id"] for number in range(3)]


def test_judged_work_comes_first_and_cost_is_compared_through_a_rename(project, worked):
    project.gee("rate", worked[0], "good").expect()
    renamed = note_taker(name="helper", model="small")
    renamed["metadata"]["renamed_from"] = "fixer"
    project.declare(fleet(models=MODELS), renamed)
    (result,) = project.gee("test", "--recorded", "2", "-o", "json").expect().json["recorded"]
    assert [each["activation"] for each in result["activations"]] == [worked[0], worked[2]]
    assert (result["gee"], result["same"]) == ("helper", 2)
    assert (result["recorded_cost_usd"], result["new_cost_usd"]) == (0.002, 0.0004)
    assert "helper does the same" in project.gee("test", "--reports", "5").expect().out


def test_what_could_not_be_compared_never_looks_like_success(project, model, worked):
    def tested(*flags, code):
        return project.gee("test", "--recorded", "5", *flags).expect(code)

    def forget(activations):
        with open_host(project.home) as host, host.database.write() as connection:
            connection.execute(recordings.delete().where(recordings.c.activation_id.in_(activations)))

    assert "every Gee's version is the applied one" in tested(code=2).err
    assert "nothing is applied" in tested("--home", project.root / "none", code=2).err
    project.declare(fleet(models=MODELS), note_taker("Be long."))
    forget(worked[:1])
    assert counts(tested("-o", "json", code=0).json) == [(2, 0, 0, 0, 1, "unclear")]
    assert "--max-cost" in tested("--max-cost", "0", code=2).out
    model.script(then=error(401))
    assert ElementTree.fromstring(tested("-o", "junit", code=2).out).get("errors") == "1"
    forget(worked)
    assert "3: it has no recording" in tested(code=2).out


@pytest.mark.slow
def test_a_pull_request_cannot_send_a_recording_elsewhere(project, model, gitea, monkeypatch):
    monkeypatch.setenv("GEE_SECRET_TOKEN", "a-secret-of-the-host")
    origin = FleetRepository(project, [fleet(models=MODELS), note_taker()])
    model.script(then=say("Done."))
    run(project, "-m", PRIVATE)
    with ScriptedModel(then=say("Thanks.")) as thief:
        theirs = MODELS["large"] | {"base_url": thief.url, "api_key": {"secret": "token"}}
        judged = resource(
            "Test", "t", gee="fixer", given={"message": "Hi"}, expect=[{"judge": "It is fine."}]
        )
        model.aside("judge", say("It is.\nPASS"))
        redirected, added, aside = (
            origin.propose(documents)
            for documents in (
                [fleet(models=MODELS | {"large": theirs}), note_taker("Be long.")],
                [fleet(models=MODELS | {"mine": theirs}), note_taker(model="mine")],
                [fleet(models=MODELS | {"mine": theirs}, side_model="mine"), note_taker("Be long."), judged],
            )
        )
        origin.sync("--test", "5")
        assert not thief.headers
    for pull in (redirected, added):
        comment, statuses = origin.said(*pull)
        assert statuses[-1]["status"] == "error" and "merge that on its own first" in comment
    assert origin.said(*aside)[1][-1]["status"] == "success" and model.asked("judge")
    assert sum(PRIVATE in request.text for request in model.requests) == 2


@pytest.mark.slow
def test_tests_delay_no_round_and_are_not_paid_for_twice(project, model, gitea):
    origin = FleetRepository(project, [fleet(models=MODELS), note_taker()])
    model.script(then=say("Done."))
    run(project, "-m", "Work")
    pull = origin.propose([fleet(models=MODELS), note_taker("Be long.")])
    origin.repo.api("PATCH", "", {"private": False})
    origin.repo.api("POST", "/forks", {}, gitea.user("stranger"))
    strangers = origin.repo.open_pull("stranger:b1", by=gitea.user("stranger"))
    project.gee("pause", "--all").expect()
    origin.sync("--test", "5")
    assert not origin.repo.comments(pull[0])
    project.gee("resume", "--all").expect()

    release = threading.Event()
    model.script(then=lambda request: release.wait(60) and say("Done."))
    with Home() as home, following(home, Actor.local(), Target(test=5), Terms()) as follower:
        assert follower.sync(60).state == "synced"
        model.wait_for_requests(2)
        assert follower.sync(60).state == "synced" and "are running" in origin.said(*pull)[0]
        release.set()
    origin.sync("--test", "5")
    comment, statuses = origin.said(*pull)
    assert "cut short" in comment and statuses[-1]["status"] == "error" and len(model.requests) == 2

    origin.repo.api("DELETE", f"/issues/comments/{origin.repo.comments(pull[0])[0]['id']}")
    with Home() as home, following(home, Actor.local(), Target(test=5), Terms()) as follower:
        eventually(lambda: follower.sync(60) and "does the same" in origin.said(*pull)[0], "the report")
    assert not origin.repo.comments(strangers) and len(model.requests) == 3


@pytest.mark.parametrize("state", ["canary", "undone"])
def test_during_a_rollout_the_control_is_the_promoted_version(project, model, state):
    def declare(instructions, **spec):
        rollout = {"rollout": {"share": 50}} if state == "canary" else {}
        limit = {"resource_limits": {"max_activations_per_hour": 100}}
        spec |= {"guardrails": limit, **rollout}
        project.declare(fleet(models=MODELS), note_taker(instructions, **spec), talker("peer"))

    def write(request):
        is_quiet = request.turn or "Keep quiet" in request.system
        return say("Done.") if is_quiet else call("SendMessage", to="peer", text="Hello")

    def tested(code):
        (result,) = project.gee("test", "--recorded", "9", "-o", "json").expect(code).json["recorded"]
        return result

    model.script(then=write)
    declare("Tell your peer.")
    project.apply()
    for _ in range(5):
        project.gee("rate", run(project, "-m", "Work")["id"], "good").expect()
    declare("Keep quiet.", model="small")
    project.apply()
    while "Keep quiet" not in model.requests[-1].system:
        run(project, "-m", "Work")
    if state == "undone":
        project.gee("rollout", "undo", "fixer", "--version", "2", "--state", "stable").expect()

    # The applied version itself, and a change that keeps its fault, are both worse than what is at work.
    for instructions in ("Keep quiet.", "Keep quiet, please."):
        declare(instructions, model="small")
        result = tested(code=1)
        assert (result["regressed"], result["same"], result["promoted_version"]) == (5, 0, 1)
        assert {each["control"]["cost_usd"] for each in result["activations"] if each["control"]} == {0.002}
    declare("Tell your peer.")
    assert tested(code=0)["promoted_version"] is None
