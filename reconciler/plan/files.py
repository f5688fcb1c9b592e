"""The three-way comparison of one unit's files: desired, last written, and live."""

from collections.abc import Callable, Mapping
from typing import Any

from reconciler.layout import paths
from reconciler.layout.forms import (
    ABSENT,
    HashFile,
    JsonFile,
    KeyedFile,
    KeyPath,
    OwnedFile,
    SealedFile,
    TextFile,
    WholeFile,
    dig,
    leaves,
    read_json,
    satisfies,
)
from reconciler.layout.secrets import masked
from reconciler.plan.fields import describe_bytes, json_differences
from reconciler.plan.model import FieldChange, FileWrite
from reconciler.plan.records import EXECUTABLE_MARK, LiveFile, Row, digest, untouched
from reconciler.resources.secret_forms import without_secrets

_NO_KEYS = KeyedFile({})


class FileComparison:
    """Works out the writes, and what each would overwrite that git did not put there.

    `written` and `row` are the last apply's. With no row, whatever is live is being adopted.
    """

    def __init__(
        self,
        desired: Mapping[str, OwnedFile],
        written: Mapping[str, OwnedFile],
        row: Row | None,
        read: Callable[[str], LiveFile | None],
        starting_files: Mapping[str, bytes],
    ) -> None:
        self._row, self._starting_files = row, starting_files
        self._written = dict(written)
        for name, hash_name in paths.HASH_FILES.items():
            if row and hash_name in row.files:
                self._written[hash_name] = HashFile(row.files[name])
        self._read = read
        self.writes: list[FileWrite] = []
        self.findings: list[FieldChange] = []
        self.unmanaged: list[str] = []
        """Files that git now declares, and that someone else wrote."""
        self.notes: list[str] = []
        self.digests: dict[str, str] = {}
        self.kept: dict[str, Any] = {}
        for name, wanted in desired.items():
            self._compare(name, wanted)
            if name in paths.HASH_FILES:
                self._compare_hash(name)
        for name in sorted(self._written.keys() - self.digests.keys()):
            self._release(name)

    def _live(self, name: str) -> LiveFile | None:
        live = self._read(name)
        # A file of ours that becomes a folder, or the reverse, is gone by the time of the write.
        replaced = live and live.oddity and name not in self._written
        if replaced and any(o.startswith(name + "/") or name.startswith(o + "/") for o in self._written):
            return None
        return live

    def _compare(self, name: str, wanted: OwnedFile) -> None:
        live, before = self._live(name), len(self.findings)
        if isinstance(wanted, SealedFile):
            data = self._sealed(name, wanted, live)
        elif isinstance(wanted, KeyedFile):
            data = self._keyed(name, wanted, live)
        else:
            data = self._whole(name, wanted, live)
        executable = isinstance(wanted, WholeFile) and wanted.executable
        if data is not None:
            self._write(name, data, live, keep=len(self.findings) > before, executable=executable)
        recorded = live.digest if data is None and live else digest(data or b"")
        self.digests[name] = recorded + (EXECUTABLE_MARK if executable else "")

    def _write(
        self, name: str, data: bytes | None, live: LiveFile | None, *, keep: bool, executable: bool = False
    ) -> None:
        mode = live.mode if live and not live.oddity else None
        self.writes.append(FileWrite(name, data, live and live.digest, keep and bool(live), mode, executable))

    def _found(
        self, name: str, path: KeyPath, live: Any, wanted: Any, summary: str = "", *, owned: bool = True
    ) -> None:
        # A file with the bytes that were left there is no edit, even if this gee would write it another way.
        recorded = self._row and self._row.files.get(name)
        drift = bool(owned and recorded and not untouched(self._read(name), recorded))
        self.findings.append(FieldChange(path, live, wanted, name, drift, summary))

    def _readable(self, name: str, live: LiveFile | None) -> bool:
        if live is None and name in self._written:
            self._found(name, (), None, None, "is missing")
        elif live and live.oddity:
            self._found(name, (), None, None, f"is {live.oddity}")
        return bool(live and not live.oddity)

    def _object(self, name: str, live: LiveFile | None) -> dict[str, Any] | None:
        if not self._readable(name, live) or live is None:
            return None
        if not isinstance(value := read_json(live.data), dict):
            self._found(name, (), None, None, "is not a JSON object")
            return None
        return value

    def _find_edited_keys(self, name: str, wanted: KeyedFile, live: dict[str, Any]) -> None:
        written = self._written.get(name)
        last = written.keys if isinstance(written, KeyedFile) else {}
        for path, found, value in wanted.mismatches(live):
            if self._row and isinstance(wanted, SealedFile) and _says(found, value):
                continue
            # At adoption a key that is only added is shown too: it may change what Gee-Code does.
            if self._row is None or not satisfies(found, dig(last, path)):
                shown = None if found is ABSENT else masked(found, path)
                owned = any(key[: len(path)] == path[: len(key)] for key, _ in leaves(last))
                self._found(name, path, shown, None if value is ABSENT else value, owned=owned)

    def _keyed(self, name: str, wanted: KeyedFile, live: LiveFile | None) -> bytes | None:
        written = self._written.get(name)
        wanted = wanted.after(written) if isinstance(written, KeyedFile) else wanted
        value = self._object(name, live)
        if value is None:
            return wanted.written_over({})
        self._find_edited_keys(name, wanted, value)
        return wanted.written_over(value) if wanted.mismatches(value) else None

    def _sealed(self, name: str, wanted: SealedFile, live: LiveFile | None) -> bytes | None:
        before = len(self.findings)
        value = self._object(name, live)
        self.kept = (self._row and self._row.kept) or {}
        if live is None or value is None:
            return wanted.written_over(self.kept)
        edited = self._row is None or live.digest != self._row.files.get(name)
        if not edited:
            return wanted.written_over(self.kept) if wanted.mismatches(value) else None
        self._find_edited_keys(name, wanted, value)
        if self._row is None or self._matches_its_hash(name, live):
            self.kept = wanted.foreign(value)
        elif (foreign := wanted.foreign(value)) != self.kept:
            for change in json_differences(masked(foreign), masked(self.kept)):
                self._found(name, change.path, change.before, change.after)
        data = wanted.written_over(self.kept)
        if (
            len(self.findings) == before
            and (self._row or data != live.data)
            and not self._taken_up(name, wanted, value)
        ):
            self._found(name, (), None, None, "was rewritten" if self._row else "is written in gee's form")
        return data

    def _taken_up(self, name: str, wanted: KeyedFile, live: dict[str, Any]) -> bool:
        """Whether git has come to say what an edit in the home did."""
        written = self._written.get(name)
        return isinstance(written, KeyedFile) and any(
            _says(dig(live, path), value) and value != dig(written.keys, path)
            for path, value in leaves(wanted.after(written).keys)
        )

    def _matches_its_hash(self, name: str, live: LiveFile) -> bool:
        recorded = self._read(paths.HASH_FILES[name])
        return recorded is not None and HashFile(live.digest).holds(recorded.data)

    def _compare_hash(self, name: str) -> None:
        hash_name, live = paths.HASH_FILES[name], self._read(name)
        taken_over = live is not None and name not in self._written
        if taken_over and live and self._read(hash_name) and not self._matches_its_hash(name, live):
            self.notes.append(paths.hash_mismatch(name))
        before = len(self.findings), len(self.unmanaged)
        self._compare(hash_name, HashFile(self.digests[name]))
        # Gee-Code hashes its own edit, which git may since have taken up.
        in_step = (
            live
            and self._matches_its_hash(name, live)
            and all(finding.file != name for finding in self.findings)
        )
        if hash_name not in self._written or (
            in_step and live and live.digest != (self._row and self._row.files.get(name))
        ):
            del self.findings[before[0] :], self.unmanaged[before[1] :]

    def _whole(self, name: str, wanted: WholeFile, live: LiveFile | None) -> bytes | None:
        written = self._written.get(name)
        last = written if isinstance(written, WholeFile) else None
        if live and not live.oddity and wanted.holds(live.data):
            if wanted.executable and not live.executable and last and last.executable:
                self._found(name, (), None, None, "is no longer executable")
            mode_matters = wanted.executable or (last is not None and last.executable)
            return wanted.written() if mode_matters and live.executable != wanted.executable else None
        if live and not last:
            if self._is_starting_file(name, live):
                return wanted.written()
            self.unmanaged.append(name)
        if self._readable(name, live) and live and not (last and last.holds(live.data)):
            self._find_edit(name, wanted, live, last)
        return wanted.written()

    def _is_starting_file(self, name: str, live: LiveFile) -> bool:
        return not live.oddity and live.data == self._starting_files.get(name)

    def _find_edit(self, name: str, wanted: WholeFile, live: LiveFile, last: WholeFile | None) -> None:
        found, value = wanted.read(live.data), wanted.content
        if isinstance(wanted, JsonFile) and isinstance(found, dict):
            for change in json_differences(masked(found), masked(value)):
                self._found(name, change.path, change.before, change.after)
        elif isinstance(wanted, JsonFile):
            self._found(name, (), None, None, "is not a JSON object")
        elif isinstance(wanted, HashFile):
            self._found(name, (), None, None, "was edited")
        elif isinstance(wanted, TextFile) or name == paths.MISSION:
            text, wanted_text = (TextFile("").read(data) for data in (live.data, wanted.written()))
            if text == wanted_text and last and last.content != wanted.content:
                return
            spacing = "differs in its line ends" if text == wanted_text else ""
            self._found(name, (), _shown(name, text, live), wanted_text, spacing)
        else:
            self._found(name, (), describe_bytes(live.data), describe_bytes(value))

    def _release(self, name: str) -> None:
        """Git no longer declares this file."""
        written, live, before = self._written[name], self._read(name), len(self.findings)
        data = self._starting_files.get(name)
        if isinstance(written, KeyedFile):
            if live is None or live.oddity or not isinstance(read_json(live.data), dict):
                return
            if (data := self._keyed(name, _NO_KEYS, live)) is None:
                return
            data = data if read_json(data) else None
        elif live and (live.oddity or not written.holds(live.data)):
            self._found(name, (), None, None, "was edited, and git no longer declares it")
        if live or data is not None:
            self._write(name, data, live, keep=len(self.findings) > before)


def _says(live: Any, wanted: Any) -> bool:
    """In guardrails.json, the order of a list means nothing."""
    is_names = isinstance(wanted, list) and all(isinstance(item, str) for item in wanted)
    return satisfies(live, tuple(wanted) if is_names else wanted)


def _shown(name: str, text: str, live: LiveFile) -> str:
    binary = "\0" in text or any("\udc80" <= char <= "\udcff" for char in text)
    # Only prose is shown: a script or a JSON file may have had any secret pasted into it.
    return (
        without_secrets(text)
        if not binary and name.endswith(".md") | (not name)
        else describe_bytes(live.data)
    )
