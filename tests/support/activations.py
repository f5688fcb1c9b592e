"""What tests of running Gees share: a Gee to start from, a movable clock, and a webhook."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from reconciler.runtime.activation.admission import admit
from reconciler.runtime.context.wake import Wake
from tests.support.project import gee, resource


def worker(name="fixer", /, level="autonomous", autonomous=None, **spec):
    return gee(name, autonomous={"level": level, **(autonomous or {})}, **spec)


def talker(name="fixer", /, **spec):
    """A Gee that starts sooner: the host refuses `unconfined`, so it gets no sandbox and no file tools."""
    return worker(name, runtime={"sandbox": "unconfined"}, **spec)


def objective(name="fix-it", /, **spec):
    return resource("Objective", name, **{"title": "Fix it", "assign": "all", **spec})


def fleet(**spec):
    return resource("Fleet", "main", **spec)


def run(project, *arguments, name="fixer", code=0):
    """One activation, as `gee run -o json` reports it."""
    return project.gee("run", name, "-o", "json", *arguments).expect(code).json


def admitted(host, name="fixer", **options):
    applied = host.fleet()
    return admit(host, applied, applied.gee(name), Wake(), **options)


def trail(project, kind=None):
    entries = project.gee("logs", "-o", "json").expect().json
    return [entry for entry in entries if kind in (None, entry["kind"])]


def verdicts(project):
    return [entry["verdict"] for entry in trail(project, "call")]


def output_folder(project, name="fixer"):
    return project.home / "modes" / name / "output"


class MovableClock:
    """It stands still until it is moved, and sleeping moves it."""

    def __init__(self):
        self.moment = datetime(2026, 3, 16, 12, tzinfo=UTC)
        self.slept = 0.0

    def now(self):
        return self.moment

    def advance(self, **span):
        self.moment += timedelta(**span)

    def sleep(self, seconds):
        self.slept += seconds
        self.advance(seconds=seconds)


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Receiver)
        self.posts, self.status = [], 200
        self.of_withheld_tools = []
        """Every `talker` has that problem, so its notice is taken and kept apart."""
        self.url = f"http://127.0.0.1:{self.server_port}/hook-canary-7d1e"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Receiver(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        post = json.loads(self.rfile.read(int(self.headers["content-length"])))
        is_failure = isinstance(post, dict) and post.get("event") == "failure"
        is_apart = is_failure and "Git tools are withheld" in post["text"]
        (self.server.of_withheld_tools if is_apart else self.server.posts).append(post)
        if self.server.status is None and not is_apart:  # It hangs up.
            return
        self.send_response(200 if is_apart else self.server.status)
        self.send_header("retry-after", "0")
        self.end_headers()
