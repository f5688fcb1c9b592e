"""Objectives from git and from the command line, joined with their progress."""

import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from itertools import count
from typing import Any, get_args

from sqlalchemy import Connection

from reconciler.diagnostics import Forbidden, GeeError, NotFound, suggest
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.children import AppliedObjective, parent_of
from reconciler.resources.base import as_name
from reconciler.resources.kinds import Key
from reconciler.resources.specs import ObjectiveSpec, Priority
from reconciler.runtime.state import activations, pulls, trigger_events
from reconciler.runtime.state import objectives as stored
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.objectives import CLOSED, Created, ObjectiveNote, Progress

_GROUPS = {"teams": "Team", "endeavors": "Endeavor"}


SCHEDULER = "scheduler"
"""The author of the notes that gee itself adds."""


@dataclass(frozen=True)
class Objective:
    uid: str
    name: str
    spec: ObjectiveSpec
    progress: Progress
    created: Created | None
    """Set if it was made at the command line or by an event, not declared in git."""
    waits_for: tuple[str, ...] = ()
    """Those in its `depends_on` that are not done."""
    repo: str = ""
    """A child's, as a URL."""
    children: tuple["Objective", ...] = ()
    """Those of an Objective with `for_each`, which is never worked on itself."""

    @property
    def trigger_uid(self) -> str | None:
        """For an event's. Each of those has an activation to itself."""
        return self.created.assign.get("trigger") if self.created else None

    @property
    def parent_uid(self) -> str | None:
        """For a child. Each is carried out as an event in its repository."""
        return parent_of(self.uid)

    @property
    def has_own_activation(self) -> bool:
        return bool(self.trigger_uid or self.parent_uid)

    @property
    def status(self) -> str:
        return self.spec.closed or (self._status_of_children() if self.children else self.progress.status)

    def _status_of_children(self) -> str:
        """With a cancelled child it is not done, unless a person has since said that it is."""
        statuses = {child.status for child in self.children}
        if statuses.issubset(CLOSED):
            cancelled = [child for child in self.children if child.status == "cancelled"]
            return "done" if all(map(self._was_done_without, cancelled)) else "cancelled"
        is_untouched = statuses == {"open"} and all(child.is_free for child in self.children)
        return "open" if is_untouched else "in_progress"

    def _was_done_without(self, child: "Objective") -> bool:
        closed_at, cancelled_at = self.progress.updated_at, child.progress.updated_at
        return self.progress.status == "done" and bool(
            closed_at and cancelled_at and cancelled_at <= closed_at
        )

    @property
    def is_open(self) -> bool:
        return self.status not in CLOSED

    @property
    def is_free(self) -> bool:
        """Whether it is for a single assignee, and none has claimed it."""
        return self.spec.claim == "one" and self.progress.claimed_by is None


def everything(connection: Connection, fleet: AppliedFleet) -> list[Objective]:
    """Most urgent first."""
    return _joined(connection, fleet, fleet.objectives.values(), stored.created(connection))


def all_open(connection: Connection, fleet: AppliedFleet) -> list[Objective]:
    """Most urgent first. Finished ones pile up, so whatever runs often asks for these."""
    declared = _still_open(connection, fleet.objectives.values())
    found = _joined(connection, fleet, declared, stored.created(connection, only_open=True))
    return [objective for objective in found if objective.is_open]


def children(connection: Connection, fleet: AppliedFleet) -> list[Objective]:
    """Of every Objective with `for_each`, whatever their status."""
    declared = (child for family in fleet.children.values() for child in family.values())
    return _joined(connection, fleet, declared, ())


def cancelled_among(connection: Connection, fleet: AppliedFleet, names: set[str]) -> dict[str, Objective]:
    """Of these declared ones, by name: those that are cancelled, and that no schedule will reopen."""
    return {
        objective.name: objective
        for objective in _joined(connection, fleet, (fleet.objectives[name] for name in names), ())
        if objective.name in names and objective.status == "cancelled"
        if objective.spec.closed or not objective.spec.schedule
    }


def scheduled(connection: Connection, fleet: AppliedFleet) -> list[Objective]:
    """Those that reopen on a schedule, which only a manifest can set. Each child reopens by itself."""
    declared = (
        objective
        for objective in fleet.objectives.values()
        if objective.spec.schedule and not objective.spec.closed
    )
    return [
        objective for objective in _joined(connection, fleet, declared, ()) if not objective.spec.for_each
    ]


