"""A sandbox's own loopback, as the proxy reaches it. `inside/confinement.py` is the other end."""

import os
import socket
import threading

_PATIENCE_SECONDS = 30


class SandboxLoopback:
    """Clients choose the proxy by name, not by port. So where GEE_PRIVATE_HOSTS lists one port of
    `localhost`, the proxy also gets the requests for the Gee's own servers, and must send them back."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel, self._lock = channel, threading.Lock()
        channel.settimeout(_PATIENCE_SECONDS)

    def receive(self) -> socket.socket | None:
        """The next socket that the sandbox hands over."""
        for descriptor in socket.recv_fds(self._channel, 1, 1)[1]:
            try:
                return socket.socket(fileno=descriptor)
            except OSError:
                os.close(descriptor)
        return None

    def connect(self, port: int) -> socket.socket | None:
        """None if nothing in the sandbox listens there."""
        with self._lock:
            try:
                self._channel.sendall(port.to_bytes(2, "big"))
                return self.receive()
            except OSError:
                self.close()  # A late answer would be taken for that to the next request.
                return None

    def close(self) -> None:
        self._channel.close()
