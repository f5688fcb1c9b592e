"""`diff --impact`: what a change would have done to what really ran."""

from itertools import count

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from reconciler import api
from reconciler.home.applied import load_applied
from reconciler.runtime.replay.calls import ActivationReplay, Judges
from tests.support.activations import fleet, run, talker, trail, worker
from tests.support.daemons import beating, tick
from tests.support.fleets import some, subsets
from tests.support.model import by_turn, call, say
from tests.support.project import Project, limits, resource, snapshot, team, tools
from tests.support.stored_homes import thaw_lived_in

NOTE, DONE = call("Remember", text="canary-in-an-input"), say("Done.")
PRICED = {"flat": {"id": "claude-sonnet-5-5", "usd_per_mtok": {"input": 0, "output": 1000}}}


def counts(project, *documents, flags=()):
    found = project.diff(*documents, flags=["--impact", "7d", *flags])["impact"]
    return {one.pop("gee"): {name: value for name, value in one.items() if value} for one in found}


@pytest.mark.usefixtures("database_url")
def test_it_says_at_a_glance_what_would_have_been_denied(project, model):
    project.apply(talker(), talker("other"), talker("idle"))
    for name in ("fixer", "fixer", "other"):
        model.script(NOTE, NOTE, DONE)
        run(project, name=name)
    denying = team("red", gees=["fixer", "other", "idle"], guardrails=tools("exclude", "Remember"))
    project.declare(talker(), talker("other"), talker("idle"), denying)
    asked, before = len(model.requests), snapshot(project.home / "modes")

    text = project.gee("diff", "--impact", "7d").expect(1).out
    assert "This would have denied 6 calls by 2 Gees since " in text
    assert "fixer  denied  Remember ×4" in text and "no activation is on record for idle" in text
    assert project.diff(flags=["--impact", "7d"])["impact"][1] == {
        "gee": "other",
        "activations": 1,
        "newly_denied": 2,
        "newly_asked": 0,
        "newly_allowed": 0,
        "stopped": 0,
    }
    markdown = project.gee("diff", "--impact", "7d", "-o", "markdown").out
    assert "### This would have denied 6 calls" in markdown and "canary" not in markdown
    assert (len(model.requests), snapshot(project.home / "modes")) == (asked, before)


def test_with_no_records_it_says_so(project, model, clock):
    project.declare(talker())
    for _ in ("with no home", "with a home", "with only older records"):
        said = project.gee("diff", "--impact", "7d").out
        assert "no record of any activation in the last 7d, so the impact is unknown" in said
        assert "changed nothing" not in said and counts(project) == {}
        project.apply()
        model.script(DONE)
        run(project)
        clock.advance(days=8)
    assert "--impact cannot read" in project.gee("diff", "--impact", "soon").expect(2).err


def test_approvals_grants_renames_and_removals(project, model):
    project.apply(talker(guardrails=tools("only", "Remember")))
    model.script(NOTE, call("SendMessage", type="bulletin", text="Hi"), call("NoSuchTool"), DONE)
    run(project)
    assert counts(project) == {"fixer": {"activations": 1}}
    assert counts(project, talker()) == {"fixer": {"activations": 1, "newly_allowed": 1}}
    renamed = talker("mender", level="supervised", metadata={"renamed_from": "fixer"})
    assert counts(project, renamed) == {"mender": {"activations": 1, "newly_asked": 2}}
    assert counts(project, talker("other"), flags=["--prune"]) == {"fixer": {"activations": 1, "stopped": 1}}


def test_a_gee_that_gains_replicas_goes_on_as_the_first(project, model):
    project.apply(talker())
    model.script(NOTE, DONE)
    run(project)
    pool = talker(replicas=2, guardrails=tools("none"))
    assert counts(project, pool) == {"fixer-1": {"activations": 1, "newly_denied": 1}}


def test_what_a_stopped_run_would_do_under_a_higher_limit_is_unknown(project, model):
    project.apply(talker(guardrails=limits(max_api_calls_per_activation=1)))
    model.script(NOTE, DONE)
    project.gee("run", "fixer").expect(2)
    found = project.diff(talker(guardrails=limits(max_api_calls_per_activation=9)), flags=["--impact", "7d"])
    assert "under higher limits" in " ".join(found["impact_details"]["unknown"])


def test_against_a_commit_it_needs_the_home(project, model):
    project.declare(talker())
    project.commit()
    assert "nothing has been applied" in project.gee("diff", "--base", "HEAD", "--impact", "1d").expect(2).err
    project.apply()
    model.script(NOTE, DONE)
    run(project)
    assert (
        counts(project, talker(guardrails=tools("none")), flags=["--base", "HEAD"])["fixer"]["newly_denied"]
        == 1
    )


@pytest.mark.parametrize(
    ("spec", "pool"),
    [
        ({"guardrails": limits(max_cost_usd_per_activation=1.2)}, {}),
        ({"guardrails": limits(max_cost_usd_per_day=3.5)}, {}),
        ({"guardrails": limits(max_api_calls_per_activation=2)}, {}),
        ({"guardrails": limits(max_activations_per_hour=2)}, {}),
        ({"autonomous": {"max_actions_per_activation": 1}}, {}),
        ({}, {"shared_max_cost_usd_per_day": 3.2}),
        ({}, {"shared_max_cost_usd_per_month": 2.1}),
    ],
)
def test_it_counts_the_activations_that_a_limit_really_stops(
    project, model, clock, tmp_path, monkeypatch, spec, pool
):
    def live(*documents):
        project.apply(*documents)
        ended = []
        for calls in (0, 1, 2):
            steps = [*[NOTE] * calls, DONE]
            model.script(
                then=by_turn(*(one.but(output_tokens=1000 if one is NOTE else 256) for one in steps))
            )
            ended.append(project.gee("run", "fixer").code)
        return ended

    def documents(spec, pool):
        return fleet(models=PRICED, **pool), talker(model="flat", model_clamp="flat", **spec)

    assert live(*documents({}, {})) == [0, 0, 0]
    foreseen = counts(project, *documents(spec, pool))["fixer"].get("stopped", 0)
    monkeypatch.setenv("GEE_HOME", str(tmp_path / "second"))
    assert foreseen == live(*documents(spec, pool)).count(2) > 0


