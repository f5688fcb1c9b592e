"""How this server is reached, and how people sign in. It is read from the host's variables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from reconciler.diagnostics import GeeError
from reconciler.settings import HostSettings
from reconciler.text import listing

_FOR_A_TEAM = (HostSettings.oidc_issuer, HostSettings.oidc_client_id, HostSettings.oidc_client_secret)


class Provider(NamedTuple):
    issuer: str
    client_id: str
    client_secret: str
    verifies_email: bool = False
    """Only the host can know it: a default Gitea calls any address that an account adds verified."""


@dataclass(frozen=True)
class Settings:
    host: str
    port: int
    public_url: str
    """Empty if it is not set."""
    token: str = field(repr=False)
    provider: Provider | None = field(repr=False)

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return self.public_url or f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    @property
    def is_secure(self) -> bool:
        return self.public_url.startswith("https:")

    def cookie(self, name: str) -> str:
        """Browsers share cookies among the ports of a host, so two consoles need two names."""
        return f"__Host-gee-{name}" if self.is_secure else f"gee-{name}-{self.port}"

    def answers_to(self, host_header: str) -> bool:
        """Another site can point its own name at this address, but it cannot do that with a number."""
        found = re.fullmatch(r"(?:\[([0-9a-f:.]+)]|([\w.-]+))(?::\d+)?", host_header.lower(), re.ASCII)
        name = found and (found[1] or found[2])
        known = ("localhost", self.host.lower(), urlsplit(self.public_url).hostname)
        return bool(name and (name in known or _is_address(name)))


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def is_loopback(name: str) -> bool:
    return name == "localhost" or (_is_address(name) and ip_address(name).is_loopback)


def read_settings(environ: Mapping[str, str], host: str, port: int) -> Settings:
    settings = HostSettings(environ)
    url, given = settings.public_url, {variable.name: variable.read(environ) for variable in _FOR_A_TEAM}
    if url:
        parts = urlsplit(url)
        if parts.path:
            raise GeeError(
                "GEE_PUBLIC_URL has a path",
                "give the console a host of its own, as in https://gee.example.com",
            )
        usual_port = ":443" if parts.scheme == "https" else ":80"
        url = f"{parts.scheme}://{parts.netloc.lower().removesuffix(usual_port)}"
    provider = None
    if any(given.values()):
        needed = given | {HostSettings.public_url.name: url}
        if missing := [name for name, value in needed.items() if not value]:
            raise GeeError(
                f"signing in with OpenID Connect also needs {listing(missing)}", "see docs/console.md"
            )
        issuer_url, client_id, client_secret = given.values()
        provider = Provider(issuer_url, client_id, client_secret, settings.oidc_verifies_email)
        issuer = urlsplit(provider.issuer)
        if issuer.scheme != "https" and not is_loopback(issuer.hostname or ""):
            raise GeeError(
                "GEE_OIDC_ISSUER is not https, so anyone on the way could sign in", "use its https address"
            )
    return Settings(host, port, url, settings.serve_token, provider)
