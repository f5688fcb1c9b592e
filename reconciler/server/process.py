"""Running the server until it is told to stop."""

import logging
import socket
import threading
from collections.abc import Callable
from types import FrameType

import uvicorn

from reconciler.diagnostics import GeeError
from reconciler.operations.home import Home
from reconciler.operations.log_output import logging_to
from reconciler.server.app import guarded_app
from reconciler.server.context import Console
from reconciler.server.read_ahead import ReadAhead, Requests
from reconciler.server.settings import Settings, is_loopback, read_settings
from reconciler.server.templating import templates

log = logging.getLogger(__name__)
_SHORTEST_SOUND_TOKEN = 20


class _Server(uvicorn.Server):
    def __init__(self, console: Console) -> None:
        self.requests = Requests(guarded_app(console))
        config = uvicorn.Config(
            self.requests,
            log_config=None,
            access_log=False,  # A sign-in link holds a token.
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        self._console = console

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._console.stopping = True  # Or it would wait for every open stream.
        super().handle_exit(sig, frame)


def serve(home: Home, address: tuple[str, int], announce: Callable[[str, str | None], None]) -> None:
    """`announce` is given the console's address and the link that signs in, once it answers."""
    with _listening(*address) as listener, logging_to(None, also=["uvicorn.error"]):
        console = Console(home, read_settings(home.environ, address[0], listener.getsockname()[1]))
        _warn(console.settings)
        for name in templates.list_templates(["html"]):
            templates.get_template(name)
        server, over = _Server(console), threading.Event()
        reader = ReadAhead(home, server.requests.all_answered)
        reader.look()
        threading.Thread(target=reader.keep_looking, args=(over,), daemon=True).start()
        announce(console.settings.url, console.sign_in_link)
        try:
            server.run([listener])
        finally:
            over.set()


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, UnicodeError, TypeError) as error:
        cause = str(getattr(error, "strerror", "") or "that is no host's name").partition(" (while")[0]
        raise GeeError(f"cannot listen at {host}:{port}: {cause}", "change --listen") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warn(settings: Settings) -> None:
    if not (settings.is_secure or is_loopback(settings.host)):
        log.warning(
            "sign-ins can be read on the network; put an https proxy in front, and set GEE_PUBLIC_URL"
        )
    if 0 < len(settings.token) < _SHORTEST_SOUND_TOKEN:
        log.warning("GEE_SERVE_TOKEN is short enough to guess; make one with `openssl rand -hex 32`")
