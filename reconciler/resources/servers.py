"""The address of a server that the host calls."""

from collections.abc import Callable
from urllib.parse import urlsplit

from reconciler.resources.hosts import canonical_host
from reconciler.resources.repos import URL_CREDENTIALS


def server_url(example: str, where_credentials_go: str) -> Callable[[str], str]:
    def check(url: str) -> str:
        try:
            parts = urlsplit(url)
            sound = "*" not in canonical_host(parts.hostname or "") and parts.port != 0 and url.isprintable()
        except ValueError:
            sound = False
        if not sound or parts.scheme not in ("http", "https"):
            raise ValueError(f"this is not a server's URL\nwrite one like {example}")
        if URL_CREDENTIALS.search(url):
            raise ValueError(f"this URL holds a credential\n{where_credentials_go}")
        return url

    return check
