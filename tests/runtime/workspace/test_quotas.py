"""Each command here passes its quota by a bounded amount, so a quota that fails harms nothing."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reconciler.sandbox.limits import MB
from tests.support.activations import output_folder, run, worker
from tests.support.model import by_turn, call, say
from tests.support.project import limits

pytestmark = pytest.mark.usefixtures("sandbox")
DONE = say("Done.")
QUOTAS = {"max_memory_mb": 100, "max_processes": 20, "max_disk_mb": 10}


def takes(megabytes, seconds=0):
    return f"python3 -c 'import time; held = b\"x\" * {megabytes * MB}; time.sleep({seconds})'"


@pytest.mark.parametrize(
    ("quota", "command"),
    [
        ("max_memory_mb", takes(200, 60)),
        ("max_memory_mb", takes(130)),
        ("max_memory_mb", f"for n in 1 2 3; do {takes(50, 60)} & done; wait"),
        ("max_memory_mb", "head -c 150M /dev/zero >/dev/shm/big"),
        ("max_processes", "for n in $(seq 40); do (setsid sleep 60 &); done; sleep 60"),
        ("max_disk_mb", "head -c 50M /dev/zero >big"),
        ("max_disk_mb", "head -c 50M /dev/zero >/tmp/big"),
        ("max_disk_mb", "for n in 1 2 3; do head -c 5M /dev/zero >~/$n; done; sleep 60"),
    ],
)
def test_a_command_that_passes_a_quota_is_stopped(project, model, quota, command):
    project.apply(worker(guardrails=limits(**{quota: QUOTAS[quota]}, max_seconds_per_activation=50)))
    model.script(call("Bash", command=command), DONE)
    ended = run(project, code=2)
    assert ended["status"] == "stopped" and ended["reason"].startswith(f"{quota} allows {QUOTAS[quota]} ")
    assert f"raise {quota}" in project.gee("status", "fixer").out


def test_other_gees_go_on_and_ordinary_work_fits(project, model):
    project.apply(
        *(worker(name, display_name=name, guardrails=limits(**QUOTAS)) for name in ("greedy", "modest"))
    )
    begun, stopped = threading.Event(), threading.Event()

    def wait(_):
        begun.set()
        stopped.wait(60)
        return call(
            "Bash", command=f"jobs >/dev/null; pgrep -c sleep; {takes(40)}; echo ok >/tmp/a; cat /tmp/a"
        )

    model.route(
        lambda request: "You are greedy" in request.system, by_turn(call("Bash", command=takes(200, 60)))
    )
    model.script(call("Bash", command="sleep 100", run_in_background=True), wait, DONE)
    with ThreadPoolExecutor() as threads:
        modest = threads.submit(project.process, "run", "modest")
        assert begun.wait(60)
        assert run(project, name="greedy", code=2)["status"] == "stopped"
        stopped.set()
        modest.result().expect()
    assert model.requests[-1].last_result == "1\nok"


def test_one_huge_request_fails_at_once_and_the_quota_is_named(project, model):
    project.apply(worker(guardrails=limits(max_memory_mb=100)))
    model.script(call("Bash", command=f"python3 -c 'bytearray({2000 * MB})' 2>&1 | tail -1; false"), DONE)
    run(project)
    assert model.requests[-1].last_result.endswith("[max_memory_mb allows 100 MB]")


def test_a_gee_that_is_over_its_disk_quota_may_tidy_up_unless_it_is_far_over(project, model):
    project.apply(worker(guardrails=limits(max_disk_mb=10)))
    output_folder(project).mkdir(exist_ok=True)
    (big := output_folder(project) / "big").write_bytes(b"x" * 30 * MB)
    assert "its files take 30 MB" in run(project, code=2)["reason"] and not model.requests
    big.write_bytes(b"x" * 15 * MB)
    model.script(call("Bash", command="ls"), call("Bash", command="rm big"), DONE)
    assert run(project)["status"] == "done" and not big.exists()


def test_a_setup_is_held_to_them_too(project, model, upstream):
    repo = {"url": str(upstream.url), "setup": takes(200, 60)}
    project.apply(worker(repos=[repo], guardrails=limits(max_memory_mb=100)))
    assert "max_memory_mb" in run(project, code=2)["reason"]


def test_ram_disks_have_a_size_and_doctor_says_how_quotas_hold(project, model):
    project.apply(worker(guardrails=limits(**QUOTAS)))
    model.script(
        call("Bash", command="df --output=size -BMB /tmp /var/tmp /dev/shm | tail -3; touch /dev/a"), DONE
    )
    run(project)
    said = model.requests[-1].last_result
    assert said.split()[:3] == ["12MB"] * 3 and "Read-only" in said
    report = project.gee("doctor").out
    assert all(f"{quota}: enforced by" in report for quota in QUOTAS)
