"""Which forge this host uses, and the only addresses that its token may go to."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from reconciler.diagnostics import GeeError
from reconciler.forge.tokens import TokenSource
from reconciler.settings import HostSettings

GITHUB_API = HostSettings.github_api_url.default
API_ADDRESSES = (
    f"the forge's address is the root of its API: {GITHUB_API}, "
    "https://HOST/api/v3 for GitHub Enterprise Server, or https://HOST/api/v1 for Gitea"
)
_OWNER_AND_NAME = re.compile(r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+", re.ASCII)
_SSH = re.compile(
    r"ssh://(?:[^@/]+@)?([^:/@]+)(?::\d+)?/(.+)|(?:[^@/:]+@)?([^:/@]+):(?!//)/?(.+)",
)

# By the end of the API's address.
_KINDS = {"/api/v1": "Gitea", "/api/v3": "GitHub"}
# By the host and the path.
_UNSUPPORTED = {
    "GitLab": r"^([^/]*[.-])?gitlab([./-]|$)|/api/v4$",
    "Bitbucket": r"^([^/]*[.-])?bitbucket([./-]|$)|/rest/api/[^/]+$",
    "Azure DevOps": r"^([^/]*\.)?(dev\.azure|visualstudio)\.com(/|$)|/_apis$",
    "SourceHut": r"^([^/]*\.)?sr\.ht(/|$)",
    "Gerrit": r"^([^/]*[.-])?(gerrit|googlesource)([./-]|$)",
}


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int


def origin_of(url: str) -> Origin | None:
    """None unless the URL is HTTP or HTTPS, and every parser would find the same host in it."""
    if re.search(r"[^!-~]|\\", url):
        return None
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.netloc.count("@") > 1:
        return None
    return Origin(parts.scheme, parts.hostname, port)


def repository_name(path: str) -> str | None:
    """`owner/name`, if the path is just that."""
    name = path.strip("/").removesuffix(".git")
    return name if _OWNER_AND_NAME.fullmatch(name) else None


def unsupported_product(url: str) -> str | None:
    """The name of the forge that serves this URL, if it is known to be one that has no adapter."""
    place = re.sub(r"^(?:\w+://)?(?:[^/@]*@)?([^/:]*)(?::\d*)?/?", r"\1/", url.lower()).rstrip("/")
    return next((name for name, pattern in _UNSUPPORTED.items() if re.search(pattern, place)), None)


def unsupported(product: str, subject: str) -> GeeError:
    return GeeError(
        f"{subject} is {product}, which gee does not support", f"use GitHub or Gitea; {API_ADDRESSES}"
    )


def _kind(api_url: str) -> str:
    for ending, kind in _KINDS.items():
        if api_url.endswith(ending):
            return kind
    if product := unsupported_product(api_url):
        raise unsupported(product, f"the forge at {api_url}")
    if re.search(r"/api(/v\d+)?$", api_url):
        raise unsupported("of an unknown kind", f"the forge at {api_url}")
    return "GitHub"  # Its API can have a host to itself.


@dataclass(frozen=True)
class ForgeSettings:
    api_url: str
    token: TokenSource

    @property
    def kind(self) -> str:
        """Which adapter speaks to it."""
        return _kind(self.api_url)

    @property
    def web_url(self) -> str:
        """Where the forge serves pages and git."""
        for ending in _KINDS:
            if self.api_url.endswith(ending):
                return self.api_url.removesuffix(ending)
        return re.sub(r"^https://api\.(github\.com|[\w-]+\.ghe\.com)$", r"https://\1", self.api_url)

    def repository(self, url: str) -> str | None:
        """`owner/name` for an HTTP or SSH URL of a repository on this forge; None for any other."""
        web = urlsplit(self.web_url)
        if origin_of(url) == origin_of(self.web_url):
            path, root = urlsplit(url).path, web.path + "/"
            return repository_name(path.removeprefix(root)) if path.startswith(root) else None
        if ssh := _SSH.fullmatch(url):
            host, path = filter(None, ssh.groups())
            return repository_name(path) if host.lower() == web.hostname else None
        return None

    def may_receive_token(self, url: str) -> bool:
        """Only a repository on this forge, reached by the same scheme and port."""
        return origin_of(url) is not None and self.repository(url) is not None

    def git_environment(self, url: str, environ: Mapping[str, str] = os.environ) -> dict[str, str]:
        """Variables to add so that git signs in to `url`; none when the token may not go there.

        The token stays out of command lines and files. Git would send the header on after a
        redirect, so redirects are off. Git cannot ask for a new token, so it is read afresh.
        """
        if not self.may_receive_token(url):
            return {}
        login = b64encode(f"x-access-token:{self.token.read()}".encode()).decode()
        section = f"http.{self.web_url}/"
        options = [
            (f"{section}.extraHeader", ""),  # Forgets inherited headers: GitHub refuses two logins.
            (f"{section}.extraHeader", f"Authorization: Basic {login}"),
            (f"{section}.followRedirects", "false"),
        ]
        first = int(environ.get("GIT_CONFIG_COUNT") or 0)
        variables = {"GIT_CONFIG_COUNT": str(first + len(options))}
        for number, (key, value) in enumerate(options, first):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return variables


def forge_settings(environ: Mapping[str, str] = os.environ) -> ForgeSettings | None:
    """The host's forge, or None when there is no token for it."""
    github = github_api_url(environ)
    api_url = _api_url(HostSettings(environ).forge_url) or github
    _kind(api_url)  # A forge that has no adapter is refused at once.
    variables = [HostSettings.forge_token_file, HostSettings.forge_token_command, HostSettings.forge_token]
    if api_url == github:  # GITHUB_TOKEN belongs to GITHUB_API_URL, and is never lent to another forge.
        variables.append(HostSettings.github_token)
    for variable in variables:
        if value := variable.read(environ).strip():
            source = TokenSource(variable.name, value, environ)
            if not source.renews:
                source.read()  # A badly copied token is refused at once.
            return ForgeSettings(api_url, source)
    return None


def github_api_url(environ: Mapping[str, str]) -> str:
    """The forge that the GITHUB_* variables speak of."""
    return _api_url(HostSettings(environ).github_api_url)


def require_forge_settings(environ: Mapping[str, str] = os.environ) -> ForgeSettings:
    if settings := forge_settings(environ):
        return settings
    raise no_token()


def no_token() -> GeeError:
    return GeeError(
        "there is no token for the forge",
        "set GITHUB_TOKEN for GitHub, or GEE_FORGE_URL and GEE_FORGE_TOKEN for GitHub or Gitea",
    )


def _api_url(url: str) -> str:
    return GITHUB_API if url == "https://github.com" else url
