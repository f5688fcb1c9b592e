"""HTTP to one forge: retries, rate limits, paging, caching, and a token that never leaves its host."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, ClassVar, NamedTuple

import httpx2

from reconciler import __version__
from reconciler.backoff import Backoff
from reconciler.forge.base import ATTEMPTS, BACKOFF, Waiting
from reconciler.forge.cache import ResponseCache
from reconciler.forge.errors import (
    AnswerLost,
    ForgeError,
    Missing,
    NotPermitted,
    QuotaLow,
    RateLimited,
    Rejected,
    Unreachable,
)
from reconciler.forge.settings import API_ADDRESSES, ForgeSettings, origin_of, unsupported
from reconciler.forge.tokens import COMMAND, FILE
from reconciler.text import shorten

Json = dict[str, Any]
Query = Mapping[str, str | int]

# GitHub ends a request after 10 seconds, so one that we give up on is not still at work.
TIMEOUT_SECONDS = 30.0
MOST_REDIRECTS = 5
MOST_PAGES = 1000
REFUSAL_SECONDS = 3600
TAIL_BYTES = 256 * 1024
DOWNLOAD_SECONDS = 60
# Shares of the hourly quota. Below the first, polling is spread out. The second is kept for writing.
PACED_BELOW, RESERVED = 0.5, 0.1
SPARE_ABOVE = PACED_BELOW + 0.1
BURST_SECONDS = 60
_ERRORS: dict[int, type[ForgeError]] = {
    **dict.fromkeys((401, 502, 503, 504), Unreachable),
    403: NotPermitted,
    **dict.fromkeys((404, 410), Missing),
    **dict.fromkeys((409, 422), Rejected),
}
_REMEDIES = {
    403: "give the token this permission; in Actions, a pull request from a fork has a read-only token",
    404: f"check that it exists and that the token can see it; {API_ADDRESSES}",
}


class Quota(NamedTuple):
    remaining: int
    limit: int
    resets_at: float

    @property
    def spare(self) -> float:
        return self.remaining - self.limit * RESERVED


class Page(NamedTuple):
    items: list[Json]
    may_have_more: bool

    @property
    def ids(self) -> list[object]:
        return [item.get("id") or item.get("number") for item in self.items]


class Connection(ABC):
    """An adapter's subclass says which headers its forge wants, and how it pages."""

    headers: ClassVar[Mapping[str, str]] = {}
    page_size: ClassVar[int]
    first_page: ClassVar[Query]

    def __init__(
        self,
        settings: ForgeSettings,
        waiting: Waiting,
        *,
        timeout: float = TIMEOUT_SECONDS,
        now: Callable[[], float] = time.time,
    ) -> None:
        self.settings, self.waiting = settings, waiting
        self._now = now
        self._limited_until = 0.0
        self.cache = ResponseCache()
        self.quota: Quota | None = None
        self.quota_spent = 0
        self.answered_at: datetime | None = None
        self._next_poll_at = 0.0
        self._refusals: dict[str, tuple[float, ForgeError]] = {}
        self._token = ""
        headers = {"User-Agent": f"gee/{__version__}", **self.headers}
        self._client = httpx2.Client(headers=headers, timeout=timeout, follow_redirects=False)

    @abstractmethod
    def next_page(self, url: httpx2.URL, link: str | None, size: int) -> httpx2.URL | None:
        """What follows the page at `url`, which had `size` items and perhaps a `link` to the next."""

    def close(self) -> None:
        self._client.close()

    def check_pace(self) -> None:
        """Call it before each piece of polling. It raises `QuotaLow` if that should wait."""
        quota, now = self.quota, self._now()
        if quota and quota.remaining and now < quota.resets_at:
            until = min(self._next_poll_at, quota.resets_at) if quota.spare > 0 else quota.resets_at
            if now < until:
                raise QuotaLow(quota.remaining, quota.limit, until - now)

    def has_quota_to_spare(self) -> bool:
        quota = self.quota
        return not quota or self._now() >= quota.resets_at or quota.remaining > quota.limit * SPARE_ABOVE

    @contextmanager
    def remembering(self, refusal: type[ForgeError], subject: str) -> Iterator[None]:
        """For an hour after the block meets this refusal, raise it again without asking: each one costs."""
        until, known = self._refusals.get(subject, (0.0, None))
        if known and self._now() < until:
            raise known.with_traceback(None)
        try:
            yield
        except refusal as error:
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
        return self.post_to(self._url(path), payload)

    def post_to(self, url: httpx2.URL, payload: Json) -> Any:
        return _parsed(self._request("POST", url, payload))

    def patch(self, path: str, payload: Json) -> Any:
        return _parsed(self._request("PATCH", self._url(path), payload))

    def create(self, path: str, payload: Json) -> Json:
        """For what is not safe to repeat. It raises `AnswerLost` if the forge may have acted."""
        made: Json = _parsed(self._request("POST", self._url(path), payload, repeatable=False))
        return made

    def stream(self, path: str, query: Query | None = None, key: str | None = None) -> Iterator[Json]:
        """The items of a list, fetched as they are needed. `key` names the list inside an object."""
        for page in self._pages(path, query, key):
            yield from page.items

    def whole_list(self, path: str, query: Query | None = None, key: str | None = None) -> list[Json]:
        """A list with no item left out.

        When an item is deleted between two pages, another moves up into the page that was already read.
        So the earlier pages are read again, and all starts over if they have changed.
        """
        for _ in range(ATTEMPTS):
            pages = list(self._pages(path, query, key))
            if len(pages) > 1 and not pages[-1].items and not pages[-2].may_have_more:
                pages.pop()  # It was asked for only to be sure of the end.
            pairs = zip(pages[:-1], self._pages(path, query, key), strict=False)
            if all(before.ids == after.ids for before, after in pairs):
                return [item for page in pages for item in page.items]
        raise ForgeError(f"the forge's list {path} keeps changing as it is read", "try again later")

    def _pages(self, path: str, query: Query | None, key: str | None) -> Iterator[Page]:
        url = self._url(path, {**(query or {}), **self.first_page})
        for _ in range(MOST_PAGES):
            response = self._request("GET", url)
            items = (_parsed(response)[key] if key else _parsed(response)) or []
            link = response.links.get("next", {}).get("url")
            yield Page(items, may_have_more=bool(link) or len(items) >= self.page_size)
            following = self.next_page(url, link, len(items))
            if following is None:
                return
            url = self._on_this_forge(url, str(following))
        raise ForgeError(f"the forge's list {path} has more than {MOST_PAGES:,} pages")

    def _url(self, path: str, query: Query | None = None) -> httpx2.URL:
        return httpx2.URL(self.settings.api_url + path, params=query)

    def _on_this_forge(self, current: httpx2.URL, reference: str) -> httpx2.URL:
        url = current.join(reference)
        if origin_of(str(url)) != origin_of(self.settings.api_url):
            raise Unreachable(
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
            except AnswerLost as failure:
                if not repeatable:
                    raise
                if attempt == ATTEMPTS - 1:
                    raise failure.error from None
                self.waiting.sleep(BACKOFF.after(attempt + 1))
                continue
            if (wait := _rate_limit_wait(response, attempt, self._now())) is not None:
                self._limited_until = self._now() + wait
            elif response.is_success or response.has_redirect_location:
                return response
            else:
                raise self._refusal(response)
        raise RateLimited(self._limited_until - self._now())

    def _refusal(self, response: httpx2.Response) -> ForgeError:
        return _as_error(response, self._token, self.settings.token.variable)

    def _await_rate_limit(self) -> None:
        """GitHub bans a client that keeps asking while it is limited, so the limit outlives one call."""
        wait = self._limited_until - self._now()
        if wait > self.waiting.longest_rate_limit:
            raise RateLimited(wait)
        if wait > 0:
            self.waiting.sleep(wait)

    def _exchange(self, method: str, url: httpx2.URL, payload: Json | None, follow: bool) -> httpx2.Response:
        """One attempt. A renamed repository redirects, and the method must survive that."""
        for _ in range(MOST_REDIRECTS):
            try:
                response = self._signed(method, url, payload)
            except httpx2.RequestError as error:
                problem = f"no answer from {url.host}: {str(error) or type(error).__name__}"
                raise AnswerLost(Unreachable(problem, "check the network and the forge's address")) from error
            if "x-gitlab-meta" in response.headers:
                raise unsupported("GitLab", url.host)
            if response.is_server_error:
                raise AnswerLost(self._refusal(response))
            if not (follow and response.has_redirect_location):
                return response
            url = self._on_this_forge(url, response.headers["location"])
        raise Unreachable(f"the forge keeps redirecting {method} {url.path}", API_ADDRESSES)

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
        response: httpx2.Response = self.waiting.wait_for(
            lambda: self._client.request(method, url, json=payload, headers=headers)
        )
        self._count(response)
        with suppress(ValueError):  # HTTP's dates are in UTC.
            self.answered_at = parsedate_to_datetime(response.headers.get("date", "")).replace(tzinfo=UTC)
        if known and response.status_code == 304:
            return known.as_response(response.request)
        if method == "GET" and response.status_code == 200 and "etag" in response.headers:
            self.cache.put(str(url), response, self._now())
        return response

    def _count(self, response: httpx2.Response) -> None:
        now, headers = self._now(), response.headers
        if "x-ratelimit-limit" in headers and response.status_code != 304:
            self.quota_spent += 1
        if headers.get("x-ratelimit-resource", "core") != "core" or response.status_code == 401:
            return  # That is another quota's figure.
        if (wait := _until_reset(response, now)) is not None:
            self._limited_until = now + wait
        figures = [headers.get(f"x-ratelimit-{name}", "") for name in ("remaining", "limit", "reset")]
        if not all(map(str.isdecimal, figures)):
            return
        quota = self.quota = Quota(*map(int, figures))
        if response.status_code != 304 and quota.remaining < quota.limit * PACED_BELOW:
            # Each request that costs takes its share of the time until the quota is filled again.
            share = (quota.resets_at - now) / max(quota.spare, 1)
            self._next_poll_at = min(max(self._next_poll_at, now - BURST_SECONDS) + share, quota.resets_at)


def _parsed(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise Unreachable(f"the answer to {response.request.url.path} is not JSON", API_ADDRESSES) from None


def _as_error(response: httpx2.Response, token: str, variable: str) -> ForgeError:
    """`variable` is where the token came from."""
    request, status = response.request, response.status_code
    said = shorten(_explanation(response).replace(token, "***"), 300)
    remedy = "try again later" if status >= 500 else _REMEDIES.get(status, "")
    if status == 401:
        remedy = f"the token from {variable} is wrong or has expired; replace it"
        if variable not in (FILE, COMMAND):
            remedy += f", or for one that expires, set {FILE} or {COMMAND}"
    elif status == 403 and (needed := response.headers.get("x-accepted-github-permissions")):
        remedy = remedy.replace("this permission", f"the permission {shorten(needed, 100)}")
    return _ERRORS.get(status, ForgeError)(
        f"{request.url.host} answered {request.method} {request.url.path} with {status}: {said}",
        remedy,
        status,
    )


def _rate_limit_wait(response: httpx2.Response, attempt: int, now: float) -> float | None:
    """Seconds to wait, by GitHub's documented order of rules; None if this is no rate limit."""
    if response.status_code not in (403, 429):
        return None
    if (seconds := response.headers.get("retry-after", "")).isdecimal():
        return float(seconds)
    if (wait := _until_reset(response, now)) is not None:
        return wait
    if response.status_code == 429 or "rate limit" in _explanation(response).lower():
        return Backoff(first=60, longest=3600).after(attempt + 1)
    return None


def _until_reset(response: httpx2.Response, now: float) -> float | None:
    """Seconds to wait if this answer, even a successful one, says that no request is left."""
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - now, 0) + 1
    return None


def _explanation(response: httpx2.Response) -> str:
    try:
        body = response.json()
        details = [
            each.get("message") or f"{each.get('field')} {each.get('code')}" if type(each) is dict else each
            for each in body.get("errors") or ()
        ]
        return "; ".join(map(str, [body["message"], *details]))
    except (ValueError, KeyError, AttributeError, TypeError):
        return response.reason_phrase
