"""What is a change in git and what is not, and how a plan shows it."""

import json

import pytest
from hypothesis import given, settings

from tests.support.fleets import fleets
from tests.support.homes import actions, contents, fields_of
from tests.support.project import Project, gee, limits, resource, snapshot, team, tools


def test_applying_one_file_leaves_the_rest_alone(project):
    project.declare(team("red", gees=["bob"]), gee("bob"), path="manifests/rest.yaml")
    project.apply(gee("ann", teams=["red"]))
    rest = snapshot(project.home / "modes/bob"), snapshot(project.home / "teams")
    project.declare(gee("ann", teams=["red"], role="Counter"))
    result = project.gee("apply", "-f", "manifests/fleet.yaml", "-o", "json").expect(0).json
    assert actions(result) == {"Gee/ann": "update"}
    assert result["orphans"] == [{"kind": "Gee", "name": "bob"}, {"kind": "Team", "name": "red"}]
    assert (snapshot(project.home / "modes/bob"), snapshot(project.home / "teams")) == rest
    project.gee("diff", "--prune").expect(0)


def test_applying_only_a_team_still_reaches_its_members(project):
    project.apply(gee("ann"), team("red", gees=["ann"]))
    project.apply(team("red", gees=["ann"], guardrails=limits(max_cost_usd_per_day=1)))
    assert project.read_json("modes/ann/guardrails.json")["resource_limits"]["max_cost_usd_per_day"] == 1


def test_zero_and_false_survive(project):
    bare = {"apiVersion": "gee/v1", "kind": "Gee", "metadata": {"name": "bare"}}
    project.apply(
        bare, gee("ann", autonomous={"worker_mode": False}, guardrails=limits(max_cost_usd_per_activation=0))
    )
    autonomous = project.read_json("modes/ann/mode.json")["autonomous"]
    assert autonomous["worker_mode"] is False and autonomous["max_cost_per_activation_usd"] == 0
    assert (
        project.read_json("modes/ann/guardrails.json")["resource_limits"]["max_cost_usd_per_activation"] == 0
    )


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(b"\n"),
    ],
    ids=["crlf", "byte order mark", "no final newline"],
)
def test_saving_files_another_way_is_no_change(project, resave):
    manifest = """
        apiVersion: gee/v1
        kind: Gee
        metadata: {name: ann}
        spec:
          instructions: {file: ann.md}
          files: {skills/a/SKILL.md: {file: ann.md}}
          mission: |
            Count
            and report
    """
    files = project.write("manifests/ann.md", "# Ann\n\nCount.\n"), project.declare(manifest)
    project.apply()
    for file in (*files, project.home / "modes/ann/instructions.md"):
        file.write_bytes(resave(file.read_bytes()))
    project.gee("diff").expect(0)


def test_order_spacing_and_spelt_out_defaults_are_no_change(project):
    project.apply(gee("ann", guardrails=tools("only", "Read", "Git"), teams=["a", "b"]), team("a"), team("b"))
    mode = project.home / "modes/ann/mode.json"
    value = json.loads(mode.read_text()) | {"teams": ["b", "a"]}
    mode.write_text(json.dumps(dict(reversed(value.items())), indent=7))
    project.declare(
        team("b", description="", guardrails=tools("exclude")),
        team("a", gees=[]),
        gee(
            "ann",
            teams=["b", "a"],
            guardrails=tools("only", "Git", "Read") | limits(max_cost_usd_per_day=20),
            autonomous={"level": "none", "max_cost_per_activation_usd": 5, "worker_mode": False},
            memory_visibility="self",
        ),
    )
    before = snapshot(project.home)
    project.gee("diff").expect(0)
    project.gee("apply").expect(0)
    assert snapshot(project.home) == before


