"""Which work of a home in format 3 counts as a stranger's."""

import json
from contextlib import closing
from datetime import UTC, datetime

import pytest

from reconciler.runtime.state import memories
from reconciler.runtime.state.database import open_database
from tests.support.stored_homes import FORMAT_3, execute, query

# In the fixture: the activation that opened pull request 1, and one whose row is reused as its follow-up.
FIRST, FOLLOW_UP = "72cfea6f6874", "434aa4124651"


@pytest.mark.parametrize(
    ("facts", "exposed"),
    [
        ({}, False),
        ({"by_stranger": True}, True),
        ({"strangers_code": True}, True),
        ({"quotes": [{"author": "kim"}, {"author": "eve (not a collaborator)"}]}, True),
    ],
)
def test_an_events_activation_pull_request_follow_up_and_memories_are_marked(tmp_path, facts, exposed):
    event = {"by_stranger": False, "strangers_code": False, "quotes": [{"author": "kim"}]} | facts
    changes = f"""
        DELETE FROM binding;
        DELETE FROM inbox WHERE id > 1;
        UPDATE inbox SET event = '{json.dumps(event)}';
        INSERT INTO pull_feedback VALUES (99, 1, 'comment', '{{}}', '{FOLLOW_UP}');
    """
    execute(tmp_path, None, (FORMAT_3 / "lived-in-sqlite.sql").read_text() + changes)
    with closing(open_database(tmp_path)) as database, database.write() as connection:
        memories.expire_held(connection, datetime.max.replace(tzinfo=UTC))  # None that the upgrade held.
    marked = [
        query(tmp_path, None, statement)
        for statement in (
            "SELECT id FROM activations WHERE exposed ORDER BY started_at",
            "SELECT id FROM pulls WHERE exposed",
            "SELECT id, activation_id FROM memories WHERE held ORDER BY id",
        )
    ]
    expected = [[(FIRST,), (FOLLOW_UP,)], [(1,)], [(4, FIRST), (5, FOLLOW_UP)]]
    assert marked == (expected if exposed else [[], [], []])
