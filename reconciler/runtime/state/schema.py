"""What every table shares: the metadata, the stored version, and portable column types."""

from collections.abc import Collection
from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Dialect,
    Double,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    bindparam,
    true,
)

# Any change to a table, an index or a constraint needs its step in migrations/.
VERSION = 4

metadata = MetaData()

schema_version = Table("schema_version", metadata, Column("version", Integer, nullable=False))

# SQLite only counts up a column that is spelled INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")


class Moment(TypeDecorator[datetime]):
    """An instant, as seconds since the epoch: SQLite has no time zones."""

    impl = Double
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> float | None:
        return None if value is None else value.timestamp()

    def process_result_value(self, value: float | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


class Prose(TypeDecorator[str]):
    """Text from anywhere. Postgres refuses NUL, and both databases refuse a lone surrogate."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def among(column: ColumnElement[str], values: Collection[str] | None) -> ColumnElement[bool]:
    """None stands for every value."""
    if values is None:
        return true()
    assert not isinstance(values, str), "a string would pass for the collection of its letters"
    # Written into the statement, since a fleet can have more Gees than a statement can have parameters.
    return column.in_(bindparam(None, sorted(values), literal_execute=True, expanding=True, type_=Text))