def _still_open(connection: Connection, declared: Iterable[AppliedObjective]) -> list[AppliedObjective]:
    candidates = {objective.uid: objective for objective in declared if not objective.spec.closed}
    closed = stored.closed_among(connection, candidates)
    return [
        objective for uid, objective in candidates.items() if uid not in closed or objective.spec.for_each
    ]


def find(connection: Connection, fleet: AppliedFleet, name: str) -> Objective:
    known = {objective.name: objective for objective in everything(connection, fleet)}
    if name not in known:
        raise NotFound(f"there is no objective '{name}'", suggest(name, known, "`gee objective` lists them"))
    return known[name]


def by_uid(connection: Connection, fleet: AppliedFleet, uid: str) -> Objective | None:
    """An event's, a child, or one that was made by hand."""
    if parent := parent_of(uid):
        child = fleet.children.get(parent, {}).get(uid)
        return _joined(connection, fleet, [child], ())[0] if child else None
    return next(iter(_joined(connection, fleet, (), stored.created(connection, uid=uid))), None)


def assigned_to(connection: Connection, fleet: AppliedFleet, gee: AppliedGee) -> list[Objective]:
    """Whatever their status, and whoever has claimed them. Most urgent first."""
    created = [row for row in stored.created(connection) if reaches(row.assign, fleet, gee)]
    return _joined(connection, fleet, fleet.objectives_for(gee), created)


def open_for(
    connection: Connection, fleet: AppliedFleet, gee: AppliedGee, activation_id: str = ""
) -> list[Objective]:
    """An activation for an event or a child, or a follow-up, has that objective alone. No other has it."""
    if activation_id and (uid := sole_objective(connection, activation_id)) is not None:
        own = by_uid(connection, fleet, uid) if uid else None
        return [own] if own and own.is_open else []
    created = [row for row in stored.created(connection, only_open=True) if reaches(row.assign, fleet, gee)]
    declared = _still_open(connection, fleet.objectives_for(gee))
    return workable(_joined(connection, fleet, declared, created), gee.uid)


def sole_objective(connection: Connection, activation_id: str) -> str | None:
    """None if the activation is not confined, and empty if it is confined to no objective."""
    if entry := trigger_events.of_activation(connection, activation_id):
        return entry.objective_uid
    activation = activations.find(connection, activation_id)
    if activation is None:
        return None
    pull = pulls.followed_up_by(connection, activation_id)
    uid = (pull and pull.objective_uid) or ""
    return uid if activation.exposed or parent_of(uid) else None


def workable(assigned: Iterable[Objective], gee_uid: str) -> list[Objective]:
    """What a Gee should work on. Of those for a single assignee: its own, or else the next free one."""
    candidates = [
        objective
        for objective in assigned
        if objective.is_open
        and not (objective.has_own_activation or objective.spec.for_each or objective.waits_for)
    ]
    single = [objective for objective in candidates if objective.spec.claim == "one"]
    mine = [objective for objective in single if objective.progress.claimed_by == gee_uid]
    if all(objective.status == "blocked" for objective in mine):
        mine += [objective for objective in single if objective.is_free and objective.status != "blocked"][:1]
    return [objective for objective in candidates if objective.spec.claim == "all" or objective in mine]


def claim(connection: Connection, objective: Objective, gee: AppliedGee) -> Objective:
    if not objective.is_free:
        return objective
    claimed = replace(objective.progress, claimed_by=gee.uid)
    stored.put_progress(connection, claimed)
    return replace(objective, progress=claimed)


def release(connection: Connection, objective: Objective) -> None:
    stored.put_progress(connection, replace(objective.progress, claimed_by=None))
    stored.forget_sightings(connection, "uid", objective.uid)


def set_status(connection: Connection, objective: Objective, status: str, author: str, now: datetime) -> None:
    """Back to `open`, an objective wakes its assignees as a new one does.

    Any of them may then claim it, unless it has a pull request under way, which another Gee would double.
    """
    if objective.spec.closed:
        raise GeeError(
            f"the objective '{objective.name}' is closed in its manifest", "remove `closed` there, and apply"
        )
    freed = status == "open" and not pulls.unfinished(connection, objective.uid)
    claimed_by = None if freed else objective.progress.claimed_by
    stored.put_progress(connection, Progress(objective.uid, status, claimed_by, now))
    if status == "open" or status in CLOSED:
        stored.forget_sightings(connection, "uid", objective.uid)
    if status != objective.status:
        add_note(connection, objective, f"status: {objective.status} -> {status}", author, now)


