"""An HTTP proxy on the host. Each connection has a thread, and goes only where the router lets it."""

import errno
import hmac
import resource
import secrets
import select
import socket
import ssl
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

import h11

from reconciler.sandbox.network.certificates import CertificateAuthority, host_roots
from reconciler.sandbox.network.exchanges import Peer, receive_reply, send_reply, send_request
from reconciler.sandbox.network.placeholders import Swap
from reconciler.sandbox.network.routes import Refused, Route, Router, Target, Unreachable
from reconciler.sandbox.network.tunnels import (
    CHUNK,
    SSH_GREETING,
    TLS_HANDSHAKE,
    Idleness,
    first_bytes,
    hang_up,
    linger,
    relay,
)

# Each costs the host two threads and up to four files. A further one takes an idle one's place, or waits.
MOST_CONNECTIONS = 1024
IDLE_SECONDS = 2
_FILES_WANTED = 10_240  # The most that macOS grants.
_CONNECT_SECONDS, _FIRST_REQUEST_SECONDS, _SILENT_SECONDS = 30, 30, 600
_CONNECTED = h11.Response(status_code=200, reason=b"Connected", headers=[])
Connection = TypeVar("Connection", bound=socket.socket)


class Entrance(NamedTuple):
    """Who may use one listener, and the sandbox that is behind it."""

    login: str = ""
    is_own_client: Callable[[socket.socket], bool] = lambda connection: False
    """Such a client needs no login. Java sends none."""
    connect_to_own_server: Callable[[int], socket.socket | None] = lambda port: None
    """Reaches a port on the loopback of the sandbox, if something listens there."""


