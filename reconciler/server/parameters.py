"""Refusing what a route would otherwise ignore: a dropped `dry_run` spends, and a dropped filter misleads."""

from collections import Counter
from collections.abc import Collection, Iterable

from fastapi import Request

from reconciler.diagnostics import GeeError, suggest
from reconciler.text import listing, shorten

# For this one, empty means the current month.
_MAY_BE_EMPTY = ("month",)


def check_names(noun: str, given: Iterable[str], known: Collection[str], elsewhere: str = "") -> None:
    for name, times in Counter(iter(given)).items():
        if name not in known:
            takes = f"it takes {listing(known, 20)}" if known else f"it takes no {noun}"
            raise GeeError(f"unknown {noun} '{shorten(name, 60)}'", suggest(name, known, takes + elsewhere))
        if times > 1:
            raise GeeError(f"the {noun} '{name}' is given {times} times", "give it once")


async def check_query(request: Request) -> None:
    declared = request.scope["route"].dependant
    given = (name for name, _ in request.query_params.multi_items())
    elsewhere = "; anything else goes in the body" if declared.body_params else ""
    check_names("parameter", given, [field.alias for field in declared.query_params], elsewhere)


async def check_api_request(request: Request) -> None:
    """A route that declares a body refuses unknown fields through its model."""
    await check_query(request)
    for name, value in request.query_params.items():
        if not value.strip() and name not in _MAY_BE_EMPTY:
            raise GeeError(f"the parameter '{name}' is empty", "give it a value, or leave it out")
    if not request.scope["route"].dependant.body_params and (await request.body()).strip() not in (
        b"",
        b"{}",
    ):
        raise GeeError("this route takes no body", "/api/v1/openapi.json lists its parameters")


async def check_form(request: Request, fields: Iterable[str]) -> None:
    form = await request.form()
    is_form = request.headers.get("content-type", "").startswith(
        ("application/x-www-form-urlencoded", "multipart/form-data")
    )
    if not is_form and await request.body():
        raise GeeError("this address takes only a form", "programs use the routes under /api/v1")
    check_names("field", (name for name, _ in form.multi_items()), ["csrf", *fields])


async def check_page_request(request: Request) -> None:
    await check_query(request)
    await check_form(request, (field.alias for field in request.scope["route"].dependant.body_params))
