"""Old records go, and nothing that is still needed goes with them."""

from sqlalchemy import func, insert, select

from reconciler.runtime.host import open_host
from reconciler.runtime.state import retention
from reconciler.runtime.state.events import events
from reconciler.runtime.state.schema import metadata
from tests.support.activations import objective, run, talker, trail
from tests.support.daemons import beating, history, status, tick
from tests.support.model import call, say


def rows(project, *tables):
    with open_host(project.home) as host, host.database.read() as connection:
        return [connection.scalar(select(func.count()).select_from(metadata.tables[name])) for name in tables]


def test_old_records_go_and_wake_no_one_again(project, model, clock, monkeypatch, database_url):
    monkeypatch.setenv("GEE_RETENTION_DAYS", "2")
    monkeypatch.setattr(retention, "_BATCH", 2)
    model.script(then=say("Done."))
    project.apply(talker(), beating("yearly", {"heartbeat_interval_seconds": 31_536_000}), objective())
    project.gee("comms", "send", "fixer", "An old message").expect()
    assert len(tick(project)) == 2
    clock.advance(days=2)
    assert tick(project) == {} and all(rows(project, "events", "charges", "pool_charges"))
    clock.advance(minutes=1)
    assert tick(project) == {} and rows(project, "events", "charges", "pool_charges") == [0, 0, 0]
    assert [(one.gee_name, one.result) for one in history(project)] == [("fixer", "")]
    assert status(project, "yearly")["last_result"]["status"] == "done"
    project.gee("comms", "send", "fixer", "A new one").expect()
    tick(project)
    assert "An old message" not in model.requests[-1].opening


def test_an_open_activation_keeps_its_records(project, model, clock, monkeypatch):
    monkeypatch.setenv("GEE_RETENTION_DAYS", "2")
    model.script(call("SendNotification", message="Hello"), then=say("Done."))
    project.apply(beating(level="supervised"))
    tick(project)
    before = trail(project)
    clock.advance(hours=60)
    assert (tick(project), trail(project), rows(project, "approvals")) == ({}, before, [1])
    project.gee("cancel", "fixer").expect()
    tick(project)
    tick(project)
    assert not [entry for entry in trail(project) if entry in before] and rows(project, "approvals") == [0]


def test_no_number_of_later_entries_deletes_a_record_of_today(project, model):
    model.script(call("Remember", text="A fact"), say("Done."))
    project.apply(talker())
    run(project)
    before = trail(project)
    with open_host(project.home) as host, host.database.write() as connection:
        latest = connection.execute(select(events).order_by(events.c.id.desc())).first()._asdict()
        connection.execute(insert(events).values(latest | {"id": 5_000_000}))
    tick(project)
    assert trail(project)[:-1] == before
