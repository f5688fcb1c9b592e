"""A Gee's identity, beliefs and subconscious."""

from collections.abc import Iterator
from contextlib import contextmanager

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, Forbidden
from reconciler.home.applied import AppliedGee
from reconciler.operations.access import scope_of
from reconciler.operations.arguments import check_one_or_all
from reconciler.operations.home import Home
from reconciler.operations.views import (
    Beliefs,
    BeliefsReset,
    Document,
    Identity,
    IdentityExport,
    IdentitySnapshot,
    Subconscious,
)
from reconciler.runtime import sections
from reconciler.runtime.activation.features import allowed_tools
from reconciler.runtime.activation.readiness import check_runnable
from reconciler.runtime.clock import Clock
from reconciler.runtime.context.models import ModelAccess
from reconciler.runtime.features.identity import document, evolution, subconscious
from reconciler.runtime.stops import Stop


def show(home: Home, actor: Actor, gee: str, *, at: int | None = None) -> Identity:
    """As it is now, or in the snapshot `at`."""
    applied = scope_of(home, actor).gee(gee)
    parts = document.current(applied) if at is None else document.as_of(applied, at)
    return Identity(applied.name, sections.join(parts), {title: parts[title] for title in parts if title})


def history(home: Home, actor: Actor, gee: str) -> list[IdentitySnapshot]:
    return [IdentitySnapshot(**entry) for entry in document.timeline(home.fleet().gee(gee))]


def export(home: Home, actor: Actor, gee: str) -> IdentityExport:
    applied = home.fleet().gee(gee)
    parts = {
        "identity": sections.join(document.current(applied)),
        "beliefs": subconscious.beliefs(applied),
        "subconscious": subconscious.read(applied),
    }
    chapters = (
        text if text.startswith("# ") else f"# {title.capitalize()}\n\n{text}"
        for title, text in parts.items()
    )
    return IdentityExport(applied.name, "\n\n".join(chapters), applied.gee_id, **parts)


def beliefs(home: Home, actor: Actor, gee: str) -> Beliefs:
    applied = home.fleet().gee(gee)
    return Beliefs(applied.name, subconscious.beliefs(applied), applied.spec.beliefs is not None)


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


def read_subconscious(home: Home, actor: Actor, gee: str) -> Subconscious:
    host = home.reader()
    applied = host.fleet().gee(gee)
    return Subconscious(applied.name, subconscious.read(applied), subconscious.staleness(host, applied))


def refresh(home: Home, actor: Actor, gee: str) -> Identity:
    """Evolve the identity now, which calls a model."""
    with _models(home, gee) as models:
        evolution.refresh(models, allowed_tools(models.subject.gee.spec))
    return show(home, actor, gee)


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
