"""`gee capture`: hand edits in the home, as edits of the manifests."""

import hashlib
import json
from itertools import count

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from reconciler.layout.forms import ABSENT, put
from tests.support.edits import HEADER, removed_lines
from tests.support.project import Project, snapshot


def document(kind, name, spec):
    return f"# The {kind} {name}\n{HEADER.format(kind=kind, name=name)}spec:\n{spec}"


FILES = {
    "manifests/gees.yaml": "---\n".join(
        [
            document(
                "GeeTemplate", "base", "  model: sonnet  # cheap enough\n  instructions: {file: shared.md}\n"
            ),
            document(
                "Gee",
                "ann",
                """\
  extends: [base]
  role: &role Analyst  # for now
  description: *role
  mission: |
    Count things.
    Say how many.
  teams: [red]
  autonomous: {level: supervised, heartbeat_interval_seconds: 600}
  guardrails:
    never_do:
      - Guess   # ever
      - Shout
    permissions:
      tools: {mode: only, items: [Read, Grep]}
  settings: {theme: dark}
  supporting_agents:
    - name: checker  # of sums
      system_prompt: Check.
  files:
    skills/sums: {dir: sums}
""",
            ),
            document("Gee", "bob", "  extends: [base]\n"),
        ]
    ),
    "manifests/groups.yaml": "---\n".join(
        [
            document(
                "Team",
                "red",
                "  description: Reds\n  guardrails:\n    always_do: [Cite]\n"
                "    resource_limits: {max_cost_usd_per_day: 9}\n",
            ),
            document("Objective", "ship", "  title: Ship it  # soon\n  assign: {gees: [ann]}\n"),
            document("Fleet", "main", "  guidance: Be brief.\n"),
        ]
    ),
    "manifests/shared.md": "Work hard.\nRest well.\n",
    "manifests/sums/SKILL.md": "Add up.\n",
}
ANN = "modes/ann/"
# Each hand edit, and words of the only lines that capturing it may change.
PLACED = [
    ((ANN + "mission.md", None, "Count things.\nSay how few."), ["how many"]),
    ((ANN + "instructions.md", None, "Work hard.\nRest often.\n"), ["Rest well"]),
    ((ANN + "skills/sums/SKILL.md", None, "Subtract.\n"), ["Add up"]),
    ((ANN + "mode.json", "role", "Auditor: chief"), ["role"]),
    ((ANN + "mode.json", "model", "opus"), ["model"]),
    ((ANN + "mode.json", "autonomous.level", "autonomous"), ["level"]),
    ((ANN + "mode.json", "autonomous.max_actions_per_activation", 7), ["level"]),
    ((ANN + "mode.json", "autonomous.max_cost_per_activation_usd", 2), ["level"]),
    ((ANN + "settings.json", "theme", ["1", 2]), ["theme"]),
    ((ANN + "agents/checker.json", "system_prompt", "Check\ntwice."), ["system_prompt"]),
    ((ANN + "guardrails.json", "never_do", ["Guess", "Sulk"]), ["Shout"]),
    ((ANN + "guardrails.json", "permissions.tools.items", ["Read", "Glob"]), ["tools"]),
    ((ANN + "guardrails.json", "permissions.hosts", {"mode": "none", "items": []}), []),
    ((ANN + "guardrails.json", "resource_limits.max_activations_per_hour", 2), []),
    (("teams/red/config.json", "description", "Scarlets"), ["Reds"]),
    (("teams/red/config.json", "gees", ["ann", "bob"]), []),
    (("objectives/ship.json", "title", "Ship it all"), ["title"]),
    (("gee.md", None, "Be very brief.\n"), ["guidance"]),
]


def set_up(project, newline="\n"):
    for path, text in FILES.items():
        project.write(path, text.replace("\n", newline).encode())
    project.apply()


def edit_by_hand(project, file, path, value):
    if path:
        put(data := project.read_json(file), tuple(path.split(".")), value)
    (project.home / file).write_text(json.dumps(data) if path else value)


def drift(project):
    return [
        field["path"] for change in project.diff()["changes"] for field in change["fields"] if field["drift"]
    ]


def capture_and_check(project, edits, newline):
    set_up(project, newline)
    before = {path: (project.root / path).read_bytes() for path in FILES}
    for edit, _ in edits:
        edit_by_hand(project, *edit)
    home = snapshot(project.home)
    assert drift(project)
    captured = project.gee("capture", "-o", "json").expect().json
    assert captured["written"] and not drift(project) and snapshot(project.home) == home
    concerned = [word.encode() for _, words in edits for word in words]
    for path, data in before.items():
        for line in removed_lines(data, (project.root / path).read_bytes()):
            assert any(word in line for word in concerned), line
    project.apply(flags=["--on-drift", "fail"])
    for (file, path, value), _ in edits:
        if path is None:
            assert (project.home / file).read_text().strip() == value.strip()


@pytest.mark.parametrize("edit", PLACED, ids=lambda edit: f"{edit[0][0]}:{edit[0][1]}")
def test_each_kind_of_edit(project, edit):
    capture_and_check(project, [edit], "\r\n")


