"""Templates, overlays and replicas."""

import pytest

from tests.support.findings import explained, findings, manifest, the_error, warnings
from tests.support.fleets import resolved
from tests.support.project import gee, limits, resource, team, tools

OVERLAY = ["--overlay", "production"]


def template(name, /, **spec):
    return resource("GeeTemplate", name, **spec)


@pytest.fixture(params=["template", "overlay"])
def layered(request, project):
    """The analyst, with one spec over another. Templates and overlays share the rule."""

    def explain(under, over, *others):
        if request.param == "template":
            return explained(project, template("t", **under), gee("analyst", extends=["t"], **over), *others)
        project.declare(gee("analyst", **over), path="production/a.yaml")
        return explained(project, gee("analyst", **under), *others, flags=OVERLAY)

    return explain


def test_mappings_merge_and_lists_replace(layered):
    analyst = layered(
        {"repos": ["a"], "autonomous": {"level": "supervised", "worker_mode": True}},
        {"repos": ["b"], "autonomous": {"worker_mode": False}},
    )
    assert analyst["repos"] == ["b"]
    assert (analyst["autonomous"]["level"], analyst["autonomous"]["worker_mode"]) == ("supervised", False)


def test_rules_and_memberships_add_up(layered):
    rules = ("never_do", "always_do", "protected_paths")
    under, over = (
        {"guardrails": {rule: [n] for rule in rules}, "teams": [n], "endeavors": [n]} for n in "ab"
    )
    analyst = layered(under, over, *(resource(kind, n) for kind in ("Team", "Endeavor") for n in "ab"))
    lists = [analyst["teams"], analyst["endeavors"], *(analyst["guardrails"][rule] for rule in rules)]
    assert lists == [["a", "b"]] * 5


def test_a_layer_is_a_default_and_not_a_fence(layered):
    under = tools("only", "Read") | limits(max_cost_usd_per_day=1)
    under["permissions"]["skills"] = {"mode": "none"}
    over = {"permissions": {"tools": {"mode": "all"}}} | limits(max_cost_usd_per_day=90)
    guardrails = layered({"guardrails": under}, {"guardrails": over})["guardrails"]
    assert guardrails["permissions"]["tools"] == {"mode": "all", "items": []}
    assert guardrails["permissions"]["skills"]["mode"] == "none"
    assert guardrails["resource_limits"]["max_cost_usd_per_day"] == 90


def test_an_interval_replaces_a_cron(layered):
    cron, interval = {"heartbeat_cron": "0 9 * * *"}, {"heartbeat_interval_seconds": 60}
    analyst = layered({"autonomous": cron}, {"autonomous": interval})
    assert analyst["autonomous"].items() >= (interval | {"heartbeat_cron": None}).items()


def test_either_cost_field_replaces_both(layered):
    analyst = layered(
        {"guardrails": limits(max_cost_usd_per_activation=1)},
        {"autonomous": {"max_cost_per_activation_usd": 9}},
    )
    assert analyst["guardrails"]["resource_limits"]["max_cost_usd_per_activation"] == 9


def test_an_empty_value_leaves_what_is_under_it(layered):
    assert layered({"repos": ["a"]}, {"repos": None})["repos"] == ["a"]


def test_texts_secrets_and_files_replace_whole():
    def spec(word):
        return {"mission": word, "credentials": {"A": {"secret": word}}, "files": {"a": word, word: word}}

    fleet = resolved([template("t", **spec("under")), gee("a", extends=["t"], **spec("over"))])
    result = fleet.gees["a"]
    assert (result.mission, result.credentials["A"].secret) == ("over", "over")
    texts = {path: blobs[""].text for path, blobs in result.files.items()}
    assert texts == {"a": "over", "under": "under", "over": "over"}


def test_templates_apply_in_order_and_give_no_labels(project):
    templates = (
        template("root", metadata={"labels": {"a": "b"}}, model="root", repos=["root"]),
        template("one", extends=["root"], model="one"),
        template("two", model="two"),
    )
    for order in (["one", "two"], ["two", "one"]):
        analyst = explained(project, *templates, gee("analyst", extends=order))
        assert (analyst["model"], analyst["repos"], analyst["labels"]) == (order[-1], ["root"], {})


def test_the_guiding_mission_stands_in_for_an_absent_mission():
    guided = {"autonomous": {"guiding_mission": "Guide"}}
    gees = resolved([gee("a", **guided), gee("b", mission="Own", **guided)]).gees
    assert (gees["a"].mission, gees["b"].mission) == ("Guide", "Own")


def test_overlays_apply_in_order_add_resources_and_keep_their_own_places(project):
    project.declare(manifest("model: one\nrole: One"), team("new", gees=["analyst"]), path="one/a.yaml")
    project.declare(manifest("model: two"), path="two/a.yaml")
    analyst = explained(
        project, manifest("description: Base"), flags=["--overlay", "one", "--overlay", "two"]
    )
    assert (analyst["model"], analyst["teams"]) == ("two", ["new"])
    files = [analyst["sources"][path][0]["file"] for path in ("/description", "/role", "/model")]
    assert files == ["manifests/fleet.yaml", "one/a.yaml", "two/a.yaml"]


def test_an_overlay_may_be_partial_and_inside_the_base_folder(project):
    project.declare(resource("Objective", "o", closed="done"), path="manifests/production/a.yaml")
    documents = gee("analyst"), resource("Objective", "o", title="O", assign="all")
    assert explained(project, *documents, flags=["--overlay", "manifests/production"])["objectives"] == []


def test_an_overlays_mistakes_are_placed_in_it(project):
    project.declare(manifest("modle: x"), path="production/a.yaml")
    assert the_error(project, manifest(), flags=OVERLAY).startswith("production/a.yaml:5:3: unknown field")
    project.declare(manifest(name="analysts"), path="production/a.yaml")
    assert "merges over nothing" in warnings(project, flags=OVERLAY)[0]
    assert "cannot read staging" in findings(project, flags=["--overlay", "staging"])[0]


def test_replicas_have_the_pools_labels_and_its_name_means_them_all(project):
    project.declare(
        gee("worker", metadata={"labels": {"a": "b"}}, replicas=3),
        team("pool", gees=["worker"]),
        resource("Objective", "one", title="One", assign={"gees": ["worker-2"]}),
    )
    second, third = (explained(project, name=f"worker-{number}") for number in (2, 3))
    assert (second["labels"], second["siblings"]) == ({"a": "b"}, ["worker-1", "worker-3"])
    assert (second["objectives"], third["objectives"]) == (["one"], [])


def test_no_replicas_is_valid(project):
    project.declare(gee("worker", replicas=0), team("pool", gees=["worker"]))
    assert project.gee("validate", "--strict", "-o", "json").expect(0).json["gees"] == 0
