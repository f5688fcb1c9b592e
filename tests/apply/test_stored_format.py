"""A home that the first release wrote still opens. Never make format-1.json again: add the next beside it.

It has every kind, repaired drift, an archive, and a rename that was cut short while the folder was moving.
"""

import json
from pathlib import Path

from tests.support.homes import actions
from tests.support.project import gee


def test_a_home_of_format_1(project):
    frozen = json.loads(Path(__file__).with_name("format-1.json").read_text())
    project.write("manifests/fleet.yaml", frozen["manifests"].encode())
    for name, text in frozen["home"].items():
        path = project.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.mkdir() if text is None else path.write_text(text)

    assert "Finished revision 3" in project.apply(flags=["--prune", "--on-drift", "fail"]).err
    project.gee("diff").expect(0)
    assert (project.home / "modes/anna/identity.md").read_text() == "What ann has learned\n"
    explained = project.gee("explain", "anna", "-o", "json").expect(0).json
    assert (explained["endeavors"], explained["objectives"]) == (["launch"], ["ship"])
    assert explained["guardrails"]["permissions"]["tools"] == {"mode": "exclude", "items": ["Bash"]}
    assert "mission.md  (drift)" in project.gee("history", "2").expect(0).out

    undone = actions(project.gee("rollback", "1", "-o", "json").expect(0).json)
    assert (undone["Gee/ann"], undone["Gee/bob"]) == ("rename", "restore")
    assert (project.home / "modes/bob/identity.md").read_text() == "What bob has learned\n"
    assert project.read_json("modes/ann/mode.json")["gee_id"] == "ann.acme@gee.pub"
    project.apply(gee("cy"), flags=["--on-drift", "fail"])
