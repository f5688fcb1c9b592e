"""What passes into or out of an owned folder from one version to the next. None of it is a Team's own."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic
from reconciler.layout.units import Unit
from reconciler.plan.model import Archived, Baseline, Change, Live
from reconciler.resolve.authority.verdicts import Reason
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.provenance import SpecLocation
from reconciler.resolve.references import SELECTOR_FIELD
from reconciler.resolve.team_bounds import Breach, TeamBounds
from reconciler.resources.kinds import Key
from reconciler.text import listing

# The other kinds have no records for a new owner to read.
_WITH_HISTORY = ("Gee", "Objective", "Trigger")


def restorable(live: Live, before: Baseline, after: ResolvedFleet) -> list[Archived]:
    """The archives, but for an Objective's or a Trigger's whose name is now declared under another owner.

    That one starts afresh. To refuse it would stop every Team's changes, for a name that no review can see.
    """

    def changes_hands(archive: Archived) -> bool:
        key = archive.key
        if key.kind not in ("Objective", "Trigger") or key in before.rows or key not in after.resources:
            return False
        resource = live.archived_unit(archive).resource
        team = Key("Team", (resource and resource.metadata.owned_by) or "")
        return after.renames.get(team, team).name != (after.owner_of(key) or "")

    return [archive for archive in live.archives() if not changes_hands(archive)]


def stays_in_its_folder(change: Change, before: Baseline, after: ResolvedFleet) -> bool:
    """Whether it updates a Gee that one Team owns both before and after."""
    if change.key.kind != "Gee" or change.action not in ("update", "rename"):
        return False
    was, now = before.fleet.gees.get(change.renamed_from or change.key.name), after.gees.get(change.key.name)
    return bool(was and now and was.owned_by and was.owned_by == now.owned_by)


class Takeovers(NamedTuple):
    before: Baseline
    after: ResolvedFleet
    moved: Mapping[Key, Key]
    """Old key to new."""

    def _owner_now(self, unit: Unit) -> str | None:
        """The Team that owned an earlier unit, by its present name."""
        declared = unit.resource.metadata.owned_by if unit.resource else None
        team = unit.gee.owned_by if unit.gee else declared
        return team and self.moved.get(Key("Team", team), Key("Team", team)).name

    def _owns_changed(self) -> dict[str, tuple[str | None, str | None]]:
        old = {
            self.moved.get(key, key).name: self.before.fleet.spec(key).owns
            for key in self.before.fleet.shared
            if key.kind == "Team"
        }
        new = {key.name: self.after.spec(key).owns for key in self.after.shared if key.kind == "Team"}
        return {
            team: (old.get(team), new.get(team))
            for team in sorted({*old, *new})
            if old.get(team) != new.get(team)
        }

    def judge(
        self, changes: Collection[Change], previous: Mapping[Key, Key], archived: Mapping[Key, Unit]
    ) -> tuple[list[Reason], list[Diagnostic]]:
        """Widenings of the fleet, and why an apply would refuse. Both mappings go by new keys."""
        edited_teams = any(change.key.kind == "Team" for change in changes)
        decided = self._owns_changed() if edited_teams else {}
        reasons = [*self._folder_changes(decided, changes)]
        blockers: list[Diagnostic] = []
        for key, earlier, is_applied in self._continued(changes, previous, archived):
            now = self.after.owner_of(key)
            was = self._owner_now(earlier) if earlier else None
            if was == now or (now or was) in decided:
                continue
            if not is_applied and not (now and key.kind in _WITH_HISTORY):
                continue
            step = " -> ".join(f"Team/{team}" if team else "no owned folder" for team in (was, now))
            place = self.after.resources[key].at()
            what = f"{key} changes hands: {step}"
            reasons.append(Reason("wider", what, "it is declared in another folder", str(key), *place[:2]))
            bounds = TeamBounds.of(self.after, now or was)
            if bounds and (breach := self._breach(bounds, key, earlier, is_applied=is_applied)):
                blockers.append(bounds.error(key, breach, place))
        return list(dict.fromkeys(reasons)), list(dict.fromkeys(blockers))

    def _continued(
        self, changes: Collection[Change], previous: Mapping[Key, Key], archived: Mapping[Key, Unit]
    ) -> Iterator[tuple[Key, Unit | None, bool]]:
        """Each manifest, a unit that it replaces (None for what it adopts), and whether that is applied."""
        for change in changes:
            if change.action == "delete":
                # With fewer replicas, a manifest removes Gees that another of its name made.
                row = self.before.rows.get(change.key)
                old = Key.parse(row.declared_by if row else "")
                if (heir := self.after.renames.get(old, old)) in self.after.examined:
                    yield heir, self.before.unit(change.key), True
            elif key := self._manifest(change.key):
                if change.key in previous:
                    yield key, self.before.unit(previous[change.key]), True
                elif change.key in archived or change.action == "adopt":
                    yield key, archived.get(change.key), False

    def _manifest(self, key: Key) -> Key | None:
        if key.kind == "Gee" and key.name in self.after.examined_gees:
            return Key("Gee", self.after.examined_gees[key.name].declared_as)
        return key if key in self.after.examined else None

    def _folder_changes(
        self, decided: Mapping[str, tuple[str | None, str | None]], changes: Collection[Change]
    ) -> Iterator[Reason]:
        for team, (old, new) in decided.items():
            key = Key("Team", team)
            fleet = self.after if key in self.after.resources else self.before.fleet
            step = " -> ".join(f"{folder}/" if folder else "no folder" for folder in (old, new))
            place = SpecLocation(key, ("owns",)).location(fleet)
            yield Reason("wider", f"{key} owns {step}", f"{key} changed", str(key), *place[:2])
        old_keys = {new: old for old, new in self.moved.items()}
        for key in (change.key for change in changes if change.action in ("update", "rename")):
            if key.kind == "Team" and key.name not in decided and key in self.after.resources:
                most, earlier = (
                    self.after.spec(key).max_gees,
                    self.before.fleet.spec(old_keys.get(key, key)).max_gees,
                )
                if most > earlier:
                    place = SpecLocation(key, ("max_gees",)).location(self.after)
                    what = f"max_gees of {key} {earlier:,} -> {most:,}"
                    yield Reason("wider", what, f"{key} changed", str(key), *place[:2])

    def _breach(
        self, bounds: TeamBounds, key: Key, earlier: Unit | None, *, is_applied: bool
    ) -> Breach | None:
        """None where the change shows that someone outside the folder meant it."""
        old_key = earlier.declared_by if earlier else None
        file = self.after.resources[key].at().file
        # An overlay can gain or lose the base under it with no edit outside the folder.
        if old_key and is_applied and self.before.fleet.resources[old_key].at().file == file:
            remedy = "if that is an overlay, choose another name, or first remove it there"
            return Breach(f"would change hands, though {file} still declares it", remedy)
        if self.after.owner_of(key) is None:
            return None
        if key.kind == "Gee":
            if key.name in self.after.spec(bounds.team).gees:
                return None
            whose = "the outside" if is_applied or not old_key else "the archive of the outside"
            remedy = f"choose another name; to hand that Gee over, list {key.name} in the Team's `gees`"
            return Breach(f"would take over {whose} {earlier.key if earlier else key}", remedy)
        if not (old_key and is_applied):
            return Breach("would take over the history of one from outside its folder", "choose another name")
        if outside := self._outside_gees(bounds, old_key):
            remedy = "choose another name, or first take those Gees out of its selector"
            return Breach(f"would take over the outside {old_key}, which reaches {listing(outside)}", remedy)
        return None

    def _outside_gees(self, bounds: TeamBounds, old: Key) -> list[str]:
        if old.kind not in SELECTOR_FIELD:
            return []
        fleet = self.before.fleet
        reached = fleet.selected(getattr(fleet.spec(old), SELECTOR_FIELD[old.kind]), fleet.owner_of(old))
        keys = (self.moved.get(Key("Gee", name), Key("Gee", name)) for name in reached)
        return sorted(key.name for key in keys if bounds.is_outside(key))
