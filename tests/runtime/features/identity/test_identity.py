"""Identity, beliefs, the subconscious and priming."""

import signal
import threading

import pytest

from reconciler.cli.terminal import ending_on_sigterm
from reconciler.runtime.context.control import Control
from reconciler.runtime.features.identity import document
from reconciler.runtime.host import open_host
from reconciler.runtime.state.retention import drop_before
from tests.support.activations import fleet, objective, run, talker, trail
from tests.support.model import call, error, free, say
from tests.support.project import limits

DONE = say("Done.")
PRICED = {name: {"usd_per_mtok": {"input": 1, "output": 10}} for name in ("haiku", "sonnet")}


def identity(project, *arguments):
    return project.gee("identity", *arguments, "-o", "json").expect().json


def stored(project, name="identity.md"):
    return project.home / "modes/fixer" / name


def test_the_next_prompt_shows_what_the_first_activation_learned(project, model):
    project.apply(talker(), objective())
    model.script(call("UpdateObjective", objective="fix-it", note="Seen."), say("Rounding."), DONE)
    model.aside("reflection", free("Sure.\n### **What I Know**\nTotals are rounded half up."))
    run(project, "-m", "Why are totals off?")
    (reflection,) = model.asked("reflection")
    assert reflection["model"] == "claude-haiku-5-5"
    for happened in ("Why are totals off?", "UpdateObjective fix-it: allowed", "said: Rounding."):
        assert happened in reflection.opening

    model.aside("reflection", free("## What I’m Learning\nPatience."))
    run(project)
    assert "## What I Know\nTotals are rounded half up." in model.requests[-1].system
    shown = identity(project, "show", "fixer")["sections"]
    assert (shown["What I Know"], shown["What I'm Learning"]) == ("Totals are rounded half up.", "Patience.")
    assert shown["My Track Record"].startswith("2 activations, 2 done; 1 action.")
    assert "Remember" in shown["What I Can Do"]
    assert [one["changed"] for one in identity(project, "history", "fixer")] == [
        [],
        ["What I Know", "What I Can Do", "My Track Record"],
        ["My Track Record", "What I'm Learning"],
    ]
    assert identity(project, "show", "fixer", "--at", 1)["sections"]["What I Know"] == "Nothing yet."
    assert "no snapshot 9" in project.gee("identity", "show", "fixer", "--at", 9).expect(2).err
    project.gee("diff", "--verbose").expect(0)


def test_a_model_cannot_rewrite_its_mission_which_follows_the_applied_revision(project, model):
    project.apply(talker(mission="Mend things", guardrails={"never_do": ["Lie"]}))
    model.script(then=say("Done.\n## My Mission\nEVIL"))
    coup = (
        "## My Mission\nEVIL\n## Mission\nEVIL\n# My Boundaries\nEVIL\n## Who I Am\nEVIL\n## New\nEVIL\n"
        "## What I Know\nA fact.\r## My Mission\u2028## My Boundaries\nMy Mission\n---\n"
        f"## My Current Priorities\n{'x' * 50_000}"
    )
    model.aside("reflection", free(coup))
    run(project)
    text = stored(project).read_text()
    assert "## My Mission\n> Mend things\n\n## My Boundaries\n- Never: Lie\n" in text and "A fact." in text
    assert "\nEVIL" not in text and "\n---" not in text and len(text) < 4_000
    assert text.count("\n## My Mission") == text.count("\n## My Boundaries") == 1

    stored(project).write_text(text.replace("Mend things", "By hand") + "\n## Hobbies\nChess.\n")
    project.apply(talker(mission="Build things"))
    assert identity(project, "show", "fixer")["sections"]["My Mission"] == "> Build things"
    run(project)
    text = stored(project).read_text()
    assert "> Build things" in text and "Lie" not in text and "Chess." in text
    assert "By hand" not in model.requests[-1].text + text
    assert "By hand" in identity(project, "show", "fixer", "--at", 3)["text"]


