"""The host's settings: every variable that is gee's own, declared once. It imports nothing heavy.

    HostSettings(environ).lease_seconds    # 45, or a GeeError that names GEE_LEASE_SECONDS
    HostSettings.lease_seconds.name        # the variable's name

A variable is parsed when it is read, so a bad value stops only what uses it. `gee doctor` reads them all.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, Self, TypeVar, overload
from urllib.parse import urlsplit

from reconciler.diagnostics import Diagnostic, GeeError, suggest

PREFIX = "GEE_"
SECRET_PREFIX = "GEE_SECRET_"
T = TypeVar("T")


class Parser(Generic[T]):
    def __init__(self, accepts: str, parse: Callable[[str], T], fault: str = "is '{}'") -> None:
        """`parse` raises ValueError for a bad value, which `fault` then describes."""
        self.accepts, self.parse, self.fault = accepts, parse, fault


def _whole_number(least: int, most: int) -> Parser[int]:
    def parse(given: str) -> int:
        if not (re.fullmatch("[0-9]{1,10}", given.strip()) and least <= int(given) <= most):
            raise ValueError
        return int(given)

    return Parser(f"a whole number from {least} to {most}", parse)


def _choice(accepts: str, meanings: Mapping[str, T]) -> Parser[T]:
    def parse(given: str) -> T:
        if (word := given.strip().lower()) not in meanings:
            raise ValueError
        return meanings[word]

    return Parser(accepts, parse)


def _address(given: str) -> str:
    url = given.strip()
    parts = urlsplit(url)
    # Parsers of URLs disagree about where the host is in one with any of these.
    is_plain = not re.search(r"[^!-~]|[\\@?#]", url)
    if not (is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0):
        raise ValueError
    return url


def _host_name(given: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", given.strip(), re.ASCII):
        raise ValueError
    return given.strip()


_TEXT = Parser("text", str.strip)
_PATH = Parser("a path", str)
_LIST = Parser("a comma-separated list", lambda given: tuple(given.replace(",", " ").split()))
# An address is never quoted, since it may hold a password.
_NO_ADDRESS = "is not a web address"
_ADDRESS = Parser("a plain HTTP(S) address", _address, _NO_ADDRESS)
_BASE_ADDRESS = Parser(_ADDRESS.accepts, lambda given: _address(given).rstrip("/"), _NO_ADDRESS)
_FORGE_ADDRESS = Parser("an API's root, like `https://HOST/api/v1`", _BASE_ADDRESS.parse, _NO_ADDRESS)


class Variable(Generic[T]):
    """One that is unset, empty or blank has its default."""

    def __init__(
        self, name: str, parser: Parser[Any], default: T, meaning: str, secret: bool = False
    ) -> None:
        self.name, self.parser, self.default, self.meaning = name, parser, default, meaning
        self.secret = secret
        """Whether its value is masked wherever it appears, and kept from every sandbox."""

    def read(self, environ: Mapping[str, str]) -> T:
        given = environ.get(self.name, "")
        if not given.strip():
            return self.default
        try:
            value: T = self.parser.parse(given)
        except ValueError:
            message = f"{self.name} {self.parser.fault.format(given.strip())}"
            raise GeeError(message, f"set it to {self.parser.accepts}") from None
        return value

    @overload
    def __get__(self, settings: None, owner: type) -> Self: ...
    @overload
    def __get__(self, settings: "HostSettings", owner: type) -> T: ...
    def __get__(self, settings: "HostSettings | None", owner: type) -> Self | T:
        return self if settings is None else self.read(settings.environ)


class HostSettings:
    """Each meaning is the variable's entry in docs/commands.md, so run `make docs` after a change."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = environ

    home = Variable("GEE_HOME", _PATH, "~/.gee-code", "The [home](concepts.md)")
    secrets_dir = Variable(
        "GEE_SECRETS_DIR",
        _PATH,
        "",
        "A folder with a file for each [secret](manifests.md#forms-that-several-fields-share)",
    )

    forge_url = Variable(
        "GEE_FORGE_URL", _FORGE_ADDRESS, "", "The [forge](forge.md), if not `GITHUB_API_URL`"
    )
    forge_token = Variable("GEE_FORGE_TOKEN", _TEXT, "", "The forge's token", secret=True)
    forge_token_file = Variable("GEE_FORGE_TOKEN_FILE", _PATH, "", "A file holding an expiring token")
    forge_token_command = Variable(
        "GEE_FORGE_TOKEN_COMMAND", _TEXT, "", "A command printing an expiring token"
    )
    github_api_url = Variable("GITHUB_API_URL", _FORGE_ADDRESS, "https://api.github.com", "GitHub's API")
    github_token = Variable("GITHUB_TOKEN", _TEXT, "", "The token for `GITHUB_API_URL` alone", secret=True)
    forge_poll_seconds = Variable(
        "GEE_FORGE_POLL_SECONDS", _whole_number(1, 86_400), 60, "How often the daemon polls the forge"
    )

    sandbox = Variable(
        "GEE_SANDBOX",
        _choice("bubblewrap or srt", {"bubblewrap": "bubblewrap", "srt": "srt"}),
        "",
        "The only kind of [sandbox](sandbox.md) to try",
    )
    sandbox_read = Variable(
        "GEE_SANDBOX_READ",
        Parser("paths, separated by `:`", str),
        "",
        "More paths that sandboxes may read",
    )
    sandbox_env = Variable[tuple[str, ...]]("GEE_SANDBOX_ENV", _LIST, (), "More variables for every Gee")
    sandbox_domains = Variable[tuple[str, ...]](
        "GEE_SANDBOX_DOMAINS", _LIST, (), "The domains that `srt` may reach"
    )
    allow_unconfined = Variable(
        "GEE_ALLOW_UNCONFINED",
        _choice("1 or 0", {"1": True, "0": False, "false": False}),
        False,
        "Allows `sandbox: unconfined`",
    )
    private_hosts = Variable[tuple[str, ...]](
        "GEE_PRIVATE_HOSTS",
        _LIST,
        (),
        "Private addresses and other ports that [the proxy](least-privilege.md#hosts) may reach, "
        "as NAME:PORT. `*` shares this machine's network",
    )

    history_limit = Variable[int | None](
        "GEE_HISTORY_LIMIT",
        _whole_number(2, 10**9),
        None,
        "The [revisions](applying.md#history-and-rollback) to keep. Default: the Fleet's `retention`, or 50",
    )
    retention_days = Variable[int | None](
        "GEE_RETENTION_DAYS",
        _whole_number(2, 36_500),
        None,
        "Days to keep [records](daemon.md#settings-and-retention). Default: the Fleet's `retention`, or 30",
    )
    min_free_mb = Variable[int | None](
        "GEE_MIN_FREE_MB",
        _whole_number(0, 10**8),
        None,
        "Disk to keep free. Default: 2,000 or a tenth of a small disk",
    )
    max_image_mb = Variable(
        "GEE_MAX_IMAGE_MB", _whole_number(1, 10**7), 10_000, "The largest [image](sandbox.md), unpacked"
    )

    database_url = Variable(
        "GEE_DATABASE_URL",
        Parser("a Postgres URL", str),
        "",
        "The database of a [cluster](daemon.md#several-machines). Default: SQLite in the home",
        secret=True,
    )
    host_name = Variable(
        "GEE_HOST_NAME",
        Parser("up to 100 letters, digits, dots and hyphens", _host_name),
        "",
        "This host's name in a cluster. Default: the machine's",
    )
    lease_seconds = Variable(
        "GEE_LEASE_SECONDS",
        _whole_number(2, 3600),
        45,
        "Silence after which a host counts as dead",
    )

    public_url = Variable("GEE_PUBLIC_URL", _BASE_ADDRESS, "", "Where people reach the [console](console.md)")
    serve_token = Variable("GEE_SERVE_TOKEN", _TEXT, "", "Signs in to the console and its API", secret=True)
    oidc_issuer = Variable("GEE_OIDC_ISSUER", _ADDRESS, "", "The console's OpenID Connect provider")
    oidc_client_id = Variable("GEE_OIDC_CLIENT_ID", _TEXT, "", "The console's id there")
    oidc_client_secret = Variable(
        "GEE_OIDC_CLIENT_SECRET", _TEXT, "", "The console's secret there", secret=True
    )
    oidc_verifies_email = Variable(
        "GEE_OIDC_VERIFIES_EMAIL",
        _choice("true or false", {"true": True, "1": True, "false": False, "0": False}),
        False,
        "Whether that provider verifies addresses",
    )

    twilio_url = Variable(
        "GEE_TWILIO_URL",
        _BASE_ADDRESS,
        "https://api.twilio.com",
        "Where [answers to texts](comms.md#texting-a-gee) are posted",
    )
    debug = Variable("GEE_DEBUG", Parser("anything", bool), False, "Shows the traceback of a crash")


