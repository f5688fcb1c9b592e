import json
import re

import jsonschema
import pytest
from ruamel.yaml import YAML

from tests.support.actions import ACTION, read_yaml
from tests.support.project import gee, snapshot


def test_the_starter_fleet_is_valid_and_applies(project):
    created = project.gee("init", "-o", "json").expect(0).json["created"]
    assert set(created) == set(project.git("ls-files", "--others").split("\n"))
    assert project.gee("validate", "--strict").expect(0)
    project.apply()
    assert project.gee("explain", "analyst", "-o", "json").json["teams"] == ["research"]


def test_an_editor_finds_the_schema_and_accepts_the_starter(project):
    project.gee("init").expect(0)
    (named,) = json.loads((project.root / ".vscode/settings.json").read_text())["yaml.schemas"]
    schema = json.loads((project.root / named).read_text())
    assert schema == project.gee("schema").json
    validator = jsonschema.Draft202012Validator(schema)
    manifests = list(project.root.glob("manifests/*.yaml"))
    assert manifests
    for manifest in manifests:
        modeline = re.match(r"# yaml-language-server: \$schema=(.+)", manifest.read_text())
        assert (manifest.parent / modeline[1]).samefile(project.root / named)
        for document in YAML(typ="safe").load_all(manifest):
            validator.validate(document)


def test_nothing_is_overwritten(project):
    project.write(".pre-commit-config.yaml", "repos: []\n")
    (project.root / ".vscode").mkdir()
    (project.root / ".vscode/settings.json").symlink_to(project.root / "elsewhere")
    project.declare(gee("mine"), path="manifests/gees/mine.yml")
    before = snapshot(project.root)

    kept = project.gee("init", "-o", "json").expect(0).json["kept"]

    assert kept == ["manifests/", ".pre-commit-config.yaml", ".vscode/settings.json"]
    after = snapshot(project.root)
    assert before.items() < after.items()
    assert [path for path in after if path.startswith(("manifests", "elsewhere"))] == [
        "manifests/gees/mine.yml"
    ]
    assert project.gee("init", "-o", "json").json["created"] == []
    assert snapshot(project.root) == after


@pytest.mark.parametrize(
    ("folder", "name"), [("new/My Fleet!", "my-fleet"), ("2026", "2026"), ("艦隊", "fleet")]
)
def test_the_fleet_is_named_after_its_folder(project, folder, name):
    project.gee("init", folder).expect(0)
    assert (project.root / folder / ".git").is_dir()
    fleet, _ = YAML(typ="safe").load_all(project.root / folder / "manifests/fleet.yaml")
    assert fleet["metadata"]["name"] == name


def test_workflows_follow_the_repositorys_main_branch(project):
    project.git("init", "-q", "--initial-branch=add-gee")
    project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/1.10")
    project.gee("init").expect(0)
    workflow = read_yaml(project.root / ".github/workflows/gee-apply.yml")
    assert workflow["on"]["push"]["branches"] == ["release/1.10"]


def test_a_folder_inside_a_repository_gets_a_warning_and_no_second_repository(project):
    project.git("init", "-q")
    assert "only at the repository's root" in project.gee("init", "inner").expect(0).err
    assert not (project.root / "inner/.git").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--name", "Not A Name"], "cannot name a Fleet"),
        (["--branch", 'x"${{ secrets.KEY }}'], "cannot follow the branch"),
        (["--action", "acme/gee@main"], "all 40 digits"),
        (["--action", f"{ACTION}\n      - run: x"], "all 40 digits"),
        (["schemas/inner"], "schemas is not a folder"),
        ([], "schemas is not a folder"),
    ],
)
def test_bad_input_writes_nothing(project, arguments, said):
    project.write("schemas", "a file")
    assert said in project.gee("init", *arguments).expect(2).err
    assert list(snapshot(project.root)) == ["schemas"]


@pytest.mark.parametrize("template", ["triager", "reviewer", "updater"])
def test_a_template_joins_a_fleet_that_is_there(project, template):
    project.declare(gee("mine"), path="manifests/mine.yaml")
    assert "put your repository's URL" in project.gee("init", "--template", template).expect().err
    assert {one.name for one in project.root.glob("manifests/*")} == {
        "mine.yaml",
        f"{template}.yaml",
        f"{template}-tests.yaml",
    }
    project.gee("validate", "--strict").expect()


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--repo", "https://example.com/a/b"], "needs a --template"),
        (["--template", "triager", "--repo", "acme/shop"], "not the address"),
        (["--template", "triager", "--repo", "https://me:canary@example.com/a/b"], "no password"),
    ],
)
def test_a_repo_that_cannot_be_used_is_refused(project, flags, said):
    refusal = project.gee("init", "new", *flags).expect(2).err
    assert said in refusal and "canary" not in refusal and not (project.root / "new").exists()
