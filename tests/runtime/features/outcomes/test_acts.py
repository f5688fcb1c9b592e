"""What becomes of each kind of act, on the forge in memory."""

from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import delete, select

from reconciler.forge.markers import MARKER
from reconciler.forge.records import Item
from reconciler.runtime.activation.admission import admit
from reconciler.runtime.activation.execution import execute
from reconciler.runtime.context.wake import MANUAL, Wake
from reconciler.runtime.features.outcomes.judging import judge
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.polling import ForgePolling
from reconciler.runtime.state import acts, outcomes, pulls, retention
from reconciler.runtime.state.acts import Act
from reconciler.runtime.state.pulls import Pull
from tests.support.activations import MovableClock, worker
from tests.support.daemons import history
from tests.support.memory_forge import MemoryForge
from tests.support.model import call, say
from tests.support.triggers import lose_and_restore
from tests.support.workspace import git

DAY = timedelta(days=1)


class Scene:
    """One act on a stranger's issue, on a pull request, or on an issue of the Gee's own."""

    def __init__(self, kind):
        self.clock = MovableClock()
        self.memory = MemoryForge(self.clock)
        repo = self.repo = self.memory.add_repo()
        repo.writers.add("other[bot]")
        if kind in ("review", "pull_request"):
            item = repo.open_pull("bot")
        else:
            item = repo.open_issue("bot" if kind == "issue" else "author")
        self.item, self.subject = item, "change"
        if kind == "label":
            self.subject = "bug"
            repo.label(item, "Bug", "bot")
        elif kind in ("comment", "review"):
            self.subject = getattr(repo, kind)(item, "Hello", "bot").url
        times = dict.fromkeys(("at", "due_at", "checked_at"), self.clock.now())
        self.act = Act(
            id="1", activation_id="a", gee_uid="g", kind=kind, subject=self.subject, **item._asdict(), **times
        )

    def play(self, steps):
        for step in filter(None, steps.split(", ")):
            verb, *words = step.split()
            self.clock.sleep(int(words[0]) * 86400 if verb == "wait" else 10)
            if verb in ("label", "unlabel"):
                getattr(self.repo, verb)(self.item, "Bug", *words)
            elif verb == "add":
                self.repo.label(self.item, *words)
            elif verb == "remove":
                self.repo.unlabel(self.item, *words)
            elif verb in ("react", "resolve", "delete_post"):
                getattr(self.repo, verb)(self.item, self.subject, *words)
            elif verb == "say":
                self.repo.comment(self.item, f"Words of {words[0]}", words[0])
            elif verb == "rename":
                self.repo.rename("acme/store")
            elif verb == "vanish":
                self.memory.repos.clear()
            elif verb == "replace":
                self.memory.add_repo().open_issue()
            elif verb != "wait":
                getattr(self.repo, verb)(self.item, *words)
        return judge(self.memory.connect().repository("acme/shop"), self.act, self.clock.now())


@pytest.mark.parametrize(
    ("kind", "steps", "outcome"),
    [
        ("label", "wait 6", "pending"),
        ("label", "wait 7", "accepted"),
        ("label", "close", "accepted"),
        ("label", "close author", "pending"),
        ("label", "close, unlabel", "accepted"),
        ("label", "close, reopen", "pending"),
        ("label", "close, reopen, unlabel", "rejected"),
        ("label", "unlabel, wait 30", "rejected"),
        ("label", "wait 8, unlabel", "accepted"),
        ("label", "unlabel, label, close", "accepted"),
        ("label", "unlabel, label bot, close", "rejected"),
        ("label", "unlabel, label stranger, close", "rejected"),
        ("label", "unlabel stranger, wait 8", "ignored"),
        ("label", "unlabel other[bot]", "ignored"),
        ("label", "unlabel bot", "rejected"),
        ("label", "say author, unlabel", "ignored"),
        ("label", "unlabel, say author", "rejected"),
        ("label", "delete, wait 8", "ignored"),
        ("comment", "wait 13", "pending"),
        ("comment", "close, wait 14", "ignored"),
        ("comment", "rename, react +1", "accepted"),
        ("comment", "react +1, react -1", "rejected"),
        ("comment", "react -1 stranger, react -1 bot, react -1 other[bot]", "pending"),
        ("comment", "delete_post", "rejected"),
        ("comment", "delete", "ignored"),
        ("comment", "vanish", "ignored"),
        ("comment", "replace", "ignored"),
        ("comment", "react +1 bot", "pending"),
        ("review", "resolve", "accepted"),
        ("review", "resolve stranger, merge", "pending"),
        ("review", "resolve, react -1", "rejected"),
        ("review", "delete_post", "rejected"),
        ("review", "delete", "ignored"),
        ("issue", "close owner completed", "accepted"),
        ("issue", "close owner not_planned", "rejected"),
        ("issue", "close owner not_planned, reopen", "pending"),
        ("issue", "close bot completed", "ignored"),
        ("issue", "close", "ignored"),
        ("issue", "wait 14", "ignored"),
        ("pull_request", "wait 400", "pending"),
        ("pull_request", "merge", "accepted"),
        ("pull_request", "close", "rejected"),
        ("pull_request", "close bot", "rejected"),
        ("pull_request", "close other[bot]", "ignored"),
        ("pull_request", "close stranger", "ignored"),
        ("pull_request", "close other[bot], reopen, close", "rejected"),
        ("pull_request", "delete", "ignored"),
    ],
)
def test_the_outcome_of_an_act(kind, steps, outcome):
    assert Scene(kind).play(steps).outcome == outcome


