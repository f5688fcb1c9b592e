"""The quick path of `diff` says what the full plan says, or nothing."""

import os
import random
import subprocess
import sys

import pytest

from reconciler.operations.reconcile.settled import settled
from tests.support.project import gee, resource, team, tools

OVERLAY = ("--overlay", "production")
FLAGS = [(), ("-o", "json"), ("--prune",), ("--strict",), ("-f", "manifests"), ("-f", "manifests/fleet.yaml")]


def start(project):
    project.write("manifests/text/ann.md", "Count things\n")
    project.write("manifests/skill/SKILL.md", "Report\n")
    project.write("manifests/skill/run.sh", "true\n").chmod(0o755)
    project.declare(
        gee("ann", mission={"file": "text/ann.md"}, files={"skills/report": {"dir": "skill"}}),
        gee("pool", replicas=2, guardrails=tools("exclude", "Bsah")),
        resource("Objective", "ship", title="Ship", assign="all"),
        resource("Fleet", "acme", guidance="Be kind."),
    )
    project.declare(team("red", gees=["ann"]), path="manifests/team.yaml")
    project.declare(gee("ann", role="Live"), path="production/ann.yaml")
    project.gee("apply", *OVERLAY).expect(0)


def disturb(project, chance):
    """Alters one file of the manifests or the home, and gives back the way to undo it."""
    files = [
        path for top in (project.root, project.home) for path in sorted(top.rglob("*")) if path.is_file()
    ]
    path = chance.choice([path for path in files if ".reconciler" not in path.parts])
    data, facts, beside = path.read_bytes(), path.stat(), path.with_name("new" + path.suffix)

    def same_size_and_time():
        path.write_bytes(data.swapcase())
        os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))

    def become_a_link():
        path.rename(beside)
        path.symlink_to(beside)

    def undo():
        beside.unlink(missing_ok=True)
        path.unlink(missing_ok=True)
        path.write_bytes(data)
        path.chmod(facts.st_mode)

    chance.choice(
        [
            same_size_and_time,
            become_a_link,
            path.unlink,
            lambda: path.write_bytes(data + b"\n"),
            lambda: path.chmod(facts.st_mode ^ 0o100),
            lambda: path.rename(beside),
            lambda: beside.write_bytes(data),
        ]
    )()
    return undo


@pytest.mark.parametrize("seed", range(2))
def test_it_agrees_with_the_full_plan(project, seed):
    start(project)
    chance, quick = random.Random(seed), []
    for _ in range(70):
        undo = disturb(project, chance)
        flags = (*chance.choice(FLAGS), *chance.choice([OVERLAY] * 5 + [()]))
        quick.append(settled(project.home, [], OVERLAY[1:]) is not None)
        # The shortcut leaves any flag that it does not know to the full plan.
        assert project.gee("diff", *flags) == project.gee("diff", *flags, "--allow-widening", "ann")
        undo()
    assert 10 < sum(quick) < 60


def test_it_imports_nothing_heavy(project):
    start(project)
    command = [sys.executable, "-X", "importtime", "-m", "reconciler", "diff", *OVERLAY]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "No changes.\n") and "did you mean 'Bash'" in done.stderr
    assert not [name for name in ("pydantic", "typer", "yaml", "rich") if f" {name}\n" in done.stderr]


def test_another_version_makes_a_full_plan(project, monkeypatch):
    start(project)
    assert settled(project.home, [], OVERLAY[1:]) is not None
    monkeypatch.setattr("reconciler.__version__", "999")
    assert settled(project.home, [], OVERLAY[1:]) is None


def test_it_leaves_a_pipe_for_the_plan_to_read(project):
    project.apply(gee("ann"))
    text = (project.root / "manifests/fleet.yaml").read_text()
    project.process("diff", "-f", "/dev/stdin", stdin=text).expect(0)
