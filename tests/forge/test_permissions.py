"""Who a real Gitea proves to have write access, for each kind of token."""

from contextlib import closing

import pytest

from reconciler.forge.adapters import connect
from reconciler.forge.settings import require_forge_settings

PEOPLE = ("pusher", "writer", "reader", "triager", "guest", "stranger")


def standing(user, repo):
    """Those who are proven, those of whom the token cannot tell, and whether a probe finds it lacking."""
    with closing(connect(require_forge_settings(user.env))) as forge:
        access = forge.repository(repo.full_name).access
        proven, unknown = set(filter(access.is_proven, PEOPLE)), set(filter(access.is_unknown, PEOPLE))
        return proven, unknown, bool(forge.repository(repo.full_name).access.probe(user.name))


@pytest.fixture
def org(gitea):
    repo = gitea.org_repo()
    gitea.team(repo, "pushers", ["pusher"], code="write", issues="write", pulls="write")
    repo.add_collaborator(gitea.user("writer"))
    repo.add_collaborator(gitea.user("guest"), "read")
    gitea.user("stranger")
    return repo


def test_in_a_personal_repository_any_token_can_tell(gitea):
    repo = gitea.repo()
    repo.add_collaborator(gitea.user("writer"))
    repo.add_collaborator(gitea.user("guest"), "read")
    assert standing(gitea.user("bot"), repo) == ({"writer"}, set(), False)


def test_where_every_team_can_push_any_token_can_tell(gitea, org):
    org.add_collaborator(gitea.user("bot"))
    assert standing(gitea.user("bot"), org) == ({"pusher", "writer"}, set(), False)


@pytest.mark.parametrize(
    ("permission", "team", "proven", "unknown"),
    [
        ("write", None, set(), {"pusher", "writer", "reader", "triager"}),
        ("admin", None, {"writer"}, {"pusher", "reader", "triager"}),
        ("write", "pushers", {"pusher"}, {"writer", "reader", "triager"}),
        ("admin", "pushers", {"pusher", "writer"}, set()),
        ("write", "Owners", {"pusher", "writer"}, set()),
    ],
)
def test_a_team_that_cannot_push_never_counts(gitea, org, permission, team, proven, unknown):
    gitea.team(org, "readers", ["reader", "pusher"], code="read", pulls="read")
    gitea.team(org, "triagers", ["triager"], code="read", issues="write")
    org.add_collaborator(gitea.user("bot"), permission)
    if team:
        gitea.team(org, team, ["bot"])
    bot = gitea.with_token("bot", org.name, "read:organization")
    assert standing(bot, org) == (proven, unknown, bool(unknown))
