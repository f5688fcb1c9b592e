"""A plan in a file: its input, and the effects that were shown. It is made again to be applied."""

import json
import os
import stat
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from reconciler import __version__
from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, GeeError
from reconciler.home.reading import read_document
from reconciler.home.staging import RevisionOrigin
from reconciler.home.store import Snapshot, Store, from_newer_gee, record_bytes
from reconciler.manifest.load import Declared, Manifests
from reconciler.manifest.nodes import StoredPlaces
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.apply import Applied, Checkout, Terms, converge
from reconciler.operations.reconcile.planning import Proposal, Request, propose
from reconciler.plan import guards
from reconciler.plan.model import Step
from reconciler.plan.planner import Consent
from reconciler.plan.records import digest
from reconciler.text import listing

LARGEST_PLAN = 256 * 2**20
_AGAIN = "make a new plan with `gee diff --save-plan`"


def _revision_id(snapshot: Snapshot) -> str:
    """Not the number alone: a home that is made again counts from 1 again."""
    return digest(json.dumps(snapshot.revision).encode())


def _effect(step: Step) -> str:
    """All that the step rests on. A Gee's own files, and ids not yet given, are no part of it."""
    found = [(write.name, write.found) for write in step.writes]
    restored = step.restored and step.restored.folder
    return digest(json.dumps([step.row and step.row.content, step.previous, restored, found]).encode())


def save_plan(file: Path, request: Request, proposal: Proposal, checkout: Checkout) -> None:
    if proposal.unfinished:
        raise Conflict("a plan cannot be saved while an apply is unfinished", "run `gee apply` first")
    saved = {
        "gee": __version__,
        "home": str(proposal.before.store.home),
        "revision": proposal.before.number,
        "revision_id": _revision_id(proposal.before),
        "commit": checkout.commit,
        "dirty": checkout.dirty,
        "prune": request.prune,
        "consent": asdict(request.consent),
        "effects": {str(step.key): _effect(step) for step in proposal.plan.steps if step.row},
        "listed": {str(change.key): change.action for change in proposal.plan.changes},
        "documents": [
            {"document": resource.document(), "lines": places.lines()}
            for resource, places in request.whole().resources.values()
        ],
    }
    saved |= {"overlays": request.manifests.overlays, "no_overlay": request.no_overlay}
    if len(data := record_bytes(saved)) > LARGEST_PLAN:
        raise GeeError(f"the plan is over {LARGEST_PLAN >> 20} MiB, too large to save", "use `gee apply`")
    _write_privately(file, data)


def _write_privately(file: Path, data: bytes) -> None:
    """A plan holds every manifest, with the files that they include."""
    with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as out:
        if stat.S_ISREG(os.fstat(out.fileno()).st_mode):
            os.fchmod(out.fileno(), 0o600)
        out.write(data)


class SavedPlan(NamedTuple):
    home: str
    revision: int
    revision_id: str
    commit: str | None
    dirty: bool
    effects: dict[str, str]
    listed: dict[str, str]
    request: Request

    def propose(self, home: Path) -> Proposal:
        """What was shown and no more: drift that has appeared elsewhere since is left for the next apply."""
        if str(home) != self.home:
            raise GeeError(f"this plan was made for the home {self.home}, not {home}", _AGAIN)
        current = Store(home).current()
        if _revision_id(current) != self.revision_id:
            moved = f"it was made at revision {self.revision}, and the home is at {current.number}"
            cause = "the home was made again" if current.number == self.revision else moved
            raise Conflict(f"the plan is stale: {cause}", _AGAIN)
        consent = self.request.consent
        proposal = propose(home, replace(self.request, consent=replace(consent, repair_drift=True)))
        if proposal.unfinished:
            raise Conflict("the plan is stale: another apply is unfinished", _AGAIN)
        steps = [step for step in proposal.plan.steps if not step.row or str(step.key) in self.effects]
        changes = [change for change in proposal.plan.changes if str(change.key) in self.listed]
        now = {str(step.key): _effect(step) for step in steps if step.row}
        actions = {str(change.key): change.action for change in changes}
        stale = {
            key for key, _ in (self.effects.items() - now.items()) | (self.listed.items() - actions.items())
        }
        stale |= {
            str(change.key) for change in proposal.plan.changes if change.key.kind == "Policy"
        } - self.listed.keys()
        if stale:
            raise Conflict(f"the plan is stale: the home has changed at {listing(sorted(stale))}", _AGAIN)
        blockers = (*proposal.plan.blockers, *(() if consent.repair_drift else guards.drifted(changes)))
        plan = replace(proposal.plan, changes=tuple(changes), steps=tuple(steps), blockers=blockers)
        return replace(proposal, plan=plan)


@host_operation
def apply_saved(home: Home, actor: Actor, file: Path, consent: Consent, terms: Terms) -> Applied:
    saved = read_plan(file, consent)
    return converge(
        home.path,
        saved.propose,
        RevisionOrigin("apply --plan", actor.author, saved.commit, saved.dirty),
        terms,
    )


def read_plan(file: Path, consent: Consent) -> SavedPlan:
    """What was allowed when the plan was saved still is."""
    try:
        saved = json.loads(_read(file))
        if saved["gee"] != __version__:
            raise GeeError(f"{file} was saved by gee {saved['gee']}, and this is {__version__}", _AGAIN)
        if unknown := _unknown(saved):
            raise from_newer_gee(file, unknown)
        allowed = Consent(**saved["consent"])
        consent = replace(
            consent, adopt=consent.adopt or allowed.adopt, mass_prune=consent.mass_prune or allowed.mass_prune
        )
        manifests = replace(_manifests(saved["documents"], file), overlays=tuple(saved.get("overlays", ())))
        request = Request(
            manifests, saved["prune"], consent=consent, no_overlay=saved.get("no_overlay") is True
        )
        return SavedPlan._make([*(saved[name] for name in SavedPlan._fields[:-1]), request])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise GeeError(f"{file} is not a saved plan, or is damaged", _AGAIN) from None


def _read(file: Path) -> bytearray:
    """In pieces, since a pipe or a device does not tell its size."""
    data = bytearray()
    with open(file, "rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        while max(size, len(data)) <= LARGEST_PLAN:
            if not (piece := stream.read(2**20)):
                return data
            data += piece
    raise GeeError(f"{file} is not a saved plan: it is over {LARGEST_PLAN >> 20} MiB", _AGAIN)


def _unknown(saved: dict[str, Any]) -> set[str]:
    if saved["format"] != 1:
        return {f"format {saved['format']}"}
    known = {
        "format",
        "gee",
        "prune",
        "consent",
        "documents",
        "overlays",
        "no_overlay",
        *SavedPlan._fields[:-1],
    }
    return (set(saved) - known) | (set(saved["consent"]) - set(asdict(Consent())))


def _manifests(documents: list[dict[str, Any]], file: Path) -> Manifests:
    declared = (
        Declared(read_document(each["document"], file), StoredPlaces(each["lines"])) for each in documents
    )
    return Manifests({each.resource.key: each for each in declared})
