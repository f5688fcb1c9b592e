"""The ProxyCommand of `ssh` in a sandbox: `ssh_tunnel.py HOST PORT` joins its streams to a tunnel."""

import os
import socket
import sys
import threading
from base64 import b64encode
from contextlib import suppress
from urllib.parse import urlsplit

_CHUNK = 256 * 1024


def _upload(tunnel: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(0, _CHUNK):
            tunnel.sendall(data)
        tunnel.shutdown(socket.SHUT_WR)


def _through_proxy(host: str, port: str) -> socket.socket:
    proxy = urlsplit(os.environ["HTTPS_PROXY"])
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}"]
    if proxy.username:
        login = b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
        lines.append(f"Proxy-Authorization: Basic {login}")
    tunnel = socket.create_connection((proxy.hostname, proxy.port or 80))
    tunnel.sendall("\r\n".join([*lines, "", ""]).encode())
    with tunnel.makefile("rb", buffering=0) as reply:  # A buffer would swallow the server's greeting.
        status = reply.readline().decode().strip().partition(" ")[2]
        if not status.startswith("200"):
            sys.exit(status or "the proxy gave no answer")
        while reply.readline().strip():
            pass
    return tunnel


def main(host: str, port: str) -> None:
    is_own = host in os.environ.get("NO_PROXY", "").split(",")
    try:
        tunnel = socket.create_connection((host, int(port))) if is_own else _through_proxy(host, port)
    except OSError as error:
        sys.exit(f"cannot connect to {host}:{port}: {error.strerror}")
    threading.Thread(target=_upload, args=(tunnel,), daemon=True).start()
    with suppress(OSError):
        while data := tunnel.recv(_CHUNK):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
