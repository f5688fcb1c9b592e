"""Carrying bytes both ways without reading them."""

import os
import socket
import ssl
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

CHUNK = 1024 * 1024
TLS_HANDSHAKE = b"\x16"
SSH_GREETING = b"S"
_LONGEST_HELLO = 64 * 1024
_LINGER_SECONDS = 2


class Idleness:
    """For how long a connection has been kept open with no answer due."""

    def __init__(self) -> None:
        self._since: float | None = time.monotonic()

    def asked(self) -> None:
        self._since = None

    def answered(self) -> None:
        self._since = time.monotonic()

    @property
    def seconds(self) -> float:
        since = self._since
        return 0 if since is None else time.monotonic() - since


def hang_up(connection: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    """Unlike `close`, this wakes a thread that waits on it."""
    with suppress(OSError):
        socket.socket.shutdown(connection, how)


def linger(connection: socket.socket) -> None:
    """Discard the rest of an upload. Closing on it would reset the connection, and lose our answer."""
    hang_up(connection, socket.SHUT_WR)
    with suppress(OSError):
        connection.settimeout(_LINGER_SECONDS)
        while socket.socket.recv(connection, CHUNK):
            pass


def _splice(source: socket.socket, sink: socket.socket, moved: Callable[[], None]) -> None:
    """Within the kernel, so that a large download costs this process next to nothing."""
    assert sys.platform == "linux"
    import fcntl

    out, into = os.pipe()
    try:
        with suppress(OSError):
            fcntl.fcntl(into, fcntl.F_SETPIPE_SZ, CHUNK)
        while size := os.splice(source.fileno(), into, CHUNK):
            moved()
            while size:
                size -= os.splice(out, sink.fileno(), size)
    finally:
        os.close(out)
        os.close(into)


def _download(server: socket.socket, client: socket.socket, moved: Callable[[], None]) -> None:
    """Only a large one is spliced, since an account has little memory for pipes."""
    size = 0
    while data := server.recv(CHUNK):
        moved()
        client.sendall(data)
        size += len(data)
        if size > CHUNK and sys.platform == "linux":
            _splice(server, client, moved)
            return


def relay(
    client: socket.socket, server: socket.socket, opening: Callable[[], bytes], idleness: Idleness
) -> None:
    """Until both sides are done. `opening` reads the client's first bytes, and raises to end the tunnel."""

    def download() -> None:
        try:
            _download(server, client, idleness.answered)
            hang_up(client, socket.SHUT_WR)
        except OSError:
            hang_up(client)

    client.settimeout(None)
    server.settimeout(None)
    other_way = threading.Thread(target=download, daemon=True)
    idleness.answered()
    other_way.start()
    how = socket.SHUT_RDWR
    try:
        data = opening()
        while data:
            idleness.asked()
            server.sendall(data)
            data = client.recv(CHUNK)
        how = socket.SHUT_WR
    finally:
        hang_up(server, how)
        other_way.join()


def first_bytes(client: socket.socket, data: bytes = b"") -> tuple[bytes, str | None]:
    """What the client opens with and, if that is TLS, the server that it asks for."""
    data = data or client.recv(_LONGEST_HELLO)
    if not data.startswith(TLS_HANDSHAKE):
        return data, None
    asked: list[str | None] = []
    # OpenSSL parses the hello. With no certificate it then gives up, and what it would answer goes nowhere.
    context, arriving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.MemoryBIO()
    context.sni_callback = lambda _, name, __: asked.append(name)
    reader, more = context.wrap_bio(arriving, ssl.MemoryBIO(), server_side=True), data
    while more and len(data) <= _LONGEST_HELLO:
        arriving.write(more)
        try:
            reader.do_handshake()
        except ssl.SSLWantReadError:
            if not asked:
                data += (more := client.recv(_LONGEST_HELLO))
                continue
        except ssl.SSLError:
            pass
        break
    if not asked:
        raise ConnectionError("the TLS hello cannot be read")
    return data, asked[0]
