"""Which Gees a person has paused. The fleet, each team and each Gee have their own pause.

Ending one leaves the others. Only resuming a Gee by name also frees it from those set before on its groups.
"""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import BigInteger, Boolean, Column, Connection, Table, Text, delete, func, insert, select

from reconciler.home.applied import AppliedFleet
from reconciler.runtime.clock import stamp
from reconciler.runtime.state import changes
from reconciler.runtime.state.schema import Moment, Prose, metadata
from reconciler.runtime.state.statements import run

EVERYONE = "*"

pauses = Table(
    "pauses",
    metadata,
    Column("gee_uid", Text, primary_key=True),  # Or a team's uid, or EVERYONE.
    Column("paused", Boolean, nullable=False),
    Column("by", Prose, nullable=False),
    Column("at", Moment, nullable=False),
    Column("until", Moment),
    Column("serial", BigInteger, nullable=False, server_default="0"),
)


class Pause(NamedTuple):
    paused: bool
    """False once it was resumed."""
    by: str
    at: datetime
    until: datetime | None = None
    serial: int = 0
    """Later rows have higher ones. Times would not tell, since the clocks of hosts differ."""

    def holds(self, now: datetime) -> bool:
        return self.paused and (self.until is None or now < self.until)

    def outlasts(self, other: "Pause") -> bool:
        return other.until is not None and (self.until is None or self.until > other.until)


class Hold(NamedTuple):
    """A pause that keeps one Gee from starting."""

    uid: str
    group: str
    """In words. Empty for the Gee's own."""
    pause: Pause

    def __str__(self) -> str:
        words = [f"by {self.pause.by} at {stamp(self.pause.at)}"]
        if self.group:
            words.append(f"with {self.group}")
        if self.pause.until:
            words.append(f"until {stamp(self.pause.until)}")
        return ", ".join(words)


class Pauses:
    """As they stand at one moment. A team's pause holds whoever is in the team then."""

    def __init__(self, connection: Connection, fleet: AppliedFleet, now: datetime) -> None:
        self.rows, self._fleet, self._now = everything(connection), fleet, now
        shared = fleet.stored.shared_rows.items() if self.rows.keys() - {EVERYONE} else ()
        self._teams = {row.uid: key for key, row in shared if key.kind == "Team" and row.uid in self.rows}

    def holding(self, uid: str) -> Pause | None:
        """The pause that is set on this very Gee, team or EVERYONE, if it has not ended."""
        pause = self.rows.get(uid)
        return pause if pause and pause.holds(self._now) else None

    def _over(self, gee_uid: str) -> list[Hold]:
        """Those that have ended too."""
        groups = {gee_uid: "", EVERYONE: "the whole fleet"}
        for uid, team in self._teams.items():
            if gee_uid in self._fleet.members[team]:
                groups[uid] = f"team {team.name}"
        found = [Hold(uid, group, self.rows[uid]) for uid, group in groups.items() if uid in self.rows]
        own = self.rows.get(gee_uid)
        if own and not own.paused:
            return [hold for hold in found if not hold.group or hold.pause.serial > own.serial]
        return found

    def holds_on(self, gee_uid: str) -> list[Hold]:
        return [hold for hold in self._over(gee_uid) if hold.pause.holds(self._now)]

    def of(self, gee_uid: str) -> Hold | None:
        """The one that ends last, or None if the Gee is not paused."""
        longest = None
        for hold in self.holds_on(gee_uid) if self.rows else ():
            if longest is None or hold.pause.outlasts(longest.pause):
                longest = hold
        return longest

    def resumed_at(self, gee_uid: str) -> datetime | None:
        ended = (hold.pause for hold in self._over(gee_uid) if not hold.pause.holds(self._now))
        return max((pause.until or pause.at for pause in ended), default=None) if self.rows else None

    def paused_gees(self) -> set[str]:
        """Their uids."""
        if self.holding(EVERYONE):
            candidates = set(self._fleet.gee_uids.values())
        else:
            candidates = self.rows.keys() - {EVERYONE, *self._teams}
            candidates.update(*(self._fleet.members[team] for team in self._teams.values()))
        return set(filter(self.of, candidates))


def everything(connection: Connection) -> dict[str, Pause]:
    return {uid: Pause(*rest) for uid, *rest in run(connection, lambda: select(pauses))}


def put(connection: Connection, uid: str, pause: Pause) -> None:
    """A pause never cuts short one that is there, which someone else may rely on."""
    row = connection.execute(select(pauses).where(pauses.c.gee_uid == uid)).first()
    if row and pause.paused and (earlier := Pause(*row[1:])).paused and earlier.outlasts(pause):
        pause = earlier
    pause = pause._replace(serial=(connection.scalar(select(func.max(pauses.c.serial))) or 0) + 1)
    connection.execute(delete(pauses).where(pauses.c.gee_uid == uid))
    connection.execute(insert(pauses).values(gee_uid=uid, **pause._asdict()))
    changes.note(connection)
