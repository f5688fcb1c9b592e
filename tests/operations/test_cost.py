"""What a command reads follows the work that is open, and not the home's history."""

import json

from reconciler.cli import output as printing
from reconciler.runtime.host import open_host
from reconciler.runtime.state import events, objectives
from reconciler.runtime.state.payloads import Warned
from tests.support.activations import talker
from tests.support.daemons import tick
from tests.support.model import say


def made(monkeypatch, record):
    """Gains an entry for each row that is read as such a record."""
    rows, make = [], record.__init__
    monkeypatch.setattr(record, "__init__", lambda *given, **named: rows.append(make(*given, **named)))
    return rows


def test_a_tick_reads_no_finished_objective(project, model, monkeypatch):
    model.script(then=say("Done."))
    project.apply(talker())
    everyone = {"all": True, "gees": [], "teams": [], "endeavors": []}
    with open_host(project.home) as host, host.database.write() as connection:
        for uid in map(str, range(600)):
            objectives.put_created(connection, objectives.Created(uid, f"o{uid}", {"title": "Old"}, everyone))
            objectives.put_progress(connection, objectives.Progress(uid, "done"))
    project.gee("objective", "create", "New", "--assign", "all").expect()
    created, progress = made(monkeypatch, objectives.Created), made(monkeypatch, objectives.Progress)
    assert tick(project) == {"fixer": "objective"}
    assert len(created) < 100 and len(progress) < 100


def test_logs_print_as_they_read(project, monkeypatch):
    project.apply(talker())
    assert project.gee("logs", "-o", "json").expect().out == "[]\n"
    with open_host(project.home) as host, host.database.write() as connection:
        for number in range(1200):
            source = events.Source("uid", "fixer", "", 1)
            events.record(connection, source, host.clock.now(), Warned(), f"{number}")
    assert [one["summary"] for one in project.gee("logs", "--tail", 700, "-o", "json").json] == [
        str(number) for number in range(500, 1200)
    ]
    read, read_by_then = made(monkeypatch, events.TrailEvent), []
    write = printing._write
    monkeypatch.setattr(printing, "_write", lambda *given: (read_by_then.append(len(read)), write(*given)))
    for output in ("text", "json"):
        read.clear()
        read_by_then.clear()
        shown = project.gee("logs", "--since", "1h", "-o", output).expect()
        assert read_by_then[0] <= 500 and len(read) == 1200
    assert len(shown.json) == 1200 and shown.out == json.dumps(shown.json, indent=2) + "\n"