def test_an_edit_to_an_included_file_shows_as_a_line_diff(project):
    lines = [f"Line {number}" for number in range(1, 21)]
    project.write("manifests/ann.md", "\n".join(lines))
    project.apply(gee("ann", instructions={"file": "ann.md"}))
    before = contents(project.home)
    edited = "\n".join(lines).replace("Line 10", "Line ten")
    project.write("manifests/ann.md", edited)
    out = project.gee("diff").expect(1).out
    assert "        - Line 10\n        + Line ten\n" in out
    assert "Line 8" in out and "Line 3" not in out
    project.apply()
    assert contents(project.home) == before | {"modes/ann/instructions.md": f"{edited}\n".encode()}


def test_the_exit_status_tells_a_change_from_an_error_and_a_crash(project, monkeypatch):
    project.declare(gee("ann"))
    assert project.process("diff").code == 1
    monkeypatch.setattr("reconciler.operations.reconcile.planning.make_plan", lambda *_, **__: 1 / 0)
    crashed = project.gee("diff")
    assert (crashed.code, crashed.out) == (2, "")
    assert "internal error: ZeroDivisionError" in crashed.err and "Traceback" not in crashed.err
    project.write("manifests/fleet.yaml", "spec: [\n")
    assert project.process("diff").code == 2


def test_members_that_inherit_the_same_change_are_listed_together(project):
    project.apply(gee("w", replicas=3), team("red", gees=["w"]))
    project.declare(gee("w", replicas=3), team("red", gees=["w"], guardrails={"never_do": ["Guess"]}))
    assert (
        "Changes\n"
        "  ~ Team/red\n"
        "      guardrails.never_do: + Guess\n"
        "  ~ Gee/w-1, w-2, w-3\n"
        "      effective.guardrails.never_do: + Guess\n"
        "\n4 to update.\n"
    ) in project.gee("diff").expect(1).out


def test_a_change_that_a_team_masks_is_still_shown(project):
    capped = team("red", gees=["ann"], guardrails=limits(max_cost_usd_per_day=1))
    project.apply(gee("ann"), capped)
    plan = project.diff(gee("ann", guardrails=limits(max_cost_usd_per_day=90)), capped)
    assert fields_of(plan, "Gee/ann") == {"/spec/guardrails/resource_limits/max_cost_usd_per_day": (20, 90)}


def test_free_form_settings_are_compared_to_the_item(project):
    project.apply(gee("ann", settings={"rlm": {"on": True, "a/b": [1, 2]}, "__x": 1}))
    plan = project.diff(gee("ann", settings={"rlm": {"on": 1, "a/b": [1, 3]}, "__x": 2}))
    assert fields_of(plan, "Gee/ann") == {
        "/spec/settings/__x": (1, 2),
        "/spec/settings/rlm/a~1b/1": (2, 3),
        "/spec/settings/rlm/on": (True, 1),
    }


def test_a_plan_is_coloured_only_when_wanted(project, monkeypatch):
    project.declare(resource("Objective", "ship", title="Ship"))
    assert "\x1b" not in project.gee("diff").out
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[32m+ Objective/ship\x1b[0m" in project.gee("diff").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in project.gee("diff").out


@settings(max_examples=20)
@given(first=fleets(), second=fleets())
def test_any_apply_settles_and_ends_where_a_fresh_one_would(tmp_path_factory, first, second):
    def owned(project):
        modes = {
            name: json.loads(data) for name, data in contents(project.home).items() if "mode.json" in name
        }
        others = {name: data for name, data in contents(project.home).items() if "guardrails" in name}
        return others | {name: mode | {"gee_id": "", "agent": ""} for name, mode in modes.items()}

    def applied(*versions):
        folder = tmp_path_factory.mktemp("fleet")
        project = Project(folder, folder / "home")
        flags = "-f", folder / "manifests", "--home", project.home, "--prune", "--allow-mass-prune"
        for documents in versions:
            fleet = [] if any(each["kind"] == "Fleet" for each in documents) else [resource("Fleet", "acme")]
            project.declare(*documents, *fleet)
            project.gee("apply", *flags).expect(0)
            project.gee("diff", *flags).expect(0)
        return owned(project)

    assert applied(first, second) == applied(second)
