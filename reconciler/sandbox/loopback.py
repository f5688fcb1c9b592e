"""A sandbox's own loopback, as the proxy reaches it. `inside/loopback.py` is the other end.

Clients choose the proxy by name, not by port. So where GEE_PRIVATE_HOSTS lists one port of `localhost`, the
proxy also gets the requests for the Gee's own servers, and must send them back. The bytes travel as calls
to the sandbox, which is the one way in that every backend has.
"""

import socket
import threading
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from reconciler.sandbox.base import SandboxError
from reconciler.sandbox.network.tunnels import hang_up

_CHUNK = 256 * 1024
# The Gee can shape the answers.
_FAULTS = (SandboxError, OSError, TypeError, ValueError)


def connect_to_own_server(call: Callable[..., Any], port: int) -> socket.socket | None:
    """None if nothing in the sandbox listens there."""
    try:
        number = call("connect_to_loopback", port=port)
    except SandboxError:
        return None
    if number is None:
        return None
    for_the_proxy, relayed = socket.socketpair()
    threading.Thread(target=_relay, args=(call, number, relayed), daemon=True).start()
    return for_the_proxy


def _relay(call: Callable[..., Any], number: int, client: socket.socket) -> None:
    upload = threading.Thread(target=_upload, args=(call, number, client), daemon=True)
    with client:
        upload.start()
        with suppress(*_FAULTS):
            while (data := call("receive_from_loopback", number=number)) != "":
                # After a silence this sends nothing, which still fails if the client has gone.
                client.sendall(b64decode(data or ""))
        hang_up(client, socket.SHUT_WR)
        upload.join()
    with suppress(SandboxError):
        call("close_loopback", number=number)


def _upload(call: Callable[..., Any], number: int, client: socket.socket) -> None:
    try:
        while data := client.recv(_CHUNK):
            while data:
                data = data[call("send_to_loopback", number=number, data=b64encode(data).decode()) :]
        call("finish_sending_to_loopback", number=number)
    except _FAULTS:
        hang_up(client, socket.SHUT_RD)
