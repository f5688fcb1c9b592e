"""A damaged revision is left behind by a rollback, and no Gee loses what it has learned."""

import pytest

from reconciler.home.store import Store
from tests.support.project import gee, resource, team


def uids(project):
    return {key: row.uid for key, row in Store(project.home).current().rows.items()}


def truncate(project, number):
    path = project.home / f".reconciler/revisions/{number}.json"
    path.write_bytes(path.read_bytes()[:20])


@pytest.mark.parametrize("target", [(), ("1",)])
def test_a_rollback_undoes_all_that_a_truncated_revision_did(project, target):
    first = gee("ann", mission="Count"), gee("bob"), gee("cy"), team("red", gees=["ann"])
    second = resource("Gee", "anna", {"renamed_from": "ann"}, mission="Twice"), gee("cy"), gee("dee")
    project.apply(*first)
    before = uids(project)
    for name in ("ann", "bob"):
        (project.home / f"modes/{name}/identity.md").write_text(f"What {name} knows")
    project.gee("objective", "create", "Sweep").expect()
    project.apply(*second, flags=["--prune", "--allow-mass-prune"])
    dee = uids(project)["Gee/dee"]
    truncate(project, 2)
    assert "`gee rollback`" in project.gee("status").expect(2).err
    assert [one["id"] for one in project.gee("history", "-o", "json").expect().json] == [1]

    assert "revision 2 is damaged" in project.gee("rollback", *target).expect().err
    assert uids(project) == before
    for name in ("ann", "bob"):
        assert (project.home / f"modes/{name}/identity.md").read_text() == f"What {name} knows"
    project.declare(*first)
    project.gee("diff", "--verbose", "--prune").expect(0)
    project.gee("history", "3").expect()
    project.apply(*first, gee("dee"))
    assert uids(project)["Gee/dee"] == dee


def test_a_damaged_revision_that_changed_no_manifest_is_left_behind_and_dropped(project, monkeypatch):
    monkeypatch.setenv("GEE_HISTORY_LIMIT", "2")
    project.apply(gee("ann", mission="Count"))
    (project.home / "modes/ann/mission.md").write_text("By hand")
    project.apply()
    truncate(project, 2)
    assert project.gee("rollback", "-o", "json").expect().json["revision"] == 3
    assert "could not be dropped" not in project.apply(gee("ann", mission="More")).err
    assert Store(project.home).numbers() == [3, 4]


def test_a_damaged_object_is_left_behind_and_then_stored_again(project):
    project.apply(gee("ann", mission="Count"))
    project.apply(gee("ann", mission="Twice"))
    content = Store(project.home).current().rows["Gee/ann"].content
    (project.home / ".reconciler/objects" / content).write_bytes(b"")
    project.gee("rollback").expect()
    assert (project.home / "modes/ann/mission.md").read_text().strip() == "Count"
    project.apply()
    project.gee("explain", "ann").expect()


def test_with_no_intact_revision_only_a_backup_helps(project):
    project.apply(gee("ann"))
    truncate(project, 1)
    assert "no earlier revision is intact" in project.gee("rollback").expect(2).err


def test_a_purge_frees_the_workspace_which_an_archive_keeps(project):
    project.apply(gee("ann"), gee("bob"))
    work = {key: project.home / ".reconciler/work" / uid for key, uid in uids(project).items()}
    folders = [work["Gee/ann"], work["Gee/ann"].with_suffix(".abandoned"), work["Gee/bob"]]
    for folder in folders:
        (folder / "cache").mkdir(parents=True)
        (folder / "cache/module").write_text("Large")
        (folder / "cache").chmod(0o500)
    project.gee("delete", "gee/ann").expect()
    project.gee("purge", "ann", "--dry-run").expect()
    assert all(folder.exists() for folder in folders)
    project.gee("purge", "ann").expect()
    assert [folder.exists() for folder in folders] == [False, False, True]
