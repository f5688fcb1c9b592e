"""An apply is all or nothing, wherever it is cut short."""

import ctypes
import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import count

import pytest

from tests.support.homes import contents, kept_anywhere
from tests.support.programs import require
from tests.support.project import GEE, gee, resource, team

pytestmark = pytest.mark.slow

CHANGES_A_FILE = {"os.rename", "os.mkdir", "os.remove", "os.rmdir", "os.chmod", "os.truncate"}
KILLED = 99
EARNED = {name: f"What {name} has learned".encode() for name in ("ann", "bob", "cy", "dee")}
FINAL_FOLDER = {"ann": "anna", "bob": "bob", "dee": "dee"}
APPLY = ("apply", "--prune", "--quiet")


@pytest.fixture
def ready(project, monkeypatch):
    """The next apply renames, updates, repairs, archives, restores and creates, and drops a revision."""
    monkeypatch.setenv("GEE_HISTORY_LIMIT", "2")
    ann, bob = gee("ann", mission="Count"), gee("bob", instructions="Old", files={"notes/a.md": "A"})
    project.apply(ann, bob, gee("cy"), gee("dee"), team("red", gees=["ann"]))
    for name, data in EARNED.items():
        (project.home / "modes" / name / "identity.md").write_bytes(data)
    project.gee("delete", "gee/dee").expect(0)
    (project.home / "modes/bob/instructions.md").write_text("By hand")
    project.declare(
        resource("Gee", "anna", {"renamed_from": "ann"}, mission="Count twice"),
        gee("bob", instructions="New"),
        gee("dee"),
        team("red", gees=["anna"]),
        resource("Objective", "ship", title="Ship"),
    )
    return project


def in_a_child(work):
    """A child can die with no clean-up, change its user, and keep an audit hook to itself."""
    if (pid := os.fork()) == 0:
        status = 98
        try:
            status = work()
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def apply_with_fault(project, operation, fault):
    """Calls `fault` before that file operation, counted from 0, and before each later one."""
    done = count()

    def hook(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in CHANGES_A_FILE) and next(done) >= operation:
            fault()

    def work():
        sys.dont_write_bytecode = True
        sys.addaudithook(hook)
        result = project.gee(*APPLY)
        return 97 if "internal error" in result.err else result.code

    return in_a_child(work)


def full_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def assert_recovers(project, before, after):
    unfinished = (project.home / ".reconciler/pending/intent.json").exists()
    if unfinished:
        assert "an apply is unfinished" in project.gee("get", "gees").expect(0).err
    else:
        assert contents(project.home) in (before, after)
    finished = project.gee(*APPLY, "-o", "json").expect(0).json
    drifted = [change["name"] for change in finished["changes"] if change["drift"]]
    assert drifted == (["bob"] if finished["changes"] else [])
    assert contents(project.home) == after
    assert all(kept_anywhere(project.home, data) for data in (EARNED["cy"], b"By hand"))
    return unfinished


@pytest.mark.parametrize(
    ("fault", "status", "first", "stride"),
    [
        (lambda: os._exit(KILLED), KILLED, 0, 2),
        (lambda: os._exit(KILLED), KILLED, 1, 2),
        (full_disk, 2, 0, 5),
    ],
    ids=["killed-even", "killed-odd", "full-disk"],
)
def test_cut_short_at_each_file_operation(ready, tmp_path, fault, status, first, stride):
    start, before = shutil.copytree(ready.home, tmp_path / "start"), contents(ready.home)
    ready.gee(*APPLY).expect(0)
    after = contents(ready.home)
    assert all(after[f"modes/{now}/identity.md"] == EARNED[was] for was, now in FINAL_FOLDER.items())
    seen = []
    for operation in count(first, stride):
        shutil.rmtree(ready.home)
        shutil.copytree(start, ready.home)
        outcome = apply_with_fault(ready, operation, fault)
        assert outcome in (0, status), operation
        seen.append(assert_recovers(ready, before, after))
        if outcome == 0:
            break
    assert seen.count(True) > 3 and seen.count(False) > 3