def set_parents_status(
    connection: Connection, parent: Objective, status: str, author: str, now: datetime
) -> None:
    """Closing it closes its open children. Opening it retries the blocked ones, or all if it was closed."""
    if status in CLOSED:
        moved = [child for child in parent.children if child.is_open]
    elif status == "open":
        moved = [child for child in parent.children if child.status == "blocked" or not parent.is_open]
    else:
        raise GeeError(
            f"'{parent.name}' takes its status from its children, so it cannot be made {status}",
            f"update one of those that `gee objective list --parent {parent.name}` shows",
        )
    set_status(connection, parent, status, author, now)
    for child in moved:
        set_status(connection, child, status, author, now)


def add_note(connection: Connection, objective: Objective, text: str, author: str, now: datetime) -> None:
    stored.add_note(connection, objective.uid, ObjectiveNote(now, author, text))


def create(connection: Connection, fleet: AppliedFleet, spec: ObjectiveSpec, assignees: Sequence[str]) -> str:
    """Returns its name, which is the title's slug."""
    taken = {objective.name for objective in everything(connection, fleet)}
    slug = as_name(spec.title)[:56].rstrip("-") or "objective"
    name = next(name for n in count(1) if (name := slug if n == 1 else f"{slug}-{n}") not in taken)
    declared = spec.model_dump(mode="json", exclude_unset=True)
    stored.put_created(
        connection, Created(secrets.token_hex(8), name, declared, _assignment(fleet, assignees))
    )
    return name


def revise(
    connection: Connection,
    fleet: AppliedFleet,
    objective: Objective,
    priority: str | None,
    assignees: Sequence[str],
) -> None:
    created = objective.created
    if created is None:
        raise Forbidden(
            f"the objective '{objective.name}' is declared in git, which owns its priority and assignees",
            "change its manifest, and apply",
        )
    if assignees and objective.trigger_uid:
        raise Forbidden(
            f"'{objective.name}' is an event, so its Trigger says who takes it", "change its `assign`"
        )
    if priority:
        created = replace(created, spec={**created.spec, "priority": priority})
    if assignees:
        created = replace(created, assign=_assignment(fleet, assignees))
        release(connection, objective)
    stored.put_created(connection, created)


def _joined(
    connection: Connection,
    fleet: AppliedFleet,
    declared: Iterable[AppliedObjective],
    created: Iterable[Created],
) -> list[Objective]:
    """A parent brings its children."""
    rows: list[tuple[AppliedObjective, Created | None]] = []
    for objective in declared:
        own_children = fleet.children[objective.uid].values() if objective.spec.for_each else ()
        rows += [(member, None) for member in (*own_children, objective)]
    for row in created:
        # A manifest may take the name later; both must stay within reach.
        name = f"{row.name}-{row.uid[:6]}" if row.name in fleet.objectives else row.name
        rows.append((AppliedObjective(row.uid, name, ObjectiveSpec.model_validate(row.spec)), row))
    uids = {uid for objective, _ in rows for uid in (objective.uid, parent_of(objective.uid)) if uid}
    progress, unmet = stored.progress(connection, uids), cache(partial(_unmet, connection, fleet))
    joined: dict[str, Objective] = {}
    for (uid, name, spec, repo, _), made in rows:
        family = tuple(joined[child] for child in fleet.children[uid]) if spec.for_each else ()
        latest = progress.get(uid) or _first_progress(uid, progress)
        joined[uid] = Objective(uid, name, spec, latest, made, unmet(spec.depends_on), repo, family)
    found = joined.values()
    return sorted(
        found, key=lambda objective: (-get_args(Priority).index(objective.spec.priority), objective.name)
    )


def _first_progress(uid: str, known: Mapping[str, Progress]) -> Progress:
    """A new repository does not reopen an Objective that was closed by hand, or before it had children."""
    parent = known.get(parent_of(uid) or "")
    return Progress(uid, parent.status if parent and parent.status in CLOSED else "open")


def _unmet(connection: Connection, fleet: AppliedFleet, depends_on: tuple[str, ...]) -> tuple[str, ...]:
    """One is met once the activation that did it has ended too, since that brings its result."""

    def is_met(needed: AppliedObjective) -> bool:
        if needed.spec.for_each:
            family = _joined(connection, fleet, [needed], ())
            return any(member.uid == needed.uid and member.status == "done" for member in family)
        progress = stored.progress(connection, [needed.uid]).get(needed.uid, Progress(needed.uid))
        if (needed.spec.closed or progress.status) != "done":
            return False
        closer = finished_in(connection, needed.uid)
        return not (closer and closer.status in activations.OPEN)

    return tuple(name for name in depends_on if not is_met(fleet.objectives[name]))


