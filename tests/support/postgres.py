"""A real Postgres server, shared by the tests of one process. Each test takes a database of its own."""

import atexit
import os
import pwd
import shutil
import stat
import subprocess
import tempfile
from functools import cache
from itertools import count
from pathlib import Path

import psycopg

from tests.support.gitea import eventually
from tests.support.programs import require

# The server ends when its standard input closes, so even a killed test run leaves none behind.
SUPERVISOR = '"$@" & read -r _; kill -QUIT $!; wait'


def _programs():
    """Debian keeps the server's programs off PATH."""
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return (packaged[-1] if packaged else Path(require("initdb")).resolve()).parent


class Postgres:
    """It listens only on a socket in its own folder."""

    def __init__(self):
        self._bin = _programs()
        self._folder = tempfile.mkdtemp(prefix="postgres-", dir="/tmp")
        self._as = {"cwd": self._folder, "env": {"PATH": os.environ["PATH"], "LC_ALL": "C"}}
        self._disguise = []
        # Postgres refuses to run as root. Where only root can reach it, it is root under another number.
        if os.geteuid() == 0 and not all(
            folder.stat().st_mode & stat.S_IXOTH for folder in self._bin.parents
        ):
            self._disguise = [require("unshare"), "--user", "--map-user=65534", "--map-group=65534"]
        elif os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, -1)
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self._numbers = count(1)
        initdb = [self._bin / "initdb", "-D", "data", "-U", "gee", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([*self._disguise, *initdb], check=True, capture_output=True, **self._as)
        self.start()

    def start(self):
        server = [self._bin / "postgres", "-D", "data", "-F", "-h", "", "-k", self._folder, "-p", "5432"]
        with open(f"{self._folder}/log.txt", "a") as log:
            self._server = subprocess.Popen(
                ["sh", "-c", SUPERVISOR, "sh", *self._disguise, *server],
                stdin=subprocess.PIPE,
                stderr=log,
                **self._as,
            )
        eventually(self._is_up, f"Postgres to start; see {self._folder}/log.txt")

    def stop(self):
        """As abruptly as a crash. `start` brings the data back."""
        if self._server.poll() is None:
            self._server.communicate()

    def close(self):
        self.stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def url(self, database="postgres", user="gee"):
        return f"postgresql://{user}@/{database}?host={self._folder}&port=5432"

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def database(self):
        """The address of a new, empty database, for GEE_DATABASE_URL."""
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _is_up(self):
        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True


@cache
def shared_postgres():
    server = Postgres()
    atexit.register(server.close)
    return server
