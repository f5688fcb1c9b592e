"""Through `gee run`: preparing the workspace, and what lasts in it."""

import re

from tests.support.activations import output_folder, run, worker
from tests.support.model import call, say
from tests.support.project import limits


def test_max_seconds_ends_a_setup(project, model, upstream):
    # Were it left to finish, the activation would fail with its status.
    repo = {"url": upstream.url, "setup": "sleep 20; exit 1"}
    project.apply(worker(repos=[repo], guardrails=limits(max_seconds_per_activation=2)))
    report = run(project, code=2)
    assert (report["status"], report["reason"]) == ("stopped", "max_seconds_per_activation allows 2 s")


def test_scratch_files_outlast_an_approval_but_not_the_activation(project, model, sandbox):
    def script(request):
        return re.search("Folder for scratch files: (.+)", request.system)[1] + "/try.py"

    project.apply(worker(level="semi-autonomous"))
    model.script(
        lambda request: call("Write", file_path=script(request), content="print(6 * 7)"),
        lambda request: call("Bash", command=f"python3 {script(request)}"),
        say("Done."),
        lambda request: call("Read", file_path=script(request)),
        say("Done."),
    )
    second = project.gee("approve", run(project)["approval"], "-o", "json").expect().json["approval"]
    project.gee("approve", second).expect()
    assert model.requests[-1].last_result == "42"
    assert "empties the temporary folder" in model.requests[-1].system
    run(project)
    assert "No such file" in model.requests[-1].last_result


def test_max_files_counts_what_a_background_job_writes_before_a_wait(project, model, sandbox):
    def ask(_):
        (output_folder(project) / "late").touch()
        return call("Glob", pattern="*")

    project.apply(worker(level="supervised", guardrails=limits(max_files_written_per_activation=0)))
    model.script(ask)
    assert "max_files_written_per_activation" in run(project, code=2)["reason"]
