"""The bounds of an owned folder, where a second condition decides."""

import pytest

from tests.support.owned_folders import (
    EDIT,
    FOLDER,
    PLATFORM,
    SHOP,
    VAULT,
    declare_owned_fleet,
    declare_teams,
    platform,
)
from tests.support.project import gee, resource

DIGEST = "sha256:" + "a" * 64


@pytest.fixture
def owned(project):
    declare_owned_fleet(project)
    return project


def refusal(project, command="validate"):
    result = project.gee(command).expect(2)
    return result.out + result.err


def test_what_a_team_does_not_exclude_is_not_thereby_its_own(owned):
    excluding = {"mode": "exclude", "items": ["*-prod"]}
    declare_teams(owned, guardrails={"permissions": {"repos": excluding, "secrets": excluding}})
    owned.declare(gee("x", repos=[VAULT], credentials={"A": {"secret": "admin"}}), path=EDIT)
    said = refusal(owned)
    assert f"uses the repo {VAULT}, which is not" in said and "uses the secret admin, which is not" in said


def test_every_secret_of_every_server_must_be_the_teams(owned):
    own, foreign = {"secret": "shop-key"}, {"secret": "admin"}
    servers = [
        {"name": "a", "command": "a", "env": {"A": own}},
        {"name": "b", "command": "b", "env": {"A": own, "B": foreign}},
    ]
    owned.declare(gee("x", mcp_servers=servers), path=EDIT)
    assert "uses the secret admin, which is not the Team's" in refusal(owned)


def test_the_teams_image_is_not_its_namesake_in_another_registry(owned):
    declare_teams(owned, repos=[{"url": SHOP, "image": f"registry.example/tools@{DIGEST}"}])
    owned.declare(gee("x", runtime={"image": f"other.example/tools@{DIGEST}"}), path=EDIT)
    assert "uses the image other.example/tools, which is not the Team's" in refusal(owned)


def test_a_label_does_not_take_an_outside_objective(owned):
    payroll = resource("Objective", "payroll", title="Pay", assign={"labels": {"job": "pay"}})
    owned.declare(*platform(payroll), path=PLATFORM)
    owned.declare(gee("x", metadata={"labels": {"job": "pay"}}), path=EDIT)
    assert "would take on Objective/payroll" in refusal(owned)


def test_moving_one_teams_folder_lets_no_other_team_take_over_a_gee(owned):
    owned.declare(gee("free"), path="manifests/platform/free.yaml")
    owned.apply()
    (owned.root / "manifests/platform/free.yaml").rename(owned.root / "manifests/teams/pay/free.yaml")
    (owned.root / FOLDER).rename(owned.root / "manifests/teams/store")
    declare_teams(owned, owns="../teams/store")
    assert "would take over the outside Gee/free" in refusal(owned, "apply")


def test_a_label_that_joins_a_notify_entry_is_the_teams_own_only_if_the_fleet_is_unchanged(owned):
    def declare_fleet(**settings):
        hook = {"url": {"secret": "hook"}, "gees": {"labels": {"loud": "very"}}}
        owned.declare(*platform(notify=[hook], **settings), path=PLATFORM)

    def whose():
        (entry,) = (entry for entry in owned.diff()["authority"] if entry["gee"] == "clerk")
        return entry["verdict"], entry.get("team")

    declare_fleet()
    owned.apply()
    owned.declare(gee("clerk", metadata={"labels": {"loud": "very"}}), path=f"{FOLDER}/clerk.yaml")
    assert whose() == ("wider", "shop")
    declare_fleet(max_concurrent_activations=2)
    assert whose() == ("wider", None)
