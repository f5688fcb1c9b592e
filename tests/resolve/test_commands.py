"""`get`, `explain`, `can-i` and `who-can`, on the fleet that ships in manifests/."""

import shutil

import pytest

from tests.support.findings import explained
from tests.support.project import REPOSITORY, gee, resource, team, tools


@pytest.fixture
def ask(project):
    shutil.copytree(REPOSITORY / "manifests", project.root / "manifests", dirs_exist_ok=True)
    return lambda *arguments, code=0: project.gee(*arguments, "-f", "manifests").expect(code)


def line_of(project, source):
    return (project.root / source["file"]).read_text().splitlines()[source["line"] - 1].strip()


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ("teams", "dev-pool insights"),
        ("Team insights", "insights"),
        ("team/insights", "insights"),
        ("gee worker", "worker-1 worker-2 worker-3"),
        ("gee worker-2", "worker-2"),
        ("gees -l data=customer", "analyst"),
        ("all -l data", "analyst"),
        ("gees -l data==customer,!data", ""),
        ("gee writer -l data!=customer -l !data", "writer"),
    ],
)
def test_get_lists_what_is_asked_for(ask, arguments, names):
    assert [entry["name"] for entry in ask("get", *arguments.split(), "-o", "json").json] == names.split()


def test_get_shows_effective_values_in_a_table(ask):
    assert ask("get", "gee", "analyst").out == (
        "NAME     LEVEL            MODEL  HEARTBEAT    TEAMS     DAILY CAP\n"
        "analyst  semi-autonomous  opus   every 3600s  insights  $10\n"
    )
    assert "Endeavor/q1-launch" in ask("get", "all").out
    nothing = ask("get", "gees", "-l", "a=b")
    assert (nothing.out, nothing.err) == ("", "No resources found.\n")


def test_get_lists_an_endeavor_that_is_only_joined(project):
    project.declare(gee("a", endeavors=["spike"]))
    (entry,) = project.gee("get", "endeavors", "-f", "manifests", "-o", "json").expect(0).json
    assert (entry["name"], entry["gees"]) == ("spike", ["a"])


def test_yaml_reads_back_as_the_same_fleet(project, ask):
    project.write("copy/all.yaml", ask("get", "all", "-o", "yaml").out.encode())
    assert project.gee("get", "all", "-f", "copy", "-o", "json").json == ask("get", "all", "-o", "json").json


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("get taems", "did you mean 'Team'?"),
        ("get gee analist", "did you mean 'analyst'?"),
        ("get all analyst", "takes no name"),
        ("get gees -l =x", "is not a label query"),
        ("explain analist", "did you mean 'analyst'?"),
        ("explain gee/writer", "did you mean 'writer'?"),
        ("explain worker", "such as worker-1"),
        ("can-i nobody Bash", "unknown Gee 'nobody'"),
        ("can-i writer bash", "did you mean 'Bash'?"),
        ("who-can Bsah", "did you mean 'Bash'?"),
    ],
)
def test_a_mistaken_question_is_an_error(ask, arguments, message):
    result = ask(*arguments.split(), code=2)
    assert message in result.err and result.out == ""


@pytest.mark.parametrize(
    ("path", "scope", "line"),
    [
        ("/model", "GeeTemplate/engineer", "model: sonnet"),
        ("/autonomous/pr_workflow", "Gee/worker", "pr_workflow: draft"),
        ("/autonomous/max_cost_per_activation_usd", "GeeTemplate/engineer", "max_cost_usd_per_activation: 3"),
        (
            "/guardrails/resource_limits/max_cost_usd_per_day",
            "Guardrail/company-wide",
            "max_cost_usd_per_day: 15",
        ),
        ("/guardrails/protected_paths/db~1migrations~1**", "Team/dev-pool", "- db/migrations/**"),
        ("/endeavors/q1-launch", "Endeavor/q1-launch", "teams: [dev-pool]"),
        ("/objectives/fix-flaky-tests", "Objective/fix-flaky-tests", "assign: {gees: [worker]}"),
        ("/runtime/timezone", "Fleet/acme", "timezone: America/New_York"),
    ],
)
def test_explain_points_at_the_line_that_set_a_value(project, ask, path, scope, line):
    (source,) = ask("explain", "worker-2", "-o", "json").json["sources"][path]
    assert (source["resource"], line_of(project, source)) == (scope, line)


def test_explain_in_words(ask):
    lines = [" ".join(line.split()) for line in ask("explain", "analyst").out.splitlines()]
    assert "max_cost_usd_per_day $10 Team/insights (manifests/teams.yaml:14)" in lines
    assert "max_activations_per_hour 12 default" in lines
    assert "teammates writer" in lines


