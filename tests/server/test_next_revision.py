"""A revision that starts from what was read of the one before says what a fresh reading does."""

import asyncio
import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from reconciler.home import contents, transaction
from reconciler.home.applied import load_applied
from reconciler.operations.home import Home
from reconciler.server import read_ahead
from tests.support.activations import fleet, objective
from tests.support.project import gee, resource, team

PROD = {"labels": {"env": "prod"}}
FIRST = {
    "fleet": fleet(access=[{"role": "viewer", "users": ["kim"], "gees": PROD}]),
    "red": team("red", gees=["ann"]),
    "rule": resource("Guardrail", "rule", applies_to=PROD, never_do=["Lie"]),
    "everywhere": resource("Guardrail", "everywhere", applies_to="all", never_do=["Steal"]),
    "sweep": objective("sweep", assign={"teams": ["red"]}),
    "any": objective("any"),
    "ann": gee("ann", metadata=PROD),
    "bob": gee("bob"),
    "cy": gee("cy", replicas=2, metadata=PROD),
}
STEPS = [
    {"ann": gee("ann"), "bob": gee("bob", metadata=PROD, teams=["red"])},
    {"abe": gee("abe", metadata=PROD), "cy": gee("cy", replicas=1, metadata=PROD)},
    {"bob": gee("rob", metadata={"renamed_from": "bob"}, teams=["red"])},
    {"sweep": objective("sweep", assign=PROD), "red": team("red", gees=["abe"])},
    {"rule": resource("Guardrail", "rule", applies_to={"teams": ["red"]}, never_do=["Lie"])},
]


def facts(applied):
    applied.read_all()
    view = applied.stored
    selected = [view.selected(entry.gees) for entry in applied.settings.access]
    kept = list(view.rows.items()), dict(view.units), list(applied.gees.items()), dict(applied.members)
    return kept, selected, view.assignees, applied.structure, applied.objectives


@pytest.fixture
def parsed(monkeypatch):
    subjects, read = [], contents.read_gee
    monkeypatch.setattr(
        contents, "read_gee", lambda data, subject: subjects.append(subject) or read(data, subject)
    )
    return subjects


def test_each_revision_is_as_a_fresh_reading_of_it(project):
    documents = dict(FIRST)
    project.apply(*documents.values())
    known = load_applied(project.home)
    for step in STEPS:
        known.read_all()
        documents |= step
        project.declare(*documents.values())
        project.gee("apply", "--prune").expect()
        known = load_applied(project.home, known)
        assert known.stored.changed and facts(known) == facts(load_applied(project.home)), step


def test_the_server_reads_a_revision_while_it_is_placed_and_shows_it_only_then(project, monkeypatch, parsed):
    for step in ("freeze", "collect", "set_threshold"):
        monkeypatch.setattr(read_ahead.gc, step, lambda *_: None)
    project.apply(*FIRST.values())
    rename, meanwhile = transaction._Completion._rename, []
    with Home(project.home) as home:
        reader = read_ahead.ReadAhead(home)
        reader.look()

        def look_first(completion, source, target):
            if source == transaction.NEXT_CURRENT:
                reader.look()
                meanwhile.append(home.fleet().revision)
            rename(completion, source, target)

        monkeypatch.setattr(transaction._Completion, "_rename", look_first)
        project.apply(*(FIRST | STEPS[0]).values())
        parsed.clear()
        after = facts(home.fleet())
        assert (meanwhile, home.fleet().revision, parsed) == ([1], 2, [])
        assert after == facts(load_applied(project.home))


def test_a_replaced_revision_is_freed_with_no_search_for_cycles(project):
    project.apply(*FIRST.values())
    known = load_applied(project.home)
    facts(known), known.stored.baseline, known.stored.selected("all")
    project.apply(*(FIRST | STEPS[0]).values())
    parts = [
        weakref.ref(part) for part in (known, known.stored, known.stored.contents, known.stored.snapshot)
    ]
    gc.disable()
    try:
        known = load_applied(project.home, known)
        assert [part() for part in parts] == [None] * 4
    finally:
        gc.enable()
    assert facts(known) == facts(load_applied(project.home))


@pytest.mark.parametrize("fails", [False, True])
def test_a_request_counts_until_its_answer_begins(fails):
    idle = []

    async def app(scope, receive, send):
        idle.append(requests.all_answered.is_set())
        if fails:
            raise OSError
        await send({})
        idle.append(requests.all_answered.is_set())

    async def send(message):
        pass

    requests = read_ahead.Requests(app)
    with suppress(OSError, StopIteration):
        requests({}, None, send).send(None)
    assert idle == ([False] if fails else [False, True]) and requests.all_answered.is_set()


def test_reading_ahead_waits_for_pages_but_still_gets_its_turns(project, monkeypatch, parsed):
    for step in ("freeze", "collect", "set_threshold"):
        monkeypatch.setattr(read_ahead.gc, step, lambda *_: None)
    monkeypatch.setattr(read_ahead, "_TURN_SECONDS", 3600)
    project.apply(*FIRST.values())
    parsed.clear()
    busy, waits = threading.Event(), []
    busy.wait = lambda seconds: waits.append(len(parsed))
    with Home(project.home) as home:
        read_ahead.ReadAhead(home, busy).look()
    assert (waits, len(parsed)) == ([0], 4)


def test_one_answer_does_not_hide_a_request_that_still_waits():
    async def app(scope, receive, send):
        await receive()

    async def both():
        slow, quick = asyncio.Event(), asyncio.Event()
        waiting = asyncio.create_task(requests({}, slow.wait, object()))
        await asyncio.sleep(0)
        quick.set()
        await requests({}, quick.wait, object())
        meanwhile = requests.all_answered.is_set()
        slow.set()
        await waiting
        return meanwhile, requests.all_answered.is_set()

    requests = read_ahead.Requests(app)
    with ThreadPoolExecutor(1) as thread:  # A browser test may have left a loop running in this one.
        assert thread.submit(asyncio.run, both()).result() == (False, True)


def test_no_page_keeps_a_replaced_revision_alive(project, served):
    project.apply(*FIRST.values())
    client, home = served.with_token(), served.console.home
    gc.disable()
    try:
        for path in ("/", "/outcomes", "/gees", "/gees/ann/outcomes", "/spend", "/activations"):
            client.get(path).raise_for_status()
        replaced = weakref.ref(home.fleet().stored.contents)
        project.declare(*(FIRST | STEPS[0]).values())
        project.process("apply").expect()
        client.get("/").raise_for_status()
        assert replaced() is None
    finally:
        gc.enable()
