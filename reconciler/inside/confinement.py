"""What the host has the sandbox do to itself, before it runs anything of the Gee's."""

import os
import resource
import socket
import sys
from urllib.parse import urlsplit

# Within a network of the sandbox's own, so it is always free.
PROXY_PORT = 3128


def hand_over_port(channel: int) -> None:
    """Listen on the sandbox's loopback, and give the socket to the host, whose proxy then answers there."""
    with (
        socket.socket(fileno=channel) as host,
        socket.create_server(("127.0.0.1", PROXY_PORT), backlog=1024) as own,
    ):
        socket.send_fds(host, [b"."], [own.fileno()])
    _use_proxy(f"127.0.0.1:{PROXY_PORT}")


def sign_in_to_proxy(login: str) -> None:
    """`srt` has already named the place where the host's proxy answers."""
    _use_proxy(f"{login}@127.0.0.1:{urlsplit(os.environ['HTTPS_PROXY']).port}")


def _use_proxy(address: str) -> None:
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        os.environ[name] = os.environ[name.lower()] = f"http://{address}"


def set_limits(limits: dict[str, int]) -> None:
    """Hard ones, which every command inherits and none can raise."""
    for name, value in limits.items():
        which = getattr(resource, name)
        present = [one for one in resource.getrlimit(which) if one != resource.RLIM_INFINITY]
        resource.setrlimit(which, (min([value, *present]),) * 2)


def peak_memory() -> int:
    """In bytes, of the largest command that has ended."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
