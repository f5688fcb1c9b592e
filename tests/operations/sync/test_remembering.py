"""What a later `sync` leaves out stays as it was, and a rollback holds until its cause changes."""

import json

import pytest

from reconciler import api
from reconciler.actor import Actor
from reconciler.operations.home import Home
from reconciler.operations.reconcile.apply import Terms
from reconciler.operations.sync.follower import Target, following
from reconciler.plan.planner import Consent
from tests.support.project import gee, resource, team, tools

PRODUCTION = "--ref", "release", "--path", "fleet", "--overlay", "production"


@pytest.fixture
def production(origin, project):
    origin.push("Main")
    project.git("switch", "-q", "-c", "release")
    project.declare(gee("analyst", mission="Base"), path="fleet/a.yaml")
    project.declare(gee("analyst", mission="Production"), path="production/a.yaml")
    project.commit()
    project.git("switch", "-q", "main")
    origin.sync(*PRODUCTION)


@pytest.mark.usefixtures("production")
def test_a_later_sync_uses_what_it_leaves_out(origin, project):
    assert (origin.sync()["revision"], origin.running()) == (None, "Production")
    said = project.gee("sync", "--once").expect(0).err
    assert "--ref release -f fleet --overlay production" in said
    assert api.sync().state == "synced" and origin.running() == "Production"
    for mistake in (("--ref", "relaese"), ("--path", "flete"), ("--overlay", "prod")):
        origin.sync(*mistake, code=2)
        assert (origin.sync()["revision"], origin.running()) == (None, "Production")

    origin.sync("--no-overlay")
    assert (origin.sync()["revision"], origin.running()) == (None, "Base")
    origin.sync("--ref", "HEAD", "--path", "manifests")
    assert (origin.sync()["revision"], origin.running()) == (None, "Main")


@pytest.mark.usefixtures("production")
def test_a_home_that_recorded_only_its_last_round_is_remembered_too(origin, project):
    (project.home / ".reconciler/sync/target.json").unlink()
    origin.sync("--ref", "relaese", code=2)
    assert (origin.sync()["revision"], origin.running()) == (None, "Production")


@pytest.mark.usefixtures("production")
def test_a_damaged_record_is_not_taken_for_the_defaults(origin, project):
    (project.home / ".reconciler/sync/target.json").write_text("{")
    assert "is damaged" in project.gee("sync", ".", "--once").expect(2).err
    assert origin.running() == "Production"


def test_the_first_sync_needs_a_url_and_the_overlay_of_the_home(origin, project):
    assert "follows no repository" in project.gee("sync", "--once").expect(2).err
    project.declare(gee("analyst", mission="Production"), path="production/a.yaml")
    origin.push("Base")
    project.gee("apply", "--overlay", "production").expect(0)
    for _ in range(2):
        assert "--overlay production" in origin.sync(code=2)["errors"][0]
    assert (origin.sync("--overlay", "production")["state"], origin.running()) == ("synced", "Production")


def test_the_check_on_widening_and_the_name_of_the_status_are_remembered(origin, project):
    origin.push("One")
    origin.sync("--fail-on-widening", "--allow-widening", "analyst", "--status-context", "gee/production")
    origin.push("One", gee("second"))
    assert origin.sync(code=3)["state"] == "refused"
    assert origin.sync("--no-fail-on-widening")["state"] == "synced"
    origin.push("One", gee("second"), gee("third"))
    assert origin.sync()["state"] == "synced"
    assert project.read_json(".reconciler/sync/target.json")["status_context"] == "gee/production"


def test_consent_is_for_the_commit_at_the_start(origin, project):
    origin.push("One", *map(gee, "abcdefgh"))
    origin.sync()
    origin.push("One", *map(gee, "abc"))
    target = Target(consent=Consent(mass_prune=True))
    with Home() as home, following(home, Actor.local(), target, Terms()) as follower:
        assert follower.sync().state == "synced"
        origin.push("One")
        assert "would prune 3 of the 4" in follower.sync().reason


def fleet(*granted, name="worker", metadata=None, role="Worker", other="Raeder"):
    worker = gee(name, metadata=metadata, role=role, guardrails=tools("only", "Read", *granted))
    return worker, gee("reader", role=other), gee("idle"), gee("spare")


