"""A Gee's identity, beliefs and subconscious."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, Forbidden
from reconciler.home.applied import AppliedGee
from reconciler.operations.access import Scope
from reconciler.operations.arguments import check_one_or_all
from reconciler.operations.declaration import host_operation, operation
from reconciler.operations.home import Home
from reconciler.operations.results import View
from reconciler.runtime import sections
from reconciler.runtime.activation.features import allowed_tools
from reconciler.runtime.activation.readiness import check_runnable
from reconciler.runtime.clock import Clock
from reconciler.runtime.context.models import ModelAccess
from reconciler.runtime.features.identity import document, evolution, subconscious
from reconciler.runtime.stops import Stop


@dataclass(frozen=True)
class Document(View):
    """A text of a Gee's."""

    name: str
    text: str


@dataclass(frozen=True)
class Identity(Document):
    sections: dict[str, str]


@dataclass(frozen=True)
class IdentityExport(Document):
    gee_id: str
    identity: str
    beliefs: str
    subconscious: str


@dataclass(frozen=True)
class Beliefs(Document):
    declared: bool
    """Whether its manifest sets them."""


@dataclass(frozen=True)
class Subconscious(Document):
    stale: str | None
    """Why it is, if it is."""


@dataclass(frozen=True)
class IdentitySnapshot(View):
    id: int
    time: str
    changed: list[str]


@dataclass(frozen=True)
class BeliefsReset(View):
    name: str
    beliefs: Literal["reset", "already the default", "declared in git"]


def _up_to_date(home: Home, gee: AppliedGee) -> dict[str, str]:
    with home.reader().database.read() as connection:
        return evolution.up_to_date(connection, gee)


@operation("viewer")
def show(scope: Scope, gee: str, *, at: int | None = None) -> Identity:
    """As it is now, or in the snapshot `at`."""
    applied = scope.gee(gee)
    parts = _up_to_date(scope.home, applied) if at is None else document.as_of(applied, at)
    return Identity(applied.name, sections.join(parts), {title: parts[title] for title in parts if title})


@host_operation
def history(home: Home, actor: Actor, gee: str) -> list[IdentitySnapshot]:
    return [IdentitySnapshot(**entry) for entry in document.timeline(home.fleet().gee(gee))]


@host_operation
def export(home: Home, actor: Actor, gee: str) -> IdentityExport:
    applied = home.fleet().gee(gee)
    parts = {
        "identity": sections.join(_up_to_date(home, applied)),
        "beliefs": subconscious.beliefs(applied),
        "subconscious": subconscious.read(applied),
    }
    chapters = (
        text if text.startswith("# ") else f"# {title.capitalize()}\n\n{text}"
        for title, text in parts.items()
    )
    return IdentityExport(applied.name, "\n\n".join(chapters), applied.gee_id, **parts)


@host_operation
def beliefs(home: Home, actor: Actor, gee: str) -> Beliefs:
    applied = home.fleet().gee(gee)
    return Beliefs(applied.name, subconscious.beliefs(applied), applied.spec.beliefs is not None)


@host_operation
def reset_beliefs(
    home: Home, actor: Actor, gee: str | None = None, *, everyone: bool = False
) -> list[BeliefsReset]:
    """To the default ones. `everyone` passes over the Gees whose manifests declare theirs."""
    check_one_or_all(gee or None, everyone)
    fleet = home.fleet()
    gees = [fleet.gee(gee)] if gee else list(fleet.gees.values())
    if gee and gees[0].spec.beliefs is not None:
        raise Forbidden(f"git owns the beliefs of {gee}", "remove `beliefs` from its manifest, and apply")
    return list(map(_reset, gees))


def _reset(gee: AppliedGee) -> BeliefsReset:
    if gee.spec.beliefs is not None:
        return BeliefsReset(gee.name, "declared in git")
    changed = subconscious.reset_beliefs(gee, Clock().now())
    return BeliefsReset(gee.name, "reset" if changed else "already the default")


@host_operation
def read_subconscious(home: Home, actor: Actor, gee: str) -> Subconscious:
    host = home.reader()
    applied = host.fleet().gee(gee)
    return Subconscious(applied.name, subconscious.read(applied), subconscious.staleness(host, applied))


@host_operation
def refresh(home: Home, actor: Actor, gee: str) -> Identity:
    """Evolve the identity now, which calls a model."""
    with _models(home, gee) as models:
        evolution.refresh(models, allowed_tools(models.subject.gee.spec))
    return show(home, actor, gee)


@host_operation
def distill(home: Home, actor: Actor, gee: str) -> Document:
    """Renew the subconscious now, in four model calls."""
    with _models(home, gee) as models:
        return Document(gee, subconscious.distill(models))


@contextmanager
def _models(home: Home, name: str) -> Iterator[ModelAccess]:
    host = home.writer()
    fleet = host.fleet()
    gee = fleet.gee(name)
    check_runnable(fleet, gee)
    try:
        yield ModelAccess.outside_activation(host, fleet, gee)
    except Stop as stop:
        raise Conflict(f"nothing was changed: {stop}", f"`gee explain {name}` shows its limits") from None
