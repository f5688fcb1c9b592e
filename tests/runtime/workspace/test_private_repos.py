import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reconciler.diagnostics import GeeError
from tests.support.gitea import shared_gitea


def test_a_private_repo_is_fetched_and_pushed_and_the_token_is_written_nowhere(bench):
    gitea = shared_gitea()
    repo, bot = gitea.repo({"app.py": "old\n"}), gitea.user("bot")
    spec = {"repos": [repo.url], "autonomous": {"pr_workflow": "draft"}}
    with pytest.raises(GeeError, match="needs GEE_FORGE_URL"), bench.open(**spec):
        pass
    bench.environ |= bot.env
    with bench.open(**spec) as hands:
        hands.sh("echo new >app.py; git commit -qam Renew")
        hands.publish("gee/fixer/renew")
    assert repo.read("app.py", ref="gee/fixer/renew") == "new\n"
    written = b"".join(path.read_bytes() for path in bench.home.rglob("*") if path.is_file())
    assert bot.token.encode() not in written
    assert base64.b64encode(f"x-access-token:{bot.token}".encode()) not in written


def test_the_token_goes_to_the_forge_and_to_no_other_host(bench):
    logins = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        host = f"http://127.0.0.1:{server.server_port}"
        for forge in (host, "https://forge.example.com"):
            answering = threading.Thread(target=server.handle_request, daemon=True)
            answering.start()
            bench.environ |= {"GEE_FORGE_URL": f"{forge}/api/v1", "GEE_FORGE_TOKEN": "canary-token"}
            with pytest.raises(GeeError, match="not found"), bench.open(repos=[f"{host}/acme/app.git"]):
                pass
            answering.join()
    assert [login is not None for login in logins] == [True, False]