def test_explain_says_what_a_ceiling_took_away(project):
    ceiling = resource("Guardrail", "g", applies_to="all", ceilings={"level": "supervised"})
    analyst = explained(project, gee("analyst", autonomous={"level": "autonomous"}), ceiling)
    assert [source["resource"] for source in analyst["sources"]["/autonomous/level"]] == ["Guardrail/g"]
    assert "supervised (capped from autonomous)" in project.gee("explain", "analyst", "-f", "manifests").out


@pytest.mark.parametrize(
    ("level", "approvals"),
    [
        ("none", ["always"] * 5),
        ("supervised", ["always"] * 5),
        ("semi-autonomous", ["never", "never", "for writes", "always", "always"]),
        ("autonomous", ["never"] * 5),
    ],
)
def test_can_i_says_whether_a_tool_needs_approval(project, level, approvals):
    project.declare(gee("a", autonomous={"level": level}))
    answers = [
        project.gee("can-i", "a", tool, "-f", "manifests", "-o", "json").expect(0).json
        for tool in ("Read", "Remember", "Git", "Bash", "mcp__files__read")
    ]
    assert [answer["approval"] for answer in answers] == approvals


@pytest.mark.parametrize(
    ("tool", "deniers"),
    [
        ("Bash", ["Gee/a", "Team/t"]),
        ("Git", ["Team/t"]),
        ("mcp__files__read", ["Gee/a"]),
        ("OpenPullRequest", ["Guardrail/g"]),
    ],
)
def test_can_i_names_everything_that_denies(project, tool, deniers):
    project.declare(
        gee(
            "a", guardrails=tools("exclude", "Bash"), mcp={"enabled": []}, autonomous={"pr_workflow": "full"}
        ),
        team("t", gees=["a"], guardrails=tools("exclude", "Bash", "Git")),
        resource("Guardrail", "g", applies_to="all", ceilings={"pr_workflow": "off"}),
    )
    answer = project.gee("can-i", "a", tool, "-f", "manifests", "-o", "json").expect(1).json
    assert not answer["allowed"] and [source["resource"] for source in answer["sources"]] == deniers


def test_can_i_in_words(ask):
    assert ask("can-i", "writer", "Bash", code=1).out == (
        "no\n"
        "  writer may not use Bash: its guardrails deny Bash\n"
        "  denied by Gee/writer (manifests/gees/writer.yaml:25)\n"
    )
    assert ask("can-i", "writer", "Edit").out.startswith("yes\n  writer may use Edit, and needs approval")


def test_can_i_does_not_say_yes_to_a_tool_that_gee_lacks(project):
    project.declare(gee("a"))

    def ask(*arguments):
        return project.gee(*arguments, "-f", "manifests").expect()

    assert "only Gee-Code has InitSkill" in ask("can-i", "a", "InitSkill").out
    assert "declares no MCP server db" in ask("can-i", "a", "mcp__db__query").out
    assert "warning: unknown tool 'Teleport'" in ask("can-i", "a", "Teleport").err
    said = ask("can-i", "a", "WebFetch").out
    assert "gee has no such tool" in said and "yes" not in said and "may use" not in said
    assert ask("can-i", "a", "WebFetch", "-o", "json").json["allowed"] is True
    assert "gee has no such tool" in ask("who-can", "WebFetch").err


def test_can_i_says_when_a_tool_would_have_nothing_to_load(project):
    project.declare(gee("a", skills={"bundled": []}))
    answer = project.gee("can-i", "a", "Skill", "-f", "manifests", "-o", "json").expect(0).json
    assert answer["note"] == "its guardrails allow no skills"


def test_explain_and_get_agree_on_the_default_model(ask):
    (listed,) = ask("get", "gee", "writer", "-o", "json").json
    assert ask("explain", "writer", "-o", "json").json["model"] == listed["model"] == "sonnet"


def test_who_can(ask):
    holders = {entry["name"]: entry["approval"] for entry in ask("who-can", "Bash", "-o", "json").json}
    assert holders == {"analyst": "always", "worker-1": "never", "worker-2": "never", "worker-3": "never"}
    assert ask("who-can", "Bash").out.splitlines()[1].split() == ["analyst", "semi-autonomous", "always"]


@pytest.mark.parametrize("question", ["can-i writer Bash", "who-can Git", "get objectives", "get teams"])
def test_the_applied_fleet_gives_the_same_answers_after_the_manifests_are_gone(project, ask, question):
    expected = project.gee(*question.split(), "-f", "manifests")
    project.apply()
    shutil.rmtree(project.root / "manifests")
    assert project.gee(*question.split()) == expected


def test_the_applied_fleet_keeps_its_sources_and_adds_the_id(project, ask):
    expected = {name: ask("explain", name, "-o", "json").json for name in ("analyst", "worker-1")}
    project.apply()
    for name, before in expected.items():
        before |= {"gee_id": f"{name}.acme@gee.pub", "sources": before["sources"] | {"/gee_id": []}}
        assert project.gee("explain", name, "-o", "json").expect(0).json == before
