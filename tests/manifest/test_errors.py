import pytest

from tests.support.findings import findings, manifest, the_error
from tests.support.project import gee, resource, team

FILE = "manifests/fleet.yaml"


@pytest.mark.parametrize(
    ("spec", "place", "message", "remedy"),
    [
        ("rol: x", "5:3", "unknown field 'rol' in spec", "did you mean 'role'?"),
        ("never_do: [x]", "5:3", "unknown field 'never_do'", "it belongs in spec.guardrails"),
        ("autonomous: {levl: none}", "5:16", "'levl' in spec.autonomous", "did you mean 'level'?"),
        ("mcp_servers: [{name: a, command: b, arg: []}]", "5:39", "'arg'", "did you mean 'args'?"),
        ("autonomous: {level: supervized}", "5:23", "cannot be 'supervized'", "did you mean 'supervised'?"),
        ("gees: [a]", "5:3", "unknown field 'gees'", "a field of Endeavor, Team, and not of Gee"),
        ("teams: data", "5:10", "spec.teams must be a list", "[a, b]"),
        ("role: [a]", "5:3", "spec.role must be text", "quote"),
        ("guardrails: strict", "5:15", "must be a mapping", "key: value"),
        ("is_prime: maybe", "5:13", "must be true or false", "true or false"),
        ("replicas: -1", "5:13", "must be 0 or more", "raise it"),
        ("replicas: 1.5", "5:13", "must be a whole number", "digits"),
        ("replicas: true", "5:13", "must be a whole number", "digits"),
        ("autonomous: {heartbeat_interval_seconds: 0}", "5:44", "must be 1 or more", "raise it"),
        ("autonomous: {heartbeat_cron: 61 * * * *}", "5:32", "is not a cron expression", "five fields"),
        ("autonomous: {heartbeat_cron: 0 0 9 * * *}", "5:32", "is not a cron expression", "five fields"),
        ("autonomous: {heartbeat_cron: H 9 * * *}", "5:32", "is not a cron expression", "five fields"),
        ("autonomous: {heartbeat_cron: 0 9 30 2 *}", "5:32", "never fires", "day and month"),
        ("runtime: {timezone: Europe/Pariss}", "5:23", "unknown time zone", "did you mean 'Europe/Paris'?"),
        ("runtime: {timezone: Europe}", "5:23", "unknown time zone", ""),
        ("guardrails: {never_do: ['']}", "5:27", "this is empty", "write a value"),
        ("guardrails: {permissions: {tools: {items: [a]}}}", "5:30", "tools.mode is required", "add mode"),
        ("guardrails: {permissions: {tools: {mode: all, items: [a]}}}", "5:30", "would ignore", "'only'"),
        ("guardrails: {permissions: {tools: {mode: none, items: [a]}}}", "5:30", "would ignore", "'only'"),
        ("credentials: {2FA: {secret: a}}", "5:17", "not a variable's name", "no digit first"),
        ("credentials: {A: {secret: ../key}}", "5:29", "not a valid name", "a-z"),
        ("repos: [--upload-pack=x]", "5:11", "not a repository URL", "https://"),
        ("repos: [{url: a, ref: -b}]", "5:25", "not a git ref", "branch"),
        ("repos: [a, {url: a, ref: b}]", "5:3", "listed twice", "keep one"),
        ("supporting_agents: [{name: a}, {name: a}]", "5:3", "two entries are named 'a'", "rename"),
        ("supporting_agents: [{name: ../a}]", "5:30", "not a valid name", "letters"),
        ("settings: {a: .inf}", "5:3", "JSON cannot hold", "quotes"),
        ("files: {../x: a}", "5:11", "does not stay inside the Gee's folder", "relative path"),
        ("files: {/etc/x: a}", "5:11", "does not stay inside the Gee's folder", "relative path"),
        ("files: {mode.json: a}", "5:11", "has two owners", "remove it"),
        ("files: {a: x, a/b: y}", "5:17", "has two owners", "remove it"),
        ("files: {a: x, ./a: y}", "5:3", "has two owners", "keep one"),
        ("extra: {role: x}", "5:11", "has two owners", "use spec.role"),
        ("role: !include x", "5:9", "tags are not supported", "{file: PATH}"),
        ("role: *gone", "5:9", "has no anchor", "quote"),
        ("role: {{ name }}", "5:10", "a key must be text", "quote"),
        ("<<: text", "5:3", "can only merge mappings", "*anchor"),
    ],
)
def test_a_bad_field_gets_its_place_and_a_remedy(project, spec, place, message, remedy):
    said, advised = the_error(project, manifest(spec)).split(" | ")
    assert said.startswith(f"{FILE}:{place}: ") and message in said and remedy in advised


