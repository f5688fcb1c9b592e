"""A command that writes manifests does all that it was asked, or exits 2."""

import pytest

from tests.support.project import gee

SHOP, BLOG = "https://example.com/acme/shop", "https://example.com/acme/blog"


@pytest.mark.parametrize("template", ["updater", "triager", "reviewer"])
def test_init_takes_each_repo(project, template):
    project.gee("init", "--template", template, "--repo", SHOP, "--repo", BLOG, "--repo", SHOP).expect()
    lines = (project.root / f"manifests/{template}.yaml").read_text().splitlines()
    assert {line.strip() for line in lines if "repos: [" in line} == {f'repos: ["{SHOP}", "{BLOG}"]'}
    project.gee("validate", "--strict").expect()


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--template", "updater", "--repo", BLOG], "--template was not written to manifests/updater.yaml"),
        (["--name", "other"], "--name was not written"),
        (["--branch", "release"], "--branch was not written"),
        (["--action", "acme/gee@" + "a" * 40], "--action was not written"),
    ],
)
def test_init_fails_on_an_option_that_an_existing_file_keeps_out(project, flags, said):
    first = ["--template", "updater", "--repo", SHOP, "--name", "shop", "--branch", "main"]
    for _ in range(2):
        project.gee("init", *first).expect()
    assert said in project.gee("init", *flags).expect(2).err


@pytest.mark.parametrize("flags", [[], ["--dry-run"], ["-o", "json"]])
def test_capture_fails_when_it_places_nothing(project, flags):
    project.apply(gee("ann"))
    project.gee("capture", *flags).expect()
    (project.home / "modes/ann/mode.json").write_text("{")
    assert "1 edit in the home could not be captured" in project.gee("capture", *flags).expect(2).err