def test_level_none_would_have_kept_the_daemon_from_starting_it(project, model):
    model.script(then=DONE)
    project.apply(beating())
    tick(project)
    run(project)
    assert counts(project, beating(level="none")) == {"fixer": {"activations": 2, "stopped": 1}}


@pytest.mark.usefixtures("sandbox")
def test_it_names_what_it_has_no_record_of(project, model, monkeypatch):
    monkeypatch.setenv("GEE_ALLOW_UNCONFINED", "1")
    project.apply(worker(runtime={"sandbox": "unconfined"}))
    model.script(call("Bash", command="true"), DONE)
    run(project)
    guardrails = limits(max_files_written_per_activation=9, max_memory_mb=99) | {
        "permissions": {"hosts": {"mode": "none"}}
    }
    found = project.diff(
        worker(runtime={"sandbox": "networked"}, guardrails=guardrails), flags=["--impact", "7d"]
    )
    unknown = " ".join(found["impact_details"]["unknown"])
    assert all(
        said in unknown for said in ("with no proxy", "through Bash", "max_memory_mb", "go back only to")
    )


def test_the_first_releases_records_are_replayed_with_a_warning(project):
    thaw_lived_in(project, None)
    project.declare(
        resource("Guardrail", "nothing", applies_to="all", **tools("none")), path="manifests/zz.yaml"
    )
    found = project.diff(flags=["--impact", "2020-01-01"])
    assert sum(one["newly_denied"] for one in found["impact"]) > 0
    assert "an earlier gee recorded" in " ".join(found["impact_details"]["unknown"])


STEPS = st.lists(
    st.one_of(
        st.builds(
            call,
            st.just("Write"),
            file_path=st.sampled_from(["a.md", "b.md", "db/c.sql"]),
            content=st.just("x"),
        ),
        st.builds(
            call, st.just("Bash"), command=st.sampled_from(["ls", "ls -l && id", "echo $(id)", "true"])
        ),
        st.builds(call, st.just("Glob"), pattern=st.just("*")),
        st.builds(call, st.just("Remember"), text=st.sampled_from(["one", "two"])),
        st.sampled_from([call("Bash", wrong=1), call("NoSuchTool"), call("Skill", skill="tidy")]),
    ),
    min_size=3,
    max_size=8,
)
NAMES = ("Write", "Bash", "Glob", "Remember", "Skill", "*")
RULES = [
    {"ask": ["Bash"], "except": ["ls *"]},
    {"deny": ["Bash"], "matching": ["id"]},
    {"deny": ["Write"], "matching": ["*.sql"]},
    {"ask": ["Remember"], "argument": "text", "matching": ["one"]},
    {"deny": ["Glob"]},
]
FENCES = st.fixed_dictionaries(
    {
        "level": st.sampled_from(["autonomous", "semi-autonomous", "supervised"]),
        "guardrails": some(
            permissions=some(
                tools=st.fixed_dictionaries(
                    {"mode": st.sampled_from(["exclude", "only"]), "items": subsets(NAMES)}
                ),
                skills=st.just({"mode": "none"}),
            ),
            call_rules=st.lists(st.sampled_from(RULES), max_size=3),
            resource_limits=some(max_files_written_per_activation=st.integers(0, 2)),
        ),
    }
)
OUTCOMES = {"allowed": "allow", "approved": "ask", "denied": "deny", "invalid": "invalid"}


@pytest.mark.usefixtures("sandbox")
def test_the_replay_of_any_run_gives_the_gates_verdicts(model, tmp_path, monkeypatch):
    class Approving(api.Observer):
        def ask(self, call):
            return "approve"

    def live(fence, steps):
        folder = tmp_path / str(next(numbers))
        project = Project(folder / "fleet", folder / "home")
        monkeypatch.chdir(project.root)
        monkeypatch.setenv("GEE_HOME", str(project.home))
        project.declare(worker(files={"skills/tidy/SKILL.md": "Tidy up."}, **fence))
        project.gee("apply").expect()
        model.script(*steps, DONE)
        assert api.run("fixer", observer=Approving()).status == "done"
        return project, trail(project, "call")

    numbers = count()

    @settings(max_examples=15, phases=[Phase.generate])
    @given(STEPS, FENCES, FENCES)
    def check(steps, recorded_under, proposed):
        second, gated = live(proposed, steps)
        first, records = live(recorded_under, steps)
        assert counts(first) == {"fixer": {"activations": 1}}
        for home, expected in ((first.home, records), (second.home, gated)):
            replay = ActivationReplay(Judges().of(load_applied(home).gee("fixer").spec))
            assert [replay.call(one) for one in records] == [OUTCOMES[one["verdict"]] for one in expected]
        pairs = [(was["verdict"], now["verdict"]) for was, now in zip(records, gated, strict=True)]
        reported = counts(first, worker(files={"skills/tidy/SKILL.md": "Tidy up."}, **proposed))["fixer"]
        assert reported.get("newly_denied", 0) == sum(
            was in ("allowed", "approved") and now == "denied" for was, now in pairs
        )

    check()
