"""Connections to the Gee's own servers, for the host's proxy. Data is in base64, and no call waits long."""

import itertools
import socket
from base64 import b64decode, b64encode
from contextlib import suppress

_WAIT_SECONDS = 5
_CHUNK = 256 * 1024
_numbers = itertools.count()
_connections: dict[int, socket.socket] = {}


def connect_to_loopback(port: int) -> int | None:
    """The connection's number, or None if nothing listens there."""
    for address in ("127.0.0.1", "::1"):
        with suppress(OSError):
            connection = socket.create_connection((address, port), _WAIT_SECONDS)
            number = next(_numbers)
            _connections[number] = connection
            return number
    return None


def send_to_loopback(number: int, data: str) -> int:
    """How many bytes the server took."""
    try:
        return _connections[number].send(b64decode(data))
    except TimeoutError:
        return 0


def finish_sending_to_loopback(number: int) -> None:
    _connections[number].shutdown(socket.SHUT_WR)


def receive_from_loopback(number: int) -> str | None:
    """Empty at the end, and None while the server is silent."""
    try:
        return b64encode(_connections[number].recv(_CHUNK)).decode()
    except TimeoutError:
        return None


def close_loopback(number: int) -> None:
    _connections.pop(number).close()