def test_any_set_of_edits_leaves_no_drift_and_no_other_line_changed(tmp_path, monkeypatch):
    numbers = count()

    @settings(max_examples=12, phases=[Phase.generate])
    @given(st.lists(st.sampled_from(PLACED), min_size=2, unique_by=str), st.sampled_from(["\n", "\r\n"]))
    def check(edits, newline):
        folder = tmp_path / str(next(numbers))
        project = Project(folder / "fleet", folder / "home")
        monkeypatch.chdir(project.root)
        monkeypatch.setenv("GEE_HOME", str(project.home))
        capture_and_check(project, edits, newline)

    check()


@pytest.mark.parametrize("edit", [PLACED[1][0], PLACED[4][0]])
def test_a_template_or_a_shared_include_says_whom_else_it_reaches(project, edit):
    set_up(project)
    edit_by_hand(project, *edit)
    before = snapshot(project.root)
    assert "This also reaches bob." in project.gee("capture", "ann", "--dry-run").expect().out
    assert "no drift" in project.gee("capture", "bob").expect().err and snapshot(project.root) == before


def test_a_text_that_another_field_includes_too_is_named(project):
    project.write("manifests/both.md", "Count.\n")
    spec = "  instructions: {file: both.md}\n  rules: {file: both.md}\n"
    project.write("manifests/ann.yaml", document("Gee", "ann", spec))
    project.gee("apply").expect()
    edit_by_hand(project, ANN + "instructions.md", None, "Subtract.\n")
    assert "also changes the rules of Gee/ann" in project.gee("capture").expect().err


def test_a_mission_that_gee_code_has_hashed_again(project):
    set_up(project)
    edit_by_hand(project, ANN + "mission.md", None, "New.")
    edit_by_hand(project, ANN + "mission.hash", None, hashlib.sha256(b"New.").hexdigest())
    project.gee("capture").expect()
    assert not drift(project)


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (
            ("guardrails.json", "resource_limits.max_cost_usd_per_day", 50),
            "Team/red (manifests/groups.yaml:9:23) sets it",
        ),
        (("guardrails.json", "always_do", []), "Team/red sets 'Cite'"),
        (
            ("guardrails.json", "resource_limits.max_activations_per_hour", ABSENT),
            "cannot give it that value",
        ),
        (("mode.json", "autonomous.level", "wild"), "cannot be 'wild'"),
        (("mode.json", "teams", ["red", "pink"]), "unknown Team 'pink'"),
        (("mode.json", "name", "anna"), "by hand"),
        (("mode.json", None, "{"), "is not a JSON object"),
        (("instructions.md", None, "Use sk-" + "a1" * 20), "seems to hold a secret"),
        (("guardrails.hash", None, "0"), "only the hash differs"),
    ],
)
def test_what_it_cannot_place_is_named_and_the_rest_is_placed(project, edit, said):
    set_up(project)
    edit_by_hand(project, ANN + edit[0], *edit[1:])
    edit_by_hand(project, *PLACED[-1][0])
    captured = project.gee("capture", "-o", "json").expect(2)
    assert (
        said in captured.err
        and captured.json["files"] == ["manifests/groups.yaml"]
        and "sk-a1" not in captured.err
    )


def test_it_does_not_overwrite_a_change_in_git_or_choose_between_two_edits(project):
    set_up(project)
    edit_by_hand(project, *PLACED[-1][0])
    project.write("manifests/groups.yaml", FILES["manifests/groups.yaml"].replace("Be brief", "Be kind"))
    edit_by_hand(project, "modes/ann/mode.json", "model", "opus")
    edit_by_hand(project, "modes/bob/mode.json", "model", "haiku")
    said = project.gee("capture").expect(2).err
    assert "git has changed it too" in said and "model in mode.json of Gee/ann was not captured" in said


def test_if_one_file_cannot_be_written_none_is(project):
    set_up(project)
    for edit, _ in PLACED[:2]:
        edit_by_hand(project, *edit)
    (project.root / "manifests/.shared.md.gee-edit").mkdir()
    before = snapshot(project.root)
    assert "nothing was written" in project.gee("capture").expect(2).err and snapshot(project.root) == before


def test_with_pr_it_proposes_once_and_touches_nothing_here(project, followed):
    for path, text in FILES.items():
        project.write(path, text)
    followed.publish()
    edit_by_hand(project, *PLACED[5][0])
    before = snapshot(project.root / "manifests"), snapshot(project.home)
    urls = {project.gee("capture", "--pr", "-o", "json").expect().json["pull_request"] for _ in range(2)}
    assert (
        urls == {followed.only_pull()["html_url"]}
        and "+ level supervised -> autonomous" in followed.only_pull()["body"]
    )
    assert (snapshot(project.root / "manifests"), snapshot(project.home)) == before
    followed.merge_and_sync()
    assert project.read_json(ANN + "mode.json")["autonomous"]["level"] == "autonomous"
