"""`sync` as a service: its loop, its notifications and its systemd unit."""

import shlex
import subprocess
from configparser import ConfigParser

from tests.support.activations import Webhook
from tests.support.gitea import eventually
from tests.support.project import GEE, REPOSITORY, resource


def test_a_repair_of_drift_is_notified_and_nothing_else_is(origin, project, monkeypatch):
    fleet = resource("Fleet", "acme", notify=[{"url": {"secret": "chat"}, "events": ["drift"]}])
    with Webhook() as webhook:
        monkeypatch.setenv("GEE_SECRET_CHAT", webhook.url)
        origin.push("Good", fleet)
        origin.sync()
        origin.mission.write_text("Edited by hand.")
        origin.sync()
        origin.sync()
        (post,) = webhook.posts
        assert (post["event"], post["revision"]) == ("drift", "2") and "Gee/analyst" in post["text"]

        webhook.status = 500
        origin.mission.unlink()
        err = project.gee("sync", ".", "--once").expect(0).err
    assert "the drift was not reported" in err and webhook.url not in err


def test_the_units_command_outlives_a_bad_commit_and_stops_on_sigterm(origin, project, tmp_path):
    unit = ConfigParser()
    unit.read(REPOSITORY / "contrib/systemd/gee-sync.service")
    command = (
        unit["Service"]["ExecStart"].replace("${SYNC_URL}", ".").replace("$SYNC_OPTIONS", "--interval 1")
    )
    project.write("manifests/fleet.yaml", "kind: [")
    bad = project.commit()
    log = tmp_path / "log"
    with log.open("w") as stream:
        service = subprocess.Popen([*GEE, *shlex.split(command)[1:]], stdout=stream, stderr=stream)
    try:
        eventually(lambda: f"{bad[:12]}: not applied" in log.read_text(), "the bad commit's report")
        origin.push("Mended")
        eventually(lambda: "in sync" in log.read_text(), "the next commit's report")
    finally:
        service.terminate()
        code = service.wait(60)
    assert (code, origin.running(), log.read_text().count("not applied")) == (0, "Mended", 1)
