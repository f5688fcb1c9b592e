"""Statements that are built once. Building one costs SQLAlchemy several times as much as running it."""

from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, CursorResult, Executable, Text, bindparam, true

Among = Callable[[ColumnElement[str]], ColumnElement[bool]]
Rows = CursorResult[*tuple[Any, ...]]

_built: dict[object, Executable] = {}


def run(connection: Connection, build: Callable[[], Executable], values: Any = None) -> Rows:
    """`build` is called the first time only, so all that varies must be a `bindparam` or be in `values`."""
    return connection.execute(_once(build), values)


def run_among(
    connection: Connection, build: Callable[[Among], Executable], only: Collection[str] | None, **values: Any
) -> Rows:
    """`build` is given a condition that holds a column to `only`. None stands for every value."""
    if only is None:
        return connection.execute(_once(build, _any), values)
    assert not isinstance(only, str), "a string would pass for the collection of its letters"
    if len(only) == 1:
        return connection.execute(_once(build, _one), values | {"only": next(iter(only))})
    return connection.execute(_once(build, _several), values | {"only": sorted(only)})


def _once(build: Callable[..., Executable], *arguments: Among) -> Executable:
    if (key := (build.__module__, build.__code__, *arguments)) not in _built:
        assert not build.__closure__, "it would keep the values of its first call"
        _built[key] = build(*arguments)
    return _built[key]


def _any(column: ColumnElement[str]) -> ColumnElement[bool]:
    return true()


def _one(column: ColumnElement[str]) -> ColumnElement[bool]:
    return column == bindparam("only", type_=Text)


def _several(column: ColumnElement[str]) -> ColumnElement[bool]:
    return column.in_(bindparam("only", literal_execute=True, expanding=True, type_=Text))
