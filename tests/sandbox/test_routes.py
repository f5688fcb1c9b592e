"""Where the proxy would connect. The resolver is injected, and nothing here opens a connection."""

import socket
from types import SimpleNamespace

import psutil
import pytest

from reconciler.sandbox.network.routes import Refused, Router, Target, Unreachable

PUBLIC, WEB = "93.184.215.14", Target("api.example.com", 443)


def router(*addresses, denial=None, allows_all=False, **environ):
    def resolve(host):
        made.lookups.append(host)
        if not addresses:
            raise OSError(0, "no such name")
        return list(addresses)

    made = Router(
        environ,
        lambda host: denial,
        lambda *decision: made.decisions.append(decision),
        resolve,
        lambda: allows_all,
    )
    made.lookups, made.decisions = [], []
    return made


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.8.8.8", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.0.1"),
        *("100.64.0.1", "198.18.0.1", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fe80::1%eth0"),
        *("fd00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_a_private_address_is_refused_whatever_its_name(address):
    with pytest.raises(Refused, match="has a private address"):
        router(address).route(WEB, secure=True)
    with pytest.raises(Refused, match="GEE_PRIVATE_HOSTS lacks api"):
        router(address, allows_all=True).route(WEB._replace(port=8080), secure=True)
    with pytest.raises(Refused, match="has a private address"):
        router(address, GEE_PRIVATE_HOSTS="*").route(WEB, secure=True)
    assert router(address, allows_all=True, GEE_PRIVATE_HOSTS="*").route(WEB, secure=True).addresses == [
        address
    ]
    assert router(address, PUBLIC).route(WEB, secure=True).addresses == [PUBLIC]
    assert router(address, GEE_PRIVATE_HOSTS="API.example.com:443").route(WEB, secure=True).addresses == [
        address
    ]


def test_a_name_is_looked_up_once_and_a_denied_one_never():
    allowing, denying = router(PUBLIC), router(PUBLIC, denial="no", GEE_PRIVATE_HOSTS=str(WEB))
    allowing.route(WEB, secure=True)
    with pytest.raises(Refused):
        denying.route(WEB, secure=True)
    assert (allowing.lookups, allowing.decisions) == ([WEB.host], [(WEB, None)])
    assert (denying.lookups, denying.decisions) == ([], [(WEB, "no")])


def test_other_ports_need_an_entry_of_their_own():
    with pytest.raises(Refused, match="only ports 80 and 443"):
        router(PUBLIC, GEE_PRIVATE_HOSTS=str(WEB)).route(WEB._replace(port=22), secure=True)


def test_hosts_at_all_opens_every_port_of_a_public_host():
    assert router(PUBLIC, allows_all=True).route(WEB._replace(port=22), secure=True).addresses == [PUBLIC]


@pytest.mark.parametrize(
    ("own", "netmask", "closed", "still_open"),
    [
        ("93.184.1.7", "255.255.255.0", ["93.184.1.7", "93.184.1.8", "::ffff:93.184.1.7"], "93.184.2.7"),
        ("93.184.1.7", "128.0.0.0", ["93.184.1.7"], "93.184.1.8"),
        ("93.184.1.7", None, ["93.184.1.7"], "93.184.1.8"),
        ("2606:2800::7%eth0", "ffff:ffff:ffff:ffff::", ["2606:2800::7", "2606:2800::8"], "2606:2800:1::7"),
    ],
)
def test_the_machines_own_public_addresses_and_subnets_are_private(
    monkeypatch, own, netmask, closed, still_open
):
    family = socket.AF_INET6 if ":" in own else socket.AF_INET
    interfaces = {"eth0": [SimpleNamespace(family=family, address=own, netmask=netmask)]}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: interfaces)
    assert router(*closed, still_open, allows_all=True).route(WEB, secure=True).addresses == [still_open]


def test_a_port_in_srts_list_of_domains_binds():
    open_router, domains = router(PUBLIC, allows_all=True), ("*.example.com:443",)
    assert open_router.route(WEB, secure=True, domains=domains).addresses == [PUBLIC]
    with pytest.raises(Refused, match="GEE_SANDBOX_DOMAINS does not list"):
        open_router.route(WEB._replace(port=22), secure=True, domains=domains)


def test_the_hosts_own_proxy_is_used_but_opens_no_private_address():
    environ = {"HTTPS_PROXY": "http://proxy.example.com:3128"}
    assert router(PUBLIC, **environ).route(WEB, secure=True).through.port == 3128
    assert router(**environ).route(WEB, secure=True).through.port == 3128
    assert router(PUBLIC, **environ).route(WEB._replace(port=80), secure=False).through is None
    assert router(PUBLIC, **environ, NO_PROXY=".example.com").route(WEB, secure=True).through is None
    with pytest.raises(Refused):
        router(PUBLIC, "10.0.0.1", **environ).route(WEB, secure=True)
    with pytest.raises(Unreachable, match="not of the form"):
        router(PUBLIC, HTTPS_PROXY="socks5://proxy.example.com").route(WEB, secure=True)
    with pytest.raises(Unreachable, match="cannot look up"):
        router().route(WEB, secure=True)


@pytest.mark.parametrize(
    "text", ["a.example", "a.example:0", "a.example:x", "u@a.example:1", "a/b:1", "*:1", ":1"]
)
def test_what_is_no_name_and_port_is_not_guessed_at(text):
    with pytest.raises(ValueError):
        Target.parse(text)


def test_a_host_has_one_spelling():
    assert Target.parse("API.Example.com.:443") == WEB
    assert str(Target.parse("[0:0::1]:80")) == "[::1]:80"