@pytest.mark.parametrize("value", ["-1", ".nan", ".inf", "-.inf", "1e999", "nan", "$5", "1,5", "true"])
@pytest.mark.parametrize("field", ["max_cost_usd_per_day", "max_activations_per_hour"])
def test_a_limit_is_a_finite_number_from_zero_up(project, field, value):
    error = the_error(project, manifest(f"guardrails:\n  resource_limits:\n    {field}: {value}"))
    assert error.startswith(f"{FILE}:7:") and f"{field} must be" in error


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "apiVersion: gee/v1\nkind: Taem\nmetadata: {name: a}",
            "2:7: unknown kind 'Taem' | did you mean 'Team'?",
        ),
        ("apiVersion: gee/v2\nkind: Gee\nmetadata: {name: a}", "1:13: apiVersion cannot be 'gee/v2'"),
        ("kind: Gee\nmetadata: {name: a}", "1:1: apiVersion is required | add apiVersion: gee/v1"),
        ("apiVersion: gee/v1\nkind: Gee", "1:1: metadata is required"),
        ("just some words", "1:1: this document has no `kind`"),
        (manifest(name="Data_Analyst"), "such as 'data-analyst'"),
        (manifest(name="a" * 64), "is not a valid name"),
        (manifest(name="trailing-"), "is not a valid name"),
        (manifest("never_do: [x]", "Guardrail"), "spec.applies_to is required"),
        (manifest("applies_to: [analyst]", "Guardrail"), "this is not a selector"),
        (manifest("priority: low", "Objective"), "spec.title is required"),
        (manifest("replicas: 2", "GeeTemplate"), "unknown field 'replicas'"),
        (manifest("is_prime: true", "GeeTemplate"), "unknown field 'is_prime'"),
        (manifest("gee_id: a@gee.pub", "GeeTemplate"), "unknown field 'gee_id'"),
        (manifest("owner: a b", "Fleet"), "must be a user name"),
        ("a: 1\n<<<<<<< HEAD\nb: 2\n=======\n", "2:1: this file has a merge conflict"),
    ],
)
def test_a_bad_document(project, text, expected):
    assert expected in the_error(project, text)


