import pytest

from reconciler.diagnostics import GeeError
from reconciler.forge.settings import GITHUB_API, ForgeSettings, forge_settings
from reconciler.forge.tokens import TokenSource

GITEA = "https://git.example.com/forge/api/v1"
ENTERPRISE = "https://git.example.com/api/v3"


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        ({}, None),
        ({"GITHUB_TOKEN": "hub\n"}, (GITHUB_API, "hub")),
        ({"GITHUB_TOKEN": "hub", "GEE_FORGE_TOKEN": "own"}, (GITHUB_API, "own")),
        ({"GITHUB_TOKEN": "hub", "GEE_FORGE_TOKEN": "", "GITHUB_API_URL": ENTERPRISE}, (ENTERPRISE, "hub")),
        ({"GITHUB_TOKEN": "hub", "GEE_FORGE_URL": "https://github.com/"}, (GITHUB_API, "hub")),
        ({"GITHUB_TOKEN": "hub", "GEE_FORGE_URL": GITEA}, None),
        ({"GITHUB_TOKEN": "hub", "GEE_FORGE_URL": GITEA + "/", "GEE_FORGE_TOKEN": "own"}, (GITEA, "own")),
    ],
)
def test_a_token_is_paired_only_with_its_own_forge(environ, expected):
    found = forge_settings(environ)
    assert (found and (found.api_url, found.token.read())) == expected


@pytest.mark.parametrize(
    "environ",
    [
        {"GEE_FORGE_URL": "git.example.com"},
        {"GEE_FORGE_URL": "https://me:hunter2@git.example.com"},
        {"GEE_FORGE_URL": "https://git.example.com:port"},
        {"GEE_FORGE_TOKEN": "hunter2\nmore"},
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(environ):
    with pytest.raises(GeeError, match=next(iter(environ))) as caught:
        forge_settings(environ)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("api", "url", "repository", "gets_token"),
    [
        (GITHUB_API, "https://github.com/acme/fleet.git", "acme/fleet", True),
        (GITHUB_API, "https://GitHub.com:443/acme/fleet/", "acme/fleet", True),
        (GITHUB_API, "git@github.com:acme/fleet.git", "acme/fleet", False),
        (GITHUB_API, "ssh://git@github.com:22/acme/fleet", "acme/fleet", False),
        (GITHUB_API, "http://github.com/acme/fleet", None, False),
        (GITHUB_API, "https://github.com:8443/acme/fleet", None, False),
        (GITHUB_API, "https://github.com.example.com/acme/fleet", None, False),
        (GITHUB_API, "https://github.com@example.com/acme/fleet", None, False),
        (GITHUB_API, "https://example.com\\@github.com/acme/fleet", None, False),
        (GITHUB_API, "https://github.com/../fleet", None, False),
        (GITHUB_API, "/srv/acme/fleet", None, False),
        ("https://api.acme.ghe.com", "https://acme.ghe.com/acme/fleet", "acme/fleet", True),
        (ENTERPRISE, "https://git.example.com/acme/fleet", "acme/fleet", True),
        (GITEA, "https://git.example.com/forge/acme/fleet.git", "acme/fleet", True),
        (GITEA, "https://git.example.com/acme/fleet.git", None, False),
    ],
)
def test_which_repositories_are_on_the_forge(api, url, repository, gets_token):
    settings = ForgeSettings(api, TokenSource("GEE_FORGE_TOKEN", "hunter2"))
    assert settings.repository(url) == repository
    assert bool(settings.git_environment(url, {})) == gets_token
    assert "hunter2" not in repr(settings)


def test_the_users_own_git_variables_are_kept():
    variables = ForgeSettings(GITHUB_API, TokenSource("GITHUB_TOKEN", "t")).git_environment(
        "https://github.com/a/b", {"GIT_CONFIG_COUNT": "2"}
    )
    assert variables["GIT_CONFIG_COUNT"] == "5"
    assert "GIT_CONFIG_KEY_1" not in variables
