"""The address and the key for a model's API, read without the cost of importing an SDK."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import NamedTuple

from reconciler.diagnostics import GeeError, Unavailable, install_extra
from reconciler.resolve.models import Endpoint
from reconciler.resources.specs import Provider
from reconciler.secrets import read_secret

# An SDK that is given no key looks for the host's.
NO_KEY = "none"


class _Vendor(NamedTuple):
    key_variable: str
    url_variable: str
    default_url: str | None = None
    """None where it depends on the region."""
    modules: tuple[str, ...] = ()
    """What it needs of the extra `providers`."""


_VENDORS: dict[Provider, _Vendor] = {
    "anthropic": _Vendor("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "bedrock": _Vendor("AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL", None, ("boto3",)),
    "vertex": _Vendor("", "ANTHROPIC_VERTEX_BASE_URL", None, ("google", "google.auth")),
    "foundry": _Vendor("ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_BASE_URL"),
    "openai": _Vendor(
        "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1", ("pydantic_ai", "openai")
    ),
    "openrouter": _Vendor(
        "OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1", ("pydantic_ai", "openai")
    ),
    "gemini": _Vendor(
        "GEMINI_API_KEY",
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com/",
        ("pydantic_ai", "openai", "google", "google.genai"),
    ),
}
_PLAIN_HEADERS = (
    *("host", "connection", "user-agent", "accept", "accept-encoding", "content-type", "content-length"),
    *("anthropic-version", "anthropic-beta"),
    "x-stainless-raw-response",  # The SDK reads this back from its own request.
)


@dataclass(frozen=True)
class Access:
    endpoint: Endpoint
    url: str | None
    key: str | None = field(repr=False)
    """None stands for the host's own login to its cloud."""
    workspace: str = ""
    """Anthropic's workspace, or Google's project."""
    region: str = ""

    @property
    def url_source(self) -> str:
        """What a person should check if the address is wrong."""
        return "the model's `base_url`" if self.endpoint.base_url else self._vendor.url_variable

    @property
    def key_source(self) -> str:
        if self.endpoint.secret:
            return f"the secret '{self.endpoint.secret}'"
        if self.endpoint.base_url:
            return "the model's `api_key`"
        return self._vendor.key_variable if self.key else f"this host's login for {self.endpoint.provider}"

    def remedy(self, status: int) -> str:
        return {
            401: f"check {self.key_source}",
            402: "check the account's billing",
            403: f"check that {self.key_source} may use this model",
            404: f"check the Gee's model, and {self.url_source}",
        }.get(status, "")

    @property
    def is_vendors_own(self) -> bool:
        return (self.url or "").rstrip("/") == (self._vendor.default_url or "").rstrip("/")

    def withhold_hosts_headers(self, headers: MutableMapping[str, str]) -> None:
        """An SDK adds headers from the host's variables, which are meant for that SDK's own vendor."""
        if self.endpoint.base_url or self.endpoint.provider == "openrouter":
            for name, value in list(headers.items()):
                if value not in (self.key, f"Bearer {self.key}") and name.lower() not in _PLAIN_HEADERS:
                    del headers[name]

    @property
    def _vendor(self) -> _Vendor:
        return _VENDORS[self.endpoint.provider]


def access_to(endpoint: Endpoint, environ: Mapping[str, str]) -> Access:
    """Raises for whatever this host plainly lacks."""
    provider = endpoint.provider
    if not all(map(find_spec, _VENDORS[provider].modules)):
        raise GeeError(f"the provider {provider} needs the extra `providers`", install_extra("providers"))
    key, url, workspace, region = _key(endpoint, environ), _url(endpoint, environ), "", ""
    if provider == "anthropic" and not (endpoint.base_url or endpoint.secret):
        workspace = _plain(environ.get("ANTHROPIC_WORKSPACE_ID", ""), "ANTHROPIC_WORKSPACE_ID", "id")
    elif provider == "bedrock":
        region = _required(environ, "AWS_REGION")
    elif provider == "vertex":
        workspace, region = (
            _required(environ, "ANTHROPIC_VERTEX_PROJECT_ID"),
            _required(environ, "CLOUD_ML_REGION"),
        )
    elif provider == "foundry" and not url:
        url = f"https://{_required(environ, 'ANTHROPIC_FOUNDRY_RESOURCE')}.services.ai.azure.com/anthropic/"
    return Access(endpoint, url, key, workspace, region)


def _key(endpoint: Endpoint, environ: Mapping[str, str]) -> str | None:
    variable = _VENDORS[endpoint.provider].key_variable
    if endpoint.secret:
        return _plain(read_secret(endpoint.secret, environ), f"the secret '{endpoint.secret}'", "key")
    if endpoint.base_url:
        return NO_KEY
    if endpoint.provider in ("bedrock", "vertex"):
        return _plain(environ.get(variable, ""), variable, "key") or None
    return _required(environ, variable, "key")


def _url(endpoint: Endpoint, environ: Mapping[str, str]) -> str | None:
    vendor = _VENDORS[endpoint.provider]
    url = endpoint.base_url or environ.get(vendor.url_variable, "").strip() or vendor.default_url
    if url and not url.lower().startswith(("http://", "https://")):
        raise GeeError(f"{vendor.url_variable} is not an http or https address", "correct it, or unset it")
    return url


def _required(environ: Mapping[str, str], variable: str, noun: str = "name") -> str:
    if not (value := _plain(environ.get(variable, ""), variable, noun)):
        raise Unavailable(f"{variable} is not set", "export it, so that gee can call the model")
    return value


def _plain(value: str, holder: str, noun: str) -> str:
    value = value.strip()
    if not (value.isascii() and value.isprintable()):
        raise GeeError(f"{holder} holds a character that no {noun} has", f"copy the {noun} again")
    return value
