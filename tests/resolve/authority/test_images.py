"""Images in manifests, and in the review."""

import pytest

from reconciler.resolve.effective import EffectiveGee
from tests.support.findings import the_error, warnings
from tests.support.project import gee, team

DIGEST = "sha256:" + "a" * 64
ONE, OTHER = f"registry.example/tools@{DIGEST}", f"registry.example/tools@sha256:{'b' * 64}"
URL = "https://example.com/acme/site"


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("node:22", "skopeo inspect --no-tags --format '{{.Digest}}' docker://docker.io/library/node:22"),
        ("localhost:5000/a/b", "write localhost:5000/a/b@DIGEST"),
        (f"acme/build@{DIGEST}", f"for Docker Hub, write docker.io/acme/build@{DIGEST}"),
        (ONE[:-52], "not a whole digest"),
        (f"docker://{ONE}", "not an image's name"),
        (f"me:hunter2@{ONE}", "with no login in it"),
        (f"--{ONE}", "not an image's name"),
    ],
)
def test_an_image_needs_a_registry_and_a_digest(project, written, message):
    for spec in ({"runtime": {"image": written}}, {"repos": [{"url": URL, "image": written}]}):
        error = the_error(project, gee("ann", **spec))
        assert message in error and "hunter2" not in error


@pytest.mark.parametrize(
    "spec",
    [lambda image: {"runtime": {"image": image}}, lambda image: {"repos": [{"url": URL, "image": image}]}],
    ids=["runtime", "repo"],
)
def test_a_new_or_changed_image_is_wider(project, spec):
    def widening(image):
        project.declare(gee("ann", **spec(image)))
        refused = project.gee("diff", "--fail-on-widening")
        project.apply()
        return refused.out if refused.code > 1 else ""

    project.apply(gee("ann", **spec(None)))
    assert ONE in widening(ONE) and DIGEST in project.gee("explain", "ann").expect().out
    assert f"{ONE} -> {OTHER}" in widening(OTHER)
    assert widening(OTHER.replace("@", ":v2@")) == widening(None) == ""


@pytest.mark.parametrize(
    ("images", "expected"), [([], ONE), ([None], ONE), ([OTHER], OTHER), ([OTHER, OTHER], ONE)]
)
def test_a_repos_image_wins_when_it_is_the_only_repo(images, expected):
    repos = [{"url": f"{URL}-{number}", "image": image} for number, image in enumerate(images)]
    spec = {"name": "ann", "declared_as": "ann", "repos": repos, "runtime": {"image": ONE}}
    assert EffectiveGee.model_validate(spec).sandbox_image == expected


def test_an_image_needs_a_sandbox(project):
    (warning,) = warnings(project, gee("ann", runtime={"image": ONE, "sandbox": "unconfined"}))
    assert "cannot run in its image" in warning


def test_an_owned_folder_may_choose_the_digest_of_its_teams_image(project):
    repos = [{"url": URL, "image": ONE}]
    project.declare(team("shop", owns="shop", shared_max_cost_usd_per_day=5, repos=repos))
    project.declare(gee("ann", runtime={"image": OTHER}), path="manifests/shop/ann.yaml")
    project.gee("validate").expect()
    project.declare(
        gee("ann", runtime={"image": OTHER.replace("tools", "pay")}), path="manifests/shop/ann.yaml"
    )
    assert "which is not the Team's" in the_error(project)
