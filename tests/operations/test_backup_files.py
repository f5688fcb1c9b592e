"""Which files a backup may replace, and what a killed one leaves behind."""

import io
import json
import subprocess
import tarfile

import pytest

from reconciler.home.lock import locked
from tests.support.activations import talker
from tests.support.daemons import tick
from tests.support.forks import quick_python

KILLED_WHILE_WRITING = """
import glob, os, signal, sys
from reconciler.cli.main import run
os.fsync = lambda _: glob.glob(".gee-backup-*") and os.kill(os.getpid(), signal.SIGKILL)
run(sys.argv[1:])
"""


@pytest.fixture
def saved(project):
    project.apply(talker())
    project.gee("backup", "saved").expect()
    return project.root / "saved"


def without_home_id(file):
    """As earlier releases wrote it."""
    with tarfile.open(file) as archive:
        label = json.load(archive.extractfile(entry := archive.next()))
    del label["home_id"]
    entry.size = len(text := json.dumps(label).encode())
    with tarfile.open(file, "w:gz") as archive:
        archive.addfile(entry, io.BytesIO(text))


@pytest.mark.parametrize("other", ["applied", "applied, and the backup is old", "restored"])
def test_another_homes_backup_is_not_replaced(project, saved, tmp_path, other):
    home = tmp_path / "other"
    project.gee(*(["restore", saved] if other == "restored" else ["apply"]), "--home", home).expect()
    if "old" in other:
        without_home_id(saved)
    before = saved.read_bytes()
    assert "a backup of another home" in project.gee("backup", saved, "--home", home).expect(2).err
    assert saved.read_bytes() == before
    project.gee("backup", saved).expect()


def test_a_home_knows_its_backup_though_its_whole_fleet_has_changed(project, saved):
    project.apply(talker("other"), flags=["--prune", "--allow-mass-prune"])
    project.gee("restore", saved).expect()
    project.gee("backup", saved).expect()


def test_an_empty_file_is_replaced_unless_it_is_the_homes(project, saved):
    project.gee("backup", project.write("empty", "")).expect()
    inbox = project.home / "modes/fixer/comms/inbox.jsonl"
    assert "is not a backup" in project.gee("backup", inbox).expect(2).err
    assert inbox.read_bytes() == b""


@pytest.mark.parametrize("command", ["backup ../elsewhere", "tick"])
def test_what_a_killed_backup_left_is_removed(project, model, saved, command):
    def leftovers():
        return [*project.root.glob(".gee-backup-*"), *project.home.glob(".reconciler/backup-*")]

    before = saved.read_bytes()
    subprocess.run([*quick_python(KILLED_WHILE_WRITING), "backup", saved], check=False)
    with locked(project.home, "backup"):  # For all that a tick knows, it is still running.
        tick(project)
    assert len(leftovers()) == 2
    project.gee(*command.split()).expect()
    assert (leftovers(), saved.read_bytes()) == ([], before)
