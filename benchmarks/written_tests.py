"""100 Tests whose model calls take a second each: `python -m benchmarks.written_tests [TESTS] [JOBS]`.

Each Test gives a triager an issue and a small repository, and takes three model calls: it reads a file in its
sandbox, adds a label, and answers. The model is scripted, and `gee` has a process of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.model import ScriptedModel, by_turn, call, say
from tests.support.project import GEE, Project, gee, resource

REPO = "https://example.com/acme/shop"
SCRIPT = by_turn(call("Read", file_path="cart.py"), call("Label", labels=["bug"]), say("A bug."))


def slow_reply(request):
    time.sleep(1)
    return SCRIPT(request)


def manifests(number: int) -> list[dict]:
    return [
        gee("triager", repos=[REPO], forge=["label"], forge_labels=["bug"]),
        resource("Trigger", "triage", event="issue.opened", repos=[REPO], assign="all"),
        *(
            resource(
                "Test",
                f"crash-{index}",
                gee="triager",
                given={"issue": {"title": f"Crash {index}"}, "files": {"cart.py": f"total = {index} / 0"}},
                expect=[{"calls": "Label", "argument": "labels", "matching": ["bug"]}],
            )
            for index in range(number)
        ),
    ]


def memory_mb(pid: int, parent_command: bytes = b"") -> float:
    """Of a process and all its descendants. A page that several share counts once."""
    try:
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        children = [file.read_text().split() for file in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:  # It has just ended.
        return 0
    own = sum(int(line.split()[1]) for line in rollup.splitlines() if line.startswith("Pss:")) * 1024 / 1e6
    # Until a child starts its program, it shows its parent's memory as its own.
    own = 0 if command == parent_command else own
    return own + sum(memory_mb(int(child), command) for of_thread in children for child in of_thread)


def main(number: int = 100, *jobs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel(then=slow_reply) as model:
        project = Project(Path(scratch, "fleet"), Path(scratch, "no-home"))
        project.declare(*manifests(number))
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "GEE_HOME": str(project.home), **model.env}
        command = [*GEE, "test", "-o", "json", "--transcripts", "transcripts", *(f"-j{n}" for n in jobs)]
        began, peak = time.monotonic(), 0.0
        with open(Path(scratch, "report.json"), "w+") as report:
            with subprocess.Popen(
                command, cwd=project.root, env=env, stdout=report, stderr=subprocess.DEVNULL
            ) as process:
                while process.poll() is None:
                    peak = max(peak, memory_mb(process.pid))
                    time.sleep(0.5)
            seconds = time.monotonic() - began
            report.seek(0)
            found = json.load(report)
        assert process.returncode == 0, found
        calls, used = len(model.requests), os.times()
        print(found["summary"])
        print(f"{seconds:.1f} s, which is {seconds / calls:.1%} of the {calls} s that its calls take in turn")
        print(f"{used.children_user + used.children_system:.1f} s of CPU, and {peak:.0f} MB at the peak")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
