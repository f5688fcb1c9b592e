"""What the model is told."""

from tests.support.activations import fleet, objective, run, talker, worker
from tests.support.model import call, say
from tests.support.project import limits, snapshot, team, tools


def dry_run_of(project, name="fixer"):
    return project.gee("run", name, "--dry-run", "-o", "json").expect().json


def test_the_prompt_holds_every_part_and_its_stable_part_is_cached(project, model, clock):
    parts = {key: f"<{key}>" for key in ("role", "mission", "instructions", "rules", "heartbeat")}
    project.apply(
        fleet(guidance="<guidance>"),
        talker(**parts, guardrails={"always_do": ["<always>"]}),
        talker("helper", role="<sibling's role>"),
        talker("stranger"),
        team("dev", gees=["fixer", "helper"], guardrails={"never_do": ["<never>"]}),
        objective("a", title="<later>", priority="low"),
        objective("b", title="<urgent>", priority="critical", description="<description>"),
        objective("c", title="<closed>", closed="done"),
        objective("d", title="<theirs>", assign={"gees": ["stranger"]}),
    )
    identity = project.home / "modes" / "fixer" / "identity.md"
    identity.write_text("<identity>")
    model.script(call("UpdateObjective", objective="a", note="<progress>"), then=say("Done."))
    run(project, "-m", "<message>")
    first = model.requests[0]
    stable, own, _, current = first["system"]
    checklist = parts.pop("heartbeat")
    for part in (*parts.values(), "<guidance>", "<always>", "<never>"):
        assert part in stable["text"]
    assert "helper: <sibling's role>" in own["text"] and checklist not in first.text
    assert "<identity>" in current["text"] and "<description>" in current["text"]
    assert current["text"].index("<urgent>") < current["text"].index("<later>")
    assert "<message>" in first["messages"][0]["content"][0]["text"]
    assert not [absent for absent in ("<closed>", "<theirs>", "stranger") if absent in first.text]
    assert "cache_control" in stable and "cache_control" in model.requests[1].results[-1]

    clock.advance(hours=1)
    identity.write_text("<grown>")
    run(project)
    last = model.requests[-1]
    assert (last["tools"], last["system"][0]) == (first["tools"], stable)
    assert checklist in last["system"][1]["text"]
    assert "<grown>" in last.system and "<progress>" in last.system


def test_siblings_objectives_and_identity_are_capped(project):
    many = [objective(f"task-{number}") for number in range(25)]
    project.apply(talker(replicas=36), team("dev", gees=["fixer"]), *many)
    (project.home / "modes" / "fixer-1" / "identity.md").write_text("x" * 1_000_000)
    system = dry_run_of(project, "fixer-1")["system"]
    assert system.count("\n- fixer-") == 30 and "and 5 more" in system
    assert system.count("id: task-") == 20 and "5 more wait" in system
    assert len(system) < 40_000


def test_a_dry_run_needs_no_key_changes_nothing_and_matches_the_real_one(project, request, upstream):
    guardrails = tools("exclude", "KillPort") | limits(max_cost_usd_per_day=3)
    project.apply(worker(repos=[upstream.url], guardrails=guardrails), objective(claim="one"))
    before = snapshot(project.home / "modes")
    shown = project.gee("run", "fixer", "--dry-run").expect()
    assert "Fix it" in shown.out and "max_cost_usd_per_day" in shown.out and "withheld: KillPort" in shown.err
    assert snapshot(project.home / "modes") == before
    assert project.gee("objective", "-o", "json").json[0]["claimed_by"] is None

    model = request.getfixturevalue("model")
    model.script(say("Done."))
    run(project)
    rehearsal = dry_run_of(project)
    assert rehearsal["tools"] == model.requests[0].tools
    assert rehearsal["system"].startswith(model.requests[0]["system"][0]["text"])
    assert (rehearsal["limits"]["max_cost_usd_per_day"], rehearsal["pools"]) == (3, {"Fleet": 200})


def test_a_linked_identity_is_not_read(project, tmp_path):
    project.apply(talker())
    (tmp_path / "private").write_text("<private>")
    identity = project.home / "modes" / "fixer" / "identity.md"
    identity.unlink()
    identity.symlink_to(tmp_path / "private")
    assert "<private>" not in dry_run_of(project)["system"]


def test_a_dry_run_of_manifests_shows_what_an_apply_would_give_and_writes_nothing(project, clock):
    def unapplied(name):
        return project.gee("run", name, "--dry-run", "-f", "manifests", "-o", "json").expect().json

    project.declare(talker(gee_id="fixer@example.com", mission="<first>"))
    assert "<first>" in unapplied("fixer")["system"] and not project.home.exists()
    project.apply()
    project.gee("memory", "add", "<remembered>", "--gee", "fixer").expect()
    renamed = {"metadata": {"renamed_from": "fixer"}, "gee_id": "fixer@example.com"}
    changed = talker("mender", mission="<second>", guardrails=tools("only", "Remember"), **renamed)
    project.declare(changed, objective())
    before = snapshot(project.home / "modes")
    shown = unapplied("mender")
    assert all(text in shown["system"] for text in ("<second>", "<remembered>", "Fix it"))
    assert (shown["tools"], shown["obstacle"], snapshot(project.home / "modes")) == (
        ["Remember"],
        None,
        before,
    )
    assert "add --dry-run" in project.gee("run", "mender", "-f", "manifests").expect(2).err
    project.apply()
    assert shown == dry_run_of(project, "mender")
