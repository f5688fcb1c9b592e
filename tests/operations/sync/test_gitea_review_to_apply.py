"""From `init` to a running change, through a pull request on a real Gitea."""

import pytest

from tests.support.gitea import shared_gitea


@pytest.mark.slow
def test_review_merge_and_sync(project, monkeypatch):
    gitea = shared_gitea()
    repo = gitea.repo()
    for name, value in gitea.user("bot").env.items():
        monkeypatch.setenv(name, value)

    def push(branch):
        commit = project.commit()
        project.git("push", "-q", "origin", f"HEAD:refs/heads/{branch}")
        return commit

    def edit(path, old, new):
        project.write(path, (project.root / path).read_text().replace(old, new))

    def review():
        refs = "--base", "origin/main", "--head", "origin/leave"
        project.gee("diff", *refs, "--comment", number, "--fail-on-widening").expect(3)
        (comment,) = (each for each in repo.comments(number) if each["user"]["login"] == "bot")
        return comment

    def sync(code=0):
        project.gee("sync", repo.url, "--once").expect(code)
        return project.gee("can-i", "analyst", "Bash").code == 0

    def statuses(commit):
        return [(each["context"], each["status"], each["description"]) for each in repo.statuses(commit)]

    project.gee("init").expect(0)
    project.git("remote", "add", "origin", repo.url_with_login)
    push("main")
    assert sync() is False

    edit("manifests/research.yaml", "gees: [analyst]", "gees: []")
    push("leave")
    number = repo.open_pull("leave")
    first = review()
    for expected in (
        "wider",
        "analyst",
        "every tool",
        "left",
        "Team/research",
        "manifests/research.yaml:8",
        "$5",
    ):
        assert expected in first["body"]

    edit("manifests/fleet.yaml", "max_cost_usd_per_day: 5", "max_cost_usd_per_day: 7")
    push("leave")
    second = review()
    assert second["id"] == first["id"] and "$7" in second["body"] and "$7" not in first["body"]
    assert sync() is False

    merged = repo.merge(number)
    assert sync() is True
    assert statuses(merged) == [("gee/sync", "success", "applied")]

    broken = repo.commit({"manifests/analyst.md": None})
    assert sync(code=2) is True
    ((_, state, description),) = statuses(broken)
    assert state == "failure" and description.startswith("manifests/analyst.yaml:9:")

    project.gee("rollback").expect(0)
    assert sync() is False
    assert "waiting for a new commit" in statuses(broken)[-1][2]
    token = gitea.user("bot").token.encode()
    assert not [path for path in project.home.rglob("*") if path.is_file() and token in path.read_bytes()]
