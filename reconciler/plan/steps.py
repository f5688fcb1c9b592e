"""What an apply must do to one unit's files."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import uuid4

from reconciler.diagnostics import GeeError
from reconciler.layout import paths
from reconciler.layout.forms import dig, members_in, read_json
from reconciler.layout.render import GivenIds, render
from reconciler.layout.seeds import FOLDERS, replaceable_seeds, seeds
from reconciler.layout.units import Unit
from reconciler.plan.files import FileComparison
from reconciler.plan.matching import Matches
from reconciler.plan.model import Archived, Baseline, FieldChange, Live, Step
from reconciler.plan.records import LiveFile, Row, digest, untouched
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


class StepResult(NamedTuple):
    step: Step | None = None
    adopted: bool = False
    restored: bool = False
    findings: tuple[FieldChange, ...] = ()
    notes: tuple[str, ...] = ()
    unmanaged: tuple[str, ...] = ()


class _Origin(NamedTuple):
    """Where a unit's files are before the apply, and what was last written there."""

    root: str | None = None
    row: Row | None = None
    unit: Unit | None = None
    archive: Archived | None = None


class StepMaker:
    def __init__(
        self,
        before: Baseline,
        after: FleetView,
        live: Live,
        matches: Matches,
        pinned: Mapping[Key, Row],
    ) -> None:
        self._before, self._live, self._matches = before, live, matches
        self._after, self._pinned = after, pinned
        self._today = datetime.now(UTC).date().isoformat()
        leaving = (*matches.removed, *(old for new, old in matches.applied.items() if old != new))
        self._vacated = {paths.root_of(*key) for key in leaving if before.rows[key].files}

    def is_untouched(self, key: Key) -> bool:
        root = paths.root_of(*key) or ""
        row = self._before.rows[key]
        as_written = (
            untouched(self._live.read(paths.join(root, name)), row.files[name]) for name in row.files
        )
        return all(as_written) and not any(self._is_managed(Key.parse(other)) for other in row.outsiders)

    def _is_managed(self, key: Key) -> bool:
        return key.name in self._after.gees if key.kind == "Gee" else key in self._after.members

    def _outsiders(self, unit: Unit, origin: _Origin) -> list[Key]:
        """Dropping a member that gee does not manage would free it from the group's guardrails."""
        listed = [Key.parse(other) for other in origin.row.outsiders] if origin.row else []
        if origin.root and not origin.row and unit.key.kind in ("Team", "Endeavor"):
            config = self._live.read(paths.join(origin.root, paths.CONFIG))
            members = members_in(config.data) if config else []
            listed = [key for key in members if "/" not in key.name and self._occupied(paths.root_of(*key))]
        return [key for key in listed if not self._is_managed(key)]

    def make(self, unit: Unit, content: bytes) -> StepResult:
        origin = self._origin(unit)

        def read(name: str) -> LiveFile | None:
            return self._live.read(paths.join(origin.root, name)) if origin.root else None

        known = origin.row if unit.key.kind == "Policy" else self._pinned.get(unit.key) or origin.row
        identity = self._identity(unit, known, read) if unit.gee else GivenIds()
        written = {}
        if origin.row and origin.unit:
            written = render(
                origin.unit,
                GivenIds(origin.row.gee_id, origin.row.agent),
                [*map(Key.parse, origin.row.outsiders)],
            )
        outsiders = self._outsiders(unit, origin)
        starting_files = replaceable_seeds(identity) if unit.gee and origin.root else {}
        files = FileComparison(render(unit, identity, outsiders), written, origin.row, read, starting_files)
        uid = known.uid if known else uuid4().hex[:16]
        row = Row(
            uid,
            digest(content),
            str(unit.declared_by or ""),
            files.digests,
            *identity,
            files.kept or None,
            [*map(str, outsiders)],
            _former_name(unit, origin.row),
        )
        previous = self._matches.applied.get(unit.key)
        starting = {}
        if unit.gee and not (previous and read(paths.MODE)):
            starting = self._seeds(unit, identity, origin, files)
        step = Step(unit.key, row, content, previous, origin.archive, tuple(files.writes), starting)
        unmanaged = tuple(name or str(origin.root) for name in files.unmanaged) if origin.row else ()
        findings = (found._replace(file=found.file or paths.root_of(*unit.key)) for found in files.findings)
        adopted = bool(origin.root and not origin.row)
        return StepResult(step, adopted, bool(origin.archive), tuple(findings), tuple(files.notes), unmanaged)

    def _origin(self, unit: Unit) -> _Origin:
        root, previous = paths.root_of(*unit.key), self._matches.applied.get(unit.key)
        if previous:
            old_root = paths.root_of(*previous)
            if old_root != root and self._occupied(root):
                raise GeeError(
                    f"cannot rename {previous} to '{unit.key.name}': {root} exists in the home",
                    "move it away, or choose another name",
                )
            return _Origin(old_root, self._before.rows[previous], self._before.unit(previous))
        archive = self._matches.archived.get(unit.key)
        # The Fleet's one file is none of its business until it declares guidance.
        has_files = unit.key.kind != "Fleet" or bool(
            render(unit, GivenIds()) or (archive and archive.row.files)
        )
        if has_files and self._occupied(root):
            return _Origin(root)
        if archive:
            return _Origin(archive.root, archive.row, self._live.archived_unit(archive), archive)
        return _Origin()

    def _occupied(self, root: str | None) -> bool:
        return root is not None and root not in self._vacated and self._live.exists(root)

    def _identity(self, unit: Unit, known: Row | None, read: Callable[[str], LiveFile | None]) -> GivenIds:
        assert unit.gee
        name, declared = unit.key.name, unit.gee.gee_id
        if known:
            return GivenIds(declared or known.gee_id, known.agent)
        mode = read(paths.MODE)
        found = dig(read_json(mode.data), ("gee_id",)) if mode else None
        fresh = f"{name}.{self._after.settings.owner or 'local-' + uuid4().hex[:8]}@gee.pub"
        return GivenIds(declared or (found if isinstance(found, str) and found else fresh), name)

    def _seeds(
        self, unit: Unit, identity: GivenIds, origin: _Origin, files: FileComparison
    ) -> dict[str, bytes | None]:
        assert unit.gee
        taken = {*files.digests, *(write.name for write in files.writes)}
        return {
            name: data
            for name, data in (dict.fromkeys(FOLDERS) | seeds(unit.gee, identity, self._today)).items()
            if name not in taken and not (origin.root and self._live.exists(paths.join(origin.root, name)))
        }


def _former_name(unit: Unit, last: Row | None) -> str:
    if not (last and last.declared_by and unit.declared_by):
        return ""
    name = Key.parse(last.declared_by).name
    return last.formerly if name == unit.declared_by.name else name
