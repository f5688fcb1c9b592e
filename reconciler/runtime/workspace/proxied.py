"""What a sandbox behind the proxy is given: variables, certificates, and placeholders for its credentials."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from reconciler.diagnostics import GeeError
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.hosts import host_among
from reconciler.runtime.network.placeholders import placeholder
from reconciler.runtime.network.routes import Router
from reconciler.secrets import read_secret

if TYPE_CHECKING:
    from reconciler.runtime.network.proxy import Proxy

_TRUST_VARIABLES = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO"),
    *("NODE_EXTRA_CA_CERTS", "npm_config_cafile", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE"),
)
_OWN_LOOPBACK = ("localhost", "127.0.0.1", "::1")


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


def trust_variables(proxy: "Proxy", folder: Path) -> Mapping[str, str]:
    """The host's authorities and the proxy's, in one file that the sandbox can read."""
    folder.mkdir(exist_ok=True)
    bundle = folder / "authorities.pem"
    bundle.write_bytes(proxy.roots + proxy.authority.certificate)
    (folder / "wgetrc").write_text(f"ca_certificate = {bundle}\n")
    return dict.fromkeys(_TRUST_VARIABLES, str(bundle)) | {"SYSTEM_WGETRC": str(folder / "wgetrc")}


def bypass_variables(proxy: "Proxy") -> Mapping[str, str]:
    """The Gee's own servers are reached directly, unless GEE_PRIVATE_HOSTS gives their name to the host's."""
    opened = {"localhost" if host.endswith(".localhost") else host for host, _ in proxy.private}
    direct = ",".join(name for name in _OWN_LOOPBACK if name not in opened)
    return {"NO_PROXY": direct, "no_proxy": direct, "NODE_USE_ENV_PROXY": "1"}