@pytest.mark.parametrize(
    ("kind", "rejection"),
    [
        ("label", "unlabel"),
        ("comment", "react -1"),
        ("review", "react -1"),
        ("issue", "close owner not_planned"),
        ("pull_request", "close"),
    ],
)
def test_a_rejection_has_only_a_collaborators_words(kind, rejection):
    judgement = Scene(kind).play(f"say stranger, say owner, say bot, {rejection}")
    assert judgement[:2] == ("rejected", [("owner", "Words of owner")])


@pytest.mark.parametrize(
    ("steps", "instead"),
    [
        ("unlabel, add Crash", ["crash"]),
        ("add crash, unlabel, add urgent", ["crash", "urgent"]),
        ("add crash, wait 1, unlabel", []),
        ("unlabel, wait 1, add crash", []),
        ("unlabel, add crash stranger, add urgent bot", []),
        ("unlabel, add crash, remove crash", []),
    ],
)
def test_what_people_put_in_a_labels_place(steps, instead):
    assert Scene("label").play(steps) == ("rejected", [], instead)


@pytest.mark.parametrize("kind", ["label", "comment", "review", "issue", "pull_request"])
def test_an_item_of_a_repository_that_was_made_again_lends_no_outcome(kind):
    scene = Scene(kind)
    scene.clock.sleep(60)
    repo = scene.memory.add_repo()
    item = repo.open_pull(branch="other") if scene.item.is_pull else repo.open_issue()
    repo.label(item, "Bug", "bot")
    repo.close(item, closed_as="not_planned")
    assert scene.play("").outcome == "ignored"


@pytest.mark.parametrize(("kind", "steps"), [("label", "unlabel"), ("pull_request", "close")])
def test_a_token_that_cannot_tell_who_may_write_hides_no_rejection(kind, steps, monkeypatch):
    monkeypatch.setattr("tests.support.memory_forge._WriteAccess._can_push", lambda self, login: None)
    judgement = Scene(kind).play(f"say owner, {steps}")
    assert (judgement.outcome, judgement.words) == ("rejected", [])


@pytest.mark.parametrize(
    ("added", "by", "outcome"),
    [("kind/task", "bot", "ignored"), ("area/ui", "bot", "rejected"), ("kind/task", "owner", "rejected")],
)
def test_a_label_that_a_gees_label_displaces_is_not_rejected(added, by, outcome):
    scene = Scene("label")
    scene.act = replace(scene.act, subject="kind/bug")
    scene.repo.label(scene.item, "kind/bug", "bot")
    scene.repo.unlabel(scene.item, "kind/bug", by)
    scene.repo.label(scene.item, added, by)
    assert scene.play("").outcome == outcome


@pytest.mark.parametrize(("body", "outcome"), [("On Linux", "ignored"), (f"{MARKER}:post 1 -->", "rejected")])
def test_under_a_personal_token_the_authors_reply_is_told_from_a_gees(body, outcome):
    scene = Scene("issue")
    scene.act = replace(scene.act, kind="label", subject="bug")
    scene.repo.label(scene.item, "Bug", "bot")
    scene.repo.comment(scene.item, body, "bot")
    assert scene.play("unlabel bot").outcome == outcome


