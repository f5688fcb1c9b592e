"""`gee serve` as a real server on loopback: in a process or in a thread, and a real browser for it."""

import os
import re
import socket
import threading
from contextlib import contextmanager

import httpx2
import uvicorn

from reconciler.actor import Actor, Claims
from reconciler.operations.home import Home
from reconciler.server.app import guarded_app
from reconciler.server.context import Console
from reconciler.server.settings import read_settings
from tests.support.daemons import DaemonProcess
from tests.support.gitea import eventually
from tests.support.programs import require

TOKEN = "serve-canary-4c7e19d2b6a0f358"
DESKTOP, PHONE = {"width": 1280, "height": 860}, {"width": 390, "height": 844}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class ServeProcess(DaemonProcess):
    def __init__(self, project, port=0, **env):
        super().__init__(project, "serve", ("serve", "--listen", str(port)), **env)
        self.says("The console is at")
        self.url = re.search(r"is at (\S+)\. ", self.log)[1]
        self.link = next(iter(re.findall(r"\S+token=\S+", self.log)), None)


class Served:
    """In a thread, so that it shares the test's clock, and a test can begin a session for anyone."""

    def __init__(self, console):
        self.console, self.url, self._clients = console, console.settings.url, []

    def client(self, **options):
        address = f"http://127.0.0.1:{self.console.settings.port}"
        self._clients.append(httpx2.Client(base_url=address, trust_env=False, timeout=60, **options))
        return self._clients[-1]

    def with_token(self):
        return self.client(headers={"authorization": f"Bearer {TOKEN}"})

    def signed_in(self, name, *groups):
        """As someone whose `sub` is this name, with their CSRF token."""
        cookie = self.console.sessions.begin(Actor(name, claims=Claims(name, "", frozenset(groups))))
        headers = {"x-csrf-token": self.console.sessions.find(cookie).csrf}
        return self.client(cookies={self.console.settings.cookie("session"): cookie}, headers=headers)

    def close(self):
        for client in self._clients:
            client.close()


@contextmanager
def serving(project, port=0, **env):
    environ = {**os.environ, "GEE_SERVE_TOKEN": TOKEN, **env}
    with socket.create_server(("127.0.0.1", port)) as listener, Home(project.home, environ) as home:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        console = Console(home, read_settings(environ, *listener.getsockname()))
        server = uvicorn.Server(
            uvicorn.Config(guarded_app(console), log_config=None, lifespan="off", ws="none")
        )
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: server.started, "the server to start")
        served = Served(console)
        try:
            yield served
        finally:
            served.close()
            console.stopping = server.should_exit = True
            thread.join(60)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = require("chromium")
    with sync_playwright() as playwright:
        # It may ask no name server, so nothing that a page or the browser itself wants leaves this host.
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=program, args=[only_loopback, "--no-proxy-server"]
        )
        try:
            yield browser
        finally:
            browser.close()
