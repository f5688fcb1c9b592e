"""A database that was migrated has just the schema of one that is new, on SQLite and on Postgres."""

from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import (
    CheckConstraint,
    Column,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    UniqueConstraint,
    inspect,
)

from reconciler.runtime.state.database import all_tables, open_database
from tests.support.stored_homes import format_1_database


def describe(connection):
    """In full: Alembic's comparison passes over some things, such as primary keys and AUTOINCREMENT."""
    inspector, found = inspect(connection), set()
    for kind in (
        "columns",
        "pk_constraint",
        "unique_constraints",
        "indexes",
        "check_constraints",
        "foreign_keys",
    ):
        for (_, table), parts in getattr(inspector, f"get_multi_{kind}")().items():
            for part in parts if isinstance(parts, list) else [parts]:
                options = {key: str(value) for key, value in part.pop("dialect_options", {}).items()}
                found.add(f"{table} {kind} {sorted(part.items())} {options}")
    if connection.dialect.name == "sqlite":
        counting = "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'"
        found.update(f"{name} AUTOINCREMENT" for name in connection.exec_driver_sql(counting).scalars())
    return found


def unmigrated(database, tables):
    """Each way in which the database differs from a new one that has these tables."""
    with database.write() as connection:
        found = [str(one) for one in compare_metadata(MigrationContext.configure(connection), tables)]
        migrated, present = describe(connection), MetaData()
        present.reflect(connection)
        present.drop_all(connection)
        tables.create_all(connection)
        found += sorted(migrated ^ describe(connection))
        connection.rollback()
    return found


@pytest.fixture
def migrated(tmp_path, database_url):
    format_1_database(tmp_path, database_url)
    with closing(open_database(tmp_path, database_url)) as database:
        yield database


def test_every_change_to_a_table_has_its_migration(migrated):
    """If this fails, add the step to the newest module in runtime/state/migrations/."""
    assert unmigrated(migrated, all_tables()) == []


def _widen_key(table):
    table.c.by.primary_key = True
    table.append_constraint(PrimaryKeyConstraint("gee_uid", "by"))


CHANGES = {
    "table": ("extra", lambda t: Table("extra", t["pauses"].metadata, Column("id", Integer))),
    "no table": ("pauses", lambda t: t["pauses"].metadata.remove(t["pauses"])),
    "column": ("pauses", lambda t: t["pauses"].append_column(Column("why", Text))),
    "type": ("pauses", lambda t: setattr(t["pauses"].c.by, "type", Integer())),
    "nullable": ("pauses", lambda t: setattr(t["pauses"].c.by, "nullable", True)),
    "index": ("pauses", lambda t: Index("pauses_by_time", t["pauses"].c.at)),
    "no index": ("charges", lambda t: t["charges"].indexes.clear()),
    "unique": ("pauses", lambda t: t["pauses"].append_constraint(UniqueConstraint("by"))),
    "primary key": ("pauses", lambda t: _widen_key(t["pauses"])),
    "check": ("pauses", lambda t: t["pauses"].append_constraint(CheckConstraint("at > 0"))),
    "foreign key": (
        "pauses",
        lambda t: t["pauses"].append_constraint(ForeignKeyConstraint(["gee_uid"], ["standings.gee_uid"])),
    ),
}


def copy_of_tables():
    copy = MetaData()
    for table in all_tables().tables.values():
        table.to_metadata(copy)
    return copy


def test_a_change_with_no_migration_is_noticed(migrated):
    assert unmigrated(migrated, copy_of_tables()) == []
    for name, (table, change) in CHANGES.items():
        changed = copy_of_tables()
        change(changed.tables)
        found = unmigrated(migrated, changed)
        assert found and all(table in one for one in found), name


@pytest.mark.parametrize("database_url", [None])
def test_a_lost_autoincrement_is_noticed(migrated):
    changed = copy_of_tables()
    changed.tables["events"].dialect_options["sqlite"]["autoincrement"] = False
    assert "events AUTOINCREMENT" in unmigrated(migrated, changed)
