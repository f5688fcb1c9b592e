"""`reconciler.api` gives what the commands give."""

import json

import pytest

from reconciler import api
from tests.support.project import gee, team, tools


def as_printed(value):
    return json.loads(json.dumps(value))


def test_plan_apply_and_read(project):
    project.declare(gee("ann", teams=["red"]), gee("bob"), team("red", guardrails=tools("exclude", "Git")))
    manifests = api.load(project.root / "manifests")
    assert api.validate(manifests)[0].severity == "warning"
    assert as_printed(api.plan(api.load()).as_json()) == project.diff()
    assert api.apply(api.load(), commit="abc").revision.commit == "abc"
    assert api.apply(manifests).revision is None and not api.plan(manifests, project.home).changes
    for fleet in (api.applied(), api.resolve(api.load())):
        assert api.can_i(fleet, "ann", "Git") == project.gee("can-i", "ann", "Git", "-o", "json").json
        assert api.who_can(fleet, "Git") == project.gee("who-can", "Git", "-o", "json").json
        assert api.explain(fleet, "ann")["teams"] == ["red"]
    assert api.get(api.applied(), "gees") == project.gee("get", "gees", "-o", "json").json
    assert as_printed(api.schema()) == project.gee("schema").json


def test_errors_are_raised_with_their_places(project):
    project.declare(gee("ann", teams=["nowhere"], rol="Typo"), gee("bob", teams=["nowhere"]))
    with pytest.raises(api.GeeError) as raised:
        api.apply(api.load())
    assert [found.location.file for found in raised.value.diagnostics][:2] == ["manifests/fleet.yaml"] * 2
    project.declare(gee("ann"))
    with pytest.raises(api.WideningRefused):
        api.apply(api.load(), fail_on_widening=True)
    assert not project.home.exists()
    api.apply(api.load(), fail_on_widening=True, allow_widening=["ann"])
