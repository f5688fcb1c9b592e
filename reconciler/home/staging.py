"""From a plan to a staged revision, which the transaction then moves into place."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from reconciler.diagnostics import GeeError, Unavailable
from reconciler.home import transaction
from reconciler.home.archive import RECORD, UNIT, archive_record, new_archive
from reconciler.home.live import LiveFiles
from reconciler.home.lock import now
from reconciler.home.store import (
    OBJECTS,
    REVISION_FORMAT,
    REVISIONS,
    Damaged,
    Lines,
    Revision,
    Snapshot,
    record_bytes,
    row_shard_of,
    shard_of,
)
from reconciler.home.transaction import NEXT_CURRENT, STAGE, Intent
from reconciler.layout import paths
from reconciler.locations import STATE_FOLDER
from reconciler.manifest.load import Declared
from reconciler.plan.model import Change, Plan, Step
from reconciler.plan.records import digest
from reconciler.resources.kinds import Key


class RevisionOrigin(NamedTuple):
    """Who applied what."""

    command: str
    author: str
    commit: str | None = None
    dirty: bool = False


def commit_plan(
    plan: Plan,
    before: Snapshot,
    resources: Mapping[Key, Declared],
    origin: RevisionOrigin,
    changed: Collection[Key] | None = None,
    overlays: Sequence[str] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Revision:
    """Only under the lock, with `before` still current.

    With `changed`, every other resource keeps the lines that it has in `before`.
    """
    home = before.store.home
    try:
        stage = _Stage(before)
        for done, step in enumerate(plan.steps, 1):
            stage.add(step)
            progress(done, len(plan.steps))
        revision = stage.close(plan, resources, origin, changed, overlays)
        _check_writable(home, stage.intent, stage.folders_to_change)
        transaction.decide(home, stage.intent)
    except BaseException as error:
        transaction.abandon(home)
        if isinstance(error, OSError):
            raise Unavailable(f"cannot write to {home}: {error.strerror}", "nothing was changed") from None
        raise
    finish_pending(home)
    return revision


def finish_pending(home: Path) -> int | None:
    try:
        return transaction.finish(home)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        remedy = "nothing is lost; put that right and run `gee apply` again, which finishes it"
        raise Unavailable(f"the apply is unfinished: {error.strerror}{where}", remedy) from None


def _check_writable(home: Path, intent: Intent, folders: set[str]) -> None:
    """Find now what would stop the renames halfway."""
    live, device = LiveFiles(home), os.stat(home / STATE_FOLDER).st_dev
    moved_from = {target: source for source, target in intent.moves}
    needed = {source for source in moved_from.values() if live.is_folder(source)}
    for folder in folders:
        root = "/".join(folder.split("/")[:2])
        needed.add(moved_from.get(root, root) + folder[len(root) :])
    for folder in needed:
        live.refuse_link(folder)
    for folder in {_nearest_folder(live, folder) for folder in needed}:
        if not os.access(home / folder, os.W_OK | os.X_OK):
            raise Unavailable(
                f"cannot write to {home / folder}", "nothing was changed; check its permissions"
            )
        if os.stat(home / folder).st_dev != device:
            raise GeeError(f"{home / folder} is on another file system", "keep the whole home on one")


def _nearest_folder(live: LiveFiles, path: str) -> str:
    return path if live.is_folder(path) else _nearest_folder(live, path.rpartition("/")[0])


class _Stage:
    def __init__(self, before: Snapshot) -> None:
        self._before, self._home = before, before.store.home
        self._time = now()
        self.intent = Intent(before.number + 1)
        self.folders_to_change: set[str] = set()
        self._folders: set[str] = set()
        self._objects: set[str] = set()
        self._left: set[str] = set()
        self._arrived: dict[str, Any] = {}

    def _folder(self, path: str) -> None:
        if path not in self._folders and path != STATE_FOLDER:
            self._folder(path.rpartition("/")[0])
            os.mkdir(f"{self._home}/{path}")
            self._folders.add(path)

    def _write(self, path: str, data: bytes, mode: int | None = None, executable: bool = False) -> None:
        self._folder(path.rpartition("/")[0])
        target = f"{self._home}/{path}"
        descriptor = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if executable else 0o666)
        try:
            if mode is not None:
                # A file that someone has made private stays private.
                os.fchmod(descriptor, mode | (mode & 0o444) >> 2 | 0o100 if executable else mode & ~0o111)
            while data:
                data = data[os.write(descriptor, data) :]
        finally:
            os.close(descriptor)

    def _file(self, path: str, data: bytes, mode: int | None = None, executable: bool = False) -> None:
        self._write(f"{STAGE}/{path}", data, mode, executable)
        self.folders_to_change.add(path.rpartition("/")[0])

    def _object(self, value: Any) -> str:
        data = value if isinstance(value, bytes) else json.dumps(value, separators=(",", ":")).encode()
        name = digest(data)
        if name not in self._objects:
            try:
                self._before.store.read(name)
            except Damaged:  # Or not stored yet.
                self._file(f"{OBJECTS}/{name}", data)
        self._objects.add(name)
        return name

    def _move(self, source: str | None, target: str | None) -> None:
        if source and target and source != target:
            self.intent.moves.append((source, target))
            self.folders_to_change |= {source.rpartition("/")[0], target.rpartition("/")[0]}

    def add(self, step: Step) -> None:
        root = paths.root_of(*step.key)
        if step.previous:
            self._left.add(str(step.previous))
        if step.row is None:
            self._archive(step.key, root)
            return
        self._object(step.content)
        self._arrived[str(step.key)] = step.row
        if step.restored:
            self.intent.spent.append(step.restored.folder)
            self._move(step.restored.root, root)
        elif step.previous:
            self._move(paths.root_of(*step.previous), root)
        if root:
            self._add_files(step, root)

    def _add_files(self, step: Step, root: str) -> None:
        for write in step.writes:
            path = paths.join(root, write.name)
            if write.found and not write.keep:
                self.intent.disposable[path] = write.found
            if write.data is None:
                self.intent.removals.append((path, root))
                self.folders_to_change.add(path.rpartition("/")[0])
            else:
                self._file(path, write.data, write.mode, write.executable)
        for name, data in step.seeds.items():
            path = paths.join(root, name)
            self.intent.seeds.append(path)
            self._folder(f"{STAGE}/{path}") if data is None else self._file(path, data, 0o600)

    def _archive(self, key: Key, root: str | None) -> None:
        row = self._before.rows[str(key)]
        archived = new_archive(key, row, self.intent.revision, self._time)
        self._file(f"{archived.folder}/{RECORD}", archive_record(archived))
        self._file(f"{archived.folder}/{UNIT}", self._before.store.read(row.content))
        self._move(root if row.files else None, archived.root)

    def close(
        self,
        plan: Plan,
        resources: Mapping[Key, Declared],
        origin: RevisionOrigin,
        changed: Collection[Key] | None,
        overlays: Sequence[str],
    ) -> Revision:
        places, first_lines = self._places(resources, changed)
        revision = Revision(
            number=self.intent.revision,
            time=self._time,
            **origin._asdict(),
            counts=dict(plan.counts),
            changes=self._object([_summary(change) for change in plan.changes]),
            repaired=self._object([path for change in plan.drifted for path in _repaired(change)]),
            rows=self._rows(),
            places=places,
            first_lines=first_lines,
            overlays=list(overlays),
            authority=self._object(plan.authority.in_groups()),
        )
        self._file(f"{REVISIONS}/{revision.number}.json", record_bytes(revision._asdict(), REVISION_FORMAT))
        self._write(NEXT_CURRENT, record_bytes({"revision": revision.number}))
        return revision

    def _rows(self) -> dict[str, str]:
        before = self._before
        rows = {key: row for key, row in before.rows.items() if key not in self._left} | self._arrived
        if not (before.revision and before.is_split):
            return self._sharded(rows, row_shard_of)
        stale = {*map(row_shard_of, (*self._left, *self._arrived))}
        again = {key: row for key, row in rows.items() if row_shard_of(key) in stale}
        return _renewed(before.revision.rows, stale, self._sharded(again, row_shard_of))

    def _places(
        self, resources: Mapping[Key, Declared], changed: Collection[Key] | None
    ) -> tuple[dict[str, str], str]:
        """Their shards, and the object with their first lines."""
        before, stale, kept = self._before, set[str](), {}
        places: dict[str, Lines] = {}
        first_lines: Lines = {}
        if changed is not None and before.revision:
            with suppress(Damaged):  # Then all are stored afresh, which mends it.
                for name in before.revision.places.values():
                    before.store.read(name)
                names, stale = {*map(str, changed)}, {shard_of(str(key)) for key in changed}
                first_lines = {key: first for key, first in before.first_lines.items() if key not in names}
                kept = before.revision.places
                for shard in stale & kept.keys():
                    stored = before.store.read_json(kept[shard])
                    places |= {key: lines for key, lines in stored.items() if key not in names}
                resources = {key: resources[key] for key in changed if key in resources}
        own_places, own_first_lines = _relative_lines(resources)
        shards = _renewed(kept, stale, self._sharded(places | own_places, shard_of))
        return shards, self._object(dict(sorted((first_lines | own_first_lines).items())))

    def _sharded(self, entries: Mapping[str, Any], shard: Callable[[str], str]) -> dict[str, str]:
        shards: dict[str, dict[str, Any]] = defaultdict(dict)
        for key in sorted(entries):
            shards[shard(key)][key] = entries[key]
        return {name: self._object(shards[name]) for name in sorted(shards)}


def _renewed(shards: Mapping[str, str], stale: Collection[str], new: dict[str, str]) -> dict[str, str]:
    return dict(sorted(({name: shard for name, shard in shards.items() if name not in stale} | new).items()))


def _relative_lines(resources: Mapping[Key, Declared]) -> tuple[dict[str, Lines], Lines]:
    """Apart, so that a line added at the top of one long file does not store every document's again."""
    places: dict[str, Lines] = {}
    first_lines: Lines = {}
    for key, declared in resources.items():
        table = places[str(key)] = {}
        for file, lines in declared.places.lines().items():
            first = min(lines.values())
            table[file] = {field: line - first for field, line in lines.items()}
            if first != 1:
                first_lines.setdefault(str(key), {})[file] = first
    return places, first_lines


def _repaired(change: Change) -> list[str]:
    root = paths.root_of(*change.key) or ""
    files = {f.file for f in change.fields if f.file} - {f.file for f in change.fields if not f.drift}
    return [root if file == root else f"{root}/{file}" for file in sorted(filter(None, files))]


def _summary(change: Change) -> dict[str, Any]:
    """Without values, which the revisions themselves hold."""
    listed = (field for field in change.fields if change.action in ("update", "rename") or field.file)
    return change.as_json() | {"fields": [{"path": f.pointer, "drift": f.drift} for f in listed]}
