"""Two senders that have read the same notice."""

from datetime import timedelta

from reconciler.runtime.state import outbox
from reconciler.runtime.state.events import Source

SOURCE = Source("uid", "fixer", "", 1)


def test_only_one_sender_claims_a_notice_and_it_is_due_again_if_that_one_dies(database, clock):
    until = clock.now() + timedelta(minutes=5)
    with database.write() as connection:
        notice = outbox.add(connection, SOURCE, clock.now(), "hook", {"event": "failure"})
        assert [outbox.claim(connection, notice, until) for _ in range(2)] == [True, False]
        assert (outbox.due(connection, clock.now()), len(outbox.due(connection, until))) == ([], 1)


def test_a_late_sender_does_not_touch_a_newer_notice_with_the_same_id(database, clock):
    with database.write() as connection:
        sent = outbox.add(connection, SOURCE, clock.now(), "hook", {"event": "failure"})
        outbox.remove(connection, sent)
        clock.advance(seconds=1)
        newer = outbox.add(connection, SOURCE, clock.now(), "hook", {"event": "budget"})
        assert not outbox.claim(connection, sent, clock.now())
        outbox.remove(connection, sent)
        assert outbox.due(connection, clock.now()) == [newer]
