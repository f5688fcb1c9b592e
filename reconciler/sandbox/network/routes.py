"""Where a connection may go, and how the host gets there."""

import socket
from base64 import b64encode
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from reconciler.diagnostics import GeeError
from reconciler.resources.hosts import canonical_host, host_among
from reconciler.settings import HostSettings
from reconciler.text import shorten

PORTS = (80, 443)
_MOST_TOLD = 5
Resolver = Callable[[str], list[str]]
Network = IPv4Network | IPv6Network
# By IP version, the shortest prefix that is taken for a local network. A VPN may claim far more.
_SHORTEST_LOCAL_PREFIX = {4: 16, 6: 48}

_TRANSLATED = ip_network("64:ff9b::/96"), ip_network("::/96")
# Azure's platform address is public in form, and serves each machine its own secrets.
_PLATFORM = IPv4Address("168.63.129.16")


class Refused(Exception):
    """The rules forbid it. The message says which."""


class Unreachable(Exception):
    """The rules allow it, but it did not work."""


class Target(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, authority: str, default_port: int | None = None) -> "Target":
        """From `NAME:PORT`. Raises ValueError."""
        parts = urlsplit(f"//{authority}")
        host, port = canonical_host(parts.hostname or ""), parts.port or default_port
        if not port or "*" in host or "@" in authority or parts.netloc != authority:
            raise ValueError(authority)
        return cls(host, port)

    @property
    def names_loopback(self) -> bool:
        try:
            address = ip_address(self.host)
        except ValueError:
            return f".{self.host}".endswith(".localhost")
        return address.is_loopback or address.is_unspecified

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Route(NamedTuple):
    target: Target
    addresses: list[str]
    """Those that were checked. The name is never looked up again."""
    through: SplitResult | None = None
    """The host's own proxy."""

    @property
    def is_loopback(self) -> bool:
        return bool(self.addresses) and all(ip_address(one).is_loopback for one in self.addresses)

    @property
    def proxy_login(self) -> list[tuple[bytes, bytes]]:
        if not (self.through and self.through.username):
            return []
        login = f"{unquote(self.through.username)}:{unquote(self.through.password or '')}"
        return [(b"Proxy-Authorization", b"Basic " + b64encode(login.encode()))]


def is_public(address: str, local: Iterable[Network] = ()) -> bool:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        translated = (
            IPv4Address(int(parsed) & 0xFFFFFFFF) if any(parsed in net for net in _TRANSLATED) else None
        )
        if inner := parsed.ipv4_mapped or parsed.sixtofour or translated:
            return is_public(str(inner), local)
        if parsed.is_site_local:
            return False
    if any(parsed in network for network in local):
        return False
    return parsed.is_global and not parsed.is_multicast and parsed != _PLATFORM


def local_networks() -> list[Network]:
    """This machine's addresses and their subnets. They can be public in form, as most IPv6 ones are."""
    import psutil

    networks = []
    for addresses in psutil.net_if_addrs().values():
        for entry in addresses:
            if entry.family in (socket.AF_INET, socket.AF_INET6):
                own = ip_address(entry.address.partition("%")[0])
                prefix = int(ip_address(entry.netmask)).bit_count() if entry.netmask else 0
                if prefix < _SHORTEST_LOCAL_PREFIX[own.version]:
                    prefix = own.max_prefixlen
                networks.append(ip_network(f"{own}/{prefix}", strict=False))
    return networks


