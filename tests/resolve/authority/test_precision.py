"""A review fails for what widens, passes what does not, and says what changed."""

from itertools import product

import pytest

from reconciler.resolve.authority.globs import covers
from reconciler.resolve.patterns import covers_path
from tests.support.project import gee, resource, team, tools

URL = "https://example.com/acme/site"
SKILL = {"skills/deploy/SKILL.md": "Deploy it"}
REVIEW = "diff", "--base", "HEAD", "--fail-on-widening", "--strict"


@pytest.fixture
def review(project):
    def review(before, after, *flags):
        project.declare(*before)
        project.commit()
        project.declare(*after)
        return project.gee(*REVIEW, *flags)

    return review


def ann(**spec):
    return [gee("ann", **spec)]


def protecting(*globs):
    return ann(guardrails={"protected_paths": list(globs)})


def in_fleet(**spec):
    return [gee("ann"), resource("Fleet", "acme", **spec)]


def hook(*events, secret="hook"):
    return {"url": {"secret": secret}, "events": list(events)}


def pooled(**cap):
    return [gee("w", replicas=2), team("t", gees=["w"], **cap)]


@pytest.mark.parametrize(
    ("before", "after", "back"),
    [
        (protecting("docs/api/**"), protecting("docs/**"), 3),
        (protecting("src/a.lock", "b.lock"), protecting("*.lock"), 3),
        (protecting("/docs/", "docs/api"), protecting("Docs/**"), 1),
        (protecting("ci/a.yml", "ci/b.yaml"), protecting("ci/*.{yml,yaml}"), 3),
        (ann(guardrails={"never_do": ["push  to main"]}), ann(guardrails={"never_do": ["Push to main."]}), 1),
        (ann(files=SKILL), ann(), 3),
        (in_fleet(notify=[hook("result")]), in_fleet(), 3),
        (in_fleet(notify=[hook("result", "drift")]), in_fleet(notify=[hook("drift")]), 3),
        (in_fleet(notify=[hook("result", "drift")]), in_fleet(notify=[hook("drift"), hook("result")]), 1),
        (ann(repos=[URL]), ann(repos=[f"{URL}.git"]), 1),
        (ann(repos=[URL]), ann(repos=["https://Example.com:443/acme/site/"]), 1),
        (ann(repos=["git@example.com:acme/site"]), ann(repos=["git@example.com:acme/site.git"]), 1),
        (in_fleet(), in_fleet(shared_max_cost_usd_per_day=900), 1),
        (pooled(shared_max_cost_usd_per_day=40), pooled(), 1),
        (in_fleet(), in_fleet(timezone="Etc/UTC"), 1),
    ],
)
def test_what_lets_no_one_do_more_passes(review, before, after, back):
    review(before, after).expect(1)
    review(after, before).expect(back)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (protecting("docs"), protecting("docs/**")),
        (protecting("app/[slug]"), protecting("app/?")),
        (ann(repos=["/srv/site"]), ann(repos=["/srv/site.git"])),
        (ann(repos=[URL]), ann(repos=[{"url": f"{URL}.git", "setup": "make"}])),
        (ann(repos=[URL]), ann(repos=[URL, {"url": f"{URL}.git", "ref": "next"}])),
        (in_fleet(notify=[hook("result")]), in_fleet(notify=[hook("result", secret="other")])),
        (pooled(shared_max_cost_usd_per_day=30), pooled(shared_max_cost_usd_per_day=31)),
    ],
)
def test_what_only_looks_like_those_still_fails(review, before, after):
    assert "version of gee" not in review(before, after).expect(3).out


def test_a_glob_that_covers_another_protects_every_path_that_it_does():
    names = ("a", "*", "**", "a*", "?", "[ab]", "{a,b}")
    globs = [*names, *map("/".join, product(names, repeat=2)), "/a", "a/", "./a", "A", "a/**/b", "/"]
    files = ("a", "b", "ab", "[ab]", "{a,b}")
    paths = ["/".join(parts) for depth in (1, 2, 3) for parts in product(files, repeat=depth)]
    protected = {glob: {path for path in paths if covers_path(glob, path)} for glob in globs}
    covering = [(wide, narrow) for wide, narrow in product(globs, repeat=2) if covers(wide, narrow)]
    assert len(covering) > 5 * len(globs)
    assert [(wide, narrow) for wide, narrow in covering if protected[narrow] - protected[wide]] == []


def watched(*others):
    return [gee("boss", memory_visibility="omniscient"), gee("peer", memory_visibility="system"), *others]


TO_MEMORY = {"delivery_channels": ["file", "memory"]}


def test_an_omniscient_gee_is_wider_when_another_starts_to_deliver_to_memory(project, review):
    before, after = watched(gee("ann")), watched(gee("ann", autonomous=TO_MEMORY))
    reviewed = review(before, after, "-o", "json").expect(3).json["authority"]
    assert [(one["gee"], one["verdict"]) for one in reviewed] == [("ann", "same"), ("boss", "wider")]
    (reason,) = reviewed[1]["reasons"]
    assert (reason["what"], reason["why"]) == ("reads the results of ann in memory", "Gee/ann changed")
    project.apply(*before)
    assert project.diff(*after)["authority"] == reviewed
    review(after, before).expect(1)
    assert "widen for boss" in review(watched(), after, "--allow-widening", "ann").expect(3).err


