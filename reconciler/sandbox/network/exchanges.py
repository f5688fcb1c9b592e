"""HTTP/1.1 on a socket, and passing one request and its reply along."""

import select
import socket
import ssl
from collections.abc import Iterable
from contextlib import suppress

import h11

from reconciler.sandbox.network.placeholders import Swap
from reconciler.sandbox.network.routes import Unreachable
from reconciler.sandbox.network.tunnels import CHUNK

Headers = list[tuple[bytes, bytes]]
_RECORD = 16 * 1024
# They concern one connection. Without `Upgrade`, no reply can turn into a stream that we cannot read.
_NOT_PASSED_ON = {
    b"connection",
    b"expect",
    b"keep-alive",
    b"proxy-authorization",
    b"proxy-connection",
    b"upgrade",
}


class Peer:
    """One end of a connection. `role` is ours."""

    def __init__(self, connection: socket.socket, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.socket, self.http = connection, h11.Connection(role, max_incomplete_event_size=128 * 1024)
        self.early_reply: h11.Response | None = None
        """A server's reply that came before all of the request had gone."""

    def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(self._all_that_has_come())
        return event

    def _all_that_has_come(self) -> bytes:
        """TLS gives 16 KB at a time, and passing each piece on by itself would be slow."""
        pieces, patience = [self.socket.recv(CHUNK)], self.socket.gettimeout()
        self.socket.settimeout(0)
        with suppress(BlockingIOError, ConnectionError, ssl.SSLWantReadError):
            while len(pieces[-1]) == _RECORD and len(pieces) * _RECORD < CHUNK:
                pieces.append(self.socket.recv(_RECORD))
        self.socket.settimeout(patience)
        return b"".join(pieces)

    def send(self, event: h11.Event) -> None:
        self.socket.sendall(self.http.send(event) or b"")

    @property
    def has_declined(self) -> bool:
        return self.early_reply is not None and self.early_reply.status_code >= 300

    def upload(self, event: h11.Event) -> None:
        """Send part of a body, unless the server declines first: it may then never read the rest."""
        data, patience = memoryview(self.http.send(event) or b""), self.socket.gettimeout()
        poll = select.poll()
        self.socket.settimeout(0)
        try:
            while data and not self.has_declined:
                poll.register(self.socket, select.POLLOUT | (0 if self.early_reply else select.POLLIN))
                if not poll.poll(patience and patience * 1000):
                    raise TimeoutError
                self._look_for_reply()
                with suppress(BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
                    data = data[self.socket.send(data) :]
        except OSError:
            self._look_for_reply()
            if not self.has_declined:
                raise
        finally:
            self.socket.settimeout(patience)

    def _look_for_reply(self) -> None:
        with suppress(BlockingIOError, ssl.SSLWantReadError):
            if self.early_reply is None:
                self.early_reply = receive_reply(self)

    def answer(self, status: int, message: str, headers: Iterable[tuple[bytes, bytes]] = ()) -> None:
        """The message is in the status line too: of a tunnel's refusal, most programs show only that."""
        text = " ".join(message.split()).encode("ascii", errors="replace")
        own = [(b"Content-Type", b"text/plain"), (b"Content-Length", b"%d" % (len(text) + 1))]
        self.send(
            h11.Response(status_code=status, reason=text, headers=[*own, (b"Connection", b"close"), *headers])
        )
        self.socket.sendall(text + b"\n")

    def is_reusable(self) -> bool:
        """If it is, this readies it for the next request."""
        if done := self.http.our_state is self.http.their_state is h11.DONE:
            self.http.start_next_cycle()
            self.early_reply = None
        return done


def _passed_on(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in _NOT_PASSED_ON]


def send_request(
    client: Peer, server: Peer, request: h11.Request, target: bytes, swap: Swap, extra: Headers
) -> None:
    headers = [(name, swap.header(value)) for name, value in _passed_on(request.headers.raw_items())]
    if any(name == b"transfer-encoding" for name, _ in request.headers):  # Both could be read in two ways.
        headers = [header for header in headers if header[0].lower() != b"content-length"]
    try:
        server.send(h11.Request(method=request.method, target=target, headers=[*headers, *extra]))
    except h11.LocalProtocolError:  # Its own message would quote the header.
        raise Unreachable("a header cannot be sent; a credential may hold a line break") from None
    if client.http.they_are_waiting_for_100_continue:
        client.send(h11.InformationalResponse(status_code=100, headers=[]))
    while isinstance(event := client.receive(), h11.Data):
        server.upload(event)
        if server.has_declined:
            return
    server.upload(h11.EndOfMessage())


def receive_reply(server: Peer) -> h11.Response:
    while isinstance(event := server.receive(), h11.InformationalResponse):
        pass
    if not isinstance(event, h11.Response):
        raise ConnectionError("it closed the connection")
    return event


def send_reply(client: Peer, server: Peer, reply: h11.Response, swap: Swap) -> None:
    headers = [(name, swap.hide(value)) for name, value in _passed_on(reply.headers.raw_items())]
    if client.http.their_state is h11.SEND_BODY:
        headers.append((b"Connection", b"close"))
    client.send(h11.Response(status_code=reply.status_code, reason=swap.hide(reply.reason), headers=headers))
    while isinstance(event := server.receive(), h11.Data):
        if data := swap.hide_in_stream(bytes(event.data)):
            client.send(h11.Data(data))
    if rest := swap.rest():
        client.send(h11.Data(rest))
    client.send(h11.EndOfMessage())
