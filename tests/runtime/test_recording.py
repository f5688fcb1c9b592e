"""Each activation is recorded whole, and can be run again from its recording."""

import pytest

from reconciler.diagnostics import NotFound
from reconciler.masking import Masker
from reconciler.operations.home import Home
from reconciler.operations.testing.session import open_session
from reconciler.plan.checking import read_fleet
from reconciler.runtime.host import open_host
from reconciler.runtime.recording import Briefed, Recorder, read_recording
from reconciler.runtime.trials.recorded import NOT_ON_RECORD, Recorded
from tests.support.activations import run, talker, worker
from tests.support.daemons import tick
from tests.support.gitea import shared_gitea
from tests.support.model import call, error, say
from tests.support.project import resource, snapshot

SECRET = "canary-61f0b7c2e9d4"


def recording(project, activation):
    return project.gee("show", activation, "--recording").expect().json


def rerun(project, activation):
    """Under the manifests, with a ledger of its own, so that the home is only read."""
    with (
        open_host(project.home, read_only=True) as host,
        open_session(Home(project.root / "no-home"), "tester", 5, 1) as session,
        session.bench(read_fleet((), ()).fleet).trial("fixer", Recorded(host, activation)) as trial,
    ):
        return trial.outcome, trial.recording


def test_it_holds_every_request_and_whole_results_across_a_wait_with_no_secret(
    project, model, sandbox, database_url, monkeypatch
):
    monkeypatch.setenv("GEE_SECRET_API", SECRET)
    project.apply(worker(level="semi-autonomous", credentials={"KEY": {"secret": "api"}}))
    script = say(f"It is {SECRET}.") + call("Bash", command="echo $KEY; seq 3000")
    model.script(error(529), script + call("Nothing"), say("Done."))
    waiting = run(project, "-m", "Count")
    assert len(recording(project, waiting["id"])["exchanges"]) == 3
    project.gee("approve", waiting["approval"]).expect()

    whole = recording(project, waiting["id"])
    asked = [(exchange["purpose"], exchange["stop_reason"]) for exchange in whole["exchanges"]]
    assert asked == [
        ("priming", "end_turn"),
        ("activation", "error"),
        ("activation", "tool_use"),
        ("activation", "end_turn"),
        ("reflection", "end_turn"),
    ]
    last, sent = whole["exchanges"][3], model.requests[-1]
    assert (
        "\n\n".join(last["system"]) == sent.system and [tool["name"] for tool in last["tools"]] == sent.tools
    )
    assert last["messages"][0]["parts"][0]["text"] == sent.opening and whole["tasks"][0]["message"] == "Count"
    assert [(made["verdict"], made["result"]) for made in whole["calls"]] == [
        (verdict, result["content"])
        for verdict, result in zip(("approved", "invalid"), sent.results, strict=True)
    ]
    assert "\n3000" in whole["calls"][0]["result"] and SECRET not in str(whole)


def test_it_lasts_as_long_as_the_trail_and_comes_back_with_a_backup(project, model, clock, tmp_path):
    project.apply(talker())
    model.script(then=say("Done."))
    activation = run(project)["id"]
    project.gee("backup", tmp_path / "fleet.tar.gz").expect()
    clock.advance(days=29)
    tick(project)
    kept = recording(project, activation)
    clock.advance(days=2)
    tick(project)
    with open_host(project.home) as host, host.database.read() as connection:
        assert read_recording(connection, activation) is None
    project.gee("restore", tmp_path / "fleet.tar.gz").expect()
    assert recording(project, activation) == kept


def test_a_part_that_a_failed_transaction_lost_is_written_by_the_next(database, clock):
    recorder = Recorder("abc", Masker())
    recorder.add(Briefed({"first": ""}))
    with pytest.raises(ZeroDivisionError), database.write() as connection:
        recorder.save(connection, clock.now())
        raise ZeroDivisionError
    for entry in (Briefed({"second": ""}), None):
        if entry:
            recorder.add(entry)
        with database.write() as connection:
            recorder.save(connection, clock.now())
    with database.read() as connection:
        assert read_recording(connection, "abc").briefings == [
            Briefed({"first": ""}),
            Briefed({"second": ""}),
        ]


