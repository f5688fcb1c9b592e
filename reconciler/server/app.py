"""The application: its routes, the guard around them, and what an error becomes."""

import secrets
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.sessions import SessionMiddleware
from starlette.responses import FileResponse, Response
from starlette.types import ASGIApp

from reconciler import __version__
from reconciler.diagnostics import GeeError
from reconciler.server import api, hooks, login
from reconciler.server.answers import Refusal, refusal_response
from reconciler.server.context import API, Console
from reconciler.server.guard import Guard
from reconciler.server.pages import fleet, forms, overview, work
from reconciler.server.parameters import check_api_request, check_page_request, check_query

_STATIC = {file.name: file for file in (Path(__file__).parent / "static").iterdir()}
_SIGN_IN_SECONDS = 600


def create_app(console: Console) -> FastAPI:
    """Serve it only within a `Guard`."""
    app = FastAPI(
        title="gee",
        version=__version__,
        description=api.__doc__,
        openapi_url=f"{API}/openapi.json",
        docs_url=None,  # These pages load their scripts from elsewhere.
        redoc_url=None,
        redirect_slashes=False,
    )
    settings = console.settings
    app.state.provider = login.provider_client(settings.provider) if settings.provider else None
    app.include_router(api.router, dependencies=[Depends(check_api_request)])
    for router in (hooks.router, login.router):
        app.include_router(router)
    for router in (overview.router, fleet.router, work.router):
        app.include_router(router, include_in_schema=False, dependencies=[Depends(check_page_request)])
    app.include_router(forms.router, include_in_schema=False, dependencies=[Depends(check_query)])
    app.get("/static/{name}", include_in_schema=False)(_static)
    for kind in (Refusal, GeeError, OSError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _answer_error)
    # This cookie holds only the state of a sign-in that is under way.
    app.add_middleware(
        SessionMiddleware,
        secret_key=secrets.token_urlsafe(),
        session_cookie=settings.cookie("login"),
        max_age=_SIGN_IN_SECONDS,
        https_only=settings.is_secure,
    )
    return app


def guarded_app(console: Console) -> ASGIApp:
    return Guard(create_app(console), console)


def _static(name: str) -> Response:
    if name not in _STATIC:
        raise HTTPException(404)
    return FileResponse(_STATIC[name], headers={"cache-control": "private, max-age=600"})


def _answer_error(request: Request, error: Exception) -> Response:
    let_in = hasattr(request.state, "session")
    return refusal_response(request, _as_refusal(error), let_in=let_in)


def _as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case GeeError():
            return Refusal.of(error)
        case HTTPException():
            return Refusal(
                error.status_code, "there is no such page" if error.status_code == 404 else error.detail
            )
        case RequestValidationError():
            first = error.errors()[0]
            return Refusal(400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
        case OSError():
            return Refusal(
                503, f"the home cannot be used: {error.strerror}", "check its disk and its permissions"
            )
    return Refusal(500, "this is a bug in gee", "the log of `gee serve` has the details")
