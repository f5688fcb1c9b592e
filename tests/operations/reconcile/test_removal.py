"""Prune, delete, restore and purge, and the guards on them."""

import pytest

from reconciler.operations.reconcile import apply as applying
from tests.support.homes import actions, kept_anywhere
from tests.support.project import gee, resource, snapshot, team, tools

THREE = [gee("ann"), gee("bob"), gee("cy")]


def grow(project, name, text="Months of experience"):
    (project.home / "modes" / name / "identity.md").write_text(text)
    return text


def identity(project, name):
    return (project.home / "modes" / name / "identity.md").read_text()


def refused(project, *arguments):
    before = snapshot(project.home)
    result = project.gee(*arguments).expect(2)
    assert snapshot(project.home) == before
    return result.err


@pytest.mark.parametrize("path", ["empty", "zero.yaml", "comments.yaml", "manifest"])
def test_empty_input_never_prunes(project, path):
    project.apply(*THREE)
    (project.root / "empty").mkdir()
    project.write("zero.yaml", "")
    project.write("comments.yaml", "# nothing\n---\n")
    assert path in refused(project, "apply", "--prune", "--allow-mass-prune", "-f", path)


def test_a_pruned_gee_is_archived_and_comes_back_whole(project):
    project.apply(*THREE)
    grown, gee_id = grow(project, "cy"), project.read_json("modes/cy/mode.json")["gee_id"]
    (project.home / "modes/stranger").mkdir()
    assert "1 orphan" in project.apply(*THREE[:2]).out
    assert actions(project.diff(flags=["--prune"])) == {"Gee/cy": "delete"}
    project.apply(flags=["--prune"])
    assert sorted(path.name for path in (project.home / "modes").iterdir()) == ["ann", "bob", "stranger"]

    plan = project.diff(*THREE[:2], gee("cy", role="Back"))
    assert actions(plan) == {"Gee/cy": "restore"} and not plan["changes"][0]["drift"]
    project.apply()
    assert identity(project, "cy") == grown
    assert project.read_json("modes/cy/mode.json").items() >= {"gee_id": gee_id, "role": "Back"}.items()
    assert not list((project.home / ".reconciler/archive").iterdir())


def test_purge_erases_the_archive_so_the_name_starts_anew(project):
    project.apply(*THREE)
    grown = grow(project, "cy")
    assert "nothing named 'cy' is archived" in refused(project, "purge", "cy")
    project.gee("delete", "gee/cy").expect(0)
    project.gee("purge", "cy", "--dry-run").expect(0)
    assert kept_anywhere(project.home, grown.encode())
    assert "Erased Gee/cy" in project.gee("purge", "cy").expect(0).out
    assert not kept_anywhere(project.home, grown.encode())
    assert actions(project.diff()) == {"Gee/cy": "create"}


def test_purge_asks_which_kind_when_a_name_is_not_enough(project):
    project.apply(gee("ann"), gee("data"), team("data"))
    project.gee("delete", "gee/data", "teams/data").expect(0)
    assert "Gee/data or Team/data" in refused(project, "purge", "data")
    project.gee("purge", "team/data").expect(0)
    assert actions(project.diff()) == {"Team/data": "create", "Gee/data": "restore"}


def test_a_second_archive_of_a_name_leaves_the_first(project):
    project.apply(*THREE)
    first = grow(project, "cy", "first life")
    project.gee("delete", "gee/cy").expect(0)
    (project.home / "modes/cy").mkdir()
    second = grow(project, "cy", "second life")
    project.apply(flags=["--adopt"])
    project.gee("delete", "gee/cy").expect(0)
    assert kept_anywhere(project.home, first.encode())
    project.apply()
    assert identity(project, "cy") == second and kept_anywhere(project.home, first.encode())


@pytest.mark.parametrize("removal", [["apply", "--prune"], ["delete", "gee/cy"], ["rollback"]])
def test_prevent_delete_holds_until_an_apply_lifts_it(project, removal):
    project.apply(*THREE[:2])
    project.apply(*THREE[:2], resource("Gee", "cy", {"prevent_delete": True}))
    project.declare(*THREE[:2])
    assert "Gee/cy would be removed, but it has prevent_delete" in refused(project, *removal)
    assert "prevent_delete" in project.gee("diff", "--prune").expect(1).err
    project.apply(*THREE)
    project.apply(*THREE[:2], flags=["--prune"])


def test_a_mass_prune_needs_its_flag(project):
    project.apply(*THREE, gee("di"))
    project.declare(THREE[0])
    assert "prune 3 of the 4" in refused(project, "apply", "--prune")
    project.declare(*THREE[:2])
    project.gee("apply", "--prune", "--dry-run").expect(0)
    project.apply(THREE[0], flags=["--prune", "--allow-mass-prune"])
    project.apply(THREE[1], flags=["--prune"])


