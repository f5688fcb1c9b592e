"""Homes as each release stored them, from tests/product/format-N/."""

import json
import sqlite3
from contextlib import closing

import psycopg

from tests.support.project import REPOSITORY

FORMAT_1 = REPOSITORY / "tests" / "product" / "format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")
FORMAT_3 = FORMAT_1.with_name("format-3")
FORMAT_3_REPO = "ssh://git@127.0.0.1/acme/fleet.git"
"""It names no port, so it is on any fake of GitHub. Give git a local repository instead of it."""


def thaw(project, name, fixture=FORMAT_1):
    frozen = json.loads((fixture / name).read_text())
    project.write("manifests/fleet.yaml", frozen["manifests"].encode())
    if "overlay" in frozen:
        project.write("production/fleet.yaml", frozen["overlay"].encode())
    for relative, text in frozen["home"].items():
        path = project.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.mkdir() if text is None else path.write_text(text)


def execute(home, url, script):
    """SQL from outside gee, on the home's SQLite file or on Postgres."""
    if url:
        with psycopg.connect(url) as connection:
            connection.execute(script)
    else:
        (home / ".reconciler").mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(home / ".reconciler" / "runtime.db")) as connection:
            connection.executescript(script)


def query(home, url, statement):
    connection = psycopg.connect(url) if url else sqlite3.connect(home / ".reconciler" / "runtime.db")
    with closing(connection):
        return connection.execute(statement).fetchall()


def thaw_lived_in(project, url, fixture=FORMAT_1):
    """The home and its database, as one run of that release left them on that kind of database."""
    name = "lived-in-postgres" if url else "lived-in-sqlite"
    thaw(project, f"{name}.json", fixture)
    execute(project.home, url, (fixture / f"{name}.sql").read_text())


def format_1_database(home, url):
    """Only the database of that home, bound to no other."""
    name = "lived-in-postgres" if url else "lived-in-sqlite"
    execute(home, url, (FORMAT_1 / f"{name}.sql").read_text() + "DELETE FROM binding;")