def test_a_recorded_activation_runs_again_under_another_prompt_with_no_forge_and_writes_nothing(
    project, model, sandbox, monkeypatch
):
    gitea = shared_gitea()
    for name, value in gitea.user("bot").env.items():
        monkeypatch.setenv(name, value)
    repo = gitea.repo({"app.py": "41\n"})
    for label in ("bug", "duplicate"):
        repo.api("POST", "/labels", {"name": label, "color": "#ee0701"})

    def declare(instructions, task, level):
        grants = {"forge": ["read", "label", "comment"], "forge_labels": ["bug", "duplicate"]}
        project.declare(
            worker(level=level, instructions=instructions, repos=[repo.url], **grants),
            resource("Trigger", "triage", event="issue.opened", repos=[repo.url], assign="all", task=task),
        )

    declare("Be careful", "Find the cause", "autonomous")
    project.apply()
    project.gee("memory", "add", "Known at the time", "--gee", "fixer").expect()
    number = repo.api("POST", "/issues", {"title": "It crashes"})["number"]
    look = call("Read", file_path="app.py") + call("ReadForge")
    model.script(look + call("Label", labels=["bug"]), say("A bug."))
    tick(project)
    (original,) = project.gee("activations", "-o", "json").json
    first = model.requests[-1]

    repo.commit({"app.py": "42\n"})
    project.gee("memory", "add", "Learned later", "--gee", "fixer").expect()
    model.script(say("Nothing to do."))
    run(project)
    declare("Call everything a duplicate", "Be quick", "semi-autonomous")
    acts = (
        call("ReadForge", what="issues")
        + call("Label", labels=["duplicate"])
        + call("Comment", body="Seen before")
        + call("Comment", body="One too many")
        + call("Remember", text="Everything is a duplicate")
        + call("Bash", command="git log --all --oneline | wc -l; echo 43 >app.py")
    )
    model.script(
        call("Read", file_path="app.py") + call("ReadForge", what="item") + acts, say("A duplicate.")
    )
    with open_host(project.home, read_only=True):  # While it is open, SQLite has files beside the database.
        before = snapshot(project.home)
        outcome, again = rerun(project, original["id"])
        after = snapshot(project.home)
        with pytest.raises(NotFound, match="no recording"):
            rerun(project, "0123456789ab")

    second = model.requests[-1]
    assert (outcome.status, outcome.result) == ("done", "A duplicate.")
    assert "Call everything a duplicate" in second.system and "Be careful" not in second.system
    assert "Known at the time" in second.system and "Learned later" not in second.system
    assert "Your task: Be quick" in second.opening and "It crashes" in second.opening
    results = [result["content"] for result in second.results]
    assert results[:3] == [*(result["content"] for result in first.results[:2]), NOT_ON_RECORD]
    assert results[-1].strip() == "1"
    assert [(made.tool, made.verdict) for made in again.calls[3:6]] == [
        ("Label", "approved"),
        ("Comment", "approved"),
        ("Comment", "denied"),
    ]
    assert again.files[-1].paths == {repo.url: ["app.py"]}
    assert [label["name"] for label in repo.api("GET", f"/issues/{number}/labels")] == ["bug"]
    assert repo.comments(number) == []
    # SQLite's readers mark their place in a file of shared memory.
    assert {name for name in before | after if before.get(name) != after.get(name)} <= {
        ".reconciler/runtime.db-shm"
    }


def test_a_rerun_has_no_network_no_credential_and_no_one_to_tell(
    project, model, sandbox, webhook, monkeypatch
):
    monkeypatch.setenv("GEE_SECRET_API", SECRET)
    grants = {"runtime": {"sandbox": "networked"}, "credentials": {"KEY": {"secret": "api"}}}
    project.apply(
        resource("Fleet", "main", notify=[{"url": {"secret": "hook"}}]),
        worker(autonomous={"delivery_channels": ["webhook"]}, **grants),
    )
    look = call("Bash", command="echo ${KEY:+credential} ${HTTPS_PROXY:+network} end")
    model.script(look, say("Done."), look, say("Again."), error(400))
    original = run(project, "-m", "Look")["id"]
    outcomes = [rerun(project, original)[0] for _ in range(2)]
    seen = [request.last_result.splitlines()[0] for request in model.requests if request.turn]
    assert seen == ["credential network end", "end"]
    assert [outcome.status for outcome in outcomes] == ["done", "failed"] and not outcomes[0].reason
    assert [post["text"] for post in webhook.posts] == ["fixer has finished:\nDone."]
