"""A replay shares a judge only among Gees that would be judged alike."""

from reconciler.resolve.authority.withholding import Exposure
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.judge import CallFacts, judge
from reconciler.runtime.replay.calls import Judges


def commenter(*repos):
    spec = {"autonomous": {"level": "autonomous"}, "forge": ["comment"]}
    urls = [f"https://example.com/acme/{repo}" for repo in repos]
    return EffectiveGee.model_validate({"name": "ann", "declared_as": "ann", "repos": urls, **spec})


def test_a_second_repo_makes_a_post_for_a_strangers_webhook_wait():
    judges, webhook = Judges(), Exposure(by_stranger=True, any_repo=True)
    exposed = (judges.of(gee).exposed(webhook).gee for gee in (commenter("shop"), commenter("shop", "vault")))
    assert [judge(gee, CallFacts("Comment", writes=True)).outcome for gee in exposed] == ["allow", "ask"]
