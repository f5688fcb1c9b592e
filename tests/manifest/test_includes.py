import os
import shutil

import pytest

from tests.support.findings import declared_spec, manifest, the_error
from tests.support.project import gee, resource


def test_each_text_field_takes_an_include_relative_to_its_manifest(project):
    project.write("text/a.md", "Hello\n")
    text = {"file": "../../text/a.md"}
    fields = ("mission", "instructions", "rules", "beliefs", "heartbeat")
    project.declare(
        gee("a", **dict.fromkeys(fields, text), supporting_agents=[{"name": "b", "system_prompt": text}]),
        resource("GeeTemplate", "t", rules=text),
        resource("Objective", "o", title="O", description=text),
        resource("Fleet", "f", guidance=text),
        path="manifests/deep/all.yaml",
    )
    spec = declared_spec(project)
    assert [spec[field] for field in fields] == ["Hello"] * 5
    assert spec["supporting_agents"][0]["system_prompt"] == "Hello"
    for kind, field in (("template", "rules"), ("objective", "description"), ("fleet", "guidance")):
        assert declared_spec(project, kind=kind)[field] == "Hello"


def test_a_folder_comes_whole_but_for_hidden_files_and_its_yaml_is_no_manifest(project):
    project.write("manifests/skill/SKILL.md", "Do it\n")
    project.write("manifests/skill/deep/config.yaml", "not: [a manifest\n")
    project.write("manifests/skill/.env", "KEY=1\n")
    spec = declared_spec(project, gee("a", files={"skills/s": {"dir": "skill"}, "note.md": "Inline"}))
    assert spec["files"] == {
        "skills/s/SKILL.md": "Do it",
        "skills/s/deep/config.yaml": "not: [a manifest",
        "note.md": "Inline",
    }


def test_free_mappings_hold_no_includes(project):
    assert declared_spec(project, gee("a", settings={"file": "x"}))["settings"] == {"file": "x"}


def test_an_alias_may_share_an_include(project):
    project.write("manifests/a.md", "Hello")
    spec = declared_spec(project, manifest("mission: &text {file: a.md}\nrules: *text"))
    assert spec == {"mission": "Hello", "rules": "Hello"}


@pytest.fixture
def surroundings(project):
    project.git("init", "-q")
    for path in ("../outside/private.md", "../fleet-2/private.md", ".env", ".keys/a.md", "manifests/ok.md"):
        project.write(path, "hunter2")
    (project.root / "manifests/out.md").symlink_to("../../outside/private.md")
    (project.root / "manifests/out").symlink_to("../../outside")
    (project.root / "manifests/env.md").symlink_to("../.env")
    (project.root / ".env.local").symlink_to("manifests/ok.md")
    (project.root / "manifests/loop.md").symlink_to("loop.md")
    os.mkfifo(project.root / "manifests/pipe.md")
    project.write("holder/a.md", "fine")
    (project.root / "holder/b.md").symlink_to("../../outside/private.md")


@pytest.mark.parametrize(
    ("include", "message"),
    [
        ("{file: ../../outside/private.md}", "leaves the repository"),
        ("{file: ../../fleet-2/private.md}", "leaves the repository"),
        ("{file: OUTSIDE/private.md}", "leaves the repository"),
        ("{file: out.md}", "leaves the repository"),
        ("{file: out/private.md}", "leaves the repository"),
        ("{dir: out}", "leaves the repository"),
        ("{dir: ../holder}", "leaves the repository"),
        ("{file: ../.env}", "is a hidden file"),
        ("{file: ../.env.local}", "is a hidden file"),
        ("{file: env.md}", "is a hidden file"),
        ("{file: ../.keys/a.md}", "is a hidden file"),
        ("{file: ../.git/config}", "is a hidden file"),
        ("{dir: ../.git}", "is a hidden file"),
        ("{file: pipe.md}", "is not a file"),
        ("{file: ../holder}", "is not a file"),
        ("{dir: ok.md}", "is not a folder"),
        ("{file: loop.md}", "cannot read manifests/loop.md"),
        ("{file: ko.md}", "cannot read manifests/ko.md: no such file or directory | did you mean 'ok.md'?"),
        ("{file: ok.md, dir: x}", "expected text"),
        ("{path: ok.md}", "expected text"),
    ],
)
def test_an_include_that_is_refused(project, surroundings, include, message):
    include = include.replace("OUTSIDE", str(project.root.parent / "outside"))
    error = the_error(project, manifest(f"files:\n  x: {include}"))
    assert error.startswith("manifests/fleet.yaml:6:8: ") and message in error and "hunter2" not in error


def test_a_link_that_stays_inside_is_followed(project):
    project.write("text/real.md", "Hello")
    (project.root / "manifests/link.md").symlink_to("../text/real.md")
    assert declared_spec(project, manifest("mission: {file: link.md}"))["mission"] == "Hello"


def test_the_boundary_is_the_repository_else_the_working_directory_else_the_folders_parent(
    project, monkeypatch, tmp_path
):
    project.write("top.md", "Top")
    project.write("sub/near.md", "Near")

    def accepts(include):
        project.declare(manifest(f"mission: {{file: {include}}}"), path="sub/manifests/a.yaml")
        return project.gee("validate", "-f", project.root / "sub/manifests").code == 0

    assert accepts("../../top.md")
    monkeypatch.chdir(project.write("../elsewhere/x", "").parent)
    assert accepts("../near.md") and not accepts("../../top.md")
    project.git("init", "-q")
    assert accepts("../../top.md")


def test_manifests_in_a_hidden_folder_may_include_their_neighbours(project):
    project.write("manifests/a.md", "Hello")
    project.declare(manifest("mission: {file: a.md}"))
    shutil.move(project.root / "manifests", project.root / ".gee")
    project.gee("validate", "-f", ".gee").expect(0)


def test_two_manifests_cannot_hide_each_other(project):
    project.declare(gee("a", mission={"file": "b.yaml"}), path="manifests/a.yaml")
    project.declare(gee("b", mission={"file": "a.yaml"}), path="manifests/b.yaml")
    assert project.gee("validate", "-o", "json").expect(0).json["gees"] == 2


def test_a_manifest_that_includes_its_own_folder_is_still_read(project):
    project.declare(gee("a", files={"all": {"dir": "."}}), path="manifests/a.yaml")
    assert project.gee("validate", "-o", "json").expect(0).json["gees"] == 1
