"""The application: its routes, the guard around them, and what an error becomes."""

from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.types import ASGIApp

from reconciler import __version__
from reconciler.diagnostics import GeeError, NotFound
from reconciler.home.store import Store
from reconciler.server import api, hooks, login
from reconciler.server.answers import Refusal, is_for_a_program, refusal_response
from reconciler.server.context import API, Console, console_of
from reconciler.server.guard import Guard
from reconciler.server.pages import (
    attention,
    changes,
    fleet,
    forms,
    memories,
    outcomes,
    overview,
    people,
    test_reports,
    work,
)
from reconciler.server.parameters import check_api_request, check_page_request, check_query
from reconciler.text import shorten

_NUMBER_FAULTS = ("int_", "greater_", "less_")
_STATIC = {file.name: file for file in (Path(__file__).parent / "static").iterdir()}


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
    for pages in (overview, attention, memories, fleet, work, outcomes, changes, test_reports, people):
        app.include_router(pages.router, include_in_schema=False, dependencies=[Depends(check_page_request)])
    app.include_router(forms.router, include_in_schema=False, dependencies=[Depends(check_query)])
    app.get("/static/{name}", include_in_schema=False)(_static)
    for kind in (Refusal, GeeError, OSError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _answer_error)
    return app


def guarded_app(console: Console) -> ASGIApp:
    return Guard(create_app(console), console)


def _static(name: str) -> Response:
    if name not in _STATIC:
        raise HTTPException(404)
    return FileResponse(_STATIC[name], headers={"cache-control": "private, max-age=600"})


def _answer_error(request: Request, error: Exception) -> Response:
    let_in = hasattr(request.state, "session")
    refusal = _as_refusal(error) if is_for_a_program(request) else _for_a_person(request, error)
    return refusal_response(request, refusal, let_in=let_in)


def _for_a_person(request: Request, error: Exception) -> Refusal:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        wanted = (
            "a whole number in range" if first["type"].startswith(_NUMBER_FAULTS) else "a value it can take"
        )
        message = f"'{shorten(str(first.get('input')), 60)}' is not {wanted} for `{first['loc'][-1]}`"
        return Refusal(400, message, "check the address, or go back and follow a link")
    if isinstance(error, NotFound) and not Store(console_of(request).home.path).current_number():
        remedy = "Write a Gee in a manifest, and run `gee apply`. Then reload this page."
        return Refusal(
            404,
            "There is no fleet here, since nothing has been applied.",
            remedy,
            "Nothing has been applied yet",
        )
    return _as_refusal(error)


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
