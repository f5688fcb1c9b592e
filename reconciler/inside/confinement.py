"""What the host has the sandbox do to itself, before it runs anything of the Gee's."""

import os
import resource
import socket
import sys
import threading
from contextlib import suppress
from urllib.parse import urlsplit

# Within a network of the sandbox's own, so it is always free.
PROXY_PORT = 3128


def hand_over_port(channel: int) -> int:
    """Listen on the sandbox's loopback, and give the socket to the host, whose proxy then answers there."""
    host = socket.socket(fileno=channel)
    with socket.create_server(("127.0.0.1", PROXY_PORT), backlog=4096) as own:
        socket.send_fds(host, [b"."], [own.fileno()])
    threading.Thread(target=_connect_for_proxy, args=(host,), daemon=True).start()
    return PROXY_PORT


def _connect_for_proxy(host: socket.socket) -> None:
    """For each port that the host names, give it a connection to the Gee's own server there, if any."""
    with host, suppress(OSError):
        while port := int.from_bytes(host.recv(2), "big"):
            for address in ("127.0.0.1", "::1"):
                with suppress(OSError), socket.create_connection((address, port), timeout=1) as connection:
                    socket.send_fds(host, [b"."], [connection.fileno()])
                    break
            else:
                host.sendall(b".")


def forwarded_proxy_port() -> int | None:
    """The inner end of a port that the backend forwards to the host's proxy."""
    os.environ.pop("GIT_SSH_COMMAND", None)  # It names the proxy too, but cannot sign in.
    return urlsplit(os.environ["HTTPS_PROXY"]).port


def set_limits(limits: dict[str, int]) -> None:
    """Hard ones, which every command inherits and none can raise."""
    for name, value in limits.items():
        which = getattr(resource, name)
        present = [one for one in resource.getrlimit(which) if one != resource.RLIM_INFINITY]
        resource.setrlimit(which, (min([value, *present]),) * 2)


def peak_memory() -> int:
    """In bytes, of the largest command that has ended."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