def finished_in(connection: Connection, uid: str) -> Activation | None:
    """The activation in which a Gee last marked it done."""
    closings = [note for note in stored.notes(connection, uid, last=20) if note.text.endswith("-> done")]
    closer = activations.under_way_at(connection, closings[-1].author, closings[-1].at) if closings else None
    # A merge closes it in the Gee's name too, whatever the Gee is doing at the time.
    return None if closer and closer.exposed else closer


def reaches(assign: dict[str, Any], fleet: AppliedFleet, gee: AppliedGee) -> bool:
    if trigger := assign.get("trigger"):
        name = fleet.trigger_names.get(trigger)
        # A reply is for the Gee that it answers, or a replica of it, while that Gee has the Trigger.
        addressees = (fleet.gees[addressee].spec for addressee in fleet.gee_names([assign.get("for") or ""]))
        if any(name in other.triggers and other.declared_as != gee.spec.declared_as for other in addressees):
            return False
        return gee.uid != assign.get("not") and name in gee.spec.triggers
    if assign["all"] or gee.uid in assign["gees"]:
        return True
    return any(
        _group_uid(fleet, kind, name) == _group_uid(fleet, kind, assigned)
        for field, kind in _GROUPS.items()
        for assigned in assign[field]
        for name in getattr(gee.spec, field)
    )


def is_assigned(fleet: AppliedFleet, objective: Objective, gee: AppliedGee) -> bool:
    if objective.created:
        return reaches(objective.created.assign, fleet, gee)
    if objective.parent_uid:
        return gee.name in assignees(fleet, objective)
    return objective.name in fleet.stored.open_objectives(gee.spec)


def assignees(fleet: AppliedFleet, objective: Objective) -> Collection[str]:
    """The names of the Gees that it reaches, whether or not it is open."""
    if objective.parent_uid:
        return fleet.children[objective.parent_uid][objective.uid].gees
    if objective.created is None:
        return fleet.stored.assignees[objective.name]
    assign = objective.created.assign
    if objective.trigger_uid:
        trigger = fleet.trigger_names.get(objective.trigger_uid)
        owner = fleet.stored.owner_of(Key("Trigger", trigger)) if trigger else None
        return fleet.stored.selected(fleet.stored.triggers[trigger].assign, owner) if trigger else ()
    if assign["all"]:
        return fleet.stored.selected("all")
    uids = set(assign["gees"])
    for field, kind in _GROUPS.items():
        groups = (fleet.keys.get(_group_uid(fleet, kind, each)) for each in assign[field])
        uids.update(*(fleet.members[group] for group in groups if group))
    return set(fleet.gee_names(uids))


def pin_groups(connection: Connection, fleet: AppliedFleet) -> None:
    """Format 1 stored teams and endeavors by name, which can be followed through only one rename."""
    for row in stored.created(connection, only_open=True):
        uids = {
            field: [_group_uid(fleet, kind, each) for each in row.assign[field]]
            for field, kind in _GROUPS.items()
        }
        if row.assign | uids != row.assign:
            stored.put_created(connection, replace(row, assign=row.assign | uids))


def _group_uid(fleet: AppliedFleet, kind: str, name_or_uid: str) -> str:
    return fleet.uids.get(Key(kind, name_or_uid), name_or_uid)


def _assignment(fleet: AppliedFleet, assignees: Sequence[str]) -> dict[str, Any]:
    """From `NAME`, `team:NAME`, `endeavor:NAME` and `all`. Each is kept by uid, to follow a rename."""
    choices: dict[str, list[tuple[str, str]]] = {"all": []}
    for gee in fleet.gees.values():
        for name in {gee.name, gee.spec.declared_as}:
            choices.setdefault(name, []).append(("gees", gee.uid))
        for field, kind in _GROUPS.items():
            for name in getattr(gee.spec, field):
                choices[f"{kind.lower()}:{name}"] = [(field, _group_uid(fleet, kind, name))]
    assign: dict[str, Any] = {"all": "all" in assignees, "gees": [], "teams": [], "endeavors": []}
    for assignee in assignees:
        if assignee not in choices:
            forms = "write a Gee's name, team:NAME, endeavor:NAME or all"
            raise GeeError(f"'{assignee}' selects no applied Gee", suggest(assignee, choices, forms))
        for group, member in choices[assignee]:
            assign[group].append(member)
    return assign
