"""Responses: JSON for programs, pages for people, and refusals for both."""

import base64
import hashlib
import json
import secrets
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from reconciler import __version__
from reconciler.diagnostics import Code, DatabaseUnavailable, GeeError
from reconciler.operations.access import may, scope_of
from reconciler.operations.approvals import count_pending
from reconciler.operations.pauses import group_pauses
from reconciler.operations.results import View
from reconciler.server.context import API, console_of, session_of
from reconciler.server.templating import templates

_STATUSES: dict[Code, int] = {
    "invalid": 400,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "unavailable": 503,
}
_CODES = {status: code for code, status in _STATUSES.items()} | {401: "unauthenticated", 500: "internal"}
_TITLES = {
    401: "Sign in",
    403: "Not allowed",
    404: "Not found",
    409: "That cannot be done now",
    500: "Something went wrong",
    503: "Unavailable",
}
# The page for someone who is not let in has its style within it, since even the stylesheet needs a login.
_PLAIN_STYLE = templates.get_template("plain.css").render()
PLAIN_STYLE_HASH = "sha256-" + base64.b64encode(hashlib.sha256(_PLAIN_STYLE.encode()).digest()).decode()


class Refusal(Exception):
    def __init__(self, status: int, message: str, remedy: str = "", title: str = "") -> None:
        super().__init__(message)
        self.status, self.message, self.remedy = status, message, remedy
        self.title = title or _TITLES.get(status, "That did not work")

    @classmethod
    def of(cls, error: GeeError) -> "Refusal":
        title = "The database is not answering" if isinstance(error, DatabaseUnavailable) else ""
        first = next(
            (diagnostic for diagnostic in error.diagnostics if diagnostic.severity == "error"),
            error.diagnostics[0],
        )
        return cls(_STATUSES[error.code], first.message, first.remedy, title)


def is_for_a_program(request: Request) -> bool:
    return bool(request.scope["path"].startswith((f"{API}/", "/hooks/", "/healthz")))


def json_response(value: Any, status: int = 200) -> Response:
    """A view, or a list of them, as its command prints it."""
    text = json.dumps(value, default=lambda item: item.as_json() if isinstance(item, View) else str(item))
    return Response(text + "\n", status, media_type="application/json")


def refusal_response(request: Request, refusal: Refusal, *, let_in: bool = False) -> Response:
    """`let_in` says that they have a role, and so can be shown the console around it."""
    if is_for_a_program(request):
        error = {
            "code": _CODES.get(refusal.status, "invalid"),
            "message": refusal.message,
            "remedy": refusal.remedy,
        }
        response = json_response({"error": error}, refusal.status)
        response.headers.update({"www-authenticate": "Bearer"} if refusal.status == 401 else {})
        return response
    if let_in:
        return HTMLResponse(
            _rendered(request, "error.html", refusal=refusal, **_error_frame(request, refusal)),
            refusal.status,
        )
    return plain_page(request, refusal)


def sign_in_link(request: Request) -> str:
    """It leads on to where they were going or, after a form, to the page that they were on."""
    path, query = quote(request.scope["path"]), request.scope["query_string"].decode("latin-1")
    if request.method != "GET":
        referrer = request.headers.get("referer", "")
        path, _, query = ("/" + "".join(referrer.split("/", 3)[3:])).partition("?")
    wanted = path + (f"?{query}" if query else "")
    if path.startswith(("/login", "/logout")):
        wanted = getattr(request.state, "wanted", "/")
    return "/login" if wanted == "/" else f"/login?{urlencode({'next': wanted})}"


def plain_page(request: Request, said: Refusal) -> Response:
    session = getattr(request.state, "session", None)
    text = templates.get_template("plain.html").render(
        said=said,
        style=Markup(_PLAIN_STYLE),
        session=None if session is None or session.is_over else session,
        sign_in=sign_in_link(request) if console_of(request).settings.provider else None,
    )
    return HTMLResponse(text, said.status)


def page(request: Request, template: str, **values: Any) -> Response:
    home, actor = console_of(request).home, session_of(request).actor
    return HTMLResponse(
        _rendered(request, template, may=partial(may, home, actor), **_frame(request), **values)
    )


def _frame(request: Request) -> dict[str, Any]:
    """What every page shows."""
    scope = scope_of(console_of(request).home, session_of(request).actor)
    fleet = scope.home.fleet()
    return {
        "waiting": count_pending(scope),
        "zone": fleet.settings.timezone,
        "group_pauses": group_pauses(scope),
        "applied": fleet.revision,
    }


def _error_frame(request: Request, refusal: Refusal) -> dict[str, Any]:
    """The state may be what failed."""
    if refusal.status < 500:
        with suppress(GeeError, OSError):
            return _frame(request)
    return {"waiting": None, "zone": "UTC", "group_pauses": [], "applied": 0}


def _rendered(request: Request, template: str, **values: Any) -> str:
    session, notice = session_of(request), ""
    if "x-refresh" not in request.headers:  # Another tab that keeps itself up to date must not take it.
        notice, session.notice = session.notice, ""

    def with_query(**changed: object) -> str:
        return "?" + urlencode(
            {key: value for key, value in {**request.query_params, **changed}.items() if value}
        )

    about = {"path": request.scope["path"], "query": request.query_params, "with_query": with_query}
    # A page keeps its id while it refreshes, so that its forms stay the same forms.
    page_id = request.headers.get("x-refresh") or secrets.token_hex(8)
    return templates.get_template(template).render(
        page_id=page_id, session=session, notice=notice, version=__version__, **about, **values
    )


def done(request: Request, notice: str, then: str) -> Response:
    """After a form: go to a page that says what was done."""
    session_of(request).notice = request.state.notice = notice
    return RedirectResponse(then, 303)
