"""Each limit but money, set by a team, against a Gee that would go on."""

import threading

import pytest

from tests.support.activations import objective, output_folder, run, talker, verdicts, worker
from tests.support.model import call, error, say
from tests.support.project import limits, team

NOTE = call("UpdateObjective", objective="fix-it", note="Still at it.")


def bounded(**values):
    return team("dev", gees=["fixer"], guardrails=limits(**values))


def write(name):
    return call("Write", file_path=name, content="text\n")


@pytest.mark.parametrize("most", [0, 3])
def test_max_actions(project, model, most):
    project.apply(talker(autonomous={"max_actions_per_activation": most}), objective())
    model.script(NOTE + NOTE, NOTE + NOTE, say("Done."))
    report = run(project, code=2)
    assert (report["status"], report["actions"]) == ("stopped", most)
    assert "max_actions_per_activation" in report["reason"]
    assert len(project.gee("objective", "log", "fix-it", "-o", "json").json) == most


def test_a_gee_that_uses_all_of_its_limits_still_finishes(project, model):
    gee = talker(autonomous={"max_actions_per_activation": 1})
    project.apply(gee, objective(), bounded(max_api_calls_per_activation=2))
    model.script(NOTE, say("Done."))
    assert run(project)["result"] == "Done."


@pytest.mark.parametrize("most", [0, 2])
def test_max_api_calls_counts_retries_too(project, model, most):
    project.apply(talker(), objective(), bounded(max_api_calls_per_activation=most))
    model.script(error(529), NOTE, say("Done."))
    assert "max_api_calls_per_activation" in run(project, code=2)["reason"]
    assert len(model.requests) == most


def test_max_files_denies_one_more_file_but_not_the_same_one(project, model, sandbox):
    project.apply(worker(), bounded(max_files_written_per_activation=2))
    model.script(write("a") + call("Bash", command="echo > b") + write("c") + write("a"), say("Done."))
    run(project)
    assert verdicts(project) == ["allowed", "allowed", "denied", "allowed"]
    assert not (output_folder(project) / "c").exists()


def test_max_files_counts_what_bash_changes_but_not_its_caches(project, model, upstream):
    project.apply(worker(repos=[upstream.url]), bounded(max_files_written_per_activation=2))
    commands = ["python3 -c 'import calc'; echo >> calc.py; rm test_calc.py", "touch new"]
    model.script(*(call("Bash", command=command) for command in commands), say("Done."))
    assert run(project, code=2)["reason"].endswith("allows 2 files, and 3 were written")
    assert len(model.requests) == 2


def test_max_files_counts_what_a_background_job_writes_at_the_end(project, model, sandbox):
    def finish(_):
        (output_folder(project) / "late").touch()
        return say("Done.")

    project.apply(worker(), bounded(max_files_written_per_activation=0))
    model.script(finish)
    assert "max_files_written_per_activation" in run(project, code=2)["reason"]


def test_counts_carry_across_a_wait_for_approval(project, model, sandbox):
    project.apply(worker(level="semi-autonomous"), bounded(max_files_written_per_activation=1))
    model.script(write("a"), call("Bash", command="echo > b"), say("Done."))
    second = project.gee("approve", run(project)["approval"], "-o", "json").expect().json["approval"]
    report = project.gee("approve", second, "-o", "json").expect(2).json
    assert (report["actions"], report["model_calls"]) == (2, 2 + len(model.side_requests))
    assert "max_files_written_per_activation" in report["reason"]


def test_max_activations_per_hour(project, model, clock):
    project.apply(talker(), bounded(max_activations_per_hour=2))
    model.script(then=say("Done."))
    run(project)
    clock.advance(minutes=59)
    run(project)
    assert "max_activations_per_hour" in project.gee("run", "fixer").expect(2).err
    clock.advance(minutes=2)
    run(project)
    assert len(model.requests) == 3


def test_max_seconds_ends_a_stalled_stream(project, model):
    project.apply(talker(), bounded(max_seconds_per_activation=1))
    model.script(say("Let me see.").but(hold=threading.Event()))
    assert run(project, code=2)["reason"] == "max_seconds_per_activation allows 1 s"


def test_max_seconds_ends_a_command(project, model, sandbox):
    project.apply(worker(), bounded(max_seconds_per_activation=1))
    model.script(call("Bash", command="sleep 20; touch late"), say("Done."))
    assert run(project, code=2)["reason"] == "max_seconds_per_activation allows 1 s"
    assert not (output_folder(project) / "late").exists()
