"""Carrying bytes both ways without reading them."""

import os
import socket
import ssl
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

CHUNK = 1024 * 1024
TLS_HANDSHAKE = b"\x16"
_LONGEST_HELLO = 64 * 1024


def hang_up(connection: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    """Unlike `close`, this wakes a thread that waits on it."""
    with suppress(OSError):
        socket.socket.shutdown(connection, how)


def _splice(source: socket.socket, sink: socket.socket) -> None:
    """Within the kernel, so that a large download costs this process next to nothing."""
    assert sys.platform == "linux"
    import fcntl

    out, into = os.pipe()
    try:
        with suppress(OSError):
            fcntl.fcntl(into, fcntl.F_SETPIPE_SZ, CHUNK)
        while size := os.splice(source.fileno(), into, CHUNK):
            while size:
                size -= os.splice(out, sink.fileno(), size)
    finally:
        os.close(out)
        os.close(into)


def _copy(source: socket.socket, sink: socket.socket) -> None:
    while data := source.recv(CHUNK):
        sink.sendall(data)


def relay(client: socket.socket, server: socket.socket, opening: Callable[[], bytes]) -> None:
    """Until both sides are done. `opening` reads the client's first bytes, and raises to end the tunnel."""

    def download() -> None:
        try:
            (_splice if sys.platform == "linux" else _copy)(server, client)
            hang_up(client, socket.SHUT_WR)
        except OSError:
            hang_up(client)

    client.settimeout(None)
    server.settimeout(None)
    other_way = threading.Thread(target=download, daemon=True)
    other_way.start()
    how = socket.SHUT_RDWR
    try:
        server.sendall(opening())
        _copy(client, server)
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
