"""How a forge's refusals read to a user, and how long it asks us to wait."""

import httpx2

from reconciler.backoff import Backoff
from reconciler.diagnostics import Unavailable
from reconciler.forge.settings import API_ADDRESSES
from reconciler.forge.tokens import COMMAND, FILE
from reconciler.text import shorten

_REMEDIES = {
    403: "give the token this permission; in Actions, a pull request from a fork has a read-only token",
    404: f"check that it exists and that the token can see it; {API_ADDRESSES}",
}


class ForgeError(Unavailable):
    """The forge refused or could not be reached. `status` is None unless it gave a final answer."""

    def __init__(self, message: str, remedy: str = "", status: int | None = None) -> None:
        super().__init__(message, remedy)
        self.status = status


class RateLimited(ForgeError):
    def __init__(self, seconds: float) -> None:
        super().__init__("the forge's rate limit is used up", f"try again in {seconds:,.0f} seconds")
        self.seconds = seconds


class QuotaLow(ForgeError):
    def __init__(self, remaining: int, limit: int, seconds: float) -> None:
        super().__init__(
            f"the forge's rate limit is running low ({remaining:,} of {limit:,} requests are left), "
            f"so polling waits {seconds:,.0f} seconds",
            "nothing is lost; if it keeps happening, give gee an account or a GitHub App of its own",
        )


def refusal(response: httpx2.Response, token: str, variable: str) -> ForgeError:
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
    return ForgeError(
        f"{request.url.host} answered {request.method} {request.url.path} with {status}: {said}",
        remedy,
        status,
    )


def rate_limit_wait(response: httpx2.Response, attempt: int, now: float) -> float | None:
    """Seconds to wait, by GitHub's documented order of rules; None if this is no rate limit."""
    if response.status_code not in (403, 429):
        return None
    if (seconds := response.headers.get("retry-after", "")).isdecimal():
        return float(seconds)
    if (wait := until_reset(response, now)) is not None:
        return wait
    if response.status_code == 429 or "rate limit" in _explanation(response).lower():
        return Backoff(first=60, longest=3600).after(attempt + 1)
    return None


def until_reset(response: httpx2.Response, now: float) -> float | None:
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
