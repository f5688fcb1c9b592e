"""The proxy's handling of HTTP and TLS, with real clients and servers on loopback."""

import os
import socket
import ssl
import threading
from contextlib import ExitStack, suppress

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reconciler.sandbox.network import proxy as proxy_module
from reconciler.sandbox.network.certificates import CertificateAuthority
from reconciler.sandbox.network.placeholders import Swap
from reconciler.sandbox.network.proxy import Entrance, Proxy
from reconciler.sandbox.network.routes import Route, Router
from tests.support.sites import Site

SECRET = "canary-0a1b2c3d4e5f"
AUTHORIZED = {"Authorization": "Bearer stand-in"}


@pytest.fixture
def start():
    with ExitStack() as running:

        def start(secret=SECRET):
            router = Router(dict(os.environ), lambda host: None, lambda *_: None, lambda host: ["127.0.0.1"])
            proxy = Proxy(router, lambda host: {"stand-in": secret} if secret else {})
            running.callback(proxy.close)
            proxy.port, proxy.login = proxy.listen_on_loopback()
            trust = ssl.create_default_context(cadata=(proxy.roots + proxy.authority.certificate).decode())
            url = f"http://{proxy.login}@127.0.0.1:{proxy.port}"
            proxy.client = running.enter_context(httpx2.Client(proxy=url, verify=trust, trust_env=False))
            return proxy

        yield start


@pytest.mark.parametrize("secure", [True, False])
def test_requests_share_a_connection_and_large_bodies_pass_whole(sites, start, secure):
    site, body = sites(secure=secure), os.urandom(3_000_000)
    client = start().client
    for _ in range(3):
        assert client.post(f"{site.url}/echo", content=body, headers=AUTHORIZED).content.endswith(body)
    assert site.seen("authorization") == [f"Bearer {SECRET}"] * 3
    assert site.seen("proxy-authorization") == [None] * 3


def test_over_plain_http_only_loopback_gets_a_credential(sites, start, monkeypatch):
    site = sites(secure=False)
    monkeypatch.setattr(Route, "is_loopback", False)
    start().client.get(f"{site.url}/echo", headers=AUTHORIZED)
    assert site.seen("authorization") == ["Bearer stand-in"]


def test_a_credential_is_not_sent_to_a_server_that_the_host_does_not_trust(
    sites, start, tmp_path, monkeypatch
):
    with Site(tmp_path / "impostor", CertificateAuthority()) as site:
        monkeypatch.setenv("GEE_PRIVATE_HOSTS", site.place)
        reply = start().client.get(f"{site.url}/echo", headers=AUTHORIZED)
    assert (reply.status_code, site.requests) == (502, []) and "no secure connection" in reply.text


def test_a_secret_that_cannot_be_a_header_is_not_quoted(sites, start):
    site = sites()
    reply = start(f"{SECRET}\nmore").client.get(f"{site.url}/echo", headers=AUTHORIZED)
    assert reply.status_code == 502 and "line break" in reply.text and SECRET not in reply.text


def test_a_tunnel_cannot_ask_for_another_site_at_the_same_address(sites, start):
    site = sites()
    proxy = start(secret=None)
    with pytest.raises(httpx2.ConnectError):
        proxy.client.get(f"{site.url}/echo", extensions={"sni_hostname": "other.example.com"})
    assert proxy.router.new_refusals() == ["a tunnel to localhost asked for another host"]
    assert proxy.client.get(f"{site.url}/echo").is_success


def test_the_hosts_other_programs_cannot_use_it(sites, start):
    site = sites(secure=False)
    with httpx2.Client(proxy=f"http://gee:guess@127.0.0.1:{start().port}", trust_env=False) as stranger:
        assert stranger.get(f"{site.url}/echo", headers=AUTHORIZED).status_code == 407
    assert site.requests == []


