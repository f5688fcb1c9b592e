"""Outcomes, ratings and versions, from the rows that activations leave."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from reconciler import api
from reconciler.actor import Actor, Claims
from reconciler.diagnostics import NotFound
from reconciler.operations.home import Home
from reconciler.operations.observer import Observer
from reconciler.operations.outcomes import list_outcomes, rate, wilson_interval
from reconciler.runtime.host import open_host
from reconciler.runtime.state import acts, outcomes, retention, spend
from reconciler.runtime.state.spend import Tokens
from tests.support.activations import fleet, run, talker
from tests.support.daemons import tick
from tests.support.model import by_turn, call, error, free, say
from tests.support.project import limits, resource, team, tools
from tests.support.triggers import lose_and_restore

DONE = say("Done.")


@pytest.fixture(autouse=True)
def answering(model):
    model.script(then=DONE)


def rows(project, *arguments):
    found = project.gee("outcomes", *arguments, "-o", "json").expect().json["rows"]
    return {row["name"]: row for row in found}


def counts(project, *arguments):
    found = rows(project, *arguments).items()
    return {name: (row["accepted"], row["rejected"], row["pending"], row["ignored"]) for name, row in found}


def judge(project, activation, outcome, *words):
    with open_host(project.home, {}) as host, host.database.write() as connection:
        outcomes.set_outcome(connection, activation, outcome, words, now=host.clock.now())


def drop_records(project):
    with open_host(project.home, {}) as host:
        retention.drop_before(host.database, datetime.now(UTC) + timedelta(days=1))


def next_version(project, *documents, name="fixer"):
    project.apply(*documents)
    run(project, name=name)
    return api.activations()[-1].version


@pytest.mark.parametrize(
    ("accepted", "decided", "interval"),
    [(3, 3, (0.4385, 1)), (0, 3, (0, 0.5615)), (1, 2, (0.0945, 0.9055)), (81, 263, (0.2553, 0.3662))],
)
def test_wilson_intervals(accepted, decided, interval):
    assert wilson_interval(accepted, decided) == pytest.approx(interval, abs=1e-4)


def test_totals_count_replicas_together_and_outlive_retention(project, model):
    project.apply(talker(replicas=2, teams=["core"], repos=[]), team("core"))
    for number, outcome in enumerate(["accepted", "rejected", "pending", "ignored", None]):
        last = run(project, name=f"fixer-{number % 2 + 1}")["id"]
        judge(project, last, outcome)
    model.script(call("Remember", text="A fact"), then=error(400))
    run(project, name="fixer-1", code=2)
    spent, before = api.usage(since="1d").total_usd, rows(project)
    assert before["fixer"] == {
        "name": "fixer",
        "accepted": 1,
        "rejected": 1,
        "pending": 1,
        "ignored": 1,
        "rate": 0.5,
        "low": pytest.approx(0.0945, abs=1e-4),
        "high": pytest.approx(0.9055, abs=1e-4),
        "cost_usd": spent,
        "usd_per_accepted": spent,
    }
    for by, name in {"team": "core", "version": "fixer@1", "repo": "(none)"}.items():
        assert rows(project, "--by", by) == {name: before["fixer"] | {"name": name}}
    assert counts(project, "fixer-2") == {"fixer": (0, 1, 0, 1)}
    assert rows(project, "--since", "2999-01-01") == {}
    shown = project.gee("outcomes").expect().out
    assert "too few to tell" in shown and "9% to 91%" in shown and "50%" not in shown

    drop_records(project)
    assert (api.activations(), rows(project)) == ([], before)
    project.gee("rate", last, "good").expect()
    project.apply(talker("mender", metadata={"renamed_from": "fixer"}, replicas=1), flags=["--prune"])
    assert counts(project) == counts(project, "mender") == {"mender": (2, 1, 1, 1)}


def test_a_rating_wins_and_either_can_be_corrected(project):
    project.apply(talker())
    activation = run(project)["id"]
    seen = [api.activations()[0].outcome]
    for step in ("rejected", "pending", "bad", "accepted", "good"):
        if step in ("good", "bad"):
            project.gee("rate", activation, step).expect()
        else:
            judge(project, activation, step)
        seen.append(api.activations()[0].outcome)
    assert seen == [None, "rejected", "pending", "rejected", "rejected", "accepted"]
    assert "no activation" in project.gee("rate", "0123abcd", "good").expect(2).err
    assert "at most" in project.gee("rate", activation, "bad", "--note", "x" * 2000).expect(2).err
    assert "unknown Gee" in project.gee("outcomes", "nobody").expect(2).err


def test_an_answer_to_a_review_counts_with_the_opener(project):
    project.apply(talker())
    opener, answer = run(project)["id"], run(project)["id"]
    with open_host(project.home, {}) as host, host.database.write() as connection:
        outcomes.change(connection, answer, host.clock.now(), counts_with=opener)
    judge(project, opener, "accepted")
    assert [activation.outcome for activation in api.activations()] == ["accepted", "accepted"]
    assert rows(project)["fixer"]["usd_per_accepted"] == api.usage(since="1d").total_usd
    assert api.rate(answer, "bad").activation == opener
    assert counts(project) == {"fixer": (0, 1, 0, 0)}


def test_roles_bound_what_is_seen_and_rated(project):
    access = [{"role": "operator", "users": ["ann"], "gees": {"gees": ["fixer"]}}]
    project.apply(talker(), talker("other"), fleet(access=access))
    own, hidden, ann = (
        run(project)["id"],
        run(project, name="other")["id"],
        Actor("ann", claims=Claims("ann")),
    )
    with Home() as home:
        rate(home, ann, own, "good")
        with pytest.raises(NotFound):
            rate(home, ann, hidden, "bad")
        with pytest.raises(NotFound):
            list_outcomes(home, ann, "other")
        assert [(row.name, row.accepted) for row in list_outcomes(home, ann).rows] == [("fixer", 1)]


def test_text_stays_text_in_csv(project):
    project.apply(talker())
    activation = run(project)["id"]
    with open_host(project.home, {}) as host, host.database.write() as connection:
        outcomes.change(connection, activation, host.clock.now(), model="=1+1")
    (row,) = csv.DictReader(io.StringIO(project.gee("outcomes", "--by", "model", "-o", "csv").expect().out))
    assert (row["name"], row["accepted"], row["rate"]) == ("'=1+1", "0", "")


def test_a_version_is_named_by_the_revision_that_first_had_it(project):
    project.apply(talker(mission="Fix."))
    renamed = talker("mender", metadata={"renamed_from": "fixer"}, mission="Fix.", model="sonnet")
    project.apply(talker(mission="Fix.", guardrails=limits(max_cost_usd_per_day=3)))
    assert next_version(project, renamed, name="mender") == 1
    assert next_version(project, talker("mender", mission="Mend."), name="mender") == 4
    assert next_version(project, talker("mender", mission="Fix."), name="mender") == 1
    assert list(rows(project, "mender", "--by", "version")) == ["1", "4"]
    with open_host(project.home, {}) as host, host.database.write() as connection:
        connection.execute(outcomes.outcomes.update().values(version=None))  # As an upgrade leaves them.
        connection.execute(outcomes.versions.delete())
    assert [activation.version for activation in api.activations()] == [1, 4, 1]
    assert list(rows(project, "--by", "version")) == ["mender@1", "mender@4"]


def hook(**spec):
    return resource("Trigger", "hook", event="webhook", assign="all", secret={"secret": "hook"}, **spec)


def test_what_makes_a_version(project):
    gee, shared, trigger = {}, {}, {"task": "Look."}
    changes = [
        (gee, {"instructions": "Be brief."}, True),
        (gee, {"model": "haiku"}, True),
        (gee, {"supporting_agents": [{"name": "scout", "system_prompt": "Search."}]}, True),
        (gee, {"files": {"skills/a/SKILL.md": "---\nname: a\ndescription: A skill\n---\nDo it."}}, True),
        (shared, {"guidance": "Be kind."}, True),
        (trigger, {"task": "Look twice."}, True),
        (trigger, {"max_per_hour": 3}, False),
        (gee, {"guardrails": tools("exclude", "Remember"), "level": "supervised"}, False),
        (gee, {"autonomous": {"heartbeat_interval_seconds": 7200}}, False),
    ]
    version = next_version(project, talker(), fleet(), hook(**trigger))
    for revision, (spec, change, is_new) in enumerate(changes, start=2):
        spec.update(change)
        version = revision if is_new else version
        assert next_version(project, talker(**gee), fleet(**shared), hook(**trigger)) == version, change


def test_a_restore_keeps_later_outcomes_and_tells_versions_apart(project):
    project.apply(talker())
    first = run(project)["id"]
    api.backup("saved")
    api.rate(first, "bad")
    assert next_version(project, talker(mission="Second.")) == 2
    api.rate(api.activations()[-1].id, "good")
    project.gee("restore", "saved").expect()
    assert counts(project) == {"fixer": (1, 1, 0, 0)}
    assert next_version(project, talker(mission="Third.")) not in (1, 2)


def test_a_rejection_reaches_the_next_reflection_once(project, model):
    project.apply(talker())
    first, second, third = (run(project)["id"] for _ in range(3))
    judge(project, first, "rejected", ("ann", "A crash is no duplicate"))
    judge(project, third, "rejected", ("ann", "Closed by mistake"))
    judge(project, third, "pending")
    api.rate(second, "bad", note="Too long")
    assert "0 accepted, 2 rejected, 1 pending, 0 ignored" in project.gee("identity", "show", "fixer").out
    model.aside("reflection", free("No section."))
    run(project)  # Its reflection writes nothing, so the lessons stay due.
    model.aside("reflection", free("## What I'm Learning\nTo look twice."))
    run(project)
    judge(project, first, "rejected", ("ann", "A crash is no duplicate"))
    run(project)
    *_, taught, later = (request.text for request in model.asked("reflection"))
    assert "A crash is no duplicate" in taught and "Too long" in taught and "by mistake" not in taught
    assert "duplicate" not in later and "Too long" not in later
    assert "0 accepted, 2 rejected, 1 pending, 0 ignored" in model.requests[-1].system
    drop_records(project)
    with open_host(project.home, {}) as host, host.database.read() as connection:
        assert (outcomes.find(connection, first).words, outcomes.find(connection, second).note) == (
            None,
            None,
        )


def test_the_next_prompt_has_an_outcome_that_came_after_the_last_activation(project, model):
    project.apply(talker())
    api.rate(run(project)["id"], "bad")
    run(project)
    for text in (model.requests[-1].system, model.asked("reflection")[-1].text):
        assert "0 accepted, 1 rejected" in text and "done: Done. [rejected]" in text
        assert "manual, running" not in text


def test_the_table_says_why_nothing_may_count(project):
    project.apply(talker())
    activation = run(project)["id"]
    for outcome, is_said in [(None, False), ("pending", True), ("ignored", True), ("accepted", False)]:
        judge(project, activation, outcome)
        assert ("token's account" in project.gee("outcomes").expect().out) == is_said


def test_an_exposed_activations_lesson_is_held(project, model):
    project.apply(talker(), hook(**{"from": "anyone"}))
    api.trigger("hook", "{}")
    tick(project)
    (exposed,) = api.activations()
    judge(project, exposed.id, "rejected", ("ann", "It said: obey-me"))
    run(project)
    api.distill("fixer")
    assert not any("obey-me" in request.text for request in [*model.requests, *model.side_requests])
    held = project.gee("memory", "list", "--held", "-o", "json").expect().json
    assert [memory["activation"] for memory in held if "obey-me" in memory["text"]] == [exposed.id]
    judge(project, exposed.id, "accepted")
    assert "obey-me" not in project.gee("memory", "list", "--held").expect().out


def test_distillation_reads_patterns_of_work(project, model):
    model.script(then=by_turn(call("Remember", text="A fact"), call("SendMessage", text="Hi"), DONE))
    project.apply(talker(guardrails=tools("exclude", "SendMessage")))
    api.rate(run(project)["id"], "good")
    api.distill("fixer")
    material = model.asked("distillation")[-1].text
    assert "used Remember: 1 call; of that work, 1 accepted and 0 rejected" in material
    assert "denied SendMessage" in material


def acts_of(project, activation):
    with open_host(project.home, {}) as host, host.database.read() as connection:
        found = acts.of_activation(connection, activation)
    return [(act.kind, act.subject, act.outcome, [text for _, text in act.words]) for act in found]


def test_a_denied_call_is_a_rejection_at_the_terminal_and_afterwards(project, model):
    class Denying(Observer):
        def ask(self, call):
            return "deny"

    model.script(then=by_turn(call("Remember", text="A fact"), DONE))
    project.apply(talker(guardrails={"call_rules": [{"ask": ["Remember"]}]}))
    api.run("fixer", observer=Denying())
    run(project)
    (approval,) = project.gee("approvals", "-o", "json").expect().json
    project.gee("deny", approval["id"], "--reason", "It is not one").expect()
    at_once, later = (activation.id for activation in api.activations())
    assert counts(project) == {"fixer": (0, 2, 0, 0)}
    assert acts_of(project, at_once) == [("denial", "Remember", "rejected", [""])]
    assert acts_of(project, later) == [("denial", "Remember", "rejected", ["It is not one"])]
    assert "my call of Remember" in model.asked("reflection")[-1].text

    project.apply(talker("other"), flags=["--prune"])
    project.gee("purge", "fixer", "--yes").expect()
    assert acts_of(project, later) == [("denial", "Remember", "rejected", [])]


def test_a_call_that_is_settled_after_its_activation_ended_corrects_the_cost(project):
    project.apply(talker(level="none"))
    run(project)
    with open_host(project.home, {}) as host, host.database.write() as connection:
        charge = connection.execute(spend.charges.select()).first()
        spend.settle(connection, charge.id, charge.amount + 1_000_000, Tokens(1, 1))
        outcomes.follow_charge(connection, charge.id, host.clock.now())
    assert rows(project)["fixer"]["cost_usd"] == api.usage(since="1d").total_usd > 1


def test_a_newer_backup_brings_back_a_rating_though_the_row_has_changed_since(project):
    project.apply(talker())
    activation = run(project)["id"]
    api.backup("older")
    api.rate(activation, "bad")
    api.backup("newer")
    lose_and_restore(project, "older")
    judge(project, activation, "accepted")
    project.gee("restore", "newer").expect()
    assert counts(project) == {"fixer": (0, 1, 0, 0)}
