"""A lost database is refused, and `backup` and `restore` are the way back, and the way between databases."""

import io
import os
import tarfile
import threading
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import insert, select

from reconciler import api
from reconciler.daemon.process import DaemonProcess as DaemonLock
from reconciler.runtime.state import database as databases
from reconciler.runtime.state.database import all_tables, open_database
from reconciler.runtime.state.schema import Moment
from tests.support.activations import objective, output_folder, run, talker
from tests.support.daemons import WORKER, beating, daemon_thread, history, states, tick
from tests.support.gitea import eventually
from tests.support.model import call, say
from tests.support.postgres import shared_postgres
from tests.support.stored_homes import thaw

DONE = say("Done.")
DATABASE = ".reconciler/runtime.db"
LOSSES = {
    "removed": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "overwritten": lambda file: file.write_text("not a database, " * 100),
}


@pytest.fixture
def lived_in(project, model):
    """`sleeper` is paused, `fixer` has finished its objective, and there is a memory."""

    def live():
        model.script(call("UpdateObjective", objective="fix-it", status="done"), then=DONE)
        project.apply(beating("sleeper"), talker(autonomous=WORKER), objective(assign={"gees": ["fixer"]}))
        project.gee("pause", "sleeper").expect()
        project.gee("memory", "add", "Kept é 😀").expect()
        assert list(tick(project)) == ["fixer"]
        return seen(project)

    return live


def seen(project, *arguments):
    commands = ("logs",), ("memory", "list"), ("objective", "list")
    shown = [project.gee(*command, "-o", "json", *arguments).expect().json for command in commands]
    return shown, project.gee("usage", "-o", "json", *arguments).expect().json["total_usd"]


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_database_is_refused_until_it_is_restored(project, model, lived_in, loss):
    before = lived_in()
    project.gee("backup", "saved")
    LOSSES[loss](project.home / DATABASE)
    calls = len(model.requests)
    for command in ("tick", "status", "run sleeper", "backup other"):
        assert "gee restore FILE" in project.gee(*command.split()).expect(2).err
    assert "gee restore FILE" in project.gee("doctor").expect(2).out
    project.gee("restore", "saved").expect()
    assert (seen(project), tick(project), len(model.requests)) == (before, {}, calls)


@pytest.mark.parametrize("trace", ["runtime.lock", "work/uid/lock", "comms/outbox.jsonl"])
def test_a_home_of_the_first_release_shows_its_loss_by_what_else_it_holds(project, trace):
    thaw(project, "lived-in-sqlite.json")
    project.write(project.home / ".reconciler" / trace, "")
    assert "has had runtime state" in project.gee("status").expect(2).err
    project.gee("restore", "--empty").expect()
    assert set(states(project).values()) == {"paused"}


def test_a_daemon_stops_at_the_loss_and_goes_on_after_the_restore(project, model, lived_in, caplog):
    lived_in()
    with daemon_thread(project):
        project.gee("backup", "saved")
        (project.home / DATABASE).unlink()
        eventually(lambda: "is missing or empty" in caplog.text, "a complaint", 20)
        assert not (project.home / DATABASE).exists()
        project.gee("restore", "saved").expect()
        project.gee("resume", "sleeper").expect()
        eventually(lambda: [one.status for one in history(project)] == ["done"] * 2, "the sleeper to run", 40)


def test_a_restore_interrupts_what_runs_keeps_spend_and_can_be_undone(project, model, database_url, caplog):
    held = threading.Event()
    model.script(DONE, call("Remember", text="Too late").but(hold=held), then=DONE)
    project.apply(talker())
    with daemon_thread(project):
        saved = api.backup("saved")
        run(project)
        project.gee("memory", "add", "Later").expect()
        project.gee("comms", "send", "fixer", "Hello").expect()
        model.wait_for_requests(2)
        spent = project.gee("usage", "-o", "json").json["total_usd"]
        restored = api.restore(saved.file)
        assert project.gee("usage", "-o", "json").json["total_usd"] == spent > 0
        held.set()
    assert project.gee("memory", "list", "-o", "json").json == [] and "internal error" not in caplog.text
    api.restore(restored.replaced)
    assert "Later" in project.gee("memory", "list").out
    assert [one.status for one in history(project)] == ["done", "interrupted"]


def test_the_state_moves_to_postgres_and_back_only_by_a_restore(project, model, lived_in, monkeypatch):
    before, url = lived_in(), shared_postgres().database()
    project.gee("backup", "saved")
    monkeypatch.setenv("GEE_DATABASE_URL", url)
    for command in ("tick", "status"):
        assert "then `gee restore FILE` with it" in project.gee(command).expect(2).err
    with DaemonLock(project.home, "alpha").claimed():
        assert "a daemon uses SQLite on alpha" in project.gee("restore", "saved").expect(2).err
    project.gee("restore", "saved").expect()
    assert (seen(project), tick(project)) == (before, {})
    assert states(project) == {"fixer": "idle", "sleeper": "paused"}
    run(project)  # New rows get new ids.
    project.gee("memory", "add", "On Postgres").expect()
    before = seen(project)

    project.gee("backup", "saved").expect()
    monkeypatch.setenv("GEE_DATABASE_URL", shared_postgres().database())
    assert "gee restore FILE" in project.gee("tick").expect(2).err
    project.gee("restore", "saved").expect()
    monkeypatch.setenv("GEE_DATABASE_URL", url)
    assert "already holds other state" in project.gee("restore", "saved").expect(2).err
    monkeypatch.delenv("GEE_DATABASE_URL")
    assert "set GEE_DATABASE_URL" in project.gee("tick").expect(2).err
    project.gee("restore", "saved").expect()
    assert (seen(project), tick(project)) == (before, {})


