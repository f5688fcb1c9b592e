"""`renamed_from`, forwards and backwards."""

import pytest

from reconciler.home.store import Store
from reconciler.resources.kinds import KINDS
from tests.support.homes import actions, contents
from tests.support.project import gee, resource, team

SPECS = {
    "Guardrail": {"applies_to": "all"},
    "Objective": {"title": "Ship"},
    "Fleet": {"guidance": "Hi"},
    "Trigger": {"event": "webhook", "assign": {"gees": []}},
}


def uid(project, key):
    return Store(project.home).current().rows[key].uid


def renamed(kind, name, old, **spec):
    return resource(kind, name, {"renamed_from": old}, **spec)


def test_identity_and_references_follow_a_rename_both_ways(project):
    ship = resource("Objective", "ship", title="Ship", assign={"gees": ["ann"]})
    project.apply(gee("ann"), team("red", gees=["ann"]), ship)
    (project.home / "modes/ann/identity.md").write_text("Grown")
    before, mode = contents(project.home), project.read_json("modes/ann/mode.json")

    # The team and the objective are only in the home, and still say `ann`.
    plan = project.diff(renamed("Gee", "anna", "ann"))
    assert actions(plan) == {"Team/red": "update", "Gee/anna": "rename", "Objective/ship": "update"}
    assert [entry["verdict"] for entry in plan["authority"]] == ["same"]
    project.apply()
    assert (project.home / "modes/anna/identity.md").read_text() == "Grown"
    assert not (project.home / "modes/ann").exists()
    assert project.read_json("modes/anna/mode.json") == mode | {"name": "anna"}
    assert project.read_json("teams/red/config.json")["gees"] == ["anna"]
    assert project.gee("explain", "anna", "-o", "json").json["objectives"] == ["ship"]

    assert actions(project.gee("rollback", "-o", "json").expect(0).json)["Gee/ann"] == "rename"
    assert contents(project.home) == before


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_keeps_its_uid(project, kind):
    spec = SPECS.get(kind, {})
    project.apply(gee("other"), resource(kind, "old", **spec))
    first, before = uid(project, f"{kind}/old"), contents(project.home)
    plan = project.diff(gee("other"), renamed(kind, "new", "old", **spec), flags=["--prune"])
    assert actions(plan) == {f"{kind}/new": "rename"} and plan["changes"][0]["renamed_from"] == "old"
    project.apply(flags=["--prune"])
    assert uid(project, f"{kind}/new") == first
    assert project.diff(gee("other"), resource(kind, "new", **spec), flags=["--prune"])["changes"] == []
    project.gee("rollback").expect(0)
    assert uid(project, f"{kind}/old") == first and contents(project.home) == before


def test_with_nothing_to_rename_it_is_a_creation(project):
    assert actions(project.diff(renamed("Gee", "anna", "ann"))) == {"Gee/anna": "create"}


def test_a_rename_never_lands_on_something_else(project):
    project.apply(gee("ann"), gee("bob"))
    project.declare(renamed("Gee", "bob", "ann"))
    assert "both are applied" in project.gee("apply", "--prune").expect(2).err
    (project.home / "modes/cy").mkdir()
    project.declare(renamed("Gee", "cy", "ann"))
    assert "modes/cy exists in the home" in project.gee("apply", "--adopt").expect(2).err


def test_a_pool_is_renamed_with_its_replicas(project):
    project.apply(gee("w", replicas=3))
    second = uid(project, "Gee/w-2")
    plan = project.diff(renamed("Gee", "dev", "w", replicas=2))
    assert actions(plan) == {"Gee/dev-1": "rename", "Gee/dev-2": "rename", "Gee/w-3": "delete"}
    project.apply()
    assert uid(project, "Gee/dev-2") == second


def test_a_gee_that_gains_replicas_goes_on_as_the_first(project):
    protected = {"prevent_delete": True}
    project.apply(resource("Gee", "w", protected))
    first = uid(project, "Gee/w")
    assert actions(project.diff(gee("w", replicas=2))) == {"Gee/w-1": "rename", "Gee/w-2": "create"}
    project.apply(resource("Gee", "w", protected, replicas=1))
    assert uid(project, "Gee/w-1") == first
    assert actions(project.diff(gee("w"))) == {"Gee/w": "rename"}
    project.apply()
    assert uid(project, "Gee/w") == first


def test_a_rollback_can_swap_two_names(project):
    project.apply(gee("ann"), gee("bob"))
    for name in ("ann", "bob"):
        (project.home / "modes" / name / "identity.md").write_text(f"I began as {name}")
    before = contents(project.home)
    project.apply(renamed("Gee", "spare", "ann"))
    project.apply(renamed("Gee", "ann", "bob"))
    project.apply(renamed("Gee", "bob", "spare"))
    assert (project.home / "modes/bob/identity.md").read_text() == "I began as ann"
    project.gee("rollback", "1").expect(0)
    assert contents(project.home) == before


def test_a_rollback_archives_a_newcomer_that_took_the_old_name(project):
    project.apply(gee("ann"))
    (project.home / "modes/ann/identity.md").write_text("The first")
    project.apply(renamed("Gee", "anna", "ann"))
    project.apply(gee("anna"), gee("ann"))
    (project.home / "modes/ann/identity.md").write_text("The second")
    project.gee("rollback", "1").expect(0)
    assert (project.home / "modes/ann/identity.md").read_text() == "The first"
    project.gee("rollback").expect(0)
    assert (project.home / "modes/ann/identity.md").read_text() == "The second"
    assert (project.home / "modes/anna/identity.md").read_text() == "The first"


@pytest.mark.parametrize("spec", [{}, {"replicas": 1}], ids=["gee", "pool"])
def test_reverting_the_commit_renames_back(project, spec):
    name = "ann-1" if spec else "ann"
    project.apply(gee("ann", **spec), team("red", gees=["ann"]))
    project.commit()
    (project.home / "modes" / name / "identity.md").write_text("Grown")
    before = contents(project.home)
    project.apply(renamed("Gee", "anna", "ann", **spec), renamed("Team", "blue", "red", gees=["anna"]))
    project.commit()
    project.git("revert", "--no-edit", "HEAD")
    expected = {f"Gee/{name}": "rename", "Team/red": "rename"}
    assert actions(project.diff(flags=["--base", "HEAD~"])) == expected
    assert actions(project.gee("apply", "--prune", "-o", "json").expect(0).json) == expected
    assert contents(project.home) == before


def test_a_former_name_is_free_while_its_holder_is_declared(project):
    project.apply(gee("ann"))
    project.apply(renamed("Gee", "anna", "ann"))
    assert actions(project.diff(gee("anna"), gee("ann"), flags=["--prune"])) == {"Gee/ann": "create"}


def test_a_uid_that_is_in_use_is_not_restored_again(project):
    project.apply(gee("ann"), gee("bob"))
    project.gee("delete", "gee/ann").expect(0)
    (project.home / "modes/ann").mkdir()
    project.gee("rollback", "--adopt").expect(0)
    project.apply(renamed("Gee", "anna", "ann"))
    project.apply(gee("anna"), gee("ann"))
    assert uid(project, "Gee/ann") != uid(project, "Gee/anna")