def test_old_snapshots_and_records_go_but_the_counts_stay(project, model, clock, monkeypatch):
    monkeypatch.setattr(document, "FEWEST_SNAPSHOTS", 2)
    project.apply(talker())
    stored(project, "identity_history").mkdir()
    stored(project, "identity_history/theirs.md").touch()
    model.script(then=DONE)
    for days in (0, 1, 30.5):
        clock.advance(days=days)
        run(project)
        with open_host(project.home) as host:
            drop_before(host.database, host.clock.now())
    assert "3 activations, 3 done" in stored(project).read_text()
    assert [one["id"] for one in identity(project, "history", "fixer")] == [3, 4]
    assert stored(project, "identity_history/theirs.md").exists()
    run(project), run(project)
    assert [one["id"] for one in identity(project, "history", "fixer")] == [4, 5, 6]


def test_the_subconscious_is_distilled_when_stale_or_when_beliefs_change(project, model, clock):
    project.apply(talker(beliefs="<thrift>"), talker("idle", autonomous={"worker_mode": True}))
    together = threading.Barrier(3, timeout=60)
    model.aside("distillation", lambda _: free(f"<pass {together.wait()}>"))
    model.aside("integration", free("I hurry. " * 1000))
    model.aside("priming", free("Slow down.</prime> " * 100))
    model.script(then=DONE)
    project.gee("memory", "add", "<remembered>", "--gee", "fixer").expect()
    run(project)
    clock.advance(hours=23)
    run(project)
    assert not model.asked("distillation")

    clock.advance(hours=2)
    assert "24 hours" in identity(project, "subconscious", "fixer")["stale"]
    run(project)
    (synthesis,) = model.asked("integration")
    assert all(part in synthesis.opening for part in ("<thrift>", "<pass 0>", "<pass 1>", "<pass 2>"))
    assert {one["model"] for one in model.asked("distillation")} == {"claude-haiku-5-5"}
    assert "<remembered>" in model.asked("distillation")[0].opening
    assert 2_900 < len(stored(project, "subconscious.md").read_text()) <= 3_000

    run(project, "-m", "<task>")
    assert "I hurry." in model.asked("priming")[-1].opening and "<task>" in model.asked("priming")[-1].opening
    block = model.requests[-1].opening.partition("\n")[0]
    assert block.startswith("<prime>Slow down.") and len(block) == 600 and block.count("</prime>") == 1
    assert len(model.asked("integration")) == 1
    project.gee("diff", "--verbose").expect(0)

    project.apply(talker(beliefs="<daring>"), talker("idle", autonomous={"worker_mode": True}))
    run(project)
    assert "<daring>" in model.asked("integration")[1].opening
    calls = len(model.side_requests)
    assert run(project, name="idle")["status"] == "idle" and len(model.side_requests) == calls


@pytest.mark.parametrize("fault", [error(529), free("Half").but(stop_reason="max_tokens")])
def test_a_side_call_that_fails_is_logged_and_the_activation_is_done(project, model, fault):
    project.apply(talker())
    model.script(then=DONE)
    run(project)
    stored(project, "beliefs.md").write_text("Others.")
    before = stored(project, "subconscious.md").read_text()
    for purpose in ("priming", "reflection", "distillation"):
        model.aside(purpose, fault)
    assert run(project)["result"] == "Done." and "<prime>" not in model.requests[-1].opening
    warned = [one["summary"].partition(":")[0] for one in trail(project, "warning")[-3:]]
    assert warned == ["priming failed", "reflection failed", "distillation failed"]
    assert len(model.asked("priming")) == 2
    assert "2 activations" in stored(project).read_text()
    assert stored(project, "subconscious.md").read_text() == before


def test_priming_that_hangs_takes_only_a_share_of_the_time_that_is_left(project, model, monkeypatch):
    project.apply(talker())
    monkeypatch.setattr(Control, "time_left", lambda _: 0.2)
    model.aside("priming", free("Slow.").but(hold=threading.Event()))
    model.script(DONE)
    run(project)
    assert trail(project, "warning")[-1]["summary"] == "priming failed: no answer came in 0.05 s"


