import pytest

from reconciler.diagnostics import GeeError
from reconciler.forge.review import post_review
from tests.support.github import REPO, TOKEN

MARKER = "<!-- review -->"


def post(project, pull_request, environ, body="text"):
    return post_review(
        pull_request, f"{MARKER}\n{body}", marker=MARKER, checkout=project.root, environ=environ
    )


def test_every_way_to_name_a_pull_request_reaches_one_comment(project, github):
    url = github.add_pull()["html_url"]
    urls = {post(project, each, github.env, f"{each}") for each in ("1", "#1", f"{REPO}#1", f"{url}/files")}
    (comment,) = github.comments[1]
    assert (comment["body"], {comment["html_url"]}) == (f"{MARKER}\n{url}/files", urls)


def test_the_repository_of_another_forges_job_is_not_used(project, github):
    github.add_pull()
    environ = {"GEE_FORGE_URL": github.url, "GEE_FORGE_TOKEN": TOKEN, "GITHUB_REPOSITORY": "other/place"}
    project.git("init", "-q")
    with pytest.raises(GeeError, match="no remote 'origin'"):
        post(project, "1", environ)
    project.git("remote", "add", "origin", f"{github.url}/{REPO}.git")
    post(project, "1", environ)
    assert [each["body"] for each in github.comments[1]] == [f"{MARKER}\ntext"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("", "does not name a pull request"),
        ("0", "does not name a pull request"),
        ("main", "does not name a pull request"),
        ("../x#1", "does not name a pull request"),
        ("https://elsewhere.test/acme/fleet/pull/1", "is not on"),
        ("7", "pulls/7 with 404"),
    ],
)
def test_a_wrong_pull_request_is_refused(project, github, given, said):
    github.add_pull()
    with pytest.raises(GeeError, match=said):
        post(project, given, github.env)
    assert not github.comments
