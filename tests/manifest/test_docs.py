"""The pages on manifests and resolution, held to the schema and to the commands."""

import re

import pytest
import yaml

from reconciler.resources.schema import model_definitions
from tests.support.project import REPOSITORY

MANIFESTS = (REPOSITORY / "docs/manifests.md").read_text()
RESOLUTION = (REPOSITORY / "docs/resolution.md").read_text()
SECTIONS = dict(part.split("\n", 1) for part in MANIFESTS.split("\n## ")[1:])
DEFINITIONS = model_definitions()
# The page describes these once, and names them wherever they are used.
FORMS = ("Guardrails", "Permission", "HostPermission", "RepoPermission", "Secret", "Credential")


def fields(definition, prefix=""):
    for name, schema in DEFINITIONS[definition]["properties"].items():
        inner, step = schema, "."
        for key, into in (("items", "[]."), ("additionalProperties", ".*.")):
            if isinstance(schema.get(key), dict):
                inner, step = schema[key], into
        nested = inner.get("$ref", "").rpartition("/")[2]
        if nested and nested not in FORMS:
            yield from fields(nested, prefix + name + step)
        else:
            yield prefix + name, schema | {"required": name in DEFINITIONS[definition].get("required", ())}


@pytest.mark.parametrize(
    ("section", "definition"),
    [("Every kind", "Metadata"), ("Guardrail fields", "Guardrails")]
    + [
        (kind, f"{kind}Spec")
        for kind in ("Gee", "Team", "Endeavor", "Guardrail", "Objective", "Trigger", "Fleet")
    ],
)
def test_a_table_has_each_field_with_its_choices_and_default(section, definition):
    expected = dict(fields(definition, "metadata." if definition == "Metadata" else ""))
    if section == "Guardrail":
        for shared, _ in fields("Guardrails"):
            del expected[shared]
    rows = re.findall(r"^\| `(\S+)` \|(.*?)\|(.*?)\|", SECTIONS[section], re.MULTILINE)
    assert sorted(name for name, _, _ in rows) == sorted(expected)
    for name, value, default in rows:
        schema = expected[name]
        assert re.findall("`([a-z_-]+)`", value) == schema.get("items", schema).get("enum", []), name
        assert (default.strip() == "required") == schema["required"], name
        if "default" in schema and default.strip() != "all":
            written = default.strip(" `")
            assert schema["default"] in (written, yaml.safe_load(written)), name


def test_a_template_lacks_just_the_fields_that_the_page_names():
    lacking = DEFINITIONS["GeeSpec"]["properties"].keys() - DEFINITIONS["TemplateSpec"]["properties"].keys()
    assert set(re.findall(r"`(\w+)`", SECTIONS["GeeTemplate"])) == lacking


def test_the_first_example_is_valid(project):
    project.declare(re.search(r"```yaml\n(.*?)```", MANIFESTS, re.DOTALL)[1])
    project.gee("validate", "--strict").expect(0)


@pytest.mark.parametrize(
    ("command", "shown"), re.findall(r"^\$ gee (.+)\n((?:[^$`].*\n)+)", RESOLUTION, re.M)
)
def test_a_command_prints_what_the_page_shows(project, monkeypatch, command, shown):
    monkeypatch.chdir(REPOSITORY)
    assert shown.removeprefix("...\n").removesuffix("...\n") in project.gee(*command.split()).out