def system_resolver(host: str) -> list[str]:
    return list(
        dict.fromkeys(str(one[4][0]) for one in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    )


def shares_host_network(environ: Mapping[str, str]) -> bool:
    """Whether a Gee whose `hosts` is `all` gets this machine's own network."""
    return "*" in HostSettings(environ).private_hosts


def private_hosts(environ: Mapping[str, str]) -> frozenset[Target]:
    targets = set()
    for entry in HostSettings(environ).private_hosts:
        if entry == "*":
            continue
        try:
            targets.add(Target.parse(entry))
        except ValueError:
            message = (
                f"GEE_PRIVATE_HOSTS holds '{shorten(entry.rpartition('@')[2], 60)}', which is not NAME:PORT"
            )
            raise GeeError(message, "write it as pypi.internal:443,localhost:8080") from None
    return frozenset(targets)


def _among_domains(domains: Iterable[str], target: Target) -> bool:
    """An entry is NAME, or NAME:PORT for that port alone."""
    entries = (domain.lower().partition(":") for domain in domains)
    return host_among((name for name, _, port in entries if port in ("", str(target.port))), target.host)


class Router:
    def __init__(
        self,
        environ: Mapping[str, str],
        denial: Callable[[str], str | None],
        record: Callable[[Target, str | None], None],
        resolver: Resolver = system_resolver,
        allows_all: Callable[[], bool] = lambda: False,
        exposed: bool = False,
    ) -> None:
        """`denial` says why the Gee may not reach a host. `record` hears of each decision first.

        `allows_all` says whether the Gee's `hosts` is `all`, which opens every port. Even then, an
        `exposed` activation gets no private address that is not listed.
        """
        self._allows_all, self._is_shared = allows_all, shares_host_network(environ) and not exposed
        self.environ, self._denial, self._record, self._resolver = environ, denial, record, resolver
        self._untold: deque[str] = deque(maxlen=_MOST_TOLD)

    @cached_property
    def private(self) -> frozenset[Target]:
        return private_hosts(self.environ)

    def record(self, target: Target, refusal: str | None) -> None:
        if refusal and refusal not in tuple(self._untold):
            self._untold.append(refusal)
        self._record(target, refusal)

    def new_refusals(self) -> list[str]:
        """Those since the last time. Most programs say no more of one than its status, 403."""
        told, self._untold = self._untold, deque(maxlen=_MOST_TOLD)
        return list(told)

    def route(self, target: Target, *, secure: bool, domains: tuple[str, ...] = ()) -> Route:
        """Raises Refused or Unreachable. `domains`, if any, is a further limit of the host's."""
        try:
            route = self._route(target, secure, domains)
        except Refused as refusal:
            self.record(target, str(refusal))
            raise
        except Unreachable:
            self.record(target, None)
            raise
        self.record(target, None)
        return route

    def _route(self, target: Target, secure: bool, domains: tuple[str, ...]) -> Route:
        # The name comes first, since even a lookup would carry data out.
        if denial := self._denial(target.host):
            raise Refused(denial)
        if domains and not _among_domains(domains, target):
            raise Refused(f"the host's GEE_SANDBOX_DOMAINS does not list {target}")
        allows_all = self._allows_all()
        opened = target in self.private or (allows_all and self._is_shared)
        if target.port not in PORTS and not (opened or allows_all):
            raise Refused(
                "only ports 80 and 443 are open while `permissions.hosts` is limited, "
                f"and the host's GEE_PRIVATE_HOSTS lacks {target}"
            )
        through = self._host_proxy(target, secure)
        try:
            found = self._resolver(target.host)
        except OSError as error:
            if through:  # Behind a company's proxy, often only that proxy can look up outside names.
                return Route(target, [], through)
            raise Unreachable(f"cannot look up {target.host}: {error.strerror or error}") from None
        local = local_networks()
        public = [address for address in found if opened or is_public(address, local)]
        # The host's proxy looks the name up again, and might take any of its addresses.
        if not public or (through and public != found):
            raise Refused(
                f"{target.host} has a private address, and the host's GEE_PRIVATE_HOSTS lacks {target}"
            )
        route = Route(target, public)
        return route if route.is_loopback else route._replace(through=through)

    def _host_proxy(self, target: Target, secure: bool) -> SplitResult | None:
        from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

        def setting(name: str) -> str:
            return self.environ.get(name) or self.environ.get(name.upper(), "")

        variable = "https_proxy" if secure else "http_proxy"
        url = setting(variable)
        if not url or proxy_bypass_environment(str(target), {"no": setting("no_proxy")}):
            return None
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            if parts.scheme == "http" and parts.hostname and parts.port != 0:
                return parts
        except ValueError:
            pass
        raise Unreachable(
            f"the host's {variable.upper()} is not of the form http://NAME:PORT, which gee needs"
        )
