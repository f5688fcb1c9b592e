"""What an actor may see and do: everything in a shell on the host, else what the Fleet's `access` gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from reconciler.actor import Actor, Claims
from reconciler.diagnostics import Forbidden, NotFound
from reconciler.operations.arguments import gees_named
from reconciler.operations.home import Home
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.selectors import selects
from reconciler.resources.kinds import Key
from reconciler.resources.specs import AccessEntry, Role, Selector

if TYPE_CHECKING:
    from reconciler.home.applied import AppliedGee

_ASK = "roles are given in the Fleet's `access`, by a change to its manifest"


def _remedy(actor: Actor) -> str:
    return f"{_ASK}. {actor.claims.note}" if actor.claims and actor.claims.note else _ASK


@dataclass(frozen=True)
class Scope:
    """The Gees over which an actor has one role."""

    home: Home
    actor: Actor
    role: Role
    names: frozenset[str] | None
    """None for all of them, with those that were removed, and whatever is about no one Gee."""

    @property
    def is_whole(self) -> bool:
        return self.names is None

    @cached_property
    def uids(self) -> frozenset[str] | None:
        if self.names is None:
            return None
        known = self.home.fleet().gee_uids
        return frozenset(map(known.__getitem__, known.keys() & self.names))

    def as_viewer(self) -> "Scope":
        """What the same actor may see, which can be more than they may change."""
        return scope_of(self.home, self.actor)

    def as_operator(self) -> "Scope":
        """Raises unless the actor has that role."""
        return scope_of(self.home, self.actor, "operator")

    def has(self, name: str) -> bool:
        return self.names is None or name in self.names

    def would_have(self, gee: EffectiveGee) -> bool:
        """A Gee that is not applied yet."""
        return self.names is None or any(
            selects(selector, gee) for selector in _selectors(self.home, self.actor, self.role)
        )

    def has_uid(self, uid: str) -> bool:
        return self.uids is None or uid in self.uids

    def gee(self, name: str) -> "AppliedGee":
        self._refuse_former_name(name)
        self._check(name, [name])
        return self.home.fleet().gee(name)

    def gees_named(self, name: str) -> "list[AppliedGee]":
        """The Gee, or all the replicas that the name stands for."""
        fleet = self.home.fleet()
        self._refuse_former_name(name)
        if self.names is not None and Key("Gee", name) not in fleet.stored.resources:
            self._check(name, [name])
        found = gees_named(fleet, name)
        self._check(name, [gee.name for gee in found])
        return found

    def check_whole(self, doing: str) -> None:
        if not self.is_whole:
            raise self.refusal(f"{doing} needs the role {self.role} over every Gee")

    def refusal(self, why: str) -> Forbidden:
        return Forbidden(f"{self.actor.name} may not do this: {why}", _remedy(self.actor))

    def _refuse_former_name(self, name: str) -> None:
        fleet, key = self.home.fleet(), Key("Gee", name)
        if name in fleet.gees or key in fleet.stored.resources:
            return
        now = fleet.keys.get(fleet.uids.get(key, ""))
        if now and self.as_viewer().has(now.name):
            raise NotFound(f"unknown Gee '{name}'", f"it was renamed to {now.name}")

    def _check(self, asked: str, names: list[str]) -> None:
        """A Gee that they cannot view is as one that does not exist, and no near name is suggested."""
        if all(map(self.has, names)):
            return
        if all(map(self.as_viewer().has, names)):
            raise self.refusal(f"it needs the role {self.role} over {asked}")
        raise NotFound(f"unknown Gee '{asked}'", "it may be outside your access")


def find_scope(home: Home, actor: Actor, role: Role) -> Scope | None:
    """None if no entry gives them the role."""
    if actor.claims is None:
        return Scope(home, actor, role, None)
    fleet, selectors = home.fleet().stored, _selectors(home, actor, role)
    if not selectors:
        return None
    names = None if "all" in selectors else frozenset[str]().union(*map(fleet.selected, selectors))
    return Scope(home, actor, role, names)


def _selectors(home: Home, actor: Actor, role: Role) -> list[Selector]:
    entries = home.fleet().settings.access
    return [
        entry.gees for entry in entries if entry.gives(role) and actor.claims and _names(entry, actor.claims)
    ]


def scope_of(home: Home, actor: Actor, role: Role = "viewer") -> Scope:
    if scope := find_scope(home, actor, role):
        return scope
    raise Forbidden(f"{actor.name} does not have the role {role}", _remedy(actor))


def may(home: Home, actor: Actor, role: Role, gee: str | None = None) -> bool:
    """Over that Gee or, with none, over any."""
    scope = find_scope(home, actor, role)
    return scope is not None and (gee is None or scope.has(gee))


def _names(entry: AccessEntry, claims: Claims) -> bool:
    # Not `casefold` or `lower`, which would take the Kelvin sign in a stranger's address for a k.
    email = claims.verified_email.encode(errors="replace").lower()
    by_email = bool(email) and any(user.encode().lower() == email for user in entry.users)
    return by_email or claims.subject in entry.users or not claims.groups.isdisjoint(entry.groups)