class Shop:
    def __init__(self, project, model, clock):
        self.project, self.model, self.clock = project, model, clock
        self.memory = MemoryForge(clock)
        self.repo = self.memory.add_repo()

    def work(self, *calls):
        self.model.script(*calls, say("Done."))
        with open_host(self.project.home) as host:
            host.open_forge, fleet = self.memory.connect, host.fleet()
            admitted = admit(host, fleet, fleet.gee("fixer"), Wake(MANUAL, message="Go"))
            assert execute(host, admitted).status == "done"
        self.clock.sleep(1)
        return history(self.project)[-1].id

    def write(self, change):
        with open_host(self.project.home) as host, host.database.write() as connection:
            return change(connection)

    def after(self, wait, activation):
        self.clock.sleep(wait.total_seconds())
        with open_host(self.project.home) as host, closing(ForgePolling(host)) as polling:
            host.open_forge = self.memory.connect
            polling.poll()
        return self.write(lambda connection: outcomes.find(connection, activation).outcome)

    def drop_old(self):
        with open_host(self.project.home) as host:
            retention.drop_before(host.database, self.clock.now())
        return self.write(lambda connection: connection.scalars(select(acts.acts.c.kind)).all())


@pytest.fixture
def shop(project, model, clock, upstream):
    shop = Shop(project, model, clock)
    git(upstream.path, "config", "--global", f"url.{upstream.path}.insteadOf", shop.repo.url)
    grants = {"forge": ["read", "comment", "label", "create_issue"], "forge_labels": ["bug"]}
    project.apply(worker(repos=[shop.repo.url], **grants))
    return shop


def test_an_outcome_waits_out_an_outage_a_restore_a_rename_and_retention(shop, tmp_path):
    issue = shop.repo.open_issue()
    activation = shop.work(call("Comment", number=1, body="Hello") + call("Label", number=1, labels=["bug"]))
    assert shop.after(timedelta(), activation) == "pending"
    shop.project.gee("backup", str(tmp_path / "backup.tar.gz")).expect()
    shop.repo.rename("acme/store")
    shop.repo.unlabel(issue, "bug")
    shop.memory.go_away()
    assert shop.after(40 * DAY, activation) == "pending"
    lose_and_restore(shop.project, tmp_path / "backup.tar.gz")
    assert sorted(shop.drop_old()) == ["comment", "label"]
    shop.memory.come_back()
    assert shop.after(DAY, activation) == "rejected"
    shop.clock.sleep(1)
    assert (shop.drop_old(), shop.after(DAY, activation)) == ([], "rejected")


def test_an_outcome_is_corrected_and_then_outlives_its_item(shop):
    activation, issue = shop.work(call("CreateIssue", title="It leaks")), Item(1, is_pull=False)
    shop.repo.close(issue, closed_as="not_planned")
    assert shop.after(DAY, activation) == "rejected"
    shop.repo.close(issue, closed_as="completed")
    assert shop.after(DAY, activation) == "accepted"
    shop.repo.delete(issue)
    assert shop.after(DAY, activation) == "accepted"


def test_a_lesson_says_what_was_rejected_and_what_took_its_place(shop):
    issue = shop.repo.open_issue()
    activation = shop.work(call("Label", number=1, labels=["bug"]))
    shop.repo.unlabel(issue, "bug")
    shop.repo.label(issue, "question")
    assert shop.after(DAY, activation) == "rejected"
    (act,) = shop.write(lambda connection: acts.of_activation(connection, activation))
    assert (act.kind, act.subject, act.instead) == ("label", "bug", ["question"])
    shop.work()
    assert "my label bug (they put question in its place)" in shop.model.asked("reflection")[-1].text


def test_a_label_counts_once_though_the_try_that_added_it_left_no_record(shop):
    issue = shop.repo.open_issue()
    shop.repo.label(issue, "bug", "bot")
    retry, repeat = (shop.work(call("Label", number=1, labels=["bug"])) for _ in range(2))
    assert (shop.after(8 * DAY, retry), shop.after(DAY, repeat)) == ("accepted", None)