def test_a_pruned_pool_counts_each_replica(project):
    project.apply(gee("w", replicas=5), *THREE)
    project.declare(*THREE)
    assert "prune 5 of the 8" in refused(project, "apply", "--prune")


def test_the_home_belongs_to_its_fleet(project):
    project.apply(resource("Fleet", "acme"), *THREE)
    project.declare(resource("Fleet", "other"), *THREE)
    for command in (["apply"], ["apply", "--prune"], ["diff"]):
        assert "belongs to Fleet/acme" in refused(project, *command)
    project.apply(*THREE, gee("di"))
    assert "belongs to Fleet/acme" in refused(project, "apply", "--prune")
    project.gee("delete", "fleet/acme").expect(0)
    project.apply(resource("Fleet", "other"), *THREE)


def test_a_fleet_without_guidance_leaves_gee_md_alone(project):
    project.home.mkdir()
    (project.home / "gee.md").write_text("By hand")
    project.apply(resource("Fleet", "acme"), gee("ann"))
    project.gee("delete", "fleet/acme").expect(0)
    project.apply()
    assert (project.home / "gee.md").read_text() == "By hand"
    project.declare(resource("Fleet", "acme", guidance="From git"), gee("ann"))
    assert "gee.md" in refused(project, "apply")


def test_lowering_replicas_archives_the_surplus_without_prune(project):
    project.apply(gee("w", replicas=4))
    grown = grow(project, "w-3")
    assert actions(project.diff(gee("w", replicas=1))) == {f"Gee/w-{n}": "delete" for n in (2, 3, 4)}
    project.apply()
    project.apply(gee("w", replicas=0))
    assert not list((project.home / "modes").iterdir())
    assert set(actions(project.diff(gee("w", replicas=3))).values()) == {"restore"}
    project.apply()
    assert identity(project, "w-3") == grown


def test_prevent_delete_covers_each_replica(project):
    project.apply(resource("Gee", "w", {"prevent_delete": True}, replicas=2))
    project.declare(resource("Gee", "w", {"prevent_delete": True}, replicas=1))
    assert "Gee/w-2 would be removed" in refused(project, "apply")


def test_nothing_cascades(project):
    launch = resource("Endeavor", "launch", teams=["red"], guardrails=tools("none"))
    project.apply(gee("ann", teams=["red"]), team("red"), launch)
    assert "Gee/ann lists an unknown Team 'red'" in refused(project, "delete", "team/red")
    before = snapshot(project.home)
    project.gee("delete", "endeavor/launch", "--fail-on-widening").expect(3)
    assert snapshot(project.home) == before
    result = project.gee("delete", "endeavor/launch", "-o", "json").expect(0).json
    assert actions(result) == {"Endeavor/launch": "delete", "Gee/ann": "update"}
    assert (project.home / "teams/red").is_dir()


def test_delete_leaves_the_drift_of_others(project):
    project.apply(gee("ann", instructions="From git"), gee("bob"))
    (project.home / "modes/ann/instructions.md").write_text("By hand")
    project.gee("delete", "Gee/bob").expect(0)
    assert (project.home / "modes/ann/instructions.md").read_text() == "By hand"


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("ann", "write KIND/NAME"),
        ("gee/", "has no name"),
        ("gee/an", "did you mean 'ann'"),
        ("gee/w-1", "is a replica of Gee/w"),
        ("gi/ann", "unknown kind"),
        ("gee/stranger", "is not applied"),
    ],
)
def test_delete_says_what_it_cannot_remove(project, target, message):
    project.apply(gee("ann"), gee("w", replicas=1))
    (project.home / "modes/stranger").mkdir()
    assert message in refused(project, "delete", target)


def test_an_undeclared_endeavor_lasts_as_long_as_someone_names_it(project):
    project.apply(gee("ann", endeavors=["spike"]))
    assert project.read_json("endeavors/spike/config.json")["gees"] == ["ann"]
    assert actions(project.diff(gee("ann")))["Endeavor/spike"] == "delete"
    assert actions(
        project.diff(gee("ann", endeavors=["spike"]), resource("Endeavor", "spike", description="x"))
    ) == {"Endeavor/spike": "update"}


def test_a_purge_between_the_plan_and_the_lock_is_seen(project, monkeypatch):
    project.apply(gee("ann"), gee("bob"))
    project.gee("delete", "gee/bob").expect(0)
    locked = applying.locked

    def after_a_purge(*given):
        project.gee("purge", "bob").expect(0)
        return locked(*given)

    monkeypatch.setattr(applying, "locked", after_a_purge)
    assert "1 created" in project.apply().out


def test_a_damaged_archive_is_named_and_left(project):
    project.apply(gee("ann"), gee("bob"))
    project.gee("delete", "gee/bob").expect(0)
    (unit,) = project.home.glob(".reconciler/archive/*/unit.json")
    unit.write_text("{")
    assert "unit.json is damaged" in project.gee("apply").expect(2).err
    assert (unit.parent / "files/identity.md").exists()
