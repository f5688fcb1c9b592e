"""Approvals: saved, bound to one call, checked again, and used once."""

import time
from types import SimpleNamespace

import pytest

from reconciler.actor import Actor
from reconciler.runtime.activation.execution import execute
from reconciler.runtime.activation.lifecycle import cancel
from reconciler.runtime.activation.readiness import NotAdmitted
from reconciler.runtime.context.watcher import Decision, Watcher
from reconciler.runtime.host import open_host
from reconciler.runtime.state import activations
from tests.support.activations import (
    admitted,
    fleet,
    objective,
    output_folder,
    run,
    talker,
    trail,
    verdicts,
    worker,
)
from tests.support.model import call, say
from tests.support.project import tools
from tests.support.terminals import at_terminal

APPEND = call("Bash", command="echo once >> log.txt")
NOTE = call("UpdateObjective", objective="fix-it", note="Begun.")


def careful(**spec):
    return worker(level="semi-autonomous", **spec)


def decide(project, *arguments, code=0):
    return project.gee(*arguments, "-o", "json").expect(code).json


def listed(project, *flags):
    return project.gee("approvals", "-o", "json", *flags).expect().json


@pytest.fixture
def log(project, sandbox):
    return output_folder(project) / "log.txt"


def test_an_approval_covers_one_call_once(project, model, log, database_url):
    project.apply(careful())
    model.script(APPEND + APPEND, say("Done."))
    first = run(project)["approval"]
    assert "  | echo once >> log.txt" in project.gee("approvals").expect().out
    assert f"gee approve {first}" in project.gee("run", "fixer").expect(2).err

    second = decide(project, "approve", first)["approval"]
    assert log.read_text() == "once\n"
    assert f"already approved by {Actor.local().name}" in project.gee("approve", first).expect(2).err
    assert decide(project, "deny", second, "--reason", "Once is enough")["status"] == "done"
    assert model.requests[-1].last_result == f"{Actor.local().name} denied this call: Once is enough"
    assert log.read_text() == "once\n"
    assert [one["status"] for one in listed(project, "--all")] == ["used", "refused"]


def test_approving_all_ends_with_the_activation(project, model):
    project.apply(talker(level="supervised"), objective())
    model.script(NOTE, NOTE, say("Done."), NOTE)
    assert decide(project, "approve", run(project)["approval"], "--all")["status"] == "done"
    assert run(project)["status"] == "waiting"


def test_an_approval_is_checked_again_against_the_current_revision(project, model, log):
    project.apply(careful())
    model.script(APPEND, say("Done."))
    waiting = run(project)["approval"]
    project.apply(careful(guardrails=tools("only", "Read")))
    assert decide(project, "approve", waiting, "--all")["revision"] == 2
    assert verdicts(project) == ["denied"] and not log.exists()


def test_a_diff_that_has_changed_since_it_was_shown_is_asked_about_again(project, model, log):
    project.apply(careful())
    model.script(call("Write", file_path="log.txt", content="new\n"))
    waiting = run(project)["approval"]
    log.write_text("precious\n")
    assert decide(project, "approve", waiting)["status"] == "waiting"
    assert "-precious\n+new\n" in listed(project)[0]["preview"]
    assert log.read_text() == "precious\n"


@pytest.mark.parametrize("decided", [False, True])
def test_an_approval_expires_after_three_days(project, model, clock, decided):
    project.apply(talker(level="supervised"), objective())
    model.script(NOTE, say("A fresh start."))
    waiting = run(project)["approval"]
    clock.advance(hours=71)
    assert len(listed(project)) == 1
    if decided:
        decide(project, "approve", waiting, "--no-resume")
    clock.advance(hours=1)
    assert "has expired" in project.gee("approve", waiting).expect(2).err
    assert run(project)["result"] == "A fresh start."
    assert verdicts(project) == []


def test_a_decision_made_without_a_key_is_kept_for_the_next_run(project, model, monkeypatch):
    project.apply(talker(level="supervised"), objective())
    model.script(NOTE, say("Done."))
    waiting = run(project)
    with monkeypatch.context() as keyless:
        keyless.delenv("ANTHROPIC_API_KEY")
        assert "decision is recorded" in project.gee("approve", waiting["approval"]).expect().err
    assert "to finish first" in project.gee("run", "fixer", "-m", "Something else").expect(2).err
    finished = run(project)
    assert (finished["id"], finished["status"]) == (waiting["id"], "done")