@pytest.mark.parametrize("trail_is_dropped", [True, False])
def test_a_restore_does_not_reopen_what_retention_has_dropped(shop, tmp_path, trail_is_dropped):
    issue = shop.repo.open_issue()
    activation = shop.work(call("Label", number=1, labels=["bug"]))
    shop.project.gee("backup", str(tmp_path / "backup.tar.gz")).expect()
    assert shop.after(15 * DAY, activation) == "accepted"
    shop.clock.sleep(1)
    if trail_is_dropped:
        assert shop.drop_old() == []
    else:
        shop.write(lambda connection: connection.execute(delete(acts.acts)))
    shop.repo.delete(issue)
    shop.project.gee("restore", str(tmp_path / "backup.tar.gz")).expect()
    assert shop.after(DAY, activation) == "accepted"


def test_a_label_that_was_there_already_is_no_act(shop):
    shop.repo.label(shop.repo.open_issue(), "Bug")
    assert shop.after(8 * DAY, shop.work(call("Label", number=1, labels=["bug"]))) is None


@pytest.mark.parametrize("opener_is_on_record", [True, False])
def test_a_pull_request_from_before_the_upgrade_gets_its_outcome(shop, opener_is_on_record):
    opener, answerer, item = shop.work(), shop.work(), shop.repo.open_pull("bot")
    shop.repo.comment(item, "Not this way")
    shop.repo.close(item)

    def store(connection):
        uid, body = outcomes.find(connection, opener).gee_uid, f"- Cost: $1 so far, in activation `{opener}`"
        state = {"state": "closed", "number": 1, "ended_at": shop.clock.now() - 30 * DAY}
        pull = pulls.add(connection, Pull(uid, "fixer", shop.repo.url, "change", None, "T", body, **state))
        connection.execute(
            pulls.pull_feedback.insert().values(pull_id=pull.id, key="k", item={}, activation_id=answerer)
        )
        if not opener_is_on_record:
            connection.execute(delete(outcomes.outcomes).filter_by(activation_id=opener))

    shop.write(store)
    assert shop.after(timedelta(), opener) == "rejected"
    row = shop.write(lambda connection: outcomes.counted(connection, answerer))
    assert (row.activation_id, row.words) == (opener, [["owner", "Not this way"]])
    shop.repo.reopen(item)
    assert shop.after(DAY, opener) == "pending"
    shop.repo.merge(item)
    assert shop.after(DAY, opener) == "accepted"


def followed_pull(shop):
    opener, item = shop.work(), shop.repo.open_pull("bot")
    uid = shop.write(lambda connection: outcomes.find(connection, opener).gee_uid)
    pull = Pull(uid, "fixer", shop.repo.url, "change", None, "T", state="open", number=1, opened_in=opener)
    shop.write(lambda connection: pulls.add(connection, pull))
    assert shop.after(timedelta(), opener) == "pending"
    return opener, item


@pytest.mark.parametrize(("by", "outcome"), [("owner", "rejected"), ("stale[bot]", "ignored")])
def test_a_closed_pull_request_is_no_rejection_until_it_is_known_who_closed_it(shop, by, outcome):
    opener, item = followed_pull(shop)
    shop.repo.close(item, by)
    assert [shop.after(timedelta(minutes=10), opener) for _ in range(2)] == ["pending", outcome]


def test_a_merge_in_a_repository_that_was_made_again_accepts_nothing(shop):
    opener, _ = followed_pull(shop)
    repo = shop.memory.add_repo()
    repo.merge(repo.open_pull(branch="other"))
    assert shop.after(DAY, opener) == "ignored"


def test_retention_deletes_the_words_on_a_closed_pull_request(shop):
    opener, item = shop.work(), shop.repo.open_pull("bot")
    shop.repo.comment(item, "Not this way")
    shop.repo.close(item)
    uid = shop.write(lambda connection: outcomes.find(connection, opener).gee_uid)
    state = {"state": "closed", "number": 1, "ended_at": shop.clock.now() - 100 * DAY, "opened_in": opener}
    shop.write(
        lambda connection: pulls.add(
            connection, Pull(uid, "fixer", shop.repo.url, "change", None, "T", **state)
        )
    )

    def stored(connection):
        return str([outcomes.find(connection, opener), *acts.of_activation(connection, opener)])

    assert shop.after(timedelta(), opener) == "rejected" and "Not this way" in shop.write(stored)
    shop.clock.sleep(1)
    assert shop.drop_old() == ["pull_request"] and "Not this way" not in shop.write(stored)