@pytest.mark.parametrize(
    ("document", "kind", "near"),
    [
        (team("other", gees=["analist"]), "Gee", "analyst"),
        (gee("other", teams=["dta"]), "Team", "data"),
        (gee("other", extends=["bsae"]), "GeeTemplate", "base"),
        (gee("other", endeavors=["q1-lanch"]), "Endeavor", "q1-launch"),
        (resource("GeeTemplate", "other", teams=["dta"]), "Team", "data"),
        (resource("Endeavor", "other", teams=["dta"]), "Team", "data"),
        (resource("Guardrail", "other", applies_to={"gees": ["analist"]}), "Gee", "analyst"),
        (resource("Objective", "x", title="X", assign={"endeavors": ["q1-lanch"]}), "Endeavor", "q1-launch"),
    ],
)
def test_an_unknown_reference_suggests_the_nearest_name(project, document, kind, near):
    known = gee("analyst"), team("data"), resource("GeeTemplate", "base"), resource("Endeavor", "q1-launch")
    error = the_error(project, *known, document)
    assert f"unknown {kind}" in error and f"did you mean '{near}'?" in error


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([gee("a"), gee("a")], f"duplicate resource Gee/a, first declared at {FILE}:5:11"),
        ([gee("a", is_prime=True), gee("b", is_prime=True)], "Gees 'a' and 'b' are both prime"),
        ([gee("a", is_prime=True, replicas=2)], "two replicas of 'a' are both prime"),
        ([gee("a", gee_id="x@gee.pub"), gee("b", gee_id="x@gee.pub")], "have the same gee_id"),
        ([resource("Fleet", "a"), resource("Fleet", "b")], "Fleet/b is a second Fleet"),
        ([gee("a", replicas=2), gee("a-2")], "duplicate resource Gee/a-2: a replica of Gee/a"),
        ([gee("a" * 62, replicas=1)], "is longer than 63"),
        ([gee("a"), gee("b", metadata={"renamed_from": "a"})], "which is still declared"),
        ([gee(name, metadata={"renamed_from": "old"}) for name in "ab"], "both renamed from 'old'"),
        ([resource("GeeTemplate", "a", extends=["a"])], "in a cycle: a -> a"),
    ],
)
def test_resources_that_clash(project, documents, message):
    assert message in the_error(project, *documents)


def test_kinds_have_their_own_names(project):
    project.declare(gee("data"), team("data", gees=["data"]), gee("a" * 63))
    project.gee("validate", "--strict").expect(0)


def test_every_error_comes_at_once_in_reading_order(project):
    project.write("manifests/a.yaml", manifest("rol: x\nteams: [dta]\nmission: {file: gone.md}"))
    project.write("manifests/b.yaml", "a: [\n")
    project.write("manifests/c.yaml", manifest("gees: [analyst, nobody]\ncolour: red", "Team", "data"))
    places = [error.split(": ")[0].removeprefix("manifests/") for error in findings(project)]
    assert places == ["a.yaml:5:3", "a.yaml:6:11", "a.yaml:7:12", "b.yaml:2:1", "c.yaml:5:19", "c.yaml:6:3"]


@pytest.mark.parametrize("broken", [manifest("role: [x"), manifest(kind="gee")])
def test_a_reference_to_what_an_error_hides_is_not_a_second_error(project, broken):
    project.write("manifests/a.yaml", broken)
    _, unknown = findings(project, team("data", gees=["analyst", "nobody"]))
    assert "unknown Gee 'nobody'" in unknown


def test_an_error_reads_as_place_message_and_remedy(project):
    project.declare(manifest(), manifest("gees: [analist]", "Team", "data"))
    result = project.gee("validate").expect(2)
    assert result.out == ""
    assert result.err == (
        f"{FILE}:10:10: error: Team/data lists an unknown Gee 'analist'\n"
        "  did you mean 'analyst'?\n"
        "Not valid: 1 error.\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        "password: hunter2: [",
        "password: 'hunter2",
        "PASSWORD=hunter2",
        manifest("credentials: {TOKEN: hunter2}"),
        manifest("repos: ['https://user:hunter2@example.com/a']"),
        manifest("repos: ['https://example.com/a?private_token=hunter2']"),
        manifest("notify: [{url: 'https://hooks.example.com/hunter2'}]", "Fleet"),
    ],
)
def test_an_error_never_repeats_what_may_be_a_secret(project, text):
    assert "hunter2" not in the_error(project, text)


def test_a_duplicate_key_names_both_lines(project):
    error = the_error(project, manifest("guardrails:\n  never_do: [a]\n  never_do: [b]"))
    assert error.startswith(f"{FILE}:7:5: duplicate key 'never_do', first set at {FILE}:6:5")


def test_with_no_manifests_folder_it_says_how_to_get_one(project):
    (project.root / "manifests").rmdir()
    assert "`gee init`" in project.gee("diff").expect(2).err
    assert "`gee init`" not in project.gee("diff", "-f", "elsewhere").expect(2).err
