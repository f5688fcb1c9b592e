"""The review of a pull request, kept as one comment."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from reconciler.diagnostics import GeeError
from reconciler.forge.adapters import connect
from reconciler.forge.settings import ForgeSettings, github_api_url, repository_name, require_forge_settings
from reconciler.git import run_git

_NUMBER = r"([1-9][0-9]{0,9})"
_FORMS = "give its number, OWNER/NAME#NUMBER, or its URL"


def post_review(
    pull_request: str,
    body: str | Callable[[str], str],
    *,
    marker: str,
    checkout: Path,
    environ: Mapping[str, str] = os.environ,
) -> str:
    """Make or update our one comment that starts with `marker`, and return its URL.

    A function as `body` is given what the comment says now.
    """
    settings = require_forge_settings(environ)
    repo, number = _locate(pull_request.strip(), settings)
    repo = repo or _repository_of(checkout, settings, environ)
    with closing(connect(settings)) as forge:
        repository = forge.repository(repo)
        repository.pull_request(number)  # Or a forge might put the comment on an issue with that number.
        if callable(body):
            earlier = repository.own_comment(number, marker)
            body = body(earlier.body if earlier else "")
        return repository.upsert_comment(number, body, marker=marker)


def _locate(given: str, settings: ForgeSettings) -> tuple[str | None, int]:
    if found := re.fullmatch(f"#?{_NUMBER}", given):
        return None, int(found[1])
    if (found := re.fullmatch(f"(.+)#{_NUMBER}", given)) and (repo := repository_name(found[1])):
        return repo, int(found[2])
    if found := re.fullmatch(f"(https?://.+)/pulls?/{_NUMBER}(?:[/?#].*)?", given):
        if repo := settings.repository(found[1]):
            return repo, int(found[2])
        raise GeeError(f"that pull request is not on {settings.web_url}", "set GEE_FORGE_URL to its forge")
    raise GeeError(f"'{given}' does not name a pull request", _FORMS)


def _repository_of(checkout: Path, settings: ForgeSettings, environ: Mapping[str, str]) -> str:
    in_actions = repository_name(environ.get("GITHUB_REPOSITORY", ""))
    if in_actions and settings.api_url == github_api_url(environ):
        return in_actions
    origin = run_git(checkout, "remote", "get-url", "origin", check=False).text
    if repo := settings.repository(origin):
        return repo
    raise GeeError(
        f"this checkout has no remote 'origin' on {settings.web_url}",
        "name the pull request as OWNER/NAME#NUMBER, or by its URL",
    )