def test_a_removed_or_cancelled_gee_does_not_go_on(project, model):
    project.apply(talker(level="supervised"), talker("other", level="supervised"), objective())
    model.script(then=NOTE)
    removed, cancelled = run(project)["approval"], run(project, name="other")["approval"]
    project.apply(talker("other", level="supervised"), objective(), flags=["--prune"])
    assert decide(project, "approve", removed)["status"] == "cancelled"
    with open_host(project.home) as host:
        cancel(host, host.fleet().gee("other").uid, "someone")
    assert "was withdrawn" in project.gee("approve", cancelled).expect(2).err
    assert verdicts(project) == []
    assert "cancelled: the Gee was removed" in project.gee("logs", "fixer").expect().out


def test_waiting_frees_the_slot(project, model):
    project.apply(fleet(max_concurrent_activations=1), talker(level="supervised", replicas=3), objective())
    model.script(NOTE)
    run(project, name="fixer-1")
    with open_host(project.home) as host:
        admitted(host, "fixer-2", scheduled=True)
        with pytest.raises(NotAdmitted, match="max_concurrent_activations"):
            admitted(host, "fixer-3", scheduled=True)


def test_a_command_cannot_disguise_itself_to_the_approver(project, model, sandbox):
    project.apply(careful())
    model.script(call("Bash", command="rm x\r\x1b[2Kls\u202e\n::error::no\nNothing waits for approval."))
    shown = project.gee("run", "fixer").expect().err + project.gee("approvals").expect().out
    assert shown.count("  | rm x\\r\\x1b[2Kls\\u202e\n  | ::error::no\n  | Nothing waits") == 2
    assert not {"\r", "\x1b", "\u202e"} & set(shown + project.gee("logs").expect().out)
    assert "there is no approval 'nope'" in project.gee("deny", "nope").expect(2).err


def test_at_a_terminal_run_asks_and_ignores_what_was_typed_before(project, model, log):
    project.apply(careful())
    model.script(APPEND, APPEND, APPEND + APPEND, say("Done."))
    with at_terminal("run", "fixer") as console:
        console.type("all\n")
        console.wait_for("Bash needs your approval")
        for keys in ("y\n", "what\n", "n\n", "a\n"):
            console.answer("[l]ater:", keys)
        console.wait_for("end: done")
        assert console.process.wait(60) == 0
    assert verdicts(project) == ["approved", "refused", "approved", "approved"]
    assert {entry["approver"] for entry in trail(project, "call")} == {Actor.local().name}
    assert log.read_text() == "once\n" * 3


class Person(Watcher):
    """Approves each question, after doing something else first."""

    def __init__(self, meanwhile):
        self.meanwhile, self.shown = meanwhile, []

    def ask(self, question):
        self.shown.append(question.preview)
        self.meanwhile()
        return Decision(True, "someone")

    def oversee(self, project):
        with open_host(project.home) as host:
            return execute(host, admitted(host), self)


def test_what_changes_while_a_person_thinks_is_judged_again(project, model, log):
    project.apply(careful())
    model.script(call("Write", file_path="log.txt", content="new\n"), say("Done."), APPEND, say("Done."))
    person = Person(lambda: log.write_text("precious\n"))
    person.oversee(project)
    assert ["-precious" in preview for preview in person.shown] == [False, True]
    Person(lambda: project.apply(careful(guardrails=tools("none")))).oversee(project)
    assert verdicts(project) == ["approved", "denied"]


def test_time_spent_working_counts_across_a_wait_but_the_wait_does_not(project, model, monkeypatch):
    hours = []
    later = SimpleNamespace(monotonic=lambda: time.monotonic() + 3600 * len(hours))
    monkeypatch.setattr("reconciler.runtime.context.control.time", later)
    project.apply(talker(level="supervised"), objective())
    model.script(NOTE, say("Done."), NOTE, say("Done."))
    assert Person(lambda: hours.append(1)).oversee(project).status == "done"

    hours.clear()
    waiting = run(project)
    with open_host(project.home) as host, host.database.write() as connection:
        assert activations.get(connection, waiting["id"]).seconds > 0
        activations.change(connection, waiting["id"], seconds=1800)
    assert "max_seconds_per_activation" in decide(project, "approve", waiting["approval"], code=2)["reason"]