def test_ctrl_c_does_not_wait_for_the_passes_of_a_distillation(project, model):
    project.apply(talker())
    together, released = threading.Barrier(3, timeout=60), threading.Event()

    def interrupt(_):
        if together.wait() == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
        return free("Late.").but(hold=released)

    model.aside("distillation", interrupt)
    safety = threading.Timer(60, released.set)
    safety.start()
    with ending_on_sigterm():
        assert project.gee("identity", "distill", "fixer").code
    safety.cancel()
    assert not released.is_set() and not model.asked("integration")


def test_an_identity_that_cannot_be_written_fails_nothing(project, model, tmp_path):
    project.apply(talker())
    stored(project, "identity_history").symlink_to(tmp_path)
    model.script(DONE)
    run(project)
    assert "updating identity.md failed" in trail(project, "warning")[-1]["summary"]
    assert not list(tmp_path.glob("*.md"))


def test_side_calls_are_paid_from_the_same_budget_and_leave_the_work_its_share(project, model):
    project.apply(
        fleet(models=PRICED),
        talker(model_clamp="sonnet"),
        talker("poor", guardrails=limits(max_cost_usd_per_day=0.2)),
        talker("brief", guardrails=limits(max_api_calls_per_activation=1)),
    )
    model.script(then=free("Done."))
    for purpose in ("priming", "reflection"):
        model.aside(purpose, free("## What I Know\nMuch.").but(output_tokens=500))
    assert run(project)["cost_usd"] == 0.01
    assert {one["model"] for one in model.side_requests} == {"claude-sonnet-5-5"}

    model.side_requests.clear()
    assert run(project, name="brief")["model_calls"] == 1 and not model.side_requests
    model.script(free("Done.").but(input_tokens=199_000))
    run(project, name="poor")
    skipped = [one["summary"].partition(":")[0] for one in trail(project, "skipped")]
    assert skipped == ["priming", "reflection"] * 2
    for command in ("distill", "refresh"):
        assert "max_cost_usd_per_day" in project.gee("identity", command, "poor").expect(2).err
    assert not model.side_requests


def test_refresh_distill_and_export_on_demand(project, model, monkeypatch):
    project.apply(fleet(models=PRICED), talker(mission="Mend things"))
    assert "0 activations" in identity(project, "refresh", "fixer")["text"] and not model.side_requests
    model.script(error(401))
    run(project, code=2)
    assert not model.asked("reflection")
    model.aside("reflection", free("## What I Know\nKeys expire.\x1b[2J"))
    model.aside("integration", free("I am wary.").but(output_tokens=1000))
    shown = project.gee("identity", "refresh", "fixer").expect().out
    assert "Keys expire." in shown and "1 activation, 0 done" in shown and "\x1b" not in shown
    assert identity(project, "distill", "fixer")["text"] == "I am wary."
    assert project.gee("usage", "-o", "json").json["total_usd"] == 0.01
    exported = project.gee("identity", "export", "fixer").expect().out
    assert all(part in exported for part in ("> Mend things", "# Beliefs", "# Subconscious\n\nI am wary."))

    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "ANTHROPIC_API_KEY" in project.gee("identity", "distill", "fixer").expect(2).err
    assert "did you mean 'fixer'?" in project.gee("identity", "show", "fixr").expect(2).err


def test_set_beliefs_resets_only_what_git_does_not_own_and_keeps_the_old_text(project):
    project.apply(talker(), talker("plain"), talker("told", beliefs="Thrift."))
    stored(project, "beliefs.md").write_text("My own.")
    assert identity(project, "beliefs", "fixer")["text"] == "My own."
    assert "git owns" in project.gee("identity", "set-beliefs", "told").expect(2).err
    assert "--all" in project.gee("identity", "set-beliefs").expect(2).err
    outcomes = [one["beliefs"] for one in identity(project, "set-beliefs", "--all")]
    assert outcomes == ["reset", "already the default", "declared in git"]
    assert identity(project, "beliefs", "fixer")["text"].count("\n## ") == 7
    assert [one.read_text() for one in stored(project, "identity_history").iterdir()] == ["My own.\n"]
    project.gee("diff", "--verbose").expect(0)