def test_state_that_no_daemon_put_in_postgres_is_not_forgotten_either(project, model, monkeypatch):
    project.apply(beating())
    monkeypatch.setenv("GEE_DATABASE_URL", shared_postgres().database())
    project.gee("pause", "fixer").expect()
    monkeypatch.delenv("GEE_DATABASE_URL")
    assert "set GEE_DATABASE_URL" in project.gee("tick").expect(2).err


def sample(column):
    if isinstance(column.type, Moment):
        return datetime(2026, 3, 16, 12, 0, 0, 123456, UTC)
    if column.name == "spec":  # A restore reads the objectives that are open.
        return {"title": "é", "assign": {"gees": ["fixer"]}}
    kind = getattr(column.type, "impl_instance", column.type).python_type
    samples = {int: 7, float: 0.5, bool: True, str: f"{column.name} é", bytes: b"\0\xff"}
    return samples.get(kind, {"a": [None, "é\0"]})


@pytest.mark.slow
def test_every_column_of_every_table_survives_both_moves(project, monkeypatch):
    def contents(url):
        with closing(open_database(project.home, url)) as database, database.read() as connection:
            return {table.name: connection.execute(select(table)).all() for table in tables}

    project.apply(talker())
    tables = databases.record_tables()
    left_out = set(all_tables().tables) - {table.name for table in tables}
    assert left_out == {"schema_version", "binding", "hosts", "changes"}
    with closing(open_database(project.home)) as database, database.write() as connection:
        for table in tables:
            connection.execute(insert(table).values({column: sample(column) for column in table.columns}))
    before, url = contents(None), shared_postgres().database()
    project.gee("backup", "saved").expect()
    monkeypatch.setenv("GEE_DATABASE_URL", url)
    project.gee("restore", "saved").expect()
    assert contents(url) == before

    # On the way back Postgres cannot be asked, so the restore pauses the fleet and withdraws what is unsent.
    project.gee("backup", "saved").expect()
    monkeypatch.setenv("GEE_DATABASE_URL", "")
    project.gee("restore", "saved").expect()
    after = contents(None)
    changed = {name for name, rows in before.items() if not all(row in after[name] for row in rows)}
    assert changed == {"outbox", "run_requests", "last_memory_id"}


def test_a_new_home_gets_the_files_too(project, lived_in, tmp_path):
    before, new = lived_in(), tmp_path / "new"
    project.write(project.home / "modes/fixer/identity.md", "Learned")
    project.write(project.home / "credentials.json", "canary")
    (output_folder(project) / "link").symlink_to(project.home / "credentials.json")
    os.mkfifo(output_folder(project) / "pipe")
    project.gee("backup", "saved").expect()
    assert (project.root / "saved").stat().st_mode & 0o077 == 0
    with tarfile.open("saved") as archive:
        assert not [name for name in archive.getnames() if "credentials" in name or "/work" in name]
    assert project.gee("restore", "saved", "--home", new, "-o", "json").expect().json["files"]
    project.gee("diff", "--verbose", "--home", new).expect(0)
    assert seen(project, "--home", new) == before
    assert (new / "modes/fixer/identity.md").read_text() == "Learned"
    assert (new / "modes/fixer/output/link").is_symlink()


def test_bad_input_changes_nothing(project, lived_in, tmp_path):
    before = lived_in()
    project.gee("backup", "saved").expect()
    whole = (project.root / "saved").read_bytes()
    project.write("cut", whole[:-5])
    project.write("flipped", whole[:-8] + bytes([whole[-8] ^ 1]) + whole[-7:])
    with tarfile.open("saved") as source, tarfile.open("stray", "w:gz") as stray:
        stray.addfile(label := source.next(), source.extractfile(label))
        stray.addfile(tarfile.TarInfo("modes/../../outside"), io.BytesIO())
    for name in ("cut", "flipped", "stray", "manifests", "manifests/fleet.yaml"):
        for home in (project.home, tmp_path / "new"):
            assert "not a backup" in project.gee("restore", name, "--home", home).expect(2).err
    assert "no file" in project.gee("restore", "absent").expect(2).err
    assert "--empty" in project.gee("restore").expect(2).err
    assert "is not a backup" in project.gee("backup", "manifests/fleet.yaml").expect(2).err
    assert "cannot write the backup" in project.gee("backup", "absent/saved").expect(2).err
    project.gee("apply", "--home", tmp_path / "other").expect()
    assert "another home" in project.gee("restore", "saved", "--home", tmp_path / "other").expect(2).err
    assert seen(project) == before


def test_what_was_spent_after_starting_afresh_stays_spent_too(project, model):
    def spent():
        return project.gee("usage", "-o", "json").json["total_usd"]

    model.script(then=DONE)
    project.apply(talker())
    run(project)
    saved, before = api.backup("saved"), spent()
    for file in (project.home / ".reconciler").glob("runtime.db*"):
        file.unlink()
    project.gee("restore", "--empty").expect()
    run(project)
    since = spent()
    api.restore(saved.file)
    assert spent() == pytest.approx(before + since) and since > 0
