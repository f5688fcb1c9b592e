"""The repositories that a Gee works in."""

import posixpath
import re
from functools import lru_cache
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import AfterValidator, BeforeValidator, Field

from reconciler.resources.base import Model, Phrase
from reconciler.resources.images import PinnedImage

# Over HTTP even a bare user name is, in practice, a token.
URL_CREDENTIALS = re.compile(r"(?i)(?<=://)[^/@\s]*:[^/\s]*@|(?:(?<=http://)|(?<=https://))[^/\s]+@")
_TOKEN_IN_QUERY = re.compile(r"(?i)[?&][\w-]*(token|key|password)=")
_REMOTE = re.compile(r"(?i)((?:https?|ssh|git)://(?:[^/@]+@)?|[^/@:]+@)([^/:]+(?::\d+(?=/))?)([:/].*)")


def _url(url: str) -> str:
    if URL_CREDENTIALS.search(url) or _TOKEN_IN_QUERY.search(url):
        raise ValueError("this URL holds a credential\nremove it; the host's GEE_FORGE_TOKEN is used")
    if url.startswith("-") or re.match(r"[\w+.-]+::", url) or not url.isprintable():
        raise ValueError("this is not a repository URL\nwrite one like https://example.com/acme/site")
    return url


def repo_identity(url: str) -> str:
    """The same for each spelling of one remote. On a disk, `site` and `site.git` can be two repositories."""
    found = _REMOTE.fullmatch(url)
    if not found:
        return url
    start, host, path = found.groups()
    port = {"https://": ":443", "http://": ":80"}.get(start.lower(), "")
    return start + host.lower().removesuffix(port) + path.rstrip("/").removesuffix(".git")


@lru_cache(maxsize=4096)
def repo_key(url: str) -> str:
    """What a permission compares: the host and the path, whatever the protocol, user or case.

    A `*` at the end is kept, so this serves for wildcards too.
    """
    if url == "*":
        return url
    text = unquote(url).lower()
    if text.startswith(("/", ".", "~", "file://")):
        place, path = "disk", text.removeprefix("file://")
    else:
        scheme, _, rest = text.rpartition("://")
        rest = re.sub(r"^[^/]*@", "", rest if scheme else re.sub(r"^([^/:]*):(?!\d+/)", r"\1/", rest))
        host, slash, path = rest.partition("/")
        place = "remote " + re.sub(r"\.?(:(22|80|443|9418))?$", "", host, count=1)
        if not slash:
            return place
    return f"{place}{posixpath.normpath('/' + path.lstrip('/'))}".removesuffix(".git").rstrip("/")


def _ref(ref: str) -> str:
    if re.search(r"^-|\.\.|[\s~^:?*\[\\]", ref) or not ref.isprintable():
        raise ValueError("this is not a git ref\nname a branch, a tag or a commit")
    return ref


RepoUrl = Annotated[Phrase, AfterValidator(_url)]
Ref = Annotated[Phrase, AfterValidator(_ref)]


class Repo(Model):
    """A repository to check out."""

    url: RepoUrl = Field(description="Where to clone it from.")
    ref: Ref | None = Field(
        default=None, description="The branch, tag or commit to start from. Default: the remote's HEAD."
    )
    setup: Phrase | None = Field(
        default=None, description="A command to run in a networked sandbox after checkout."
    )
    image: PinnedImage | None = Field(
        default=None, description="In place of `runtime.image`, when an activation has only this repo."
    )


def _long_form(repo: Any) -> Any:
    return {"url": repo} if isinstance(repo, str) else repo


def _one_for_each_url(repos: tuple[Repo, ...]) -> tuple[Repo, ...]:
    by_url: dict[str, Repo] = {}
    for repo in repos:
        if by_url.setdefault(repo.url, repo) != repo:
            raise ValueError(f"{repo.url} is listed twice, with different settings\nkeep one")
    return tuple(by_url[url] for url in sorted(by_url))


Repos = Annotated[
    tuple[Annotated[Repo, BeforeValidator(_long_form, json_schema_input_type=str | Repo)], ...],
    AfterValidator(_one_for_each_url),
]
