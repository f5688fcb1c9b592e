import json
import re

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from tests.support.findings import findings
from tests.support.project import REPOSITORY, gee, limits, resource, tools

SCHEMA_FILE = REPOSITORY / "schemas/gee.schema.json"
SCHEMA = json.loads(SCHEMA_FILE.read_text())
SHIPPED = sorted([*REPOSITORY.glob("manifests/**/*.yaml"), *REPOSITORY.glob("examples/**/*.yaml")])
validator = Draft202012Validator(SCHEMA)


def test_the_committed_schema_is_current(project):
    assert project.gee("schema").expect(0).out == SCHEMA_FILE.read_text(), "run `make schemas`"
    Draft202012Validator.check_schema(SCHEMA)


def test_every_field_has_a_description():
    fields = {
        f"{name}.{field}": schema.get("description")
        for name, definition in SCHEMA["$defs"].items()
        for field, schema in definition["properties"].items()
    }
    assert "GeeSpec.replicas" in fields
    assert [field for field, description in fields.items() if not description] == []


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: str(file.relative_to(REPOSITORY)))
def test_a_shipped_manifest_names_the_schema_and_meets_it(file):
    text = file.read_text()
    assert (
        file.parent / re.match(r"# yaml-language-server: \$schema=(.+)", text)[1]
    ).resolve() == SCHEMA_FILE
    for document in YAML(typ="safe", pure=True).load_all(text):
        validator.validate(document)


@pytest.mark.parametrize(
    "document",
    [
        gee("Not_A_Name"),
        gee("a", rol="x"),
        gee("a", replicas=-1),
        gee("a", autonomous={"heartbeat_interval_seconds": 0}),
        gee("a", guardrails=limits(max_cost_usd_per_day=-1)),
        gee("a", guardrails=tools("some")),
        gee("a", mission={"path": "x"}),
        gee("a", credentials={"A": "text"}),
        resource("GeeTemplate", "a", replicas=1),
        resource("Guardrail", "a"),
        resource("Robot", "a"),
    ],
)
def test_an_editor_and_the_command_both_refuse(project, document):
    assert findings(project, document) and not validator.is_valid(document)
