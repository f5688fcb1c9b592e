"""Runtime state, on SQLite and on Postgres."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.resources.specs import Price
from reconciler.runtime.clock import start_of_day
from reconciler.runtime.llm.budget import Account, reserve
from reconciler.runtime.llm.messages import Request, user
from reconciler.runtime.llm.prices import Model
from reconciler.runtime.state import activations, approvals, events, memories, spend, totals
from reconciler.runtime.state.activations import Fenced, Holder
from reconciler.runtime.state.approvals import Question
from reconciler.runtime.state.database import open_database
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.payloads import ChatTurn, Warned
from reconciler.runtime.state.schema import schema_version
from reconciler.runtime.state.spend import Cap, Tokens
from reconciler.runtime.stops import OutOfBudget
from tests.support.postgres import shared_postgres

NOW = datetime(2026, 3, 16, 12, tzinfo=UTC)
HERE = Holder("here")
SOURCE = Source("uid", "fixer", "activation", 1)
POOL = Cap("pool", "team-uid", "Team/dev", 1.0)
# Only output is priced, so the worst case of REQUEST is $0.10.
MODEL = Model("m", "m", 200_000, Price(input=0, output=100))
REQUEST = Request([user("Hello")], max_tokens=1000)


def begin(database, uid="uid", slot=None, holder=HERE):
    about = {"gee_uid": uid, "gee_name": "fixer", "revision": 1, "trigger": "manual"}
    with database.write() as connection:
        return activations.begin(connection, holder, slot=slot, now=NOW, **about)


def hold(database, cap=POOL, lease=None, now=NOW):
    source = SOURCE._replace(activation_id=lease.activation_id) if lease else SOURCE
    with database.write() as connection:
        return reserve(connection, Account(source, (cap,), "UTC", lease=lease), MODEL, REQUEST, "test", now)


def at_once(task, times):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda _: task(), range(times)))


def test_a_gee_has_one_activation_at_a_time_and_one_a_slot(database):
    (lease,) = filter(None, at_once(lambda: begin(database, slot="09:00"), 8))
    assert begin(database, slot="10:00") is None
    with database.write() as connection:
        activations.end(connection, lease.activation_id, "done", "", NOW)
    assert begin(database, slot="09:00") is None
    assert begin(database, slot="10:00")
    assert begin(database, "another", slot="09:00")


def test_saved_state_is_handed_out_once_and_fences_off_the_first_holder(database):
    lease = begin(database)
    with database.write() as connection:
        activations.suspend(connection, lease, "approval", {"said": "\0 \ud800 é"})

    def resume():
        with database.write() as connection:
            return activations.resume(connection, HERE, lease.activation_id)

    ((taken, state),) = filter(None, at_once(resume, 8))
    assert state == {"said": "\0 \ud800 é"}
    with database.read() as connection:
        assert activations.check(connection, taken).status == "running"
        with pytest.raises(Fenced):
            activations.check(connection, lease)


def test_a_lapsed_lease_or_a_dead_process_is_abandoned(database):
    with subprocess.Popen(["true"]) as gone:
        pass
    begin(database, "alive")
    begin(database, "lapsed", holder=Holder("elsewhere", lease_seconds=-1))
    renewed = begin(database, "renewed", holder=Holder("elsewhere", lease_seconds=-1))
    leases = begin(database, "dead"), begin(database, "remote", holder=Holder("elsewhere"))
    with database.write() as connection:
        activations.renew(connection, renewed, Holder("elsewhere"))
        for lease in leases:
            activations.change(connection, lease.activation_id, pid=gone.pid)
        assert {one.gee_uid for one in activations.abandoned(connection, HERE)} == {"lapsed", "dead"}


def test_racing_reservations_never_pass_a_cap(database):
    def attempt():
        try:
            return hold(database).amount
        except OutOfBudget:
            return 0

    assert sorted(at_once(attempt, 24)) == [0] * 14 + [100_000] * 10


def test_max_tokens_is_cut_to_what_is_left_and_settling_frees_the_rest(database):
    cap = POOL._replace(usd=0.15)
    first, second = hold(database, cap), hold(database, cap)
    assert (first.max_tokens, second.max_tokens) == (1000, 500)
    with pytest.raises(OutOfBudget, match=r"the daily pool of Team/dev is \$0.15, of which \$0 is left"):
        hold(database, cap)
    with database.write() as connection:
        spend.settle(connection, first.charge_id, 30_000, Tokens(7, 300))
        spend.forfeit(connection, second.charge_id)
        (total,) = totals.totals(connection, totals.Window(NOW))
    assert (total.calls, total.amount, total.unsettled, total.output_tokens) == (2, 80_000, 50_000, 300)
    assert hold(database, cap).max_tokens == 700
    assert hold(database, cap, now=NOW + timedelta(hours=12)).max_tokens == 1000


def test_a_call_waits_for_a_living_reservation_but_not_for_a_dead_one(database):
    cap, first, second = POOL._replace(usd=0.1), begin(database, "one"), begin(database, "two")
    assert hold(database, cap, first)
    assert hold(database, cap, second) is None
    with database.write() as connection:
        activations.end(connection, first.activation_id, "interrupted", "", NOW)
    with pytest.raises(OutOfBudget):
        hold(database, cap, second)


def test_any_text_is_stored_and_a_failed_transaction_leaves_nothing(database):
    odd = "nul \0, half \ud800, whole \U0001f600"
    stored = "nul \\x00, half \\ud800, whole \U0001f600"
    with pytest.raises(KeyError), database.write() as connection:
        events.record(connection, SOURCE, NOW, Warned(), "lost")
        raise KeyError
    with database.write() as connection:
        events.record(connection, SOURCE, NOW, ChatTurn(odd), odd)
        memories.add(connection, memories.MemoryRow("uid", NOW, "result", odd))
        approval = approvals.request(
            connection, SOURCE, NOW, Question("1", "digest", "Bash", {"a": odd}, odd)
        )
    with database.read() as connection:
        (event,) = events.find(connection)
        assert (event.at, event.summary, event.detail) == (NOW, stored, {"message": odd})
        assert memories.owned_by(connection, ["uid"], 5)[0].text == stored
        assert approvals.get(connection, approval.id).input == {"a": odd}
        assert approvals.get(connection, odd) is None
        assert events.latest_uid(connection, odd) is None


def test_many_processes_may_open_a_new_database_at_once(tmp_path, database_url):
    for opened in at_once(lambda: open_database(tmp_path, database_url), 4):
        with opened.read() as connection:
            assert len(connection.execute(schema_version.select()).all()) == 1
        opened.close()


def test_state_in_another_format_is_refused(tmp_path, database, database_url):
    with database.write() as connection:
        connection.execute(update(schema_version).values(version=99))
    with pytest.raises(GeeError, match="has format 99"):
        open_database(tmp_path, database_url)


@pytest.mark.slow
def test_nothing_is_reserved_while_postgres_is_away_and_nothing_is_lost(tmp_path):
    server = shared_postgres()
    database = open_database(tmp_path, server.database().replace("gee@", "gee:password-canary@"))
    hold(database)
    server.stop()
    try:
        with pytest.raises(DatabaseUnavailable) as failure:
            hold(database)
    finally:
        server.start()
    assert "password-canary" not in str(failure.value)
    with database.read() as connection:
        assert spend.spent(connection, POOL, NOW) == 100_000
    database.close()


def test_a_damaged_file_or_a_wrong_address_is_a_clear_error(tmp_path):
    (tmp_path / ".reconciler").mkdir()
    (tmp_path / ".reconciler" / "runtime.db").write_text("not a database, " * 100)
    with pytest.raises(DatabaseUnavailable, match=r"runtime\.db: file is not a database"):
        open_database(tmp_path)
    for address in ("mysql://gee:password-canary@localhost/gee", "password-canary"):
        with pytest.raises(GeeError, match="not a Postgres address") as failure:
            open_database(tmp_path, address)
        assert "password-canary" not in str(failure.value)


def test_the_budget_day_starts_at_local_midnight_across_a_clock_change():
    noon = datetime(2026, 3, 8, 16, tzinfo=UTC)
    assert start_of_day(noon, "America/New_York") == datetime(2026, 3, 8, 5, tzinfo=UTC)
