"""Host names, as manifests write them and as the proxy compares them."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from reconciler.resources.base import Phrase, sorted_set

_NAME = re.compile(r"[a-z0-9_*-]+(\.[a-z0-9_*-]+)*")


def canonical_host(name: str) -> str:
    """One spelling for each host. Raises ValueError for what is no host's name or address."""
    if ":" in name:
        from ipaddress import IPv6Address

        return str(IPv6Address(name.removeprefix("[").removesuffix("]")))
    name = name.encode("idna").decode().lower().removesuffix(".")
    if len(name) > 253 or not _NAME.fullmatch(name):
        raise ValueError(name)
    return name


def _host(text: str) -> str:
    try:
        return canonical_host(text)
    except ValueError:
        raise ValueError(
            "this is not a host's name\n"
            "write it as api.example.com or *.example.com, with no scheme, port or path"
        ) from None


Hosts = Annotated[tuple[Annotated[Phrase, AfterValidator(_host)], ...], AfterValidator(sorted_set)]


def is_host_wildcard(item: str) -> bool:
    return item == "*" or (item.startswith("*.") and "*" not in item[1:])


def host_covers(wildcard: str, item: str) -> bool:
    """`*.example.com` stands for the names under it at any depth, and not for example.com itself."""
    return item.endswith(wildcard[1:])


def host_among(items: Iterable[str], host: str) -> bool:
    return any(item == host or (is_host_wildcard(item) and host_covers(item, host)) for item in items)


def common_hosts(lists: list[tuple[str, ...]]) -> tuple[str, ...]:
    items = {item for hosts in lists for item in hosts}
    return tuple(sorted(item for item in items if all(host_among(hosts, item) for hosts in lists)))
