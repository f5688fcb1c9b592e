"""The host's settings for the model's API, read without the cost of importing the SDK."""

from collections.abc import Mapping

from reconciler.diagnostics import GeeError, Unavailable

DEFAULT_BASE_URL = "https://api.anthropic.com"


def api_key(environ: Mapping[str, str]) -> str:
    key = environ.get("ANTHROPIC_API_KEY", "").strip()
    if not key:
        raise Unavailable("ANTHROPIC_API_KEY is not set", "export it: this command calls the model")
    if not (key.isascii() and key.isprintable()):
        raise GeeError("ANTHROPIC_API_KEY holds a character that no key has", "copy the key again")
    return key


def workspace_id(environ: Mapping[str, str]) -> str:
    """Empty for a key that belongs to one workspace, which needs none."""
    workspace = environ.get("ANTHROPIC_WORKSPACE_ID", "").strip()
    if not (workspace.isascii() and workspace.isprintable()):
        raise GeeError("ANTHROPIC_WORKSPACE_ID holds a character that no id has", "copy the id again")
    return workspace


def check_settings(environ: Mapping[str, str]) -> None:
    api_key(environ)
    workspace_id(environ)
    base_url(environ)


def base_url(environ: Mapping[str, str]) -> str:
    url = environ.get("ANTHROPIC_BASE_URL", "").strip() or DEFAULT_BASE_URL
    if not url.lower().startswith(("http://", "https://")):
        raise GeeError("ANTHROPIC_BASE_URL is not an http or https address", "correct it, or unset it")
    return url