def _connection_limit() -> int:
    """Half of this process's files stay free for other work. The usual soft limit would allow too few."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return MOST_CONNECTIONS
    wanted = _FILES_WANTED if hard == resource.RLIM_INFINITY else min(_FILES_WANTED, hard)
    if soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
    return min(MOST_CONNECTIONS, soft // 8)


class Proxy:
    def __init__(
        self,
        router: Router,
        credentials: Callable[[str], Mapping[str, str]] = lambda host: {},
        domains: tuple[str, ...] = (),
    ) -> None:
        """`credentials` gives, for a host, each placeholder with the value that may be sent there."""
        self.router, self.credentials, self.domains = router, credentials, domains
        self.authority = CertificateAuthority()
        self.private = router.private  # Read now, so that a fault in it keeps the proxy from starting.
        self._open: set[socket.socket] = set()
        self._room = threading.Semaphore(_connection_limit())
        self._sessions: set[_Session] = set()
        self._closed = threading.Event()

    @cached_property
    def roots(self) -> bytes:
        return host_roots(self.router.environ)

    @cached_property
    def client_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cadata=self.roots.decode())

    def listen_on_loopback(self, entrance: Entrance | None = None) -> tuple[int, str]:
        """Returns the port, and the login that keeps the host's other programs from using it."""
        listener = socket.create_server(("127.0.0.1", 0), backlog=MOST_CONNECTIONS)
        login = f"gee:{secrets.token_hex(16)}"
        self.serve(listener, (entrance or Entrance())._replace(login=login))
        return listener.getsockname()[1], login

    def serve(self, listener: socket.socket, entrance: Entrance) -> None:
        """Until this proxy is closed, or the listener is."""
        threading.Thread(target=self._accept, args=(listener, entrance), daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        for connection in list(self._open):
            hang_up(connection)

    @contextmanager
    def owning(self, connection: Connection) -> Iterator[Connection]:
        with connection:
            self._open.add(connection)
            try:
                if self._closed.is_set():
                    raise ConnectionError("the proxy is closed")
                yield connection
            finally:
                self._open.discard(connection)

    def _accept(self, listener: socket.socket, entrance: Entrance) -> None:
        with suppress(OSError), self.owning(listener):
            listener.settimeout(0.5)  # On macOS, nothing else wakes a thread that waits in `accept`.
            while not self._closed.is_set():
                try:
                    client, _ = listener.accept()
                except (TimeoutError, ConnectionAbortedError):
                    continue
                except OSError as error:
                    if error.errno not in (errno.EMFILE, errno.ENFILE):
                        raise
                    self._end_an_idle_session()
                    self._closed.wait(0.1)
                    continue
                self._wait_for_room()
                threading.Thread(target=self._handle, args=(client, entrance), daemon=True).start()

    def _wait_for_room(self) -> None:
        """Clients keep connections open for later, and may wait for a new one before they close any."""
        patience = 0.0
        while not self._room.acquire(timeout=patience) and not self._closed.is_set():
            self._end_an_idle_session()
            patience = 0.1

    def _end_an_idle_session(self) -> None:
        idlest = max(self._sessions.copy(), key=lambda session: session.idleness.seconds, default=None)
        if idlest and idlest.idleness.seconds >= IDLE_SECONDS:
            self._sessions.discard(idlest)
            idlest.end()

    def _handle(self, client: socket.socket, entrance: Entrance) -> None:
        try:
            with suppress(OSError, h11.ProtocolError), ExitStack() as stack:
                stack.enter_context(self.owning(client))
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                client.settimeout(_FIRST_REQUEST_SECONDS)
                session = _Session(self, stack, client, entrance)
                self._sessions.add(session)
                stack.callback(self._sessions.discard, session)
                session.run()
        finally:
            self._room.release()


def _has_ended(connection: socket.socket) -> bool:
    """Between requests, a server has nothing to say but goodbye."""
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


class _Session:
    """One client's connection."""

    def __init__(self, proxy: Proxy, stack: ExitStack, client: socket.socket, entrance: Entrance) -> None:
        self._proxy, self._stack, self._entrance = proxy, stack, entrance
        self._is_admitted = not entrance.login
        self._client = Peer(client, h11.SERVER)
        self._upstream = stack.enter_context(ExitStack())
        self._upstream_socket: socket.socket | None = None
        self._server: tuple[Route, Peer] | None = None
        self.idleness = Idleness()
        self._tunnel: Route | None = None
        """Set for a tunnel whose requests we read."""

    def run(self) -> None:
        try:
            while isinstance(request := self._client.receive(), h11.Request):
                self._client.socket.settimeout(_SILENT_SECONDS)
                self.idleness.asked()
                if not self._serve(request):
                    return
                self.idleness.answered()
        except Refused as refusal:
            self._client.answer(403, f"gee refused this: {refusal}")
        except Unreachable as fault:
            self._client.answer(502, f"gee's proxy: {fault}")
        except (ValueError, h11.RemoteProtocolError):
            self._client.answer(400, "gee's proxy takes CONNECT NAME:PORT, and requests for http:// URLs")
        finally:
            linger(self._client.socket)

    def end(self) -> None:
        """From another thread."""
        hang_up(self._client.socket)
        if self._upstream_socket:
            hang_up(self._upstream_socket)

    def _serve(self, request: h11.Request) -> bool:
        """Whether the connection can take another."""
        if self._tunnel:
            self._forward(request, self._tunnel, request.target)
        elif not self._admits(request):
            self._client.answer(407, "Sign in", [(b"Proxy-Authenticate", b'Basic realm="gee"')])
            return False
        elif request.method == b"CONNECT":
            return self._connect(Target.parse(request.target.decode()))
        else:
            url = urlsplit(request.target.decode())
            if url.scheme != "http":
                raise ValueError(url.scheme)
            target = Target.parse(url.netloc, 80)
            if own := self._own_server(target):
                route = Route(target, [])  # With no address, it gets no credential.
                self._server = route, Peer(own, h11.CLIENT)
            else:
                route = self._route(target, secure=False)
            path = (url.path or "/") + (f"?{url.query}" if url.query else "")
            self._forward(
                request, route, (f"http://{route.target}{path}" if route.through else path).encode()
            )
        return self._client.is_reusable()

    def _admits(self, request: h11.Request) -> bool:
        given = dict(request.headers).get(b"proxy-authorization", b"")
        self._is_admitted = (
            self._is_admitted
            or hmac.compare_digest(given, b"Basic " + b64encode(self._entrance.login.encode()))
            or self._entrance.is_own_client(self._client.socket)
        )
        return self._is_admitted

    def _route(self, target: Target, *, secure: bool) -> Route:
        return self._proxy.router.route(target, secure=secure, domains=self._proxy.domains)

    def _own_server(self, target: Target) -> socket.socket | None:
        """A connection to the Gee's own server, which needs no permission."""
        if not target.names_loopback or target in self._proxy.private:
            return None
        if connection := self._entrance.connect_to_own_server(target.port):
            self._upstream.close()
            self._upstream_socket = self._upstream.enter_context(self._proxy.owning(connection))
            connection.settimeout(_SILENT_SECONDS)
        return connection

    def _refuse(self, target: Target, reason: str) -> Refused:
        self._proxy.router.record(target, reason)
        return Refused(reason)

    def _connect(self, target: Target) -> bool:
        client = self._client
        client.receive()
        if own := self._own_server(target):
            client.send(_CONNECTED)
            relay(
                client.socket,
                own,
                lambda: client.http.trailing_data[0] or client.socket.recv(CHUNK),
                self.idleness,
            )
            return False
        route = self._route(target, secure=True)
        server = None if self._proxy.credentials(target.host) else self._open(route, tunnel=True)
        client.send(_CONNECTED)
        connection = client.socket
        opening = b"" if server else connection.recv(1, socket.MSG_PEEK)
        if opening == SSH_GREETING:  # A forge has one name for its API and for SSH, which takes no header.
            server = self._open(route, tunnel=True)
        if server:
            relay(connection, server, lambda: self._opening(target), self.idleness)
            return False
        # Node sends even plain HTTP through a tunnel.
        if opening == TLS_HANDSHAKE:
            context = self._proxy.authority.server_context(target.host)
            secured = context.wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
            connection = self._stack.enter_context(self._proxy.owning(secured))
            secured.do_handshake()
        self._client, self._tunnel = Peer(connection, h11.SERVER), route
        return True

    def _opening(self, target: Target) -> bytes:
        """Many sites share one address, so the name that TLS asks for must be the tunnel's."""
        data, asked = first_bytes(self._client.socket, self._client.http.trailing_data[0])
        if asked and asked.lower().removesuffix(".") != target.host:
            raise ConnectionError(self._refuse(target, f"a tunnel to {target.host} asked for another host"))
        return data

    def _forward(self, request: h11.Request, route: Route, path: bytes) -> None:
        target, secure = route.target, isinstance(self._client.socket, ssl.SSLSocket)
        named = Target.parse(dict(request.headers).get(b"host", b"").decode(), target.port)
        if named != target or (self._tunnel and not path.startswith(b"/")):
            raise self._refuse(target, f"a request sent to {target.host} named another host")
        # TRACE asks the server to repeat the request.
        swaps = (secure or route.is_loopback) and request.method != b"TRACE"
        swap = Swap(self._proxy.credentials(target.host) if swaps else {})
        server = self._server_for(route, secure)
        try:
            send_request(self._client, server, request, path, swap, [] if self._tunnel else route.proxy_login)
            reply = server.early_reply or receive_reply(server)
        except (OSError, h11.ProtocolError):
            raise Unreachable(f"{target} gave no answer") from None
        send_reply(self._client, server, reply, swap)
        if not server.is_reusable():
            self._server = None

    def _server_for(self, route: Route, secure: bool) -> Peer:
        if self._server and self._server[0] == route and not _has_ended(self._server[1].socket):
            return self._server[1]
        self._upstream.close()
        connection = self._open(route, tunnel=bool(self._tunnel))
        if secure:
            secured = self._proxy.client_context.wrap_socket(
                connection, server_hostname=route.target.host, do_handshake_on_connect=False
            )
            connection = self._upstream.enter_context(self._proxy.owning(secured))
            try:
                secured.do_handshake()
            except OSError as error:
                why = getattr(error, "verify_message", None) or error
                raise Unreachable(f"no secure connection to {route.target}: {why}") from None
        connection.settimeout(_SILENT_SECONDS)
        self._server = route, Peer(connection, h11.CLIENT)
        return self._server[1]

    def _open(self, route: Route, *, tunnel: bool) -> socket.socket:
        through, target = route.through, route.target
        places = [(address, target.port) for address in route.addresses]
        fault: object = None
        for place in [(through.hostname or "", through.port or 80)] if through else places:
            try:
                connection = socket.create_connection(place, _CONNECT_SECONDS)
                self._upstream.enter_context(self._proxy.owning(connection))
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if through and tunnel:
                    _ask_for_tunnel(connection, route)
            except (OSError, h11.ProtocolError) as error:
                fault = getattr(error, "strerror", None) or error
            else:
                self._upstream_socket = connection
                return connection
        way = " through the proxy of the host" if through else ""
        raise Unreachable(f"cannot connect to {target}{way}: {fault}")


def _ask_for_tunnel(connection: socket.socket, route: Route) -> None:
    peer, name = Peer(connection, h11.CLIENT), str(route.target).encode()
    peer.send(h11.Request(method=b"CONNECT", target=name, headers=[(b"Host", name), *route.proxy_login]))
    peer.send(h11.EndOfMessage())
    if (status := receive_reply(peer).status_code) != 200:
        raise ConnectionError(f"it answered {status}")
