"""A scripted Gee at work in a real repository, with a real sandbox, shell and git."""

from tests.support.activations import objective, output_folder, run, trail, verdicts, worker
from tests.support.model import call, say
from tests.support.project import team
from tests.support.workspace import git

# Without -B, Python would miss an edit of the same size within the same second.
RUN_TESTS = call("Bash", command="python3 -B test_calc.py")
FIX = [
    call("Read", file_path="calc.py"),
    call("Edit", file_path="calc.py", old_string="a - b", new_string="a + b"),
    RUN_TESTS,
    call("Git", command="add", args="calc.py") + call("Git", command="commit", message="Make add add"),
    call("UpdateObjective", objective="fix-it", status="done", note="It subtracted."),
    say("The test passes now."),
]


def checkout(project):
    (found,) = project.home.glob(".reconciler/work/*/repos/calc")
    return found


def assert_fixed(project, model):
    assert "1 passed" in [result["content"] for result in model.requests[-1].results]
    assert git(checkout(project), "show", "HEAD:calc.py").endswith("a + b")
    message = git(checkout(project), "log", "-1", "--format=%B")
    assert message.startswith("Make add add") and "Co-Authored-By: Gee-Code <noreply@gee.pub>" in message
    (listed,) = project.gee("objective", "-o", "json").expect().json
    assert (listed["status"], listed["notes"][0]["text"]) == ("done", "It subtracted.")
    assert [file.read_text() for file in output_folder(project).iterdir()] == ["The test passes now.\n"]
    project.gee("diff").expect(0)


def test_a_gee_fixes_a_failing_test_commits_and_closes_its_objective(project, model, upstream):
    project.apply(worker(), team("dev", gees=["fixer"], repos=[upstream.url]), objective())
    model.script(RUN_TESTS, *FIX)
    shown = project.gee("run", "fixer").expect()
    assert model.requests[1].last_result == "1 failed\n[exit 1]"
    assert "Commit subjects are imperative." in model.requests[0].system
    assert shown.out == "The test passes now.\n"
    assert "[fixer] call: Edit calc.py: allowed" in shown.err
    assert_fixed(project, model)
    assert upstream.git("log", "--format=%s") == "Change upstream"


def test_semi_autonomous_it_stops_at_its_first_write_and_finishes_in_another_process(
    project, model, upstream
):
    project.apply(worker(level="semi-autonomous", repos=[upstream.url]), objective())
    model.script(*FIX)
    assert run(project)["status"] == "waiting"
    assert "a - b" in (checkout(project) / "calc.py").read_text()
    (waiting,) = project.gee("approvals", "-o", "json").expect().json
    assert "-    return a - b\n+    return a + b\n" in waiting["preview"]

    finished = project.process("approve", waiting["id"], "--all", "-o", "json").expect().json
    assert (finished["status"], finished["model_calls"]) == ("done", 6 + len(model.side_requests))
    assert verdicts(project) == ["allowed", *["approved"] * 4, "allowed"]
    assert trail(project, "call")[1]["approver"] == finished["decided"]["by"]
    assert_fixed(project, model)


def test_setup_a_working_directory_and_a_server_last_from_call_to_call(project, model, upstream):
    project.apply(worker(repos=[{"url": upstream.url, "setup": "mkdir site; echo served > site/page"}]))
    fetch = "import urllib.request as u; print(u.urlopen('http://127.0.0.1:8123/page').read().decode())"
    model.script(
        call("Bash", command="cd site")
        + call("Bash", command="python3 -m http.server 8123 --bind 127.0.0.1", run_in_background=True),
        call("WaitForPort", port=8123) + call("Bash", command=f'python3 -c "{fetch}"'),
        call("KillPort", port=8123) + call("Git", command="reset", args="--hard", allow_unsafe=True),
        say("Done."),
    )
    run(project)
    *_, fetched, killed, reset = (result["content"] for result in model.requests[-1].results)
    assert (fetched, killed) == ("served", "Stopped what listened on port 8123")
    assert "allow_unsafe does not lift this" in reset
