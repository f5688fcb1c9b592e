"""Removing a value in an overlay, and applying without the overlay that a home had."""

import pytest

from tests.support.findings import declared_spec, the_error, warnings
from tests.support.project import gee, resource, team

UNSET = {"$unset": True}
STAGING = "--overlay", "staging"
PRODUCTION = {
    "credentials": {"DB": {"secret": "prod-db"}, "LOG": {"secret": "log"}},
    "repos": ["https://example.com/site"],
    "autonomous": {"level": "autonomous", "heartbeat_cron": "0 9 * * *"},
    "guardrails": {"never_do": ["Lie"]},
    "files": {"notes.md": "Production"},
    "mission": "Serve",
}
HAD = "was applied with the overlay staging"


def over(project, **spec):
    project.declare(gee("ann", **PRODUCTION))
    project.declare(gee("ann", **spec), path="staging/ann.yaml")


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"credentials": {"DB": None}}, "credentials.DB"),
        ({"credentials": None}, "credentials"),
        ({"credentials": {}}, "credentials"),
        ({"repos": None}, "repos"),
        ({"autonomous": {"heartbeat_cron": None}}, "autonomous.heartbeat_cron"),
        ({"guardrails": {"never_do": []}}, "guardrails.never_do"),
    ],
)
def test_an_empty_value_that_removes_nothing_gets_a_warning(project, spec, field):
    over(project, **spec)
    (found,) = warnings(project, flags=STAGING)
    assert found.startswith("staging/ann.yaml:") and f"spec.{field} does nothing" in found
    assert ("$unset" in found) == ("never_do" not in field)


def test_an_empty_value_that_does_what_it_says_gets_none(project):
    schedule = {"heartbeat_cron": None, "heartbeat_interval_seconds": 3600}
    over(project, repos=[], role=None, settings={"theme": None}, autonomous=schedule)
    assert warnings(project, flags=STAGING) == []


@pytest.mark.parametrize("field", ["credentials", "repos"])
@pytest.mark.parametrize("giver", ["GeeTemplate", "Team"])
def test_null_does_not_remove_what_is_inherited_either(project, field, giver):
    link = {"extends" if giver == "GeeTemplate" else "teams": ["base"]}
    base = resource(giver, "base", **{field: PRODUCTION[field]})
    (found,) = warnings(project, base, gee("ann", replicas=2, **link, **{field: None}))
    assert f"spec.{field} does nothing" in found and f"{giver}/base" in found


def test_unset_removes_a_value(project):
    quiet = {"level": UNSET, "heartbeat_cron": UNSET}
    over(
        project,
        credentials={"DB": UNSET},
        repos=UNSET,
        mission=UNSET,
        files={"notes.md": UNSET},
        autonomous=quiet,
    )
    assert warnings(project, flags=STAGING) == []
    spec = declared_spec(project, flags=STAGING)
    assert spec["credentials"] == {"LOG": {"secret": "log"}}
    assert not any(spec.get(field) for field in ("repos", "mission", "files", "autonomous"))


def test_unset_says_when_it_cannot_remove(project):
    over(project, credentials={"DBB": UNSET}, runtime={"timezone": UNSET})
    assert ["nothing to remove" in one for one in warnings(project, flags=STAGING)] == [True, True]
    for guardrails in (UNSET, {"never_do": UNSET}):
        over(project, guardrails=guardrails)
        assert "cannot remove spec.guardrails.never_do" in the_error(project, flags=STAGING)
    for spec in ({"role": UNSET}, {"credentials": UNSET}):
        project.declare(gee("ann", **spec))
        assert "only an overlay" in project.gee("validate").expect(2).err


@pytest.fixture
def staged(project):
    over(project, role="Staging")
    project.declare(team("spare"), path="manifests/spare.yaml")
    project.gee("apply", *STAGING).expect()
    return project


def test_a_bare_apply_says_which_overlay_the_home_had(staged):
    assert HAD in staged.gee("diff").expect(1).err
    assert staged.gee("diff", "--no-overlay").expect(1).err == ""
    assert staged.gee("apply", "--no-overlay", "--dry-run").expect().err == ""
    assert "exclude each other" in staged.gee("apply", "--no-overlay", *STAGING).expect(2).err
    assert HAD in staged.gee("apply").expect(2).err
    staged.gee("apply", "--no-overlay").expect()
    assert staged.apply(gee("ann", role="Later")).err == ""
    staged.gee("rollback", "1").expect()
    assert HAD in staged.gee("diff").expect(1).err


def test_another_overlay_is_told_too_but_not_another_spelling(staged):
    staged.declare(gee("ann", role="Test"), path="test/ann.yaml")
    assert HAD in staged.gee("diff", "--overlay", "test").expect(1).err
    over(staged, role="Changed")
    for spelling in ("./staging/", staged.root / "staging", "../fleet/staging"):
        assert staged.gee("diff", "--overlay", spelling).expect(1).err == ""


def test_the_overlay_is_remembered_through_other_changes_when_its_revision_is_dropped(staged, monkeypatch):
    monkeypatch.setenv("GEE_HISTORY_LIMIT", "2")
    staged.gee("delete", "team/spare").expect()
    staged.gee("apply", "-f", "manifests/spare.yaml").expect()
    over(staged, role="Planned")
    staged.gee("diff", *STAGING, "--save-plan", "p.plan").expect(1)
    assert staged.gee("apply", "--plan", "p.plan").expect().err == ""
    assert HAD in staged.gee("diff").expect(1).err
    assert staged.read_json(".reconciler/revisions/4.json")["overlays"] == ["staging"]