def test_a_recovery_that_is_itself_cut_short_again_and_again(ready, tmp_path):
    start, before = shutil.copytree(ready.home, tmp_path / "start"), contents(ready.home)
    ready.gee(*APPLY).expect(0)
    after = contents(ready.home)
    shutil.rmtree(ready.home)
    shutil.copytree(start, ready.home)
    intent = ready.home / ".reconciler/pending/intent.json"
    for operation in count(0, 7):
        assert apply_with_fault(ready, operation, lambda: os._exit(KILLED)) == KILLED
        if intent.exists():
            break
    deaths = 0
    while intent.exists():
        deaths += 1
        apply_with_fault(ready, 5 + deaths, lambda: os._exit(KILLED))
    assert deaths > 3
    assert_recovers(ready, before, after)


@pytest.mark.parametrize("moment", ["pending/stage/modes", "pending/intent.json", "pending/moved-out"])
def test_a_real_sigkill(project, moment):
    names = [f"g{number}" for number in range(60)]
    project.apply(*(gee(name, mission="Old") for name in names))
    for name in names:
        (project.home / "modes" / name / "identity.md").write_text(f"I am {name}")
    project.declare(
        *(resource("Gee", f"new-{name}", {"renamed_from": name}, mission="New") for name in names)
    )
    with subprocess.Popen([*GEE, *APPLY], stdout=subprocess.DEVNULL) as process:
        while not (project.home / ".reconciler" / moment).exists() and process.poll() is None:
            pass
        process.kill()
    if process.returncode != -signal.SIGKILL:
        pytest.skip("the apply finished before the signal reached it")
    assert not any(change["drift"] for change in project.gee(*APPLY, "-o", "json").expect(0).json["changes"])
    project.gee("diff", "--verbose").expect(0)
    assert all(
        (project.home / f"modes/new-{name}/identity.md").read_text() == f"I am {name}" for name in names
    )


def test_a_disk_that_really_fills(project, tmp_path):
    project.declare(gee("ann", mission="Old"))
    project.declare(gee("ann", mission="New"), gee("bob"), path="next/fleet.yaml")
    disk = tmp_path / "disk"
    disk.mkdir()
    script = """
        "$@" apply -q && echo Grown > "$GEE_HOME/modes/ann/identity.md"
        cat /dev/zero > "$GEE_HOME/../filler"
        "$@" apply -q -f next; echo "status $?"; cat "$GEE_HOME/modes/ann/mission.md"
        rm "$GEE_HOME/../filler"
        "$@" apply -q -f next --on-drift fail && cd "$GEE_HOME/modes/ann" && cat mission.md identity.md
    """
    small = [require("bwrap"), "--dev-bind", "/", "/", "--size", str(2**20), "--tmpfs", disk]
    done = subprocess.run(
        [*small, "sh", "-c", script, "sh", *GEE],
        env={**os.environ, "GEE_HOME": str(disk / "home")},
        capture_output=True,
        text=True,
    )
    assert "No space left on device\n  nothing was changed" in done.stderr
    lines = [line for line in done.stdout.splitlines() if not line.startswith("Revision")]
    assert lines == ["status 2", "Old", "New", "Grown"]


def obey_write_permissions():
    """Root gives up CAP_DAC_OVERRIDE. As another user, it might not be able to import from this checkout."""
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()  # Version 3, this process.
    assert libc.capget(header, sets) == 0
    for effective_or_permitted in (0, 1):
        sets[effective_or_permitted] &= ~(1 << 1)
    assert libc.capset(header, sets) == 0


@pytest.mark.parametrize("folder", ["modes/bob", "modes", ".reconciler/objects", ".reconciler"])
def test_a_read_only_folder_changes_nothing(project, tmp_path, folder):
    project.apply(gee("ann", role="Old"), gee("bob", role="Old"))
    project.declare(gee("ann", role="New"), gee("bob", role="New"), gee("cy"))
    before = contents(project.home)
    (project.home / folder).chmod(0o555)

    def work():
        if os.geteuid() == 0:
            obey_write_permissions()
        (tmp_path / "result").write_text(json.dumps(vars(project.gee("apply"))))
        return 0

    assert in_a_child(work) == 0
    result = json.loads((tmp_path / "result").read_text())
    assert result["code"] == 2 and str(project.home) in result["err"], result
    assert contents(project.home) == before
    (project.home / folder).chmod(0o755)
    project.apply(flags=["--on-drift", "fail"])
