"""The memories that wait for a person, of every Gee."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from reconciler.operations import memories
from reconciler.server.answers import done, page
from reconciler.server.context import CurrentCaller

router = APIRouter()
_MOST = 100


@router.get("/memories")
def held_memories(request: Request, caller: CurrentCaller) -> Response:
    held = memories.list_memories(*caller, tail=_MOST + 1, held=True)[::-1]
    return page(request, "memories.html", held=held[:_MOST], has_more=len(held) > _MOST)


@router.post("/memories/{memory}/keep")
def keep(request: Request, caller: CurrentCaller, memory: int) -> Response:
    return done(request, f"Kept. {memories.keep(*caller, memory).gee} can now recall it.", "/memories")


@router.post("/memories/{memory}/forget")
def forget(request: Request, caller: CurrentCaller, memory: int) -> Response:
    memories.forget(*caller, memory)
    return done(request, "Forgotten.", "/memories")
