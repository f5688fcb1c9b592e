import json
import re

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from tests.support.findings import findings, manifest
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
        gee("a", replicas="many"),
        gee("a", replicas=True),
        gee("a", is_prime="maybe"),
        gee("a", role=["x"]),
        gee("a", credentials={"A": None}),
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


@pytest.mark.parametrize(
    "text",
    [
        manifest("mcp_servers: [{name: db, command: db, args: [--port, 8080, true], env: {DEBUG: 1}}]"),
        manifest(name="7, labels: {tier: 1, canary: true}"),
        manifest("role: 1.5\nmission: 42\nfiles: {a.txt: 1}\nrepos: [{url: a, ref: 1.10}]"),
        manifest("role:\nrepos:\nautonomous: {level: null}"),
        manifest("replicas: '3'\nautonomous: {worker_mode: yes, max_cost_per_activation_usd: '0.5'}"),
        manifest("applies_to: {labels: {tier: 1}}\nnever_do: [404]", kind="Guardrail"),
        manifest(),
    ],
)
def test_an_editor_and_the_command_both_accept(project, text):
    project.declare(text)
    project.gee("validate").expect(0)
    validator.validate(YAML(typ="safe", pure=True).load(text))


def test_an_editor_accepts_what_an_overlay_removes():
    unset = {"$unset": True}
    validator.validate(gee("a", repos=unset, credentials={"A": unset}, autonomous={"heartbeat_cron": unset}))
