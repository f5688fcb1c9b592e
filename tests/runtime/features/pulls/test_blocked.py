from tests.support.activations import fleet, objective
from tests.support.daemons import tick
from tests.support.pulls import commit, propose


def test_people_are_told_when_a_closed_pull_request_blocks_its_objective(desk, webhook):
    desk.apply(objective(), fleet(notify=[{"url": {"secret": "hook"}}]))
    desk.work(commit() + propose())
    desk.repo.close(1)
    tick(desk.project), tick(desk.project)
    (post,) = webhook.posts
    assert post["text"].startswith("fixer is blocked on fix-it") and "closed without a merge" in post["text"]