VARIABLES: dict[str, Variable[Any]] = {
    variable.name: variable for variable in vars(HostSettings).values() if isinstance(variable, Variable)
}


def secret_variable(secret: str) -> str:
    return SECRET_PREFIX + secret.upper().replace("-", "_")


def host_name(environ: Mapping[str, str]) -> str:
    import socket

    return HostSettings(environ).host_name or socket.gethostname()


def console_link_base(environ: Mapping[str, str]) -> str:
    """Empty if there is no address to link to. A bad one must not keep a notice from being sent."""
    try:
        return HostSettings(environ).public_url
    except GeeError:
        return ""


def check_settings(environ: Mapping[str, str]) -> Iterator[tuple[str, Diagnostic]]:
    """By variable: an error for each bad value, and a warning for each name that may be a typo."""
    for name, variable in VARIABLES.items():
        try:
            variable.read(environ)
        except GeeError as error:
            yield name, error.diagnostics[0]
    for name in sorted(environ.keys() - VARIABLES.keys() - set(HostSettings(environ).sandbox_env)):
        if name.startswith(PREFIX) and not name.startswith(SECRET_PREFIX):
            remedy = suggest(name, VARIABLES, "docs/commands.md lists those that it does")
            yield (
                name,
                Diagnostic(f"{name} is set, but gee reads no such variable", remedy, severity="warning"),
            )
