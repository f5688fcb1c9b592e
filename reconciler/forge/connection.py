"""HTTP to one forge: retries, rate limits, paging, and a token that never leaves its host."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import httpx2

from reconciler import __version__
from reconciler.forge.errors import ForgeError, RateLimited, rate_limit_wait, refusal, until_reset
from reconciler.forge.settings import API_ADDRESSES, ForgeSettings, origin_of

Json = dict[str, Any]
Query = Mapping[str, str | int]

ATTEMPTS = 4
# GitHub ends a request after 10 seconds, so one that we give up on is not still at work.
TIMEOUT_SECONDS = 30.0
LONGEST_WAIT_SECONDS = 120.0
MOST_REDIRECTS = 5
MOST_PAGES = 1000
MOST_CACHED_BYTES = 16 * 1024 * 1024


class Connection:
    def __init__(
        self,
        settings: ForgeSettings,
        *,
        timeout: float = TIMEOUT_SECONDS,
        longest_wait: float = LONGEST_WAIT_SECONDS,
        sleep: Callable[[float], object] = time.sleep,
        now: Callable[[], float] = time.time,
    ) -> None:
        self.settings = settings
        self._longest_wait = longest_wait
        self._sleep = sleep
        self._now = now
        self._limited_until = 0.0
        self._cache: dict[str, httpx2.Response] = {}
        self._cached_bytes = 0
        headers = {"Authorization": f"Bearer {settings.token}", "User-Agent": f"gee/{__version__}"}
        if not settings.is_gitea:
            headers |= {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        self._client = httpx2.Client(headers=headers, timeout=timeout, follow_redirects=False)

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, query: Query | None = None) -> Any:
        return _parsed(self._request("GET", self._url(path, query)))

    def patch(self, path: str, payload: Json) -> Any:
        return _parsed(self._request("PATCH", self._url(path), payload))

    def graphql(self, query: str) -> Any:
        """A query, which is safe to repeat."""
        url = httpx2.URL(self.settings.api_url.removesuffix("/v3") + "/graphql")
        return _parsed(self._request("POST", url, {"query": query}))

    def create(self, path: str, payload: Json, find: Callable[[], Json | None]) -> Json:
        """POST once in effect: when an answer is lost, `find` says whether the forge acted anyway."""
        attempt = 0
        while True:
            try:
                made: Json = _parsed(self._request("POST", self._url(path), payload, repeatable=False))
                return made
            except _Unanswered as failure:
                self._sleep(_backoff(attempt))
                if found := find():
                    return found
                if (attempt := attempt + 1) == ATTEMPTS:
                    raise failure.error from None

    def pages(self, path: str, query: Query | None = None, key: str | None = None) -> Iterator[Json]:
        """Every item of a list, fetched as it is needed. `key` names the list inside an object."""
        # Without `page`, some of Gitea's lists come whole, and the second page would repeat them.
        size = {"limit": 50, "page": 1} if self.settings.is_gitea else {"per_page": 100}
        url = self._url(path, {**(query or {}), **size})
        for number in range(2, MOST_PAGES + 2):
            response = self._request("GET", url)
            items = _parsed(response)[key] if key else _parsed(response)
            yield from items or ()
            if self.settings.is_gitea and items:
                # Some of Gitea's lists have no Link header, and each site caps the page size.
                url = url.copy_set_param("page", number)
            elif link := response.links.get("next"):
                url = self._on_this_forge(url, link["url"])
            else:
                return
        raise ForgeError(f"the forge's list {path} has more than {MOST_PAGES:,} pages")

    def _url(self, path: str, query: Query | None = None) -> httpx2.URL:
        return httpx2.URL(self.settings.api_url + path, params=query)

    def _on_this_forge(self, current: httpx2.URL, reference: str) -> httpx2.URL:
        url = current.join(reference)
        if origin_of(str(url)) != origin_of(self.settings.api_url):
            raise ForgeError(
                f"the forge pointed to {url.scheme}://{url.netloc.decode()}, where its token may not go",
                "if the forge has moved, set GEE_FORGE_URL to its new address",
            )
        return url

    def _request(
        self, method: str, url: httpx2.URL, payload: Json | None = None, *, repeatable: bool = True
    ) -> httpx2.Response:
        for attempt in range(ATTEMPTS):
            self._await_rate_limit()
            try:
                response = self._exchange(method, url, payload)
            except _Unanswered as failure:
                if not repeatable:
                    raise
                if attempt == ATTEMPTS - 1:
                    raise failure.error from None
                self._sleep(_backoff(attempt))
                continue
            if (wait := rate_limit_wait(response, attempt, self._now())) is not None:
                self._limited_until = self._now() + wait
            elif response.is_success:
                return response
            else:
                raise refusal(response, self.settings.token)
        raise RateLimited(self._limited_until - self._now())

    def _await_rate_limit(self) -> None:
        """GitHub bans a client that keeps asking while it is limited, so the limit outlives one call."""
        wait = self._limited_until - self._now()
        if wait > self._longest_wait:
            raise RateLimited(wait)
        if wait > 0:
            self._sleep(wait)

    def _exchange(self, method: str, url: httpx2.URL, payload: Json | None) -> httpx2.Response:
        """One attempt. A renamed repository redirects, and the method must survive that."""
        for _ in range(MOST_REDIRECTS):
            try:
                response = (
                    self._get(url) if method == "GET" else self._client.request(method, url, json=payload)
                )
            except httpx2.RequestError as error:
                problem = f"no answer from {url.host}: {str(error) or type(error).__name__}"
                raise _Unanswered(ForgeError(problem, "check the network and the forge's address")) from error
            if (wait := until_reset(response, self._now())) is not None:
                self._limited_until = self._now() + wait
            if response.is_server_error:
                raise _Unanswered(refusal(response, self.settings.token))
            if not response.has_redirect_location:
                return response
            url = self._on_this_forge(url, response.headers["location"])
        raise ForgeError(f"the forge keeps redirecting {method} {url.path}", API_ADDRESSES)

    def _get(self, url: httpx2.URL) -> httpx2.Response:
        """Conditional, since GitHub doesn't count a 304 against the rate limit, and the daemon polls."""
        known = self._cache.get(str(url))
        response = self._client.get(url, headers={"If-None-Match": known.headers["etag"]} if known else None)
        if known and response.status_code == 304:
            return known
        if response.is_success and "etag" in response.headers:
            if self._cached_bytes > MOST_CACHED_BYTES:
                self._cache, self._cached_bytes = {}, 0
            self._cache[str(url)] = response
            self._cached_bytes += len(response.content) + 4096  # Its headers and request are kept too.
        return response


class _Unanswered(Exception):
    """A timeout, a broken connection or a server error: the forge may or may not have acted."""

    def __init__(self, error: ForgeError) -> None:
        self.error = error


def _backoff(attempt: int) -> float:
    return 2.0**attempt


def _parsed(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise ForgeError(f"the answer to {response.request.url.path} is not JSON", API_ADDRESSES) from None