@pytest.fixture
def bash_rolled_back(origin, project):
    for granted in ((), ("Bash",)):
        origin.push("One", *fleet(*granted))
        origin.sync()
    project.gee("rollback").expect(0)


def has_bash(project):
    return "Bash" in (project.home / "modes/worker/guardrails.json").read_text()


@pytest.mark.usefixtures("bash_rolled_back")
def test_a_hold_lasts_until_a_commit_changes_what_was_undone(origin, project):
    for documents in (
        fleet("Bash", other="Reader"),
        fleet("Bash", other="A reader"),
        fleet("Bash", role="A worker"),
        fleet("Bash", "Grep"),
        fleet("Bash", name="builder", metadata={"renamed_from": "worker"}),
    ):
        origin.push("One", *documents)
        assert (origin.sync()["state"], has_bash(project)) == ("held", False)
    origin.push("Two", *fleet("Grep"))
    assert (origin.sync()["state"], origin.running(), has_bash(project)) == ("synced", "Two", False)
    origin.push("Two", *fleet("Bash"))
    assert (origin.sync()["state"], has_bash(project)) == ("synced", True)


@pytest.mark.usefixtures("bash_rolled_back")
def test_a_commit_that_is_not_applied_ends_no_hold(origin, project):
    origin.push("One")
    assert "--allow-mass-prune" in origin.sync(code=2)["errors"][0]
    origin.push("One", *fleet("Bash"))
    assert (origin.sync()["state"], has_bash(project)) == ("held", False)


@pytest.mark.usefixtures("bash_rolled_back")
def test_undoing_the_rollback_ends_its_hold(origin, project):
    assert origin.sync()["state"] == "held"
    project.gee("rollback").expect(0)
    origin.push("Two", *fleet("Bash"))
    assert (origin.sync()["state"], origin.running()) == ("synced", "Two")


@pytest.mark.usefixtures("bash_rolled_back")
def test_a_hold_in_the_first_format_goes_on(origin, project):
    record = {"format": 1, "commit": project.git("rev-parse", "HEAD"), "since": 3, "rolled_back": True}
    (project.home / ".reconciler/sync/tip.json").write_text(json.dumps(record))
    origin.push("One", *fleet("Bash", other="Reader"))
    assert (origin.sync()["state"], has_bash(project)) == ("held", False)
    origin.push("One", *fleet())
    assert origin.sync()["state"] == "synced"


def test_each_of_two_rollbacks_holds(origin, project):
    for mission, granted in (("One", ()), ("One", ("Bash",)), ("Two", ("Bash",))):
        origin.push(mission, *fleet(*granted))
        origin.sync()
    for revision in (2, 1):
        project.gee("rollback", revision).expect(0)
    origin.push("Three", *fleet("Bash"))
    assert (origin.sync()["state"], has_bash(project)) == ("held", False)


def test_rolling_back_past_an_apply_by_hand_holds_the_tip_too(origin, project):
    for granted in ((), ("Bash",)):
        origin.push("One", *fleet(*granted))
        origin.sync()
    project.apply(gee("analyst", mission="By hand"), *fleet("Bash"), team("red"))
    project.gee("rollback", 1).expect(0)
    assert (origin.sync()["state"], has_bash(project)) == ("held", False)


@pytest.mark.usefixtures("bash_rolled_back")
def test_an_unattended_apply_keeps_the_rollback(origin, project):
    origin.push("One", *fleet("Bash", other="Reader"))
    assert "rolled back in Gee/worker" in project.gee("apply", "--keep-rollback").expect(2).err
    assert not has_bash(project)
    for granted in ((), ("Bash",)):
        origin.push("Two", *fleet(*granted))
        project.gee("apply", "--keep-rollback").expect(0)
    assert has_bash(project)


def test_a_rollback_of_an_order_holds(origin, project):
    templates = [resource("GeeTemplate", name, role=name) for name in ("first", "second")]
    for order in (["first", "second"], ["second", "first"]):
        origin.push("One", *templates, gee("worker", extends=order))
        origin.sync()
    project.gee("rollback").expect(0)
    assert origin.sync()["state"] == "held"
