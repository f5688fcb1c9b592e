"""HTTP to one forge: retries, rate limits, paging, caching, and a token that never leaves its host."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx2

from reconciler import __version__
from reconciler.backoff import Backoff
from reconciler.forge.cache import ResponseCache
from reconciler.forge.errors import ForgeError, QuotaLow, RateLimited, rate_limit_wait, refusal, until_reset
from reconciler.forge.settings import API_ADDRESSES, ForgeSettings, origin_of

Json = dict[str, Any]
Query = Mapping[str, str | int]

ATTEMPTS = 4
_BACKOFF = Backoff(first=1, longest=60)
# GitHub ends a request after 10 seconds, so one that we give up on is not still at work.
TIMEOUT_SECONDS = 30.0
LONGEST_WAIT_SECONDS = 120.0
MOST_REDIRECTS = 5
MOST_PAGES = 1000
PAGE_SIZE = 100
REFUSAL_SECONDS = 3600
TAIL_BYTES = 256 * 1024
DOWNLOAD_SECONDS = 60
# Shares of the hourly quota. Below the first, polling is spread out. The second is kept for writing.
PACED_BELOW, RESERVED = 0.5, 0.1
BURST_SECONDS = 60


class Quota(NamedTuple):
    remaining: int
    limit: int
    resets_at: float

    @property
    def spare(self) -> float:
        return self.remaining - self.limit * RESERVED


class Connection:
    def __init__(
        self,
        settings: ForgeSettings,
        *,
        timeout: float = TIMEOUT_SECONDS,
        longest_wait: float = LONGEST_WAIT_SECONDS,
        sleep: Callable[[float], object] = time.sleep,
        now: Callable[[], float] = time.time,
        wait_for: Callable[[Callable[[], httpx2.Response]], httpx2.Response] = lambda request: request(),
    ) -> None:
        """`wait_for` runs each request, and may raise to give up on it."""
        self._wait_for = wait_for
        self.settings = settings
        self._longest_wait = longest_wait
        self._sleep = sleep
        self._now = now
        self._limited_until = 0.0
        self.cache = ResponseCache()
        self.quota: Quota | None = None
        self._next_poll_at = 0.0
        self._refusals: dict[str, tuple[float, ForgeError]] = {}
        self._token = ""
        headers = {"User-Agent": f"gee/{__version__}"}
        if not settings.is_gitea:
            headers |= {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        self._client = httpx2.Client(headers=headers, timeout=timeout, follow_redirects=False)

    def close(self) -> None:
        self._client.close()

    def check_pace(self) -> None:
        """Call it before each piece of polling. It raises `QuotaLow` if that should wait."""
        quota, now = self.quota, self._now()
        if quota and quota.remaining and now < quota.resets_at:
            until = min(self._next_poll_at, quota.resets_at) if quota.spare > 0 else quota.resets_at
            if now < until:
                raise QuotaLow(quota.remaining, quota.limit, until - now)

    @contextmanager
    def remembering(self, status: int, subject: str) -> Iterator[None]:
        """For an hour after the block meets this refusal, raise it again without asking: each one costs."""
        until, known = self._refusals.get(subject, (0.0, None))
        if known and self._now() < until:
            raise known.with_traceback(None)
        try:
            yield
        except ForgeError as error:
            if error.status == status:
                self._refusals[subject] = self._now() + REFUSAL_SECONDS, error
            raise

    def download_tail(self, path: str) -> str:
        """The end of a file that the forge keeps on another host, which is not sent the token."""
        response = self._request("GET", self._url(path), follow=False)
        if not response.has_redirect_location:
            return response.content[-TAIL_BYTES:].decode(errors="replace")
        url, tail = response.url.join(response.headers["location"]), b""
        if url.scheme not in ("https", response.url.scheme):
            raise ForgeError(f"the forge offered {path} without encryption")
        deadline = self._now() + DOWNLOAD_SECONDS
        try:
            with self._client.stream("GET", url) as download:
                if not download.is_success:
                    raise ForgeError(f"{url.host} answered with {download.status_code}")
                for chunk in download.iter_bytes():
                    tail = (tail + chunk)[-TAIL_BYTES:]
                    if self._now() > deadline:
                        raise ForgeError(f"{url.host} did not send it all in {DOWNLOAD_SECONDS} s")
        except httpx2.RequestError as error:
            raise ForgeError(f"no answer from {url.host}: {type(error).__name__}") from error
        return tail.decode(errors="replace")

    def get(self, path: str, query: Query | None = None) -> Any:
        return _parsed(self._request("GET", self._url(path, query)))

    def get_text(self, path: str) -> str:
        return self._request("GET", self._url(path)).content.decode(errors="replace")

    def post(self, path: str, payload: Json) -> Any:
        """For what is safe to repeat."""
        return _parsed(self._request("POST", self._url(path), payload))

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
                self._sleep(_BACKOFF.after(attempt + 1))
                if found := find():
                    return found
                if (attempt := attempt + 1) == ATTEMPTS:
                    raise failure.error from None

    def pages(self, path: str, query: Query | None = None, key: str | None = None) -> Iterator[Json]:
        """Every item of a list, fetched as it is needed. `key` names the list inside an object."""
        # Without `page`, some of Gitea's lists come whole, and the second page would repeat them.
        size = {"limit": 50, "page": 1} if self.settings.is_gitea else {"per_page": PAGE_SIZE}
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
            elif len(items or ()) == PAGE_SIZE:
                # A full page keeps its ETag when another follows it, so a cached one lacks the link.
                url = url.copy_set_param("page", number)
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
        self,
        method: str,
        url: httpx2.URL,
        payload: Json | None = None,
        *,
        repeatable: bool = True,
        follow: bool = True,
    ) -> httpx2.Response:
        for attempt in range(ATTEMPTS):
            self._await_rate_limit()
            try:
                response = self._exchange(method, url, payload, follow)
            except _Unanswered as failure:
                if not repeatable:
                    raise
                if attempt == ATTEMPTS - 1:
                    raise failure.error from None
                self._sleep(_BACKOFF.after(attempt + 1))
                continue
            if (wait := rate_limit_wait(response, attempt, self._now())) is not None:
                self._limited_until = self._now() + wait
            elif response.is_success or response.has_redirect_location:
                return response
            else:
                raise self._refusal(response)
        raise RateLimited(self._limited_until - self._now())

    def _refusal(self, response: httpx2.Response) -> ForgeError:
        return refusal(response, self._token, self.settings.token.variable)

    def _await_rate_limit(self) -> None:
        """GitHub bans a client that keeps asking while it is limited, so the limit outlives one call."""
        wait = self._limited_until - self._now()
        if wait > self._longest_wait:
            raise RateLimited(wait)
        if wait > 0:
            self._sleep(wait)

    def _exchange(self, method: str, url: httpx2.URL, payload: Json | None, follow: bool) -> httpx2.Response:
        """One attempt. A renamed repository redirects, and the method must survive that."""
        for _ in range(MOST_REDIRECTS):
            try:
                response = self._signed(method, url, payload)
            except httpx2.RequestError as error:
                problem = f"no answer from {url.host}: {str(error) or type(error).__name__}"
                raise _Unanswered(ForgeError(problem, "check the network and the forge's address")) from error
            if response.is_server_error:
                raise _Unanswered(self._refusal(response))
            if not (follow and response.has_redirect_location):
                return response
            url = self._on_this_forge(url, response.headers["location"])
        raise ForgeError(f"the forge keeps redirecting {method} {url.path}", API_ADDRESSES)

    def _signed(self, method: str, url: httpx2.URL, payload: Json | None) -> httpx2.Response:
        """A token is kept until it is refused. The forge has then done nothing, so any request may repeat."""
        source = self.settings.token
        self._token = self._token or source.read()
        response = self._send(method, url, payload)
        if response.status_code == 401 and source.renews and (renewed := source.read()) != self._token:
            self._token, self._refusals = renewed, {}
            response = self._send(method, url, payload)
        return response

    def _send(self, method: str, url: httpx2.URL, payload: Json | None) -> httpx2.Response:
        """A GET is conditional, since GitHub doesn't count a 304 against the rate limit."""
        headers = {"Authorization": f"Bearer {self._token}"}
        known = self.cache.get(str(url), self._now()) if method == "GET" else None
        if known:
            headers["If-None-Match"] = known.etag
        response = self._wait_for(lambda: self._client.request(method, url, json=payload, headers=headers))
        self._count(response)
        if known and response.status_code == 304:
            return known.as_response(response.request)
        if method == "GET" and response.status_code == 200 and "etag" in response.headers:
            self.cache.put(str(url), response, self._now())
        return response

    def _count(self, response: httpx2.Response) -> None:
        now, headers = self._now(), response.headers
        if headers.get("x-ratelimit-resource", "core") != "core" or response.status_code == 401:
            return  # That is another quota's figure.
        if (wait := until_reset(response, now)) is not None:
            self._limited_until = now + wait
        figures = [headers.get(f"x-ratelimit-{name}", "") for name in ("remaining", "limit", "reset")]
        if not all(map(str.isdecimal, figures)):
            return
        quota = self.quota = Quota(*map(int, figures))
        if response.status_code != 304 and quota.remaining < quota.limit * PACED_BELOW:
            # Each request that costs takes its share of the time until the quota is filled again.
            share = (quota.resets_at - now) / max(quota.spare, 1)
            self._next_poll_at = min(max(self._next_poll_at, now - BURST_SECONDS) + share, quota.resets_at)


class _Unanswered(Exception):
    """A timeout, a broken connection or a server error: the forge may or may not have acted."""

    def __init__(self, error: ForgeError) -> None:
        self.error = error


def _parsed(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise ForgeError(f"the answer to {response.request.url.path} is not JSON", API_ADDRESSES) from None
