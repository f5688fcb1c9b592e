"""Following an act when something else happens to it, its item, its repository or its Gee."""

from dataclasses import replace

import pytest

from reconciler import api
from reconciler.forge.errors import NotPermitted
from reconciler.runtime.features.outcomes import following
from reconciler.runtime.features.outcomes.judging import Judgement
from reconciler.runtime.state import acts
from tests.runtime.features.outcomes.test_acts import DAY, Scene, shop  # noqa: F401
from tests.support.activations import worker
from tests.support.model import call


@pytest.fixture
def labelled(shop):  # noqa: F811
    """The shop, an issue there, and the activation that labelled it."""
    issue = shop.repo.open_issue("author")
    return shop, issue, shop.work(call("Label", number=1, labels=["bug"]))


def test_a_label_that_is_added_again_is_judged_by_what_followed_that():
    scene = Scene("label")
    assert scene.play("unlabel, wait 1, label bot").outcome == "rejected"
    scene.act = replace(scene.act, at=scene.clock.now())
    assert scene.play("close").outcome == "accepted"


def test_what_the_author_said_before_a_label_is_no_reply_to_it():
    scene = Scene("label")
    scene.play("unlabel, say author, say owner, label bot")
    scene.act = replace(scene.act, at=scene.clock.now())
    assert scene.play("unlabel")[:2] == ("rejected", [])


def test_a_comment_that_moved_with_its_issue_was_not_deleted(monkeypatch):
    scene = Scene("comment")
    moved = replace(scene.repo.find(scene.item), url=f"{scene.memory.add_repo('acme/blog').url}/issues/7")
    monkeypatch.setattr(scene.repo, "find", lambda item: moved)
    assert scene.play("delete_post").outcome == "ignored"


def test_a_slow_answer_does_not_overwrite_newer_news(labelled, monkeypatch):
    site, _, activation = labelled

    def judge_while_news_arrives(repository, act, now):
        site.write(lambda connection: acts.change(connection, act, now, outcome="accepted"))
        return Judgement("pending")

    monkeypatch.setattr(following, "judge", judge_while_news_arrives)
    assert site.after(DAY, activation) == "accepted"


@pytest.mark.parametrize(("days", "outcome"), [(15, "rejected"), (29, "ignored")])
def test_a_last_check_that_is_refused_is_tried_again_for_a_while(labelled, days, outcome):
    site, issue, activation = labelled
    site.repo.unlabel(issue, "bug")

    def refuse(item):
        raise NotPermitted("the token may not read issues")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site.repo, "find", refuse)
        assert site.after(days * DAY, activation) == "ignored"
    assert site.after(DAY, activation) == outcome


@pytest.mark.parametrize(
    ("purged", "kept", "words"), [("fixer", "other", []), ("other", "fixer", ["No bug", "A question"])]
)
def test_a_purge_erases_the_words_about_that_gee_for_good_and_no_others(labelled, purged, kept, words):
    site, issue, activation = labelled
    site.project.apply(worker(), worker("other"))
    site.repo.comment(issue, "No bug")
    site.repo.unlabel(issue, "bug")
    assert site.after(DAY, activation) == "rejected"
    site.project.apply(worker(kept), flags=["--prune"])
    site.project.gee("purge", purged, "--yes").expect()
    site.repo.comment(issue, "A question")
    assert site.after(DAY, activation) == "rejected"
    (act,) = site.write(lambda connection: acts.of_activation(connection, activation))
    assert [text for _, text in act.words] == words


def test_the_totals_follow_a_renamed_repository(labelled):
    site, _, _ = labelled
    former = site.repo.url
    site.repo.rename("acme/store")
    site.write(lambda connection: acts.follow_repo(connection, [former], site.repo.url))
    assert [(row.name, row.pending) for row in api.outcomes(by="repo").rows] == [("acme/store", 1)]
