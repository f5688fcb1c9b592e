"""JSON among a folder's manifests."""

import json

from tests.support.findings import the_error
from tests.support.project import gee, resource, tools

NO_SHELL = json.dumps(resource("Guardrail", "no-shell", applies_to="all", **tools("exclude", "Bash")))


def test_a_json_manifest_in_a_folder_is_refused_until_it_is_named(project):
    project.apply(gee("analyst"))
    project.commit()
    project.write("manifests/no-shell.json", NO_SHELL)
    assert the_error(project).startswith("manifests/no-shell.json:")
    project.commit()
    for command in (["apply"], ["diff", "--base", "HEAD~", "--head", "HEAD"]):
        assert "rename it to .yaml" in project.gee(*command).expect(2).err
    project.gee("can-i", "analyst", "Bash", "-f", "manifests", "-f", "manifests/no-shell.json").expect(1)


def test_other_json_and_an_included_manifest_are_left_alone(project):
    project.write("manifests/schema.json", project.gee("schema").expect().out)
    project.write("manifests/broken.json", "{")
    project.write("manifests/sample.json", NO_SHELL)
    project.apply(gee("analyst", instructions={"file": "sample.json"}))
    project.gee("can-i", "analyst", "Bash").expect(0)
    project.gee("diff").expect(0)
