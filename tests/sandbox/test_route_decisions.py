"""The finer conditions of a route. The resolver is injected, and nothing here opens a connection."""

import socket
from base64 import b64encode
from ipaddress import ip_network
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from reconciler.diagnostics import GeeError
from reconciler.sandbox.network.routes import (
    Refused,
    Route,
    Router,
    Target,
    Unreachable,
    is_public,
    local_networks,
    private_hosts,
    system_resolver,
)

PUBLIC, PRIVATE, WEB = "93.184.215.14", "10.0.0.1", Target("api.example.com", 443)
ALL = {"allows_all": lambda: True}


def router(environ, *addresses, **options):
    def resolve(host):
        if not addresses:
            raise OSError(0, "no such name")
        return list(addresses)

    decisions = []
    made = Router(environ, lambda host: None, lambda *decided: decisions.append(decided), resolve, **options)
    made.decisions = decisions
    return made


@pytest.mark.parametrize(
    ("listed", "options", "address", "port", "allowed"),
    [
        ("", {}, PUBLIC, 80, True),
        ("", {}, PUBLIC, 81, False),
        ("api.example.com:81", {}, PRIVATE, 81, True),
        ("api.example.com:81", ALL, PRIVATE, 443, False),
        ("*", {}, PUBLIC, 81, False),
        ("*", ALL, PRIVATE, 81, True),
        ("*", ALL | {"exposed": True}, PRIVATE, 443, False),
        ("*,api.example.com:443", ALL | {"exposed": True}, PRIVATE, 443, True),
    ],
)
def test_what_opens_a_port_or_a_private_address(listed, options, address, port, allowed):
    made, target = router({"GEE_PRIVATE_HOSTS": listed}, address, **options), WEB._replace(port=port)
    if allowed:
        assert made.route(target, secure=True) == (target, [address], None)
    else:
        with pytest.raises(Refused, match=f"GEE_PRIVATE_HOSTS lacks {target}$"):
            made.route(target, secure=True)


@pytest.mark.parametrize(
    ("address", "public"),
    [
        ("2606:2800::7", True),
        (f"::ffff:{PUBLIC}", True),
        (f"64:ff9b::{PUBLIC}", True),
        ("2002:5db8:d70e::", True),
        ("::ffff:224.0.0.1", False),
        ("168.63.129.16", False),
    ],
)
def test_an_address_inside_another_decides_and_a_clouds_platform_is_private(address, public):
    assert is_public(address) == public


@pytest.mark.parametrize(
    ("own", "netmask", "network"),
    [
        ("93.184.1.7", "255.255.0.0", "93.184.0.0/16"),
        ("93.184.1.7", "255.254.0.0", "93.184.1.7/32"),
        ("2606:2800::7", "ffff:ffff:ffff::", "2606:2800::/48"),
        ("2606:2800::7", "ffff:ffff:fffe::", "2606:2800::7/128"),
    ],
)
def test_the_widest_subnet_that_counts_as_the_machines_own(monkeypatch, own, netmask, network):
    entry = SimpleNamespace(
        family=socket.AF_INET6 if ":" in own else socket.AF_INET, address=own, netmask=netmask
    )
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"eth0": [entry]})
    assert local_networks() == [ip_network(network)]


@pytest.mark.parametrize(
    ("host", "loopback"),
    [
        *((host, True) for host in ("localhost", "app.localhost", "127.8.8.8", "::1", "0.0.0.0")),
        *((host, False) for host in ("notlocalhost", "localhost.example.com", PRIVATE)),
    ],
)
def test_which_hosts_name_the_loopback(host, loopback):
    assert Target(host, 80).names_loopback == loopback


def test_a_route_is_loopback_only_if_each_address_is_and_then_skips_the_hosts_proxy():
    found = ([], ["127.0.0.1", PUBLIC], ["127.0.0.1", "::1"])
    assert [Route(WEB, addresses).is_loopback for addresses in found] == [False, False, True]
    environ = {"https_proxy": "proxy.example.com:3128", "GEE_PRIVATE_HOSTS": str(WEB)}
    assert router(environ, "127.0.0.1").route(WEB, secure=True).through is None
    assert router(environ, PRIVATE).route(WEB, secure=True).through.netloc == "proxy.example.com:3128"


def test_plain_http_has_a_proxy_of_its_own():
    made = router({"HTTP_PROXY": "http://proxy.example.com:1"}, PUBLIC)
    assert made.route(WEB, secure=False).through.port == 1
    assert made.route(WEB, secure=True).through is None


@pytest.mark.parametrize("url", ["http://", "http://proxy.example.com:0", "http://proxy.example.com:x"])
def test_a_proxy_that_cannot_be_read_is_not_gone_round(url):
    made = router({"HTTPS_PROXY": url}, PUBLIC)
    with pytest.raises(Unreachable, match=r"^the host's HTTPS_PROXY is not of the form"):
        made.route(WEB, secure=True)
    assert made.decisions == [(WEB, None)]


@pytest.mark.parametrize(("login", "sent"), [("", None), ("kim@", b"kim:"), ("k%40m:a%3Ab@", b"k@m:a:b")])
def test_the_login_for_the_hosts_proxy(login, sent):
    headers = [(b"Proxy-Authorization", b"Basic " + b64encode(sent))] if sent else []
    assert Route(WEB, [], urlsplit(f"http://{login}proxy.example.com")).proxy_login == headers
    assert Route(WEB, []).proxy_login == []


def test_a_domain_with_no_port_covers_every_port():
    made = router({}, PUBLIC, **ALL)
    assert made.route(WEB._replace(port=22), secure=True, domains=("API.example.com",)).addresses == [PUBLIC]


def test_the_last_five_refusals_are_told_once_each():
    made = router({}, PUBLIC)
    for refusal in (*"abcdeff", None):
        made.record(WEB, refusal)
    assert (made.new_refusals(), made.new_refusals()) == (list("bcdef"), [])


def test_a_name_that_cannot_be_looked_up_says_why():
    with pytest.raises(Unreachable, match=r"^cannot look up api\.example\.com: no such name$"):
        router({}).route(WEB, secure=True)


def test_an_entry_that_is_no_name_and_port_is_refused_without_its_password():
    with pytest.raises(GeeError, match=r"GEE_PRIVATE_HOSTS holds 'a\.example:1', which is not NAME:PORT"):
        private_hosts({"GEE_PRIVATE_HOSTS": "kim:password@a.example:1"})


def test_a_target_may_have_a_default_port_but_no_path():
    assert Target.parse("api.example.com", 443) == Target.parse("api.example.com:443", 80) == WEB
    with pytest.raises(ValueError):
        Target.parse("api.example.com:443/path")


def test_the_systems_resolver_gives_each_address_once(monkeypatch):
    answers = [
        (socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 0)) for address in (PUBLIC, PRIVATE, PUBLIC)
    ]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: answers)
    assert system_resolver(WEB.host) == [PUBLIC, PRIVATE]
