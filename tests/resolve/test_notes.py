"""Notes are advice: every command that plans shows them, and none fails for them."""

import pytest

from tests.support.project import gee, resource

SAID = "Gee/ann asks for sandbox unconfined, but Guardrail/law caps it at sealed"


def law(**ceilings):
    return resource("Guardrail", "law", applies_to="all", ceilings=ceilings)


def test_a_sandbox_above_a_ceiling_gets_a_note_that_fails_nothing(project):
    project.declare(gee("ann"), law(sandbox="sealed"))
    project.commit()
    assert project.gee("validate", "-o", "json").json["notes"] == []
    project.declare(gee("ann", runtime={"sandbox": "unconfined"}), law(sandbox="sealed"))

    found = project.gee("validate", "--strict", "-o", "json").expect(0).json
    (note,) = found["notes"]
    assert (note["message"], note["file"], found["diagnostics"]) == (SAID, "manifests/fleet.yaml", [])
    assert f"note: {SAID}" in project.gee("validate", "--strict").expect(0).err
    assert project.gee("validate", "-o", "github").out.startswith("::notice file=manifests/fleet.yaml")

    review = "diff", "--base", "HEAD", "--strict", "--fail-on-widening"
    assert project.gee(*review, "-o", "json").expect(1).json["notes"] == [note]
    assert f"{SAID}`" in project.gee(*review, "-o", "markdown").expect(1).out
    assert SAID in project.gee("diff", "--strict").expect(1).out
    assert project.gee("apply", "--strict", "-o", "json").expect(0).json["notes"] == [note]
    assert project.gee("diff", "--strict").expect(0).out == "No changes.\n"


@pytest.mark.parametrize(
    ("asked", "ceiling", "notes"),
    [
        ({"memory_visibility": "omniscient"}, {"memory_visibility": "system"}, 1),
        ({"autonomous": {"pr_workflow": "full"}}, {"pr_workflow": "off"}, 1),
        ({"autonomous": {"level": "autonomous"}}, {"level": "none"}, 1),
        ({"runtime": {"sandbox": "networked"}}, {"sandbox": "networked"}, 0),
    ],
)
def test_each_ceiling_is_noted_once_where_the_value_is_written(project, asked, ceiling, notes):
    users = gee("ann", extends=["base"]), gee("w", extends=["base"], replicas=3)
    project.declare(resource("GeeTemplate", "base", **asked), *users, law(**ceiling))
    found = project.gee("validate", "-o", "json").expect(0).json["notes"]
    assert [note["message"].split()[0] for note in found] == ["GeeTemplate/base"] * notes
