"""A host whose sandbox does not start says why, and spends nothing on a Gee that needs one."""

import os
import re

import pytest

from tests.support.activations import run, worker
from tests.support.model import say
from tests.support.project import REPOSITORY


@pytest.fixture
def refusing(tmp_path, monkeypatch):
    def install(complaint):
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho 'bwrap: {complaint}' >&2; exit 1")
        (tmp_path / "bwrap").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
        monkeypatch.setenv("GEE_SANDBOX", "bubblewrap")

    return install


@pytest.mark.parametrize(
    "complaint",
    ["setting up uid map: Permission denied", "loopback: Failed RTM_NEWADDR: Operation not permitted"],
)
def test_apparmor_is_named_and_a_gee_with_repos_is_held(
    project, model, upstream, refusing, complaint, tmp_path
):
    refusing(complaint)
    project.apply(worker(repos=[upstream.url]))
    for said in (project.gee("run", "fixer").expect(2).err, project.gee("doctor").out):
        assert "AppArmor" in said and "install bubblewrap" not in said
        assert "userns," in (REPOSITORY / re.search(r"contrib/[\w/-]+", said)[0]).read_text()
    assert not model.requests and not model.side_requests

    (tmp_path / "bwrap").unlink()
    model.script(say("Done."))
    assert "problems" not in run(project)


def test_a_container_that_forbids_namespaces_is_not_told_to_install_bubblewrap(project, refusing):
    refusing("No permissions to create new namespace")
    said = project.gee("doctor").out
    assert "user namespaces" in said and "install bubblewrap" not in said
