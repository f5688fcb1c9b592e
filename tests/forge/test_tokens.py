"""A GitHub App's token lasts an hour, so it can come from a file or a command."""

from contextlib import closing

import pytest

from reconciler.diagnostics import GeeError
from reconciler.forge.adapters import connect
from reconciler.forge.settings import require_forge_settings
from reconciler.secrets import host_masker
from tests.support.github import REPO, TOKEN


def connected(github, **variables):
    return closing(connect(require_forge_settings({"GEE_FORGE_URL": github.url, **variables})))


@pytest.mark.parametrize("source", ["FILE", "COMMAND"])
def test_a_refused_token_is_read_again(github, tmp_path, source):
    file = tmp_path / "token"
    file.write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    value = str(file) if source == "FILE" else f"/bin/cat '{file}'"
    github.add_pull()
    with connected(github, **{f"GEE_FORGE_TOKEN_{source}": value}) as forge:
        forge.repository(REPO).default_branch()
        github.token = "the-next-hours-token"
        with pytest.raises(GeeError, match="401"):
            forge.repository(REPO).default_branch()
        file.write_text(github.token)
        forge.repository(REPO).upsert_comment(1, "<!-- m -->", marker="<!-- m -->")
    assert len(github.comments[1]) == 1
    assert host_masker({})(github.token) == "[masked]"


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"GEE_FORGE_TOKEN_FILE": "/no/such/file"}, "cannot read the file"),
        ({"GEE_FORGE_TOKEN_COMMAND": "echo no key >&2; exit 3"}, "exited with 3: no key"),
        ({"GEE_FORGE_TOKEN_COMMAND": "true"}, "gave no token"),
        ({"GEE_FORGE_TOKEN_COMMAND": "echo Your token: abc"}, "more than a token"),
    ],
)
def test_a_source_that_gives_no_token_says_so(github, variables, said):
    with connected(github, **variables) as forge, pytest.raises(GeeError, match=said):
        forge.repository(REPO).default_branch()
    assert not github.requests