@pytest.mark.parametrize("secret", [SECRET, None])
@pytest.mark.parametrize("secure", [True, False])
def test_it_goes_through_the_hosts_own_proxy(sites, start, monkeypatch, secure, secret):
    site = sites(secure=secure)
    outer = start(secret=None)
    seen = []
    monkeypatch.setattr(outer.router, "_record", lambda target, _: seen.append(str(target)))
    monkeypatch.setattr(Route, "is_loopback", False)  # Loopback is always reached directly.
    for variable in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(variable, f"http://{outer.login}@127.0.0.1:{outer.port}")
    assert start(secret).client.get(f"{site.url}/echo", headers=AUTHORIZED).is_success
    assert seen == [site.place]
    assert site.seen("authorization") == [f"Bearer {secret if secret and secure else 'stand-in'}"]


@pytest.mark.parametrize(
    "sent",
    [b"\x05\x01\x00\r\n\r\n", b"GET / HTTP/1.1\r\nHost: a\r\n\r\n", b"CONNECT a HTTP/1.1\r\nHost: a\r\n\r\n"],
)
def test_what_is_no_proxy_request_gets_a_400(sites, start, sent):
    proxy, listener = start(), socket.create_server(("127.0.0.1", 0))
    proxy.serve(listener, Entrance())
    with socket.create_connection(listener.getsockname(), 10) as client:
        client.sendall(sent)
        assert client.recv(100).startswith(b"HTTP/1.1 400 ")


def test_connections_past_the_limit_wait_and_closing_ends_them_all(sites, start, monkeypatch):
    monkeypatch.setattr(proxy_module, "MOST_CONNECTIONS", 1)
    monkeypatch.setattr(proxy_module, "IDLE_SECONDS", 3600)
    site = sites(secure=False)
    proxy = start()
    with socket.create_connection(("127.0.0.1", proxy.port)), pytest.raises(httpx2.TimeoutException):
        proxy.client.get(f"{site.url}/echo", timeout=0.3)
    assert proxy.client.get(f"{site.url}/echo", headers={"Connection": "close"}).is_success
    with socket.create_connection(("127.0.0.1", proxy.port), 10) as idle, suppress(ConnectionError):
        proxy.close()
        assert idle.recv(1) == b""


@pytest.mark.parametrize("secret", [SECRET, None])
@pytest.mark.parametrize("secure", [True, False])
def test_at_the_limit_an_idle_connection_makes_way(sites, start, monkeypatch, secure, secret):
    monkeypatch.setattr(proxy_module, "MOST_CONNECTIONS", 1)
    first, second = sites(secure=secure), sites(secure=secure)
    client = start(secret).client
    assert client.get(f"{first.url}/echo").is_success
    assert client.get(f"{second.url}/echo", timeout=60).is_success


@pytest.mark.parametrize("closes", [True, False], ids=["and closes", "and stops reading"])
@pytest.mark.parametrize("secure", [True, False])
def test_an_answer_that_comes_before_an_upload_ends_is_passed_on(sites, start, monkeypatch, secure, closes):
    site, done = sites(secure=secure), threading.Event()

    def decline(handler):
        handler.send_error(413)
        if not closes:
            done.wait()

    monkeypatch.setattr(site.RequestHandlerClass.func, "do_PUT", decline, raising=False)
    try:
        assert start().client.put(site.url, content=bytes(50_000_000), timeout=60).status_code == 413
    finally:
        done.set()


def test_a_refusal_reaches_a_client_that_is_still_uploading(sites, start, monkeypatch):
    site = sites(secure=False)
    monkeypatch.delenv("GEE_PRIVATE_HOSTS")
    reply = start().client.post(site.url, content=bytes(50_000_000), timeout=60)
    assert reply.status_code == 403 and site.requests == []


@given(st.lists(st.sampled_from([SECRET, SECRET[:9], "c", "text"])), st.integers(1, 30))
def test_an_echoed_secret_is_hidden_wherever_the_chunks_end(parts, size):
    body, swap = "".join(parts).encode(), Swap({"stand-in": SECRET})
    passed = b"".join(swap.hide_in_stream(body[at : at + size]) for at in range(0, len(body), size))
    assert passed + swap.rest() == body.replace(SECRET.encode(), b"*" * len(SECRET))
