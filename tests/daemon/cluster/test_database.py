"""The connection to Postgres: its address, its settings, and a server that does not answer."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from reconciler.runtime.activation.execution import execute
from reconciler.runtime.host import open_host
from reconciler.runtime.state.database import open_database
from reconciler.runtime.workspace.workspace import Workspace
from tests.support.activations import admitted, objective, output_folder, talker, worker
from tests.support.gitea import eventually
from tests.support.model import call


@pytest.mark.parametrize(
    "address",
    ["gee:one@canary@/fleet?host={}", "gee:one@canary/x@/fleet?host={}", "gee@/fleet?host={}&port=canary"],
)
def test_an_address_that_is_misread_is_refused_and_not_repeated(project, monkeypatch, address):
    project.apply(talker())
    monkeypatch.setenv("GEE_DATABASE_URL", f"postgresql://{address.format(project.root)}")
    said = project.gee("status").expect(2).err
    assert "not a Postgres address" in said and "canary" not in said


@pytest.mark.usefixtures("postgres")
def test_options_in_the_address_count_but_cannot_weaken_the_write_lock(tmp_path):
    given = (
        "work_mem=7MB",
        "default_transaction_isolation=serializable",
        "idle_in_transaction_session_timeout=0",
    )
    url = os.environ["GEE_DATABASE_URL"] + "&options=" + "+".join(f"-c{one}" for one in given)
    with closing(open_database(tmp_path, url)) as database, database.write() as connection:
        names = "work_mem", "transaction_isolation", "idle_in_transaction_session_timeout"
        found = [connection.exec_driver_sql(f"SHOW {name}").scalar() for name in names]
    assert found == ["7MB", "read committed", "10s"]


def test_without_the_driver_the_extra_is_named(project, monkeypatch):
    project.apply(talker())
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.setenv("GEE_DATABASE_URL", f"postgresql://gee@/fleet?host={project.root}")
    assert "the extra `cluster`" in project.gee("status").expect(2).err


@pytest.mark.usefixtures("postgres", "sandbox")
def test_a_command_is_killed_while_the_renewal_of_its_lease_hangs(project, model, monkeypatch):
    project.apply(worker(), objective())
    model.script(call("Bash", command="touch begun; sleep 100"))
    closed, close = [], Workspace.close
    monkeypatch.setattr(Workspace, "close", lambda self: closed.append(close(self)))
    with open_host(project.home) as host, ThreadPoolExecutor() as threads:
        host.holder = host.holder._replace(lease_seconds=2)
        outcome = threads.submit(execute, host, admitted(host))
        eventually((output_folder(project) / "begun").exists, "the command to begin")
        with host.database.write() as connection:
            # This session is to outlast the wait, and the renewal's 30 seconds are not to run out.
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            eventually(lambda: closed, "the sandbox to be closed", 25)
        assert "its lease could not be renewed" in outcome.result(timeout=60).reason
