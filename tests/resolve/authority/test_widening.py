"""--fail-on-widening and --allow-widening, against a home."""

import pytest

from tests.support.project import gee, limits, resource, snapshot, team, tools

GUARD = "--fail-on-widening"
STRICT = tools("exclude", "Bash") | limits(max_cost_usd_per_day=5)


def fleet(*members, **worker):
    return gee("worker", replicas=2, **worker), gee("ann"), team("locked", gees=members, guardrails=STRICT)


@pytest.fixture
def applied(project):
    project.apply(*fleet("worker", "ann"))
    return project


def test_the_plan_starts_with_who_gains_what_and_why(applied):
    applied.declare(*fleet("ann"))
    assert applied.gee("diff").expect(1).out.splitlines()[:6] == [
        "Authority",
        "  ! wider    worker-1, worker-2",
        "      + tool Bash                        left Team/locked (manifests/fleet.yaml:28)",
        "      + max_cost_usd_per_day $5 -> $20   left Team/locked (manifests/fleet.yaml:28)",
        "      worst-case daily spend $5 -> $20 each",
        "  The fleet's worst-case daily spend: $15 -> $45",
    ]


def test_one_change_is_told_once_whatever_each_gee_may_spend(project):
    gees = [gee(f"gee-{cap}", guardrails=limits(max_cost_usd_per_day=cap)) for cap in (1, 2, 9)]
    project.apply(*gees, resource("Guardrail", "policy", applies_to="all", **tools("exclude", "Bash")))
    project.declare(*gees)
    heading, _, spend = project.gee("diff", "--prune").expect(1).out.splitlines()[1:4]
    assert heading.endswith("gee-1, gee-2, gee-9") and spend.endswith("between $1 and $9 each, as before")


@pytest.mark.parametrize("command", ["diff", "apply"])
@pytest.mark.parametrize(
    "documents",
    [
        fleet("ann"),
        fleet("ann", guardrails=tools("none")),
        (*fleet("worker", "ann"), gee("newcomer")),
        (*fleet("worker", "ann"), resource("Fleet", "acme", notify=[{"url": {"secret": "hook"}}])),
    ],
    ids=["wider", "mixed", "new", "fleet"],
)
def test_a_widening_exits_3_and_writes_nothing(applied, command, documents):
    applied.declare(*documents)
    before = snapshot(applied.home / "modes")
    applied.gee(command, GUARD).expect(3)
    assert snapshot(applied.home / "modes") == before
    applied.gee("diff").expect(1)


@pytest.mark.parametrize("worker", [{"guardrails": tools("none")}, {"instructions": "Work faster"}])
def test_a_narrowing_or_harmless_change_passes(applied, worker):
    applied.declare(*fleet("worker", "ann", **worker))
    applied.gee("diff", GUARD).expect(1)
    applied.apply(flags=[GUARD])


def test_each_widened_gee_must_be_allowed_and_a_manifest_covers_its_replicas(applied):
    applied.declare(*fleet())
    for names, left in ((["worker"], "ann"), (["ann", "worker-1"], "worker-2")):
        allowed = [f"--allow-widening={name}" for name in names]
        assert left in applied.gee("apply", GUARD, *allowed).expect(3).err
    applied.apply(flags=[GUARD, "--allow-widening=worker", "--allow-widening=Gee/ann"])


def test_pruning_a_team_widens_its_members_and_points_at_where_it_was(applied):
    ann = applied.diff(*fleet()[:2], flags=["--prune"])["authority"][0]
    why = {(reason["why"], reason["file"], reason["line"]) for reason in ann["reasons"]}
    assert (ann["verdict"], why) == ("wider", {("Team/locked was deleted", "manifests/fleet.yaml", 25)})


def test_a_rename_is_no_widening(applied):
    renamed = resource("Gee", "hand", {"renamed_from": "worker"}, replicas=2)
    applied.apply(renamed, *fleet("hand", "ann")[1:], flags=[GUARD])


def test_a_thousand_new_gees_fit_on_a_screen_or_two(project):
    alike = (gee(f"alike-{n}") for n in range(900))
    unlike = (gee(f"unlike-{n}", repos=[f"https://example.com/acme/{n}"]) for n in range(100))
    project.declare(*alike, *unlike)
    block = project.gee("diff").expect(1).out.partition("\n\n")[0]
    assert "and 892 more" in block and "and 73 more" in block
    assert len(block.splitlines()) < 100


def test_a_harmless_change_to_the_fleet_finds_nothing_in_what_was_stored(project):
    laden = gee(
        "ann",
        settings={"ratio": 1.0, "deep": {"on": True, "none": None}},
        files={"skills/a/SKILL.md": "Look"},
        mcp_servers=[{"name": "db", "command": "serve", "env": {"A": "b", "KEY": {"secret": "key"}}}],
        repos=[{"url": "https://example.com/acme/site", "setup": "make"}],
    )
    settings = {
        "models": {"sonnet": {"usd_per_mtok": {"input": 3, "output": 15}}},
        "notify": [{"url": {"secret": "hook"}}],
    }
    project.apply(laden, resource("Fleet", "acme", **settings))
    assert project.diff(laden, resource("Fleet", "acme", guidance="Be kind", **settings))["authority"] == []