def test_its_own_results_widen_no_one(review):
    omniscient = {"memory_visibility": "omniscient"}
    review(ann(**omniscient), ann(**omniscient, autonomous=TO_MEMORY)).expect(1)


def beating(**schedule):
    return ann(autonomous={"level": "supervised", **schedule})


def objective(*gees, **spec):
    return resource("Objective", "ship", title="Ship", assign={"gees": list(gees)}, **spec)


WEAK = gee("weak", guardrails=tools("only", "Read", "SendMessage"))
STRONG = gee("strong", credentials={"TOKEN": {"secret": "deploy"}})
TOGETHER = "now brings together weak and the stronger strong: credential TOKEN"


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (beating(heartbeat_cron="0 9 * * mon"), beating(heartbeat_cron="*/5 * * * *"), "more often"),
        (beating(heartbeat_cron="0 9 * * *"), beating(heartbeat_interval_seconds=600), "-> every 600s"),
        (ann(model="opus", model_clamp="haiku"), ann(model="opus", model_clamp="opus"), "haiku -> opus"),
        (ann(model="opus", model_clamp="haiku"), ann(model="opus"), "haiku -> opus"),
        (ann(), ann(supporting_agents=[{"name": "deep", "model": "opus"}]), "may cost more, opus"),
        (ann(autonomous={"worker_mode": True}), ann(), "worker_mode is off"),
        (ann(), ann(is_prime=True), "becomes prime"),
        (ann(rules="Ask first\nBe kind"), ann(rules="Be kind"), "`rules` are gone"),
        (in_fleet(), in_fleet(max_concurrent_activations=40), "4 -> 40"),
        ([*ann(), objective("ann")], [*ann(), objective("ann", schedule="0 * * * *")], "reopens more often"),
        (
            [WEAK, STRONG, team("t", gees=["strong"])],
            [WEAK, STRONG, team("t", gees=["strong", "weak"])],
            TOGETHER,
        ),
        (
            [WEAK, STRONG, team("t", gees=["weak"])],
            [WEAK, STRONG, team("t", gees=["strong", "weak"])],
            TOGETHER,
        ),
        ([WEAK, STRONG, objective("strong")], [WEAK, STRONG, objective("strong", "weak")], TOGETHER),
        ([WEAK, STRONG], [WEAK, STRONG, objective("strong", "weak")], TOGETHER),
    ],
)
def test_more_activity_inside_the_same_fence_is_a_note(project, review, before, after, said):
    notes = review(before, after, "-o", "json").expect(1).json["notes"]
    (note,) = (note for note in notes if " gives work to " not in note["message"])
    assert said in note["message"] and note["file"] == "manifests/fleet.yaml"
    assert review(after, before, "-o", "json").expect(1).json["notes"] == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (beating(heartbeat_cron="0 9 * * tue"), beating(heartbeat_cron="30 7 * * mon")),
        (beating(heartbeat_cron="0 * * * *"), beating(heartbeat_interval_seconds=3600)),
        ([*ann(), gee("bob")], [*ann(), gee("bob"), team("t", gees=["ann", "bob"])]),
        (
            [WEAK, STRONG, team("t", gees=["strong", "weak"])],
            [WEAK, STRONG, team("u", metadata={"renamed_from": "t"}, gees=["strong", "weak"])],
        ),
    ],
)
def test_no_more_activity_is_no_note(review, before, after):
    assert review(before, after, "-o", "json").expect(1).json["notes"] == []


def served(**changes):
    server = {"name": "db", "command": "serve", "args": ["--table=x"] * 60, "env": {"MODE": "read"}}
    return ann(mcp_servers=[server | changes])


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (served(), served(env={"MODE": "write"}), "+ MCP server db: env MODE read -> write"),
        (served(), served(env={"MODE": "read", "KEY": {"secret": "admin"}}), "env KEY unset -> secret admin"),
        (served(), served(args=["--table=x"] * 60 + ["--write"]), "--table=x --write"),
        (
            ann(repos=[{"url": URL, "setup": "make; " * 90}]),
            ann(repos=[{"url": URL, "setup": "make; " * 90 + "publish"}]),
            "make; publish",
        ),
    ],
)
def test_the_headline_shows_what_changed(review, before, after, said):
    assert said in review(before, after).expect(3).out.partition("\nChanges")[0]


def test_a_new_replica_is_like_the_first_unless_it_has_more(project, review):
    def workers(replicas, *others):
        return [gee("worker", replicas=replicas, repos=[URL], credentials={"T": {"secret": "t"}}), *others]

    for output in ("text", "markdown"):
        shown = review(workers(1), workers(3), "-o", output).expect(3).out
        assert "like worker-1" in shown and "+ credential T" not in shown
    entry = project.gee(*REVIEW, "-o", "json").json["authority"][0]
    assert (entry["verdict"], entry["like"], len(entry["reasons"])) == ("new", "worker-1", 3)
    assert "like worker-1" in review(workers(None), workers(2)).expect(3).out

    fence = team("t", gees=["worker-1"], guardrails=tools("exclude", "Bash"))
    shown = review(workers(1, fence), workers(2, fence)).expect(3).out
    assert "like" not in shown and "+ every tool" in shown
