"""Starting an activation's proxy, with the credentials that it puts in place of placeholders."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from reconciler.diagnostics import GeeError
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.hosts import host_among
from reconciler.runtime.network.placeholders import placeholder
from reconciler.runtime.network.routes import Router
from reconciler.secrets import read_secret

if TYPE_CHECKING:
    from reconciler.runtime.network.proxy import Proxy


def start_proxy(
    router: Router, uid: str, current: Callable[[], EffectiveGee], domains: tuple[str, ...]
) -> "Proxy":
    """A credential goes only where both the first revision of the activation and the current one send it."""
    from reconciler.runtime.network.proxy import Proxy

    first = {one.secret: one.hosts for one in current().sandbox_secrets if one.hosts is not None}

    def credentials(host: str) -> dict[str, str]:
        values = {}
        for one in current().sandbox_secrets:
            if host_among(first.get(one.secret, ()), host) and (
                one.hosts is None or host_among(one.hosts, host)
            ):
                with suppress(GeeError):  # A secret of an MCP server's, which then does not start.
                    values[placeholder(uid, one.secret)] = read_secret(one.secret, router.environ)
        return values

    return Proxy(router, credentials, domains)
