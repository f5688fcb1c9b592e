"""Which files are read, and how their YAML is typed."""

import json

import pytest

from reconciler import api
from tests.support.findings import declared_spec, explained, manifest, the_error
from tests.support.project import gee, team


def names(project, *flags):
    return [entry["name"] for entry in project.gee("get", "gees", "-o", "json", *flags).expect(0).json]


def test_a_folder_is_read_recursively_without_hidden_entries_or_other_files(project):
    for name, path in {
        "a": "a.yaml",
        "b": "x/y/b.yml",
        "c": ".c.yaml",
        "d": ".d/d.yaml",
        "e": "e.txt",
    }.items():
        project.declare(gee(name), path=f"manifests/{path}")
    (project.root / "manifests/x/again").symlink_to("..")
    assert names(project, "-f", "manifests") == ["a", "b"]


def test_paths_repeat_and_a_file_named_twice_counts_once(project):
    project.declare(gee("a"))
    project.declare(gee("b"), path="other.txt")
    assert names(project, "-f", "manifests/", "-f", "other.txt", "-f", "./manifests/fleet.yaml") == ["a", "b"]


def test_standard_input_with_includes_from_the_working_directory(project):
    project.write("a.md", "Hello")
    result = project.process("get", "gees", "-f", "-", "-o", "json", stdin=manifest("mission: {file: a.md}"))
    assert result.expect(0).json[0]["spec"] == {"mission": "Hello"}


def test_a_closed_standard_input_is_empty_input(project, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(api.GeeError, match="standard input holds no resources"):
        api.load("-")


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json_with_a_list_for_several_documents(project, indent):
    documents = [gee("a", role="🦊 a/b", replicas=1), team("t", gees=["a"])]
    project.write("fleet.json", json.dumps(documents, indent=indent).replace("a/b", "a\\/b").encode())
    (entry,) = project.gee("get", "gees", "-f", "fleet.json", "-o", "json").expect(0).json
    assert (entry["name"], entry["role"], entry["teams"]) == ("a-1", "🦊 a/b", ["t"])


@pytest.mark.parametrize("content", [None, "", "# nothing\n", "---\n---\n", "[]"])
def test_empty_input_is_an_error(project, content):
    if content is not None:
        project.write("manifests/a.yaml", content)
    assert "manifests holds no resources" in the_error(project)


def test_a_mistyped_path_is_named(project):
    error = the_error(project, flags=["-f", "manifest"])
    assert "cannot read manifest: " in error and "did you mean 'manifests'?" in error


def test_off_and_no_are_words(project):
    assert (
        explained(project, manifest("autonomous: {pr_workflow: off}", name="no"), name="no")["autonomous"][
            "pr_workflow"
        ]
        == "off"
    )


@pytest.mark.parametrize("text", ["1.10", "10:00", "2026-03-16", "007", "1e3", "0x1F", "True", "yes", ".nan"])
def test_a_text_field_keeps_a_scalar_as_typed(project, text):
    spec = f"role: {text}\nguardrails:\n  never_do:\n  - {text}\nmcp_servers:\n- name: a\n  command: b\n"
    read = declared_spec(project, manifest(f"{spec}  args:\n  - {text}\n  env:\n    A: {text}"))
    server = read["mcp_servers"][0]
    assert [read["role"], *read["guardrails"]["never_do"], *server["args"], server["env"]["A"]] == [text] * 4


def test_free_mappings_have_the_scalars_of_yaml_1_2(project):
    spec = "settings:\n  a: [off, yes, 10:00, 2026-03-16, '1', 1_000, 010, 0o10, 0x10, 1.10, 1e3, TRUE, ~]"
    expected = ["off", "yes", "10:00", "2026-03-16", "1", "1_000", 10, 8, 16, 1.1, 1000.0, True, None]
    assert json.dumps(declared_spec(project, manifest(spec))["settings"]["a"]) == json.dumps(expected)


@pytest.mark.parametrize(
    ("text", "number"), [("010", 10), ("0x10", 16), ("1e3", 1000), ("+5", 5), ("5.0", 5)]
)
def test_a_number_field_takes_each_spelling_of_yaml_1_2(project, text, number):
    fields = "max_cost_usd_per_day", "max_activations_per_hour"
    spec = f"guardrails: {{resource_limits: {{{fields[0]}: {text}, {fields[1]}: {text}}}}}"
    limits = declared_spec(project, manifest(spec))["guardrails"]["resource_limits"]
    assert limits == dict.fromkeys(fields, number)


def test_merge_keys_with_an_override(project):
    spec = """
        settings:
          a: &a {x: 1, y: 1, z: 1}
          b: &b {y: 2, w: 2}
          both: {z: 3, <<: [*a, *b]}
    """
    assert declared_spec(project, manifest(spec))["settings"]["both"] == {"x": 1, "y": 1, "z": 3, "w": 2}
