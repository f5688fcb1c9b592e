"""What the host has the sandbox do to itself, before it runs anything of the Gee's."""

import os
import resource
import socket
import sys
from urllib.parse import urlsplit

# Within a network of the sandbox's own, so it is always free.
PROXY_PORT = 3128


def hand_over_port(channel: int) -> int:
    """Listen on the sandbox's loopback, and give the socket to the host, whose proxy then answers there."""
    with (
        socket.socket(fileno=channel) as host,
        socket.create_server(("127.0.0.1", PROXY_PORT), backlog=4096) as own,
    ):
        socket.send_fds(host, [b"."], [own.fileno()])
    return PROXY_PORT


def forwarded_proxy_port() -> int | None:
    """The inner end of a port that the backend forwards to the host's proxy."""
    os.environ.pop("GIT_SSH_COMMAND", None)  # It names the proxy too, but cannot sign in.
    return urlsplit(os.environ["HTTPS_PROXY"]).port


def set_limits(limits: dict[str, int]) -> None:
    """Hard ones, which every command inherits and none can raise."""
    for name, value in limits.items():
        which = getattr(resource, name)
        present = [limit for limit in resource.getrlimit(which) if limit != resource.RLIM_INFINITY]
        resource.setrlimit(which, (min([value, *present]),) * 2)


def peak_memory() -> int:
    """In bytes, of the largest command that has ended."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
