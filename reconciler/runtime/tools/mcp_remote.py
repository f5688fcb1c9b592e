"""Reaching a remote MCP server from the host, under the proxy's rules. It needs the `mcp` extra."""

import re
from urllib.parse import urlsplit

from reconciler.diagnostics import GeeError
from reconciler.resources.gee import McpServer
from reconciler.resources.variables import CREDENTIAL_REFERENCE, Credential
from reconciler.runtime.agent.tool import Toolkit
from reconciler.runtime.context.reach import router_for
from reconciler.runtime.tools.mcp_client import Remote
from reconciler.sandbox.network.proxy import Proxy
from reconciler.sandbox.network.routes import Refused, Target, Unreachable
from reconciler.secrets import read_secret


def reach(kit: Toolkit, server: McpServer) -> Remote:
    """The proxy is the server's own, and swaps nothing: its client has the real values."""
    url = urlsplit(server.url or "")
    secure, router = url.scheme == "https", router_for(kit.run)
    try:
        route = router.route(Target.parse(url.netloc, 443 if secure else 80), secure=secure)
    except (Refused, Unreachable) as error:
        raise GeeError(
            str(error), "check its url, the Gee's `permissions.hosts` and GEE_PRIVATE_HOSTS"
        ) from None
    headers = {name: _filled(kit, name, value) for name, value in server.headers.items()}
    if headers != server.headers and not (secure or route.is_loopback):
        raise GeeError("its headers hold a secret, which would travel unencrypted", "use an https:// url")
    proxy = Proxy(router)
    kit.cleanup.callback(proxy.close)
    kit.run.control.on_interrupt(proxy.close)
    port, login = proxy.listen_on_loopback()
    return Remote(url.geturl(), headers, f"http://{login}@127.0.0.1:{port}", proxy.client_context)


def _filled(kit: Toolkit, header: str, value: str | Credential) -> str:
    run = kit.run

    def read(credential: Credential) -> str:
        secret = read_secret(credential.secret, run.host.environ)
        run.mask.add(secret, secret.removeprefix("Bearer "))
        return secret

    def referred_to(reference: re.Match[str]) -> str:
        credentials = run.subject.declared.credentials  # The value stays on the host.
        if reference[1] not in credentials:
            raise GeeError(
                f"its headers use {reference[0]}, which is not among the Gee's `credentials`", "add it"
            )
        return read(credentials[reference[1]])

    text = CREDENTIAL_REFERENCE.sub(referred_to, value) if isinstance(value, str) else read(value)
    if not (text.isascii() and text.isprintable()):
        raise GeeError(f"its header {header} is not one line of ASCII", "correct the header, or its secret")
    return text
