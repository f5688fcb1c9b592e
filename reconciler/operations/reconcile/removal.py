"""Taking resources out of a home: `delete` archives, and `purge` erases an archive."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError, NotFound, Problems, suggest
from reconciler.home.archive import LiveHome
from reconciler.home.lock import locked
from reconciler.home.policy import pinned_policy
from reconciler.home.rollouts import RolloutFiles
from reconciler.home.staging import RevisionOrigin, finish_pending
from reconciler.home.store import Store
from reconciler.home.stored import StoredFleet
from reconciler.layout.units import POOL
from reconciler.manifest.load import Manifests
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.apply import Applied, Terms, converge
from reconciler.operations.reconcile.planning import Proposal, propose_fleet
from reconciler.operations.reconcile.rollouts import with_real_canaries
from reconciler.operations.results import Json, View
from reconciler.plan.checking import checked_fleet
from reconciler.plan.model import Archived
from reconciler.plan.planner import Consent
from reconciler.resolve.policy import under_policy
from reconciler.resources.kinds import Key, kind_named
from reconciler.text import one_or_many


@dataclass(frozen=True)
class Archive(View):
    kind: str
    name: str
    uid: str
    archived: str
    revision: int
    """The one that archived it."""

    def json_form(self) -> Json:
        return self._only("kind", "name", "uid", "archived")


@host_operation
def delete(home: Home, actor: Actor, resources: Sequence[str], terms: Terms) -> Applied:
    """Each resource is written KIND/NAME."""
    proposer = partial(propose_deletion, keys=[parse_key(text) for text in one_or_many(resources)])
    return converge(home.path, proposer, RevisionOrigin("delete", actor.author), terms)


def parse_key(text: str) -> Key:
    kind, name = Key.parse(text)
    if text.endswith("/"):
        raise GeeError(f"'{text}' has no name", "write KIND/NAME, such as gee/analyst")
    if not name:
        raise GeeError(f"'{text}' does not say which kind it is", f"write KIND/NAME, such as gee/{kind}")
    return Key(kind_named(kind), name)


def propose_deletion(home: Path, keys: Sequence[Key]) -> Proposal:
    applied = StoredFleet.current(home)
    for key in keys:
        if key not in applied.resources:
            raise _not_deletable(applied, key)
    remaining = Manifests({key: applied.resources[key] for key in applied.resources if key not in keys})
    try:
        checked = checked_fleet(under_policy(remaining, pinned_policy(home)), warn_in=set())
    except Problems as problems:
        remedy = "nothing cascades: first apply that without the reference, or delete both together"
        raise Problems(
            found._replace(message=f"after the deletion, {found.message}", remedy=remedy)
            for found in problems.diagnostics
        ) from None
    proposal = propose_fleet(applied, checked, Consent(mass_prune=True), only_changed=True)
    return replace(proposal, plan=with_real_canaries(proposal.plan, applied, proposal.fleet))


def _not_deletable(applied: StoredFleet, key: Key) -> GeeError:
    if key in applied.rows:
        if pool := applied.rows[key].declared_by:
            return GeeError(f"{key} is a replica of {pool}", f"lower its `replicas`, or delete {pool}")
        return GeeError(f"{key} was never declared", "it goes when no Gee names it in `endeavors`")
    names = (other.name for other in applied.resources if other.kind == key.kind)
    return NotFound(f"{key} is not applied", suggest(key.name, names, "gee removes only what it applied"))


def archives_named(home: Path, name: str) -> list[Archived]:
    """NAME, or KIND/NAME where a name is not enough. A pool's name means its replicas too."""
    kind, name = parse_key(name) if "/" in name else Key("", name)
    archives = LiveHome(home).archives()
    found = [
        archived
        for archived in archives
        if (archived.key.name == name or archived.row.declared_by == f"Gee/{name}")
        and kind in ("", _kind(archived))
    ]
    if not found:
        remedy = suggest(
            name, {each.key.name for each in archives} - {name}, "`gee delete` archives it first"
        )
        raise NotFound(f"nothing named '{name}' is archived", remedy)
    if len(kinds := sorted({_kind(archived) for archived in found})) > 1:
        choices = " or ".join(f"{each}/{name}" for each in kinds)
        raise GeeError(f"several kinds of archive are named '{name}'", f"write {choices}")
    return found


def _kind(archived: Archived) -> str:
    return "Gee" if archived.key.kind == POOL else archived.key.kind


@host_operation
def purge(home: Home, actor: Actor, name: str, terms: Terms) -> list[Archive]:
    found = archives_named(home.path, name) if terms.dry_run else _erase(home, name, terms)
    return [Archive(*archived.key, archived.row.uid, archived.time, archived.revision) for archived in found]


def _erase(opened: Home, name: str, terms: Terms) -> list[Archived]:
    from reconciler.runtime.workspace.folders import remove_workspace

    home = opened.path
    if not Store(home).unfinished:
        archives_named(home, name)  # So that a mistake makes no home.
    with locked(home, "purge", terms.lock_timeout, terms.tell):
        finish_pending(home)
        found = archives_named(home, name)
        in_use = {row.uid for row in Store(home).current().rows.values()}
        for archived in found:
            # The archive goes last: after a kill, it is still there to be purged again.
            if archived.row.uid not in in_use:
                remove_workspace(home, archived.row.uid)
                if archived.key.kind == "Gee":
                    _forget_memories(opened, archived.row.uid)
                    RolloutFiles(home).erase(archived.row.uid)
            LiveHome(home).erase(archived)
    return found


def _forget_memories(home: Home, gee_uid: str) -> None:
    from reconciler.runtime.state import acts, memories
    from reconciler.runtime.state.location import has_state

    if has_state(home.path, home.environ):
        with home.writer().database.write() as connection:
            memories.forget_all(connection, gee_uid)
            acts.forget_gee(connection, gee_uid)
